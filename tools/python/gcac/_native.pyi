from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

_Value = bool | int | float | str
_Values = Sequence[tuple[str, _Value]]
_Table = list[tuple[str, NDArray[Any]]]

class Context:
    def __init__(self, backend: str, device: int, threads: int, /) -> None: ...

class CompileOptions:
    def __init__(
        self, constants: _Values, boundary: str, rule: str, pattern: str, only_general: bool, schedule: str, /
    ) -> None: ...

class Setup:
    def __init__(
        self,
        size: Sequence[int],
        parameters: _Values,
        seed: int | None,
        inputs: Sequence[tuple[str, object]],
        resume: str,
        context: Context,
        data: Sequence[tuple[str, object]],
        /,
    ) -> None: ...

class SweepOptions:
    def __init__(
        self,
        parameters: Sequence[tuple[str, Sequence[_Value]]],
        runs: int,
        steps: int | None,
        every: int,
        average_after: int | None,
        table: Sequence[tuple[str, Sequence[_Value]]],
        until_periodic: bool,
        /,
    ) -> None: ...

class PictureOptions:
    def __init__(
        self,
        zoom: int | None,
        longest_side: int | None,
        slice: int | None,
        range: tuple[float, float] | None,
        fps: int,
        /,
    ) -> None: ...

class RunOptions:
    def __init__(
        self,
        steps: int | None,
        every: int,
        outputs: Sequence[tuple[str, str]],
        pictures: PictureOptions,
        average_after: int | None,
        until_periodic: bool,
        crop: bool,
        /,
    ) -> None: ...

class Program:
    @staticmethod
    def compile(text: str, options: CompileOptions, name: str, /) -> Program: ...
    @staticmethod
    def load(file: str, options: CompileOptions, /) -> Program: ...
    def name(self) -> str: ...
    def text(self) -> bytes: ...
    def fields(self) -> list[str]: ...
    def views(self) -> list[str]: ...
    def array_parameters(self) -> list[str]: ...
    def observations(self) -> list[str]: ...

class Loan:
    def array(self) -> Any: ...
    def is_in_place(self) -> bool: ...
    def release(self) -> None: ...

class Simulation:
    def __init__(self, program: Program, setup: Setup, /) -> None: ...
    def program(self) -> Program: ...
    def generation(self) -> int: ...
    def stopped(self) -> bool: ...
    def seed(self) -> int: ...
    def backend(self) -> str: ...
    def strategies(self) -> list[str]: ...
    def step(self, steps: int, /) -> None: ...
    def run(self, options: RunOptions, /) -> _Table: ...
    def observe(self) -> list[tuple[str, bool | int | float]]: ...
    def parameters(self) -> list[tuple[str, _Value]]: ...
    def data(self, parameter: str, /) -> NDArray[Any]: ...
    def set_parameters(self, values: _Values, data: Sequence[tuple[str, object]], /) -> None: ...
    def read(self, field: str, /) -> NDArray[Any]: ...
    def read_on_device(self, field: str, /) -> Any: ...
    def shape(self, field: str, /) -> list[int]: ...
    def write(self, field: str, array: object, /) -> None: ...
    def borrow(self, field: str, strided: bool, /) -> Loan: ...
    def render(self, name: str, options: PictureOptions, /) -> NDArray[Any]: ...
    def save(self, path: str, /) -> None: ...

class ViewerOptions:
    def __init__(self, port: int, paused: bool, /) -> None: ...

class Viewer:
    def __init__(self, simulation: Simulation, options: ViewerOptions, /) -> None: ...
    def url(self) -> str: ...
    def ticket(self) -> str: ...
    def close(self) -> None: ...

class SsdOptions:
    def __init__(
        self,
        perturbation: float,
        exact: bool | None,
        chains: int | None,
        burn_in: int | None,
        steps: int | None,
        standard_error: float | None,
        seed: int,
        asynchronous: bool,
        fix: list[tuple[str, int]],
        knock_outs: bool,
        allow_unconverged: bool,
        /,
    ) -> None: ...

class AigOptions:
    def __init__(self, patterns: int, cycles: int, seed: int, /) -> None: ...

class SomaOptions:
    def __init__(
        self,
        cost: str,
        text: str,
        dimensions: int,
        bounds: Sequence[tuple[float, float]],
        parameters: _Values,
        data: Sequence[tuple[str, object]],
        strategy: str,
        population: int,
        migrations: int,
        step: float,
        path_length: float,
        prt: float,
        stop_cost: float,
        seed: int,
        /,
    ) -> None: ...

class KnockOuts:
    genes: list[str]
    probability_on: NDArray[Any]
    standard_error: NDArray[Any]
    converged: list[bool]

class SteadyState:
    genes: list[str]
    probability_on: NDArray[Any]
    standard_error: NDArray[Any]
    states: NDArray[Any]
    converged: bool
    exact: bool
    noise_share: float
    knock_outs: KnockOuts | None

class AigTrace:
    outputs: NDArray[Any]
    bad: NDArray[Any]
    latches: NDArray[Any]

class AigTally:
    names: list[str]
    probability_one: NDArray[Any]
    samples: int
    survivors: int
    witness: NDArray[Any] | None
    witness_start: NDArray[Any] | None

class Optimum:
    cost: float
    position: NDArray[Any]
    migrations: int
    evaluations: int
    history: NDArray[Any]
    on_low_bound: list[int]
    on_high_bound: list[int]

def version() -> str: ...
def add_cuda_folder(folder: str, /) -> None: ...
def shipped_rules() -> list[str]: ...
def explain(program: Program, setup: Setup, /) -> str: ...
def sweep(program: Program, setup: Setup, options: SweepOptions, /) -> _Table: ...
def matmul(left: object, right: object, precision: str, context: Context, /) -> NDArray[Any]: ...
def ssd(network: object, options: SsdOptions, context: Context, /) -> SteadyState: ...
def aig_trace(circuit: str, inputs: object, start: object | None, context: Context, /) -> AigTrace: ...
def aig_random(circuit: str, options: AigOptions, context: Context, /) -> AigTally: ...
def soma(options: SomaOptions, context: Context, /) -> Optimum: ...
