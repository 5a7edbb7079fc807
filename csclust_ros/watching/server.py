"""A viser server that stays on this machine."""

from __future__ import annotations

import io
import re
import socket
from contextlib import redirect_stdout
from functools import partial
from unittest.mock import patch

import viser
import websockets.asyncio.server

from csclust_ros.errors import InputError

LOOPBACK = "127.0.0.1"
LOCAL_PAGES = re.compile(r"http://(localhost|127\.0\.0\.1)(:\d+)?")


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """It would open a tunnel to a public server, at the request of any client."""


def start_server(host: str, port: int) -> viser.ViserServer:
    try:  # viser would try other ports instead, and hang if the host is wrong
        socket.create_server((host, port)).close()
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Browsers let any site open a socket to localhost, and viser has no setting against that.
    origins = [LOCAL_PAGES, None] if host in (LOOPBACK, "localhost") else None
    serve = partial(websockets.asyncio.server.serve, origins=origins)
    with patch.object(websockets.asyncio.server, "serve", serve), redirect_stdout(io.StringIO()):
        server = _PrivateServer(host, port, "csclust", verbose=False)
    server.gui.configure_theme(
        control_layout="fixed", control_width="large", show_logo=False, show_share_button=False
    )
    return server
