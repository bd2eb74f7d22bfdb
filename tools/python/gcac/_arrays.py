"""A simulation's fields as arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _arguments, _native
from ._errors import InputError, UnknownName, UsageError


class Fields(Mapping[str, NDArray[Any]]):
    """The fields by name, with the axes z, y, x and then the field's own.

    To get one gives a NumPy copy. That is read-only, since to change it would not change the field. To assign
    one writes the field, from a number or an array of NumPy, PyTorch, JAX or CuPy. A value that the field
    cannot hold is refused, and then nothing changes.
    """

    def __init__(self, simulation: _native.Simulation) -> None:
        self._simulation = simulation

    @property
    def _names(self) -> list[str]:
        return self._simulation.program().fields()

    def _shape(self, name: str) -> tuple[int, ...]:
        try:
            return tuple(self._simulation.shape(str(name)))
        except UsageError as error:
            raise UnknownName(*error.args) from None

    def __getitem__(self, name: str) -> NDArray[Any]:
        self._shape(name)
        array = self._simulation.read(name)
        array.flags.writeable = False
        return array

    def __setitem__(self, name: str, value: object) -> None:
        shape = self._shape(name)
        array = _arguments.any_array(value)
        if isinstance(array, np.ndarray) and array.ndim == 0:
            array = np.broadcast_to(array, shape)
        self._simulation.write(name, array)

    def on_device(self, name: str) -> Any:
        """A copy that stays on the simulation's device, for any library's `from_dlpack`."""
        self._shape(name)
        return self._simulation.read_on_device(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<gcac.Fields {', '.join(self._names)}>"


class Borrowed:
    """A field that `Simulation.borrow` has lent, for any library's `from_dlpack`, or on the CPU `np.asarray`.

    Arrays that were made from it stay valid after the loan, but are then no longer the field.
    """

    def __init__(self, loan: _native.Loan) -> None:
        self._loan = loan

    @property
    def in_place(self) -> bool:
        """Whether this is the field's own memory, and no copy."""
        return self._loan.is_in_place()

    def __dlpack__(self, **options: Any) -> Any:
        array = self._loan.array()
        # NumPy refuses to hear of a stream, and the field's work is done anyway.
        options.pop("stream", None)
        return array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, number = self._loan.array().__dlpack_device__()
        return kind, number

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self._loan.array()
        if not isinstance(array, np.ndarray):
            raise InputError(
                "the field is on a GPU; use from_dlpack of PyTorch or CuPy, or copy it by `fields`"
            )
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))
