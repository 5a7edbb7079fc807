import itertools
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import pytest
from hypothesis import HealthCheck, settings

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
DOMAINS = itertools.cycle(range(20, 80))
NEEDS = {"ros": ("rclpy", "csclust_ros.msg"), "torch": ("torch", "onnxscript")}


def pytest_configure(config):
    for marker, modules in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {' and '.join(modules)}")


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

    def started(*arguments, prefix=(), **options):
        command = [*prefix, sys.executable, "-m", "csclust_ros", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        processes.append(subprocess.Popen(command, cwd=tmp_path, text=True, **options))
        return processes[-1]

    yield started
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def csclust(start):
    def run(*arguments, expect=0):
        process = start(*arguments)
        output, errors = process.communicate(timeout=240)
        assert process.returncode == expect, errors
        return subprocess.CompletedProcess(process.args, expect, output, errors)

    return run


class Observer:
    """An ordinary rclpy node beside the processes under test."""

    def __init__(self):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.context = rclpy.Context()
        rclpy.init(context=self.context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("observer", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def collect(self, kind, topic, qos, **options):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos, **options)
        return messages

    def until(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"still false after {seconds} s"
            self.executor.spin_once(timeout_sec=0.05)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 5)


@pytest.fixture
def observer(own_domain):
    watching = Observer()
    yield watching
    watching.executor.shutdown()
    watching.node.destroy_node()
    watching.context.try_shutdown()
