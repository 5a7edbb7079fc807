"""Builds the package as users do, and runs it in an environment that has never seen the checkout.

Its declared dependencies are linked in from the running environment, which saves installing them.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from conftest import ROOT
from packaging.requirements import Requirement

# The ROS wheels set the last two for the environment that is running.
INHERITED = (
    "AMENT_PREFIX_PATH",
    "CSCLUST_NO_ROS",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
    "_ROS_WHEELS_BOOTSTRAP_COMPLETE",
)
SHIPPED = [
    f"{folder}/{file.name}"
    for folder in ("config", "launch", "models", "msg")
    for file in (ROOT / folder).iterdir()
    if file.is_file()
]
JOB = ("--robots", 30, "--clusters", 3, "--seed", 500_000, "--out", "out")
DONE = "30 robots, 3 coalitions, 30 agreed"


class Environment:
    def __init__(self, folder):
        self.prefix, self.home = folder / "venv", folder / "home"
        self.site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": self.prefix}))
        self._linked = set()
        self.home.mkdir()
        venv.create(self.prefix, symlinks=True)
        self._link(Requirement("pip"))

    def run(self, program, *arguments, expect=0, **variables):
        kept = {name: value for name, value in os.environ.items() if name not in INHERITED}
        command = [self.prefix / "bin" / program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.home, env=kept | variables, capture_output=True, text=True
        )
        assert expect in (None, done.returncode), done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def pip(self, *arguments, **options):
        return self.run("python", "-m", "pip", *arguments, **options)

    def require_index(self, package):
        trial = ("install", "--dry-run", "--no-deps", "--retries", 0, package)
        if self.pip(*trial, expect=None).returncode:
            pytest.skip(f"the build needs {package}, and pip can reach no index that has it")

    def link_dependencies(self, *extras):
        (installed,) = metadata.distributions(name="csclust_ros", path=[str(self.site)])
        self._link_required(installed, extras)

    def _link_required(self, distribution, extras):
        for needed in map(Requirement, distribution.requires or ()):
            marker = needed.marker
            if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
                self._link(needed)

    def _link(self, needed):
        key = (needed.name, frozenset(needed.extras))
        if key in self._linked:
            return
        self._linked.add(key)
        distribution = metadata.distribution(needed.name)
        for file in distribution.files:
            link = Path(os.path.normpath(self.site / file))
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(distribution.locate_file(file))
        self._link_required(distribution, needed.extras)

    def check_shipped_files(self):
        code = (
            "import sys, csclust_ros.share as s; print(*map(s.share_path, sys.argv[1:]), sep='\\n')"
        )
        found = self.run("python", "-c", code, *SHIPPED).stdout.splitlines()
        assert found == [str(self.prefix / "share/csclust_ros" / name) for name in SHIPPED]
        assert (self.site / "csclust_ros/py.typed").exists()


@pytest.fixture
def environment(tmp_path):
    if sys.prefix == sys.base_prefix:
        pytest.skip("the dependencies are linked from a virtual environment, and this is none")
    return Environment(tmp_path)


@pytest.fixture
def source(tmp_path):
    """A repository of the files that git tracks, as they are now."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    copy = tmp_path / "source"
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run(["git", *words], cwd=copy, check=True, capture_output=True)
    return copy


@pytest.mark.ros
def test_a_wheel_runs_a_swarm_outside_the_checkout(environment, source):
    environment.require_index("ros-std-msgs")
    environment.pip("wheel", "--no-deps", source)
    shutil.rmtree(source)
    (wheel,) = environment.home.glob("*.whl")
    environment.pip("install", "--no-deps", wheel)
    environment.link_dependencies("ros")
    environment.check_shipped_files()
    assert DONE in environment.run("csclust", "swarm", *JOB, "--record", "bag").stdout
    assert ": 0 of 30 decisions differ" in environment.run("csclust", "replay", "bag").stdout
    # Where ros2 run and ros2 launch look for the package and its executable.
    assert (environment.prefix / "share/ament_index/resource_index/packages/csclust_ros").exists()
    assert os.access(environment.prefix / "lib/csclust_ros/csclust", os.X_OK)


@pytest.mark.slow
def test_a_git_url_without_ros_simulates_and_says_how_to_get_ros(environment, source):
    environment.require_index("setuptools")
    environment.pip("install", "--no-deps", f"git+file://localhost{source}", CSCLUST_NO_ROS="1")
    shutil.rmtree(source)
    environment.link_dependencies()
    environment.check_shipped_files()
    defaults = environment.prefix / "share/csclust_ros/config/defaults.yaml"
    assert DONE in environment.run("csclust", "simulate", *JOB, "--params-file", defaults).stdout
    assert "rounds.gif" in environment.run("csclust", "plot", "out", "--out", "pictures").stdout
    for command in ("swarm", "robot", "status", "gold-client"):
        (line,) = environment.run("csclust", command, expect=2).stderr.splitlines()
        assert f"{command} needs ROS 2" in line and 'pip install ".[ros]"' in line


@pytest.mark.slow
def test_pip_names_the_newest_python_that_works(environment, source):
    environment.require_index("setuptools")
    (source / ".python-version").write_text("3.9\n")
    refused = environment.pip("install", source, expect=1)
    assert "csclust_ros needs Python 3.9 or older" in refused.stderr


def set_up_with_newest_python(version, source, tools):
    """Runs scripts/with_venv where python3 is of no use and apt-get does nothing."""
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        pytest.skip("Python's headers are not installed")
    (source / ".python-version").write_text(version + "\n")
    tools.mkdir()
    (tools / f"python{version}").symlink_to(Path(sys.executable).resolve())
    for name, status in {"python3": 1, "c++": 0, "apt-get": 0, "sudo": 0}.items():
        (tools / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (tools / name).chmod(0o755)
    variables = {"CSCLUST_NO_ROS": "1", "PIP_NO_DEPS": "1"}
    variables["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"
    command = [
        source / "scripts/with_venv",
        "ros",
        "python",
        "-c",
        "import sys; print(sys.version)",
    ]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.slow
def test_the_scripts_prefer_the_projects_python_to_the_default(environment, source, tmp_path):
    environment.require_index("setuptools")
    done = set_up_with_newest_python(sysconfig.get_python_version(), source, tmp_path / "tools")
    assert done.stdout == sys.version + "\n", done.stderr


def test_the_scripts_set_up_nothing_with_a_python_that_is_too_new(source, tmp_path):
    done = set_up_with_newest_python("3.0", source, tmp_path / "tools")
    assert done.returncode == 1
    assert "csclust_ros needs Python 3.0 or older" in done.stderr
    assert not (source / ".venv").exists()
