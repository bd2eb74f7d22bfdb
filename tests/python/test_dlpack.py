"""Fields to and from other libraries' arrays on the GPU."""

import gc
from types import SimpleNamespace

import numpy as np
import pytest
from programs import EPIDEMIC, HALVING, LAYOUTS, assert_same_fields, other_values

import gcac

pytestmark = [pytest.mark.gpu, pytest.mark.dlpack]


def library_named(name):
    module = pytest.importorskip(name)
    if name == "torch":
        return SimpleNamespace(
            from_dlpack=module.from_dlpack,
            upload=lambda array: module.tensor(array, device="cuda"),
            download=lambda tensor: tensor.cpu().numpy(),
            address=lambda tensor: tensor.data_ptr(),
            new_stream=lambda: module.cuda.stream(module.cuda.Stream()),
        )
    if name == "cupy":
        return SimpleNamespace(
            from_dlpack=module.from_dlpack,
            upload=module.asarray,
            download=module.asnumpy,
            address=lambda array: array.data.ptr,
            new_stream=lambda: module.cuda.Stream(non_blocking=True),
        )
    module.config.update("jax_enable_x64", True)
    return SimpleNamespace(
        from_dlpack=module.numpy.from_dlpack,
        upload=module.numpy.asarray,
        download=np.asarray,
        address=lambda array: array.unsafe_buffer_pointer(),
    )


@pytest.fixture(params=["torch", "jax", "cupy"])
def library(request):
    return library_named(request.param)


@pytest.fixture(params=["torch", "cupy"])
def mutable(request):
    return library_named(request.param)


def pair(text=LAYOUTS, **options):
    return [gcac.Simulation(gcac.compile(text), backend=name, **options) for name in ("cuda", "interp")]


@pytest.mark.parametrize("size", [(37, 5), (256, 3), (1, 1), (1031, 40)])
def test_every_layout_passes_both_ways(library, size):
    sim, judge = pair(size=size)
    strategies = sim.strategies
    generator = np.random.default_rng(1)
    for one in sim, judge:
        one.step(2)
    for name, field in judge.fields.items():
        exported = library.from_dlpack(sim.fields.on_device(name))
        assert exported.__dlpack_device__()[0] == 2
        np.testing.assert_array_equal(library.download(exported), field, strict=True)
        judge.fields[name] = values = other_values(field, generator)
        sim.fields[name] = library.upload(values)
    for one in sim, judge:
        one.step(5)
    assert_same_fields(sim, judge)
    assert sim.strategies == strategies


@pytest.mark.parametrize("name", ["heat3d", "fft", "lattice_gas", "lattice_boltzmann", "wireworld"])
def test_shipped_rules_pass_both_ways(name):
    library = library_named("cupy")
    size = {"heat3d": (21, 6, 5), "fft": 512}.get(name, (140, 36))
    source, target = (gcac.Simulation(name, size=size, seed=seed, backend="cuda") for seed in (1, 2))
    source.step(3)
    for field in source.fields:
        target.fields[field] = library.from_dlpack(source.fields.on_device(field))
    assert_same_fields(source, target)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64"])
def test_any_type_and_strides_are_converted_as_on_the_host(mutable, dtype):
    sim, judge = pair()
    values = np.random.default_rng(2).integers(0, 2, (74, 5)).astype(dtype)
    for name in "alive", "phase", "heat", "tally":
        judge.fields[name] = values[::2].T
        sim.fields[name] = mutable.upload(values)[::2].T
    assert_same_fields(sim, judge)


@pytest.mark.parametrize(
    ("name", "value"), [("phase", 8), ("alive", -1), ("tally", 0.5), ("tally", np.nan), ("heat", 1e300)]
)
def test_a_refused_write_changes_nothing(library, name, value):
    sim, judge = pair()
    cells = np.zeros((5, 37), type(value))
    cells[3, 36] = cells[4, 0] = value
    with pytest.raises(gcac.InputError, match=r"at \[3, 36\] does not fit"):
        sim.fields[name] = library.upload(cells)
    assert_same_fields(sim, judge)


@pytest.mark.parametrize(
    ("name", "value"), [("spin", 0), ("tally", 10**12), ("clock", 7), ("wide", -(2**31))]
)
def test_neither_a_write_nor_a_loan_bypasses_a_guard(mutable, name, value):
    (written, judge), (lender, _) = pair(size=(32, 5)), pair(size=(32, 5))
    cells = judge.fields[name].copy()
    cells[2, 3] = value
    judge.fields[name] = cells
    written.fields[name] = mutable.upload(cells)
    with lender.borrow(name) as lent:
        mutable.from_dlpack(lent)[2, 3] = value
    for one in written, lender, judge:
        one.step(3)
    assert_same_fields(written, judge)
    assert_same_fields(lender, judge)


