"""Exceptions and warnings. The native module makes them through the functions at the end."""

import sys
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import NamedTuple


class Error(Exception):
    """Any failure that gcac reports."""


class InputError(Error, ValueError):
    """A fault in a program, a file or an array."""


class UsageError(Error, ValueError):
    """A wrong name or value, or a call at the wrong time."""


class MachineError(Error, RuntimeError):
    """The machine cannot do it: there is no GPU, no compiler, or too little memory."""


class InternalError(Error, RuntimeError):
    """A bug in gcac."""


class UnknownName(UsageError, KeyError):
    """A key that `fields` or `parameters` lacks."""

    __str__ = Exception.__str__


class Diagnostic(NamedTuple):
    """One mistake in a program. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    code: str
    message: str


class CompileError(InputError):
    """Mistakes in a program. Its text shows each with its line of source and a caret."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)

    @property
    def line(self) -> int:
        """Of the first mistake."""
        return self.diagnostics[0].line

    @property
    def column(self) -> int:
        """Of the first mistake."""
        return self.diagnostics[0].column

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of gcac's own frames.
        return str(self).splitlines()


class SimulationWarning(UserWarning):
    """What the command line would print as a note or a warning."""


def _text(message: bytes) -> str:
    return message.decode(errors="replace")


def exception_for(
    status: int, message: bytes, diagnostics: list[tuple[bytes, int, int, str, bytes]]
) -> BaseException:
    if diagnostics:
        found = [Diagnostic(_text(file), y, x, code, _text(text)) for file, y, x, code, text in diagnostics]
        return CompileError(_text(message), found)
    kinds = {1: InputError, 2: UsageError, 3: MachineError, 130: KeyboardInterrupt}
    return kinds.get(status, InternalError)(_text(message))


def warn(line: bytes) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    text = _text(line).removeprefix("note: ").removeprefix("warning: ")
    warnings.warn(text, SimulationWarning, stacklevel=level)


def show(line: bytes) -> None:
    print(_text(line), file=sys.stderr)
