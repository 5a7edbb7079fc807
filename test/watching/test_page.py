"""csclust watch, in real Chromium."""

import io
import shutil
import socket
import time

import numpy as np
import pytest
from PIL import Image
from team_support import save_map, walled

from csclust_ros.palette import PALETTE

pytestmark = [pytest.mark.ros, pytest.mark.browser]
TASK, ROBOT = "<img src=x onerror=alert(1)>", "<b>r0</b>"
FLAGS = ["--disable-background-networking", "--disable-quic", "--enable-unsafe-swiftshader"]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page(viewport={"width": 1100, "height": 600})
        browser.close()


def address(process):
    return process.stdout.readline().split()[-1]


def shows_the_team_left_of_the_wall(page):
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int)[:, :700]
    team = np.nonzero(np.abs(pixels - 255 * PALETTE[0]).max(axis=2) < 12)[1]
    walls = (np.abs(pixels - 125).max(axis=2) < 40).sum(axis=0)
    return len(team) > 300 and walls.max() > 300 and team.max() < walls.argmax()


def check(page, url):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    page.get_by_text(TASK).wait_for(timeout=60_000)
    page.get_by_text(f"r1 {ROBOT}").wait_for()
    page.get_by_text("'far' is unstaffed").wait_for()
    deadline = time.monotonic() + 40
    while not shows_the_team_left_of_the_wall(page):
        assert time.monotonic() < deadline, "the scene is not drawn"
    assert not page.locator("img[src=x], .tabler-icon-share").count()
    assert all(request.startswith((url, "data:", "blob:")) for request in requests)


@pytest.mark.slow
def test_a_running_fleet_and_then_its_bag(page, start, observer, tmp_path):
    (tmp_path / "p.csv").write_text(f"id,x,y\n{ROBOT},4,4\nr1,9,20\nr2,28,5\n")
    tasks = [f"{{name: '{TASK}', at: [5, 12], robots: 2}}", "{name: far, at: [25, 25], robots: 9}"]
    (tmp_path / "o.yaml").write_text(f"tasks: [{', '.join(tasks)}]")
    files = ["p.csv", "--orders", "o.yaml", "--map-file", save_map(tmp_path, walled())]
    swarm = start("swarm", *files, "--fleet", "blue", "--rounds", 10_000, "--record", "bag")
    check(page, address(start("watch", "--port", 0)))
    assert not observer.node.get_publisher_names_and_types_by_node("csclust_watch", "/")
    swarm.terminate()
    swarm.wait(20)
    check(page, address(start("watch", "bag", "--port", 0)))


def test_the_page_stays_on_this_machine(start, csclust):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    port = address(start("watch", "--port", 0)).rpartition(":")[2]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", port))
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{port}", origin="https://example.org", proxy=None)
    assert "cannot listen" in csclust("watch", "--port", port, expect=2).stderr
