"""What our processes ask of Fast DDS."""

import os
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.ros
CHOICES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
USERS_PROFILE = """<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="mine" is_default_profile="true"><rtps/></participant>
</profiles>"""


@pytest.fixture
def looks_up_types(robot, monkeypatch):
    """Starts a robot, and tells whether it has the threads of the type lookup, which can crash."""
    for name in CHOICES:
        monkeypatch.delenv(name, raising=False)

    def started():
        process, deadline = robot("r0"), time.monotonic() + 40
        while "robot_id 'r0'" not in process.log():
            assert time.monotonic() < deadline and process.poll() is None, process.log()
            time.sleep(0.1)
        threads = [name.read_text() for name in Path(f"/proc/{process.pid}/task").glob("*/comm")]
        if "libfastdds.so.3" not in Path(f"/proc/{process.pid}/maps").read_text():
            pytest.skip("the middleware is not Fast DDS 3")
        return any(name.startswith("dds.tls") for name in threads)

    return started


def test_a_node_does_not_look_up_types(looks_up_types):
    assert not looks_up_types()


@pytest.mark.parametrize("choice", [*CHOICES, "the working folder"])
def test_a_users_own_profile_wins(looks_up_types, choice, tmp_path, monkeypatch):
    path = tmp_path / ("mine.xml" if choice in CHOICES else "DEFAULT_FASTDDS_PROFILES.xml")
    path.write_text(USERS_PROFILE)
    if choice in CHOICES:
        monkeypatch.setenv(choice, os.fspath(path))
    assert looks_up_types()
