"""What IPython and Jupyter get."""

import base64
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import _program
from ._arguments import File
from ._errors import UsageError


class Animation:
    """A GIF, which a notebook plays. `gif` holds its bytes."""

    def __init__(self, gif: bytes) -> None:
        self.gif = gif

    def save(self, file: File) -> None:
        """Writes the file, whole or not at all."""
        target = Path(file).expanduser().resolve()
        if target.suffix.lower() != ".gif":
            raise UsageError(f"an animation is saved as .gif, not as {target.name}")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            Path(folder, target.name).write_bytes(self.gif)
            os.replace(Path(folder, target.name), target)

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'

    def __repr__(self) -> str:
        return f"<gcac.Animation of {len(self.gif)} bytes>"


def load_ipython_extension(shell: Any) -> None:
    """Adds the cell magic `%%gcac`. To import gcac in IPython does so too."""

    def gcac(line: str, cell: str) -> None:
        """`%%gcac [NAME]` compiles the cell into a variable, which by default has the program's name."""
        name = line.strip()
        if name and not name.isidentifier():
            raise UsageError(f"%%gcac takes a variable's name, not {name!r}")
        # So that lines count from the cell's first.
        program = _program.compile("\n" + cell, name="<cell>")
        shell.user_ns[name or program.name] = program

    shell.register_magic_function(gcac, "cell")


def _running_shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def join_running_shell() -> None:
    if shell := _running_shell():
        load_ipython_extension(shell)


def is_in_notebook() -> bool:
    # IPython in a terminal has no kernel.
    return hasattr(_running_shell(), "kernel")


def display_html(markup: str) -> None:
    _running_shell().display_pub.publish({"text/html": markup})
