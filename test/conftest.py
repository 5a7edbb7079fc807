import gc
import itertools
import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import pytest
from hypothesis import HealthCheck, settings

gc.set_threshold(100_000)  # as the command does: simulated fleets make many short-lived objects

settings.register_profile(
    "quick",
    max_examples=25,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=500, derandomize=False
)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("CSCLUST_DATA", ROOT.parent / "shared" / "data"))
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
DOMAINS = itertools.cycle(range(20 + WORKER, 80, WORKERS))  # no two workers share one
NEEDS = {
    "ros": ("rclpy", "csclust_ros.msg"),
    "torch": ("torch", "onnxscript"),
    "browser": ("viser", "playwright"),
    "tf": ("tf2_ros",),
    "nav2": ("nav2_msgs",),
    "launch": ("launch_ros", "launch_testing"),  # `launch` itself would find our own folder
}


def pytest_configure(config):
    for marker, modules in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {' and '.join(modules)}")
    config.addinivalue_line("markers", "slow: takes over ten seconds, or is statistical")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "statistical":
            item.add_marker("slow")


def pytest_runtest_setup(item):
    for marker in item.iter_markers():
        for module in NEEDS.get(marker.name, ()):
            if find_spec(module) is None:
                pytest.skip(f"{module} is not installed")


@pytest.fixture(autouse=True)
def own_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(DOMAINS)))


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not here: set CSCLUST_DATA")
    return DATA


@pytest.fixture
def start(tmp_path):
    """Starts `csclust` in a scratch folder, and ends whatever still runs after the test."""
    processes = []

    def started(*arguments, prefix=(), seed=500_000, **options):
        if seed and arguments[:1] in [("simulate",), ("swarm",)]:  # a test's own --seed wins
            arguments = (arguments[0], "--seed", seed, *arguments[1:])
        command = [*prefix, sys.executable, "-m", "csclust_ros", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        processes.append(subprocess.Popen(command, cwd=tmp_path, text=True, **options))
        return processes[-1]

    yield started
    for process in processes:
        process.terminate()  # a killed node leaves its shared memory behind
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=10)
        process.kill()
        process.wait()


@pytest.fixture
def robot(start, tmp_path):
    """Starts a robot node with these ROS parameters. Its log is in `.log()`."""

    def started(name, *ros_args, **parameters):
        parameters = {"arena": "[-10,-10,10,10]"} | parameters
        pairs = [w for key, value in parameters.items() if value for w in ("-p", f"{key}:={value}")]
        path = tmp_path / f"{name}-{time.monotonic_ns()}.log"
        with path.open("w") as log:
            words = ["--ros-args", "-r", f"__ns:=/{name}", *pairs, *ros_args]
            process = start("robot", *words, stdout=log, stderr=log)
        process.log = path.read_text
        return process

    return started


@pytest.fixture
def csclust(start):
    def run(*arguments, expect=0, **options):
        process = start(*arguments, **options)
        output, errors = process.communicate(timeout=120)
        assert process.returncode == expect, errors
        return subprocess.CompletedProcess(process.args, expect, output, errors)

    return run


@pytest.fixture
def observer(own_domain):
    from observer import Observer

    watching = Observer()
    yield watching
    watching.close()
