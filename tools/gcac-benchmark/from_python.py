"""What a call from Python costs: python tools/gcac-benchmark/from_python.py GCAC [BACKEND]

GCAC is the command line's program, whose rate a long call is held against.
"""

import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import gcac

Backend = Literal["cuda", "cpu"]
CALLS = 20_000


def seconds(sim: gcac.Simulation, work: Callable[[], object], calls: int = 1) -> float:
    """Of one call: the median of five rounds, after one to warm up. Each ends when the grids are ready."""

    def one_round() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        sim.observe()
        return (time.perf_counter() - start) / calls

    return statistics.median([one_round() for _ in range(6)][1:])


def short_calls(rule: str, backend: Backend) -> None:
    sim = gcac.Simulation(rule, size=(64, 64), backend=backend)
    single, long = seconds(sim, sim.step, CALLS), seconds(sim, lambda: sim.step(CALLS)) / CALLS
    print(f"{rule} 64x64: step() takes {single * 1e6:.2f} us, and a step of a long call {long * 1e6:.2f} us")


def annealing(backend: Backend) -> None:
    sim = gcac.Simulation("ising", size=(64, 64), backend=backend)
    change = functools.partial(sim.parameters.__setitem__, "temperature", 2.5)
    print(f"ising: a change of temperature takes {seconds(sim, change, CALLS) * 1e6:.2f} us")


def long_call(program: str, rule: str, side: int, steps: int, every: int, backend: Backend) -> None:
    sim = gcac.Simulation(rule, size=(side, side), backend=backend)
    rate = side * side * steps / seconds(sim, lambda: sim.run(steps, every=every))
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        options = (
            f"--size {side}x{side} --steps {steps} --every {every} --backend {backend} -q --stats".split()
        )
        subprocess.run([program, "run", rule, *options, stats], check=True, capture_output=True)
        theirs = json.loads(stats.read_text())["cell_updates_per_second"]
    print(f"{rule} {side}x{side}, a row each {every}: {rate:.3g} cells/s, and {theirs:.3g} by the command")


def round_trip(rule: str, field: str, side: int, backend: Backend) -> None:
    sim = gcac.Simulation(rule, size=(side, side), backend=backend)
    taken = seconds(sim, lambda: sim.fields.__setitem__(field, sim.fields.on_device(field)), 4)
    print(f"{rule} {side}x{side}: {field} goes to an array on the device and back in {taken * 1e3:.3g} ms")


def main(program: str, backend: Backend = "cpu") -> None:
    for rule in "life", "ising", "gray_scott":
        short_calls(rule, backend)
    annealing(backend)
    side = 16384 if backend == "cuda" else 2048
    for rule, field, steps in ("life", "alive", 40_000), ("heat", "u", 2_000):
        long_call(program, rule, side, steps, steps, backend)
        round_trip(rule, field, side, backend)
    for rule in "life", "ising":
        long_call(program, rule, 128, 50_000, 1, backend)


if __name__ == "__main__":
    main(sys.argv[1], "cuda" if sys.argv[2:] == ["cuda"] else "cpu")
