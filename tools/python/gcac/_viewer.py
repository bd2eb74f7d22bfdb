"""The page of `gcac play`, for a simulation in this process."""

import atexit
import contextlib
import html
import os
import sys
import time
import weakref
import webbrowser

from . import _native
from ._notebook import display_html, is_in_notebook

_FRAME_HEIGHT = 640

# A server lasts as long as its simulation. The latest lasts anyway, so that a simulation needs no name.
_servers: "weakref.WeakSet[_native.Viewer]" = weakref.WeakSet()
_latest: list[_native.Viewer] = []


class Viewer:
    """The server of a simulation's page, from `Simulation.play`. It can be the subject of a `with`."""

    def __init__(self, server: _native.Viewer) -> None:
        # A notebook keeps every cell's value, and this must not keep old simulations running.
        self._server = weakref.ref(server)
        self._url = server.url()
        _servers.add(server)
        _latest[:] = [server]

    @property
    def url(self) -> str:
        """The page's address. Whoever knows it controls the simulation."""
        return self._url

    @property
    def closed(self) -> bool:
        """Whether the server has ended."""
        return self._server() not in _servers

    def close(self) -> None:
        """Ends the server, and leaves the simulation as the page had it."""
        if server := self._server():
            _servers.discard(server)
            _latest[:] = [other for other in _latest if other is not server]
            server.close()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<gcac.Viewer, closed>" if self.closed else f"<gcac.Viewer at {self._url}>"


def show(viewer: Viewer, server: _native.Viewer, wait: bool | None) -> None:
    frame = (
        f'<iframe src="{html.escape(viewer.url)}" title="gcac play" allow="clipboard-write" '
        f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 1px solid #8884"></iframe>'
    )
    if is_in_notebook():
        display_html(frame)
    else:
        print(viewer.url, flush=True)
        if (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) and not os.environ.get(
            "SSH_CONNECTION"
        ):
            webbrowser.open(server.ticket())
    if wait is None:
        wait = not is_in_notebook() and not hasattr(sys, "ps1")
    if wait:
        with viewer, contextlib.suppress(KeyboardInterrupt):
            while not viewer.closed:
                time.sleep(0.1)


# Their threads must not outlive the GPU's driver.
@atexit.register
def _close_all() -> None:
    for server in list(_servers):
        server.close()
