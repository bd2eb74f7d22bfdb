"""One run as an object."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from numpy.typing import NDArray

from . import _arguments, _native
from ._arguments import Backend, File, Size, Table, Value, whole, whole_or_none
from ._arrays import Borrowed, Fields
from ._errors import UnknownName, UsageError
from ._notebook import Animation, is_in_notebook
from ._program import Program, program_of
from ._viewer import Viewer, show

# A notebook's picture has at most this many pixels a side, and a small grid is zoomed towards it.
_NOTEBOOK_SIDE = 512
_ANIMATION_FRAMES = 100


class Parameters(Mapping[str, Value | NDArray[Any]]):
    """The parameters by name. To assign one changes it from the next step.

    Whatever the program derives from it changes too, but not the cells or the central variables. An array
    comes as a read-only copy, and is assigned an array or a file.
    """

    def __init__(self, simulation: _native.Simulation) -> None:
        self._simulation = simulation

    @property
    def _program(self) -> _native.Program:
        return self._simulation.program()

    def __getitem__(self, name: str) -> Value | NDArray[Any]:
        if name in self._program.array_parameters():
            array = self._simulation.data(name)
            array.flags.writeable = False
            return array
        values = dict(self._simulation.parameters())
        if name not in values:
            raise UnknownName(f"there is no parameter {name!r}; there are {', '.join(self) or 'none'}")
        return values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Changes several at once, or none of them, as a `require` that relates them may need."""
        self._simulation.set_parameters(*_arguments.parameters_of(self._program, {**(values or {}), **more}))

    def __iter__(self) -> Iterator[str]:
        return iter([*dict(self._simulation.parameters()), *self._program.array_parameters()])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))


def _pictures(
    zoom: int | None = None,
    longest_side: int | None = None,
    slice: int | None = None,
    range: tuple[float, float] | None = None,
    fps: int = 20,
) -> _native.PictureOptions:
    return _native.PictureOptions(
        whole_or_none("zoom", zoom),
        whole_or_none("longest_side", longest_side),
        whole_or_none("slice", slice),
        range,
        whole("fps", fps),
    )


