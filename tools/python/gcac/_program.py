"""Programs, and what needs no simulation of one's own."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _arguments, _native
from ._arguments import Backend, File, Size, Table, Value
from ._errors import UsageError

Strategy: TypeAlias = Literal["auto", "general"]
_Options: TypeAlias = tuple[list[tuple[str, Value]], str, str, str, bool, str]


class Program:
    """A checked program, from `compile` or `load`. Any number of simulations can start from it."""

    def __init__(self, file: str, text: str | None, options: _Options) -> None:
        self._source = file, text, options
        compiling = _native.CompileOptions(*options)
        self._native = (
            _native.Program.load(file, compiling)
            if text is None
            else _native.Program.compile(text, compiling, file)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # So that it can go to other processes.
        return Program, self._source

    def _with_text_of(self, running: _native.Program) -> "Program":
        if running.text() == self._native.text():
            return self
        file, _, (constants, boundary, _, _, only_general, schedule) = self._source
        return Program(
            file or "<text>",
            running.text().decode(errors="replace"),
            (constants, boundary, "", "", only_general, schedule),
        )

    @property
    def name(self) -> str:
        """What follows `program`."""
        return self._native.name()

    @property
    def text(self) -> str:
        """The .rule text, which for Golly's files and rules is their translation."""
        return self._native.text().decode(errors="replace")

    @property
    def fields(self) -> list[str]:
        """Their names. One that two grids have comes with its grid's, as in "world.alive"."""
        return self._native.fields()

    @property
    def views(self) -> list[str]:
        """Their names."""
        return self._native.views()

    @property
    def observations(self) -> list[str]:
        """Their names."""
        return self._native.observations()

    def __repr__(self) -> str:
        return f"<gcac.Program {self.name}>"


def _options(
    constants: Mapping[str, Any] | None,
    boundary: str | None,
    rule: str | None,
    pattern: File | None,
    strategy: Strategy,
    schedule: str,
) -> _Options:
    if strategy not in ("auto", "general"):
        raise UsageError(f"the strategy must be auto or general, not {strategy!r}")
    return (
        _arguments.values(constants),
        boundary or "",
        rule or "",
        "" if pattern is None else _arguments.path(pattern),
        strategy == "general",
        schedule,
    )


def compile(
    text: str,
    *,
    constants: Mapping[str, Any] | None = None,
    boundary: str | None = None,
    strategy: Strategy = "auto",
    schedule: str = "auto",
    name: str = "<text>",
) -> Program:
    """Checks a program's text, and raises `CompileError` for its mistakes.

    `constants`, `boundary`, `strategy` and `schedule` are as -D, --boundary, --strategy and --schedule.
    `name` stands for the file's in messages. Kernels are compiled, or found in the cache, when a simulation
    starts.
    """
    if not isinstance(text, str):
        raise TypeError(f"a program's text is a str, not {type(text).__name__}; gcac.load reads a file")
    return Program(name, text, _options(constants, boundary, None, None, strategy, schedule))


def load(
    file: File | None = None,
    *,
    rule: str | None = None,
    pattern: File | None = None,
    constants: Mapping[str, Any] | None = None,
    boundary: str | None = None,
    strategy: Strategy = "auto",
    schedule: str = "auto",
) -> Program:
    """As `compile`, for a .rule file, a shipped rule's name, or one of Golly's patterns.

    `rule` is in Golly's notation, and serves alone or in place of a pattern's own. `pattern` gives a rule of
    Golly's its grid and its first state.
    """
    name = "" if file is None else _arguments.path(file)
    if "\n" in name or (";" in name and not os.path.exists(name)):
        raise UsageError("this is a program's text, not a file's name; pass gcac.compile(text)")
    if not name and not rule:
        raise UsageError("give a program: a file, a shipped rule's name (see gcac.shipped_rules()), or rule=")
    return Program(name, None, _options(constants, boundary, rule, pattern, strategy, schedule))


def program_of(
    source: Program | File | None, rule: str | None = None, inputs: Mapping[str, Any] | None = None
) -> Program:
    if not isinstance(source, Program):
        first = next(iter((inputs or {}).values()), None)
        return load(source, rule=rule, pattern=first if isinstance(first, str | os.PathLike) else None)
    if rule is not None:
        raise UsageError("give either a program or rule=")
    return source


def shipped_rules() -> list[str]:
    """The names of the rules that come with gcac."""
    return _native.shipped_rules()


def explain(
    program: Program | File,
    *,
    size: Size | None = None,
    parameters: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
) -> str:
    """Tells how each `foreach` will run, and what ruled out a faster strategy. "cuda" needs no GPU."""
    native = program_of(program)._native
    setup = _arguments.setup(native, size, parameters, None, None, None, _arguments.context(backend, 0, None))
    return _native.explain(native, setup)


def sweep(
    program: Program | File,
    over: Mapping[str, Iterable[Any]] | None = None,
    *,
    rows: Mapping[str, Iterable[Any]] | None = None,
    runs: int = 1,
    steps: int | None = None,
    every: int | None = None,
    average_after: int | None = None,
    until_periodic: bool = False,
    size: Size | None = None,
    parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    inputs: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
    device: int = 0,
    threads: int | None = None,
) -> Table:
    """Makes `runs` runs for each combination of the values in `over`, side by side where that pays.

    `rows` is a table, such as a `pandas.DataFrame`, with a setting in each row; each meets every combination.
    Seeds count up from `seed`, unless "seed" is swept.
    Where the program is a pattern or one of Golly's rules, "rule" sweeps those.
    The columns are the swept parameters, "seed", and those of `Simulation.run`.
    The other arguments are as for that and for `Simulation`.
    """
    swept, settings = _arguments.columns(over), _arguments.columns(rows)
    options = _native.SweepOptions(
        swept,
        _arguments.whole("runs", runs),
        _arguments.whole_or_none("steps", steps),
        _arguments.whole("every", every or 0),
        _arguments.whole_or_none("average_after", average_after),
        settings,
        until_periodic,
    )
    native = program_of(program, None, inputs)._native
    context = _arguments.context(backend, device, threads)
    setup = _arguments.setup(native, size, parameters, seed, inputs, None, context)
    table: Table = {}
    for name, column in _native.sweep(native, setup, options):
        if name == "rule.index":
            table["rule"] = np.array(dict(swept + settings)["rule"])[column]
        else:
            table[name] = column
    return table
