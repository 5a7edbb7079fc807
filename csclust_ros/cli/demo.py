"""csclust demo: the whole product in a small warehouse, with a process for each node."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from csclust_ros.cli.ros import ros_running
from csclust_ros.errors import InputError
from csclust_ros.simulation import warehouse
from csclust_ros.topics import DEMO_NAME

PATIENCE_SECONDS = 90.0  # for each act, beside the time to cross the floor
FAILS_AFTER = 3.0  # [m] of driving


def demo(options: Namespace) -> None:
    os.environ["ROS_DOMAIN_ID"] = str(options.domain_id)
    options.discovery, options.ros_args = "localhost", _in_namespace("")
    with ExitStack() as stack:
        context = stack.enter_context(ros_running(options))
        from csclust_ros.nodes.runtime import executor_for
        from csclust_ros.nodes.warehouse import WarehouseNode

        folder = Path(stack.enter_context(TemporaryDirectory()))
        processes = {
            name: stack.enter_context(_running(words, folder / f"{name}.log"))
            for name, words in _commands(options, *warehouse.save(folder)).items()
        }
        if options.record:  # it ends first, so that the bag does not show the fleet falling apart
            stack.callback(processes["recorder"].wait)
            stack.callback(processes["recorder"].terminate)
        world = WarehouseNode(context, options.speed)
        story = _Story(world, executor_for(world), processes, folder, options.speed)
        if options.watch:
            story.wait(lambda: "http://" in (folder / "watch.log").read_text(), "serve the page")
            print((folder / "watch.log").read_text().splitlines()[-1], flush=True)
        story.tell()
        if options.watch:
            story.say("The page stays up until Ctrl-C.")
            story.wait(lambda: False, "", float("inf"))


class _Story:
    def __init__(
        self, world: Any, executor: Any, processes: dict[str, Any], logs: Path, speed: float
    ) -> None:
        self._world, self._executor, self._processes, self._logs = world, executor, processes, logs
        self._began, self._patience = time.monotonic(), PATIENCE_SECONDS + 60 / speed

    def tell(self) -> None:
        world, lifters, scouts = self._world, len(warehouse.LIFTERS), len(warehouse.SCOUTS)
        self.say(
            f"{lifters} lifters and {scouts} scouts start. The scouts tell GOLD what they see."
        )
        self.wait(lambda: self._is_staffed() and self._driving_lifter(), "set off")
        self.say(f"GOLD has found {len(world.teams())} objects, and teams drive to them:", True)
        victim = self._driving_lifter()
        self._processes.pop(victim).kill()
        world.break_down(victim)
        self.say(f"{victim} fails.")
        self.wait(self._is_staffed, "replace the robot")
        self.say("It has been replaced:", True)
        self.wait(
            lambda: self._is_staffed() and all(map(world.has_arrived, self._members())), "arrive"
        )
        self.say("All teams are at their tasks.")
        end = time.monotonic() + 1  # for a recording to have the last round
        self.wait(lambda: time.monotonic() > end, "")

    def say(self, line: str, with_teams: bool = False) -> None:
        teams = self._world.teams().items() if with_teams else ()
        lines = [line, *(f"{'':8}{task}: {' '.join(names)}" for task, names in teams)]
        print(f"{time.monotonic() - self._began:3.0f} s", "\n".join(lines), flush=True)

    def wait(self, holds: Callable[[], object], what: str, seconds: float = 0) -> None:
        deadline = time.monotonic() + (seconds or self._patience)
        while not holds():
            for name, process in self._processes.items():
                if process.poll() is not None:
                    cause = _cause_of_end(process.returncode, self._logs / f"{name}.log")
                    raise InputError(f"{name} has stopped: {cause}")
            if time.monotonic() > deadline:
                raise InputError(f"the demo did not {what}: is another running on this domain?")
            self._executor.spin_once(timeout_sec=0.1)

    def _members(self) -> list[str]:
        return [name for names in self._world.teams().values() for name in names]

    def _is_staffed(self) -> bool:
        sizes = list(map(len, self._world.teams().values()))
        return sizes == [sum(warehouse.NEEDS.values())] * len(warehouse.OBJECTS)

    def _driving_lifter(self) -> str:
        lifters = (name for name in self._members() if name.startswith("lifter"))
        return next((name for name in lifters if self._world.way_driven(name) > FAILS_AFTER), "")


def _cause_of_end(code: int, log: Path) -> str:
    if code < 0:  # a signal leaves nothing in the log
        return str(signal.strsignal(-code))
    return log.read_text().strip().rpartition("\n")[2].removeprefix("csclust: error: ")


def _commands(options: Namespace, map_file: Path, orders: Path) -> dict[str, list[str]]:
    fleet = f"--fleet={DEMO_NAME}"
    commands = {"aggregator": ["gold-aggregator", fleet, *_in_namespace("")]}
    if options.record:
        commands["recorder"] = ["record", str(options.record), *_in_namespace("")]
    if options.watch:
        commands["watch"] = ["watch", fleet, f"--port={options.port}"]
    robot = ["robot", fleet, f"--map-file={map_file}", f"--orders={orders}", "--blur=0.1"]
    robot += ["--goals", "--goal-interface=topic"]
    for name, skill in zip(warehouse.NAMES, warehouse.SKILLS, strict=True):
        commands[name] = [*robot, f"--robot-id={name}", f"--skills={skill}", *_in_namespace(name)]
        if skill == "scout":
            commands[f"{name}-gold"] = ["gold-client", fleet, "--fields=x,y", *_in_namespace(name)]
    return commands


def _in_namespace(name: str) -> list[str]:
    return ["--ros-args", "-r", f"__ns:=/{DEMO_NAME}/{name}".rstrip("/")]


@contextmanager
def _running(words: list[str], log: Path) -> Iterator[subprocess.Popen]:
    with log.open("w") as output:
        command = [sys.executable, "-m", "csclust_ros", *words]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()
