"""Cellular automata, compiled for the GPU or the CPU with the same bits on both.

>>> import gcac
>>> sim = gcac.Simulation("ising", size=(512, 512), seed=1, parameters={"temperature": 2.0})
>>> sim.step(1000)
>>> sim.parameters["temperature"] = 2.4
>>> rows = sim.run(steps=5000, every=10)
"""

from . import _native, _notebook, _nvrtc
from ._arrays import Borrowed, Fields
from ._errors import (
    CompileError,
    Diagnostic,
    Error,
    InputError,
    InternalError,
    MachineError,
    SimulationWarning,
    UsageError,
)
from ._kernels import (
    AigTally,
    AigTrace,
    KnockOuts,
    Optimum,
    SteadyState,
    aig_random,
    aig_trace,
    matmul,
    soma,
    ssd,
)
from ._notebook import Animation, load_ipython_extension
from ._program import Program, compile, explain, load, shipped_rules, sweep
from ._simulation import Parameters, Simulation
from ._viewer import Viewer

__version__ = _native.version()
__all__ = [
    "AigTally",
    "AigTrace",
    "Animation",
    "Borrowed",
    "CompileError",
    "Diagnostic",
    "Error",
    "Fields",
    "InputError",
    "InternalError",
    "KnockOuts",
    "MachineError",
    "Optimum",
    "Parameters",
    "Program",
    "Simulation",
    "SimulationWarning",
    "SteadyState",
    "UsageError",
    "Viewer",
    "aig_random",
    "aig_trace",
    "compile",
    "explain",
    "load",
    "load_ipython_extension",
    "matmul",
    "shipped_rules",
    "soma",
    "ssd",
    "sweep",
]

_nvrtc.add_folders()
_notebook.join_running_shell()

# Tracebacks should show the names that users can catch.
for _kind in Error, CompileError, InputError, InternalError, MachineError, UsageError, SimulationWarning:
    _kind.__module__ = __name__
