"""Twelve robot processes on real DDS, each in a network namespace of its own, on one bridge."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from conftest import ROOT
from team_support import WIDE_SEPARATION

GROUPS = [range(4), range(4, 8), range(8, 12)]
PLACES = [(-7, -7), (7, -6), (0, 7)]
# Each robot's pose comes from, and its answer goes to, a process in its own namespace.
BODY = """
import sys
from csclust_ros.nodes.runtime import switch_off_type_lookup
from observer import Observer
switch_off_type_lookup()
name, x, y, path = sys.argv[1:]
observer = Observer()
observer.pose(name, x, y)
latest, seen = observer.coalitions(name), None
with open(path, "a", buffering=1) as file:
    while True:
        observer.until(lambda: latest[name] is not seen, 3600)
        seen = latest[name]
        print(seen.status, seen.id, seen.share, seen.round, file=file)
"""


def run(*words, text=None):
    subprocess.run(list(map(str, words)), input=text, text=True, check=True, capture_output=True)


@pytest.fixture
def hosts():
    """The names of a switch's namespace and of twelve hosts', none of which has a way out."""
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("iproute2 or nftables is not installed")
    switch, *names = [f"csclust-{os.getpid()}-{name}" for name in ("switch", *range(12))]
    try:
        run("ip", "netns", "add", switch)
    except subprocess.CalledProcessError as error:
        pytest.skip(f"network namespaces cannot be made here: {error.stderr.strip()}")
    try:
        run("ip", "-n", switch, "link", "add", "br0", "up", "type", "bridge", "mcast_snooping", 0)
        for number, name in enumerate(names):
            run("ip", "netns", "add", name)
            peer = ("peer", "name", "eth0", "netns", name)
            run(
                "ip",
                "-n",
                switch,
                "link",
                "add",
                f"port{number}",
                "up",
                "master",
                "br0",
                "type",
                "veth",
                *peer,
            )
            commands = [
                f"addr add 10.77.0.{number + 1}/24 dev eth0",
                "link set eth0 up",
                "link set lo up",
            ]
            run(
                "ip",
                "-n",
                name,
                "-batch",
                "-",
                text="\n".join([*commands, "route add 224.0.0.0/4 dev eth0"]),
            )
        yield names
    finally:
        for name in (switch, *names):
            subprocess.run(["ip", "netns", "delete", name], check=False, capture_output=True)


def drop(host, condition):
    rule = f"iifname eth0 {condition} drop;" if condition else ""
    chain = f"chain input {{ type filter hook input priority 0; {rule} }}"
    run(
        "ip",
        "netns",
        "exec",
        host,
        "nft",
        "-f",
        "-",
        text=f"flush ruleset\ntable ip faults {{\n{chain}\n}}\n",
    )


@pytest.mark.ros
@pytest.mark.slow
def test_loss_a_partition_and_a_killed_process(hosts, start, tmp_path, request):
    # Multicast reaches only the bridge above. Shared memory would bypass it, so UDP alone is used.
    environment = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
        "PYTHONPATH": os.pathsep.join([str(ROOT / "test"), os.environ.get("PYTHONPATH", "")]),
    }
    robots = []
    for number, host in enumerate(hosts):
        inside, (x, y) = ["ip", "netns", "exec", host], PLACES[number // 4]
        arguments = [
            f"r{number}",
            str(x + number % 4 / 10),
            str(y),
            str(tmp_path / f"{number}.txt"),
        ]
        (tmp_path / f"{number}.txt").write_text("255 -2 0 0\n")
        body = subprocess.Popen([*inside, sys.executable, "-c", BODY, *arguments], env=environment)
        request.addfinalizer(lambda body=body: (body.kill(), body.wait()))
        words = ["robot", "--arena", -10, -10, 10, 10, "--min-separation", WIDE_SEPARATION]
        words += ["--ros-args", "-r", f"__ns:=/r{number}"]
        robots.append(start(*words, prefix=inside, env=environment, stderr=subprocess.DEVNULL))

    def answers(numbers):
        texts = ((tmp_path / f"{number}.txt").read_text() for number in numbers)
        return [tuple(map(float, re.findall(r".+\n", text)[-1].split())) for text in texts]

    def until_agreed(*parts):
        """Each part is a list of groups, which must get distinct ids and their shares of it."""
        deadline, earlier = time.monotonic() + 120, {row[3] for row in answers(range(12))}
        while True:
            verdicts = []
            for groups in parts:
                rows, robots = [answers(group) for group in groups], sum(map(len, groups))
                ids = [{row[1] for row in group} for group in rows]
                verdicts.append(len(set.union(*ids)) == sum(map(len, ids)) == len(groups))
                verdicts += [
                    status == 3 and number not in earlier and abs(share - len(group) / robots) < 0.1
                    for group in rows
                    for status, _, share, number in group
                ]
            if all(verdicts):
                return
            assert time.monotonic() < deadline, answers(range(12))
            time.sleep(0.2)

    until_agreed(GROUPS)
    for host in hosts:
        drop(host, "numgen random mod 100 < 30")
    until_agreed(GROUPS)
    until_agreed(GROUPS)  # this round began under loss

    for number, host in enumerate(hosts):
        drop(host, "ip saddr " + ("10.77.0.5-10.77.0.12" if number < 4 else "10.77.0.1-10.77.0.4"))
    until_agreed(GROUPS[:1], GROUPS[1:])
    for host in hosts:
        drop(host, "")
    until_agreed(GROUPS)

    for number in (0, 1, 2):
        robots[number].kill()
    until_agreed([range(3, 4), *GROUPS[1:]])
