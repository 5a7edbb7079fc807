"""csclust watch: a page that follows a running fleet, or plays a bag."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from importlib.util import find_spec
from typing import Any

from csclust_ros.cli.parser import given_settings
from csclust_ros.cli.ros import ros_running
from csclust_ros.errors import InputError
from csclust_ros.files.setting_up import given_map
from csclust_ros.settings import Settings
from csclust_ros.watching.bag_player import BagPlayer
from csclust_ros.watching.listener import Listener, Snapshot
from csclust_ros.watching.page import Page

FRAME_SECONDS = 0.2


def watch(options: Namespace) -> None:
    if not find_spec("viser"):
        raise InputError('watch needs viser: pip install ".[watch]" in the checkout')
    from csclust_ros.watching.server import start_server

    floor_map = given_map(Settings(**given_settings(options, Settings)))
    with ExitStack() as stack:
        if options.bag:
            player = BagPlayer(options.bag, floor_map)
        else:
            context = stack.enter_context(ros_running(options))
            from csclust_ros.nodes.watcher import Watcher

            watcher = Watcher(context, options.fleet, Listener(floor_map))
        server = start_server(options.host, options.port)
        stack.callback(_stop, server)
        source = _controls(server, player) if options.bag else watcher.snapshot
        page = Page(server)
        print(f"Open http://{options.host}:{server.get_port()}", flush=True)
        while True:
            began = time.monotonic()
            page.show(source(began))
            time.sleep(max(0, began + FRAME_SECONDS - time.monotonic()))


def _controls(server: Any, player: BagPlayer) -> Callable[[float], Snapshot]:
    """A bag plays while someone has the page open, and starts again at its end."""
    end = round(player.seconds + FRAME_SECONDS, 1)
    playing = server.gui.add_checkbox("Play", True)
    slider = server.gui.add_slider("Seconds", 0.0, end, FRAME_SECONDS / 2, 0.0)

    def snapshot(_now: float) -> Snapshot:
        if playing.value and server.get_clients():
            slider.value = min(round(slider.value + FRAME_SECONDS, 1), end) * (slider.value < end)
        return player.snapshot(slider.value)

    return snapshot


def _stop(server: Any) -> None:
    with redirect_stdout(None):
        server.stop()
