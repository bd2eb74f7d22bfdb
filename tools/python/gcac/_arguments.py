"""From what users pass to what the native module takes."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError, UsageError

Value: TypeAlias = bool | int | float | str
File: TypeAlias = str | os.PathLike[str]
Size: TypeAlias = int | Sequence[int]
Backend: TypeAlias = Literal["auto", "cuda", "cpu", "interp"]
Table: TypeAlias = dict[str, NDArray[Any]]

_DLPACK_GPUS = (2, 13)  # CUDA's own memory, and managed memory.
_LEGACY_STREAM = 1


def whole(name: str, number: Any) -> int:
    """An integer of 64 bits, which may be written as 1e6."""
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    try:
        result = operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {number!r}") from None
    if not -(2**63) <= result < 2**63:
        raise UsageError(f"{name} is too large: {result}")
    return result


def whole_or_none(name: str, number: Any) -> int | None:
    return None if number is None else whole(name, number)


def value(name: str, given: Any) -> Value:
    """Takes the scalars of NumPy and PyTorch too."""
    plain = given.item() if hasattr(given, "item") else given
    if not isinstance(plain, bool | int | float | str):
        raise TypeError(f"{name} takes a number, a truth value or a state's name, not {given!r}")
    # As text, an integer of any size reaches the check of its parameter's range.
    return str(plain) if type(plain) is int else plain


def values(given: Mapping[str, Any] | None) -> list[tuple[str, Value]]:
    return [(name, value(name, one)) for name, one in (given or {}).items()]


def path(file: File) -> str:
    name = os.path.expanduser(file)
    if "\0" in name:
        raise UsageError(f"a file's name cannot hold a zero byte: {name!r}")
    return name


def outputs(given: Mapping[str, File] | Iterable[File | tuple[str, File]]) -> list[tuple[str, str]]:
    listed = (
        given.items()
        if isinstance(given, Mapping)
        else [given]
        if isinstance(given, str | os.PathLike)
        else given
    )
    return [(one[0], path(one[1])) if isinstance(one, tuple) else ("", path(one)) for one in listed]


def is_on_gpu(array: object) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _DLPACK_GPUS


def host_array(given: object) -> NDArray[Any]:
    if is_on_gpu(given):
        raise InputError("the array is on a GPU, and here it must be on the host")
    only_dlpack = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
    array = np.from_dlpack(given) if only_dlpack else np.asarray(given)  # type: ignore[arg-type]
    if array.dtype.kind not in "buif":
        raise InputError(f"an array must hold truth values, integers or reals, not {array.dtype}")
    if np.ma.is_masked(given):
        raise InputError("the array has masked elements; fill them first")
    # DLPack knows neither other byte orders nor strides that split an element.
    plain = np.float64 if array.dtype.char == "g" else array.dtype.newbyteorder("=")
    return np.require(array, plain, "A")


def any_array(given: Any) -> object:
    """An array on a GPU stays there, and its producer orders its work before the default stream's."""
    return given.__dlpack__(stream=_LEGACY_STREAM) if is_on_gpu(given) else host_array(given)


def file_or_array(given: object) -> object:
    return path(given) if isinstance(given, str | os.PathLike) else host_array(given)


def parameters_of(
    program: _native.Program, given: Mapping[str, Any] | None
) -> tuple[list[tuple[str, Value]], list[tuple[str, object]]]:
    """The scalars, and the arrays."""
    arrays = program.array_parameters()
    return (
        values({name: one for name, one in (given or {}).items() if name not in arrays}),
        [(name, file_or_array(one)) for name, one in (given or {}).items() if name in arrays],
    )


def scalars_and_data(
    given: Mapping[str, Any] | None,
) -> tuple[list[tuple[str, Value]], list[tuple[str, object]]]:
    """The same with no program to ask. Text counts as a scalar, since it may name a state."""
    items = dict((given or {}).items())
    arrays = [name for name, one in items.items() if isinstance(one, os.PathLike) or np.ndim(one) > 0]
    return (
        values({name: one for name, one in items.items() if name not in arrays}),
        [(name, file_or_array(items[name])) for name in arrays],
    )


def ranges(name: str, given: Any) -> list[tuple[float, float]]:
    """One pair (low, high), or a row of them."""
    pairs = np.atleast_2d(np.asarray(given, float))
    if pairs.shape[1:] != (2,):
        raise UsageError(f"{name} must be a pair (low, high), or a list of such pairs")
    return [(low, high) for low, high in pairs.tolist()]


def columns(given: Mapping[str, Iterable[Any]] | None) -> list[tuple[str, list[Value]]]:
    """Takes a pandas.DataFrame too."""
    found = []
    for name, listed in () if given is None else given.items():
        if isinstance(listed, str) or not isinstance(listed, Iterable):
            raise TypeError(f"{name} is swept over a list of values, not over {listed!r}")
        found.append((name, [value(name, one) for one in listed]))
    return found


def context(backend: Backend, device: int, threads: int | None) -> _native.Context:
    return _native.Context(backend, whole("device", device), whole("threads", threads or 0))


def setup(
    program: _native.Program,
    size: Size | None,
    parameters: Mapping[str, Any] | None,
    seed: int | None,
    inputs: Mapping[str, Any] | None,
    resume: File | None,
    where: _native.Context,
) -> _native.Setup:
    extents = [] if size is None else np.atleast_1d(np.asarray(size, object)).tolist()
    scalars, data = parameters_of(program, parameters)
    return _native.Setup(
        [whole("size", extent) for extent in extents],
        scalars,
        whole_or_none("seed", seed),
        [(name, file_or_array(given)) for name, given in (inputs or {}).items()],
        "" if resume is None else path(resume),
        where,
        data,
    )