class Simulation:
    """A program's grids on a GPU or the CPU, which can be stepped, read and changed.

    Long calls release the GIL. Ctrl-C ends one between two steps, and the simulation can go on from there.
    """

    # A misspelt attribute would otherwise be assigned in silence.
    __slots__ = ("__weakref__", "_fields", "_native", "_page", "_parameters", "_program")

    def __init__(
        self,
        program: Program | File | None = None,
        *,
        size: Size | None = None,
        parameters: Mapping[str, Any] | None = None,
        seed: int | None = None,
        inputs: Mapping[str, Any] | None = None,
        resume: File | None = None,
        rule: str | None = None,
        backend: Backend = "auto",
        device: int = 0,
        threads: int | None = None,
    ) -> None:
        """Compiles what the cache lacks, and runs `init`.

        Args:
            program: A shipped rule's name, a .rule file, a pattern, or what `compile` or `load` gave.
            size: (width, height, depth), or the first of those. Arrays have them the other way round.
            parameters: Values by name; an array may be a file. With `resume` they change the saved ones.
            seed: Of the random numbers; 0 by default.
            inputs: A file or an array for some of the fields. As with --input, they set the size.
            resume: A checkpoint to go on from. Then `inputs` are not read again.
            rule: A rule in Golly's notation, alone or in place of a pattern's own.
            backend: "auto" takes the GPU if there is one.
            device: Which GPU.
            threads: The most CPU threads; all cores by default.
        """
        self._program = program_of(program, rule, inputs)
        context = _arguments.context(backend, device, threads)
        native = self._program._native
        setup = _arguments.setup(native, size, parameters, seed, inputs, resume, context)
        self._native = _native.Simulation(native, setup)
        self._fields = Fields(self._native)
        self._parameters = Parameters(self._native)
        self._page: tuple[Viewer, _native.Viewer] | None = None

    @property
    def program(self) -> Program:
        """The one that it runs, with any edit that was applied in its page."""
        self._program = self._program._with_text_of(self._native.program())
        return self._program

    @property
    def fields(self) -> Fields:
        """The fields, to read as NumPy arrays and to assign."""
        return self._fields

    @property
    def parameters(self) -> Parameters:
        """The parameters, to read and to assign."""
        return self._parameters

    @property
    def generation(self) -> int:
        """The steps taken so far."""
        return self._native.generation()

    @property
    def stopped(self) -> bool:
        """Whether the step has reached `stop`. To change a parameter or write a field lets it go on."""
        return self._native.stopped()

    @property
    def seed(self) -> int:
        """Of the random numbers."""
        return self._native.seed()

    @property
    def backend(self) -> str:
        """Where it runs: "cuda", "cpu" or "interp"."""
        return self._native.backend()

    @property
    def strategies(self) -> list[str]:
        """The kinds of kernel that the step now uses, such as "bit-planes"."""
        return self._native.strategies()

    def step(self, steps: int = 1) -> None:
        """Takes so many steps, or fewer if the program stops."""
        self._native.step(whole("steps", steps))

    def run(
        self,
        steps: int | None = None,
        *,
        every: int | None = None,
        average_after: int | None = None,
        until_periodic: bool = False,
        outputs: Mapping[str, File] | Iterable[File | tuple[str, File]] = (),
        crop: bool = False,
        zoom: int | None = None,
        longest_side: int | None = None,
        slice: int | None = None,
        range: tuple[float, float] | None = None,
        fps: int = 20,
    ) -> Table:
        """Takes steps, and returns "generation" and the observations as columns for `pandas.DataFrame`.

        Args:
            steps: How many more. By default it runs until `stop`, or without one for 100.
            every: Each multiple of it has a row, the present generation too. The last always has one.
            average_after: Gives one row instead, with the mean, variance and error of each observation. So
                many steps come before the first that counts.
            until_periodic: Ends once the pattern repeats, with `steps` as the limit if it is given. The table
                gains the period, the displacement and the bounding box.
            outputs: Files to write as --output does: by the name of a field or view, or a list in which
                each is a (name, file) or else shows the first.
            crop: Saves patterns as the box of their live cells, with no grid.
            zoom, longest_side, slice, range, fps: For pictures; see `render`.
        """
        files = _arguments.outputs(outputs)
        pictures = _pictures(zoom, longest_side, slice, range, fps)
        options = _native.RunOptions(
            whole_or_none("steps", steps),
            whole("every", every or 0),
            files,
            pictures,
            whole_or_none("average_after", average_after),
            until_periodic,
            crop,
        )
        return dict(self._native.run(options))

    def observe(self) -> dict[str, bool | int | float]:
        """The observations of the present state."""
        return dict(self._native.observe())

    @contextlib.contextmanager
    def borrow(self, name: str, *, strided: bool = False) -> Iterator[Borrowed]:
        """Lends a field on its device for the length of a `with`, to read and to change in place.

        There is no copy where the field is stored as a plain array. Rows that are padded, and fields with
        several elements, are so only for one who accepts `strided` arrays, as JAX does not. Meanwhile the
        simulation refuses all work. At the end it checks the changes, as when a field is assigned.
        """
        loan = self._native.borrow(name, strided)
        try:
            yield Borrowed(loan)
        finally:
            loan.release()

    def render(
        self,
        name: str | None = None,
        *,
        zoom: int | None = None,
        longest_side: int | None = None,
        slice: int | None = None,
        range: tuple[float, float] | None = None,
    ) -> NDArray[Any]:
        """A picture of the present state, as bytes of the shape (height, width, 3).

        Args:
            name: A view or a field. By default the first view, or else the first field.
            zoom: Pixels a side for each cell. By default 1.
            longest_side: A larger picture is shrunk. By default 4096.
            slice: The z that is shown of three dimensions; the middle by default.
            range: The values at the ends of the colour scale; the data's by default.
        """
        return self._native.render(name or "", _pictures(zoom, longest_side, slice, range))

    def animate(
        self,
        steps: int = 100,
        name: str | None = None,
        *,
        every: int | None = None,
        zoom: int | None = None,
        longest_side: int = _NOTEBOOK_SIDE,
        slice: int | None = None,
        range: tuple[float, float] | None = None,
        fps: int = 20,
    ) -> Animation:
        """Takes steps, and returns a film of them with a frame each `every`, or by default about 100 frames.

        A small grid is zoomed to fit `longest_side`. The other arguments are as for `render`.
        """
        every = every or max(whole("steps", steps) // _ANIMATION_FRAMES, 1)
        pictures = _pictures(zoom or self._fitting_zoom(name), longest_side, slice, range, fps)
        return Animation(self._recorded("film.gif", name, steps, every, pictures))

    def play(
        self, *, port: int | None = None, paused: bool | None = None, wait: bool | None = None
    ) -> Viewer:
        """Shows the page of `gcac play`: in the notebook, or else in a browser.

        The page steps, paints, resets and edits this very simulation, between other calls. A simulation has
        one page, which a second call shows again.

        Args:
            port: Of 127.0.0.1; by default any that is free. Name one to reach it through an SSH tunnel.
            paused: By default only in a notebook, where later cells would otherwise meet a moving run.
            wait: Until Ctrl-C, and then close the page. By default only in a script.
        """
        if self._page and port is not None:
            self._page[0].close()
        if not self._page or self._page[0].closed:
            options = _native.ViewerOptions(
                whole("port", port or 0), is_in_notebook() if paused is None else paused
            )
            server = _native.Viewer(self._native, options)
            self._page = Viewer(server), server
        show(*self._page, wait)
        return self._page[0]

    def save(self, file: File) -> None:
        """Writes a checkpoint, for `resume=` or for --resume. It replaces only a checkpoint."""
        self._native.save(_arguments.path(file))

    def _fitting_zoom(self, name: str | None) -> int:
        # The painter zooms no further than fits. A line is not zoomed much, to leave its history room.
        return 4 if self.render(name, longest_side=_NOTEBOOK_SIDE).shape[0] == 1 else 64

    def _recorded(
        self, file: str, name: str | None, steps: int, every: int, pictures: _native.PictureOptions
    ) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, file)
            outputs = [(name or "", str(path))]
            self._native.run(
                _native.RunOptions(
                    whole("steps", steps), whole("every", every), outputs, pictures, None, False, False
                )
            )
            return path.read_bytes()

    def _repr_png_(self) -> bytes | None:
        try:
            return self._recorded(
                "state.png", None, 0, 0, _pictures(self._fitting_zoom(None), _NOTEBOOK_SIDE)
            )
        except UsageError:
            return None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a simulation cannot be copied or pickled; save() it, and start another with resume=")

    def __repr__(self) -> str:
        return f"<gcac.Simulation of {self.program.name} on {self.backend}, at generation {self.generation}>"