@pytest.mark.parametrize(("days", "keeps_plan"), [(5, True), (6, False)])
def test_a_counter_is_checked_against_its_stage(library, days, keeps_plan):
    sim, judge = pair(EPIDEMIC)
    assert sim.strategies == ["bit-planes"]
    for name, value in ("state", 1), ("days", days):
        judge.fields[name] = value
        sim.fields[name] = library.upload(np.full((9, 70), value))
    for one in sim, judge:
        one.step(20)
    assert_same_fields(sim, judge)
    assert (sim.strategies == ["bit-planes"]) == keeps_plan


def test_a_plain_array_is_lent_with_no_copy(library):
    sim, judge = pair(size=(64, 5))
    addresses = []
    for _ in range(2):
        with sim.borrow("heat") as lent:
            array = library.from_dlpack(lent)
            np.testing.assert_array_equal(library.download(array), judge.fields["heat"])
            addresses.append(library.address(array))
            assert lent.in_place
            del array
            gc.collect()
    assert addresses[0] == addresses[1]


def test_padded_rows_and_elements_are_lent_with_strides(mutable):
    sim, judge = pair()
    judge.fields["flow"] = values = other_values(judge.fields["flow"], np.random.default_rng(3))
    with sim.borrow("flow", strided=True) as lent:
        mutable.from_dlpack(lent)[...] = mutable.upload(values)
        assert lent.in_place
    assert_same_fields(sim, judge)


def test_an_array_that_outlives_its_loan_neither_dangles_nor_reaches_the_run(library):
    sim, judge = pair(size=(64, 5))
    before = judge.fields["heat"]
    with sim.borrow("heat") as lent:
        kept = library.from_dlpack(lent)
    for one in sim, judge:
        one.step(4)
    assert_same_fields(sim, judge)
    del sim, one, lent
    gc.collect()
    others = pair(size=(64, 5), parameters={"rate": 3})
    others[0].step(4)
    np.testing.assert_array_equal(library.download(kept + 0), before)


def test_work_on_another_stream_is_waited_for(mutable):
    sim = gcac.Simulation(gcac.compile(HALVING), size=(8192, 8192), backend="cuda")
    sim.fields["u"] = 0
    with sim.borrow("u") as lent, mutable.new_stream():
        cells = mutable.from_dlpack(lent)
        for _ in range(200):
            cells += 1
        del cells
    sim.step()
    assert sim.observe()["total"] == 100 * 8192 * 8192
    with mutable.new_stream():
        cells = mutable.from_dlpack(sim.fields.on_device("u"))
        for _ in range(200):
            cells += 1
        sim.fields["u"] = cells
    assert sim.observe()["total"] == 300 * 8192 * 8192


def test_an_array_on_the_wrong_device_is_refused(library):
    with pytest.raises(gcac.InputError, match="on GPU 0, and the simulation on the CPU"):
        gcac.Simulation("life", size=(4, 4), backend="cpu").fields["alive"] = library.upload(np.eye(4))


@pytest.mark.parametrize("name", ["cuda", "cpu"])
def test_pytorch_at_work_with_flush_to_zero_changes_no_bit(name):
    torch = pytest.importorskip("torch")
    expected = gcac.Simulation(gcac.compile(HALVING), backend=name).run(10)["total"].tobytes()
    matrix = torch.eye(4096, device="cuda")
    assert torch.set_flush_denormal(True)
    try:
        torch.ones(2**22).exp()
        product = matrix @ matrix @ matrix
        alone = gcac.Simulation(gcac.compile(HALVING), backend=name).run(10)["total"]
        swept = gcac.sweep(gcac.compile(HALVING), runs=4, steps=10, backend=name)["total"]
        assert torch.tensor(1e-40).mul(1).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert (alone.tobytes(), swept.tobytes()) == (expected, 4 * expected)
    assert alone[0] > 0
    assert product.equal(matrix)


def test_f16_goes_to_and_from_the_gpu():
    torch = pytest.importorskip("torch")
    text = "program h; grid g[5, 3] of u: f16 = 0.1; end step do foreach g do u <= u / 3; end end"
    sim = gcac.Simulation(gcac.compile(text), backend="cuda")
    assert (torch.from_dlpack(sim.fields.on_device("u")).cpu().numpy() == np.float16(0.1)).all()
    given = torch.linspace(-9, 9, 15, device="cuda").reshape(3, 5)
    for values in given, given.half():
        sim.fields["u"] = values
        assert torch.equal(torch.from_dlpack(sim.fields.on_device("u")), given.half())
    with pytest.raises(gcac.InputError, match="does not fit"):
        sim.fields["u"] = given * 1e4
