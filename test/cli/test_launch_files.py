"""Runs each launch_testing file in a process and on a DDS domain of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "launch_tests"


@pytest.mark.ros
@pytest.mark.launch
@pytest.mark.parametrize(
    "name", ["robot", "fleet", "gather", "teams", "swarm", "gold", "warehouse"]
)
def test_launch_file(tmp_path, name):
    paths = os.pathsep.join(filter(None, [str(FOLDER), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        [sys.executable, "-m", "launch_testing.launch_test", FOLDER / f"{name}.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == 0 and "\nOK" in result.stderr, result.stdout + result.stderr
