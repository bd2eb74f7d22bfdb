import gc

import numpy as np
import pytest
from programs import LAYOUTS, assert_same_fields, other_values

import gcac


def layouts(backend, **options):
    return gcac.Simulation(gcac.compile(LAYOUTS), backend=backend, **options)


def test_written_fields_step_as_in_the_interpreter(backend):
    sim, judge = layouts(backend), layouts("interp")
    generator = np.random.default_rng(1)
    for name, field in judge.fields.items():
        values = other_values(field, generator)
        judge.fields[name] = values
        # Reversed, in Fortran's order, of another type and in the other byte order.
        sim.fields[name] = np.asfortranarray(values[::-1].astype(">f8"))[::-1]
    for one in sim, judge:
        one.step(5)
    assert_same_fields(sim, judge)
    assert sim.strategies == layouts(backend).strategies


@pytest.mark.parametrize(("name", "value"), [("spin", 4), ("tally", 10**12), ("clock", 7)])
def test_a_value_that_the_program_never_makes_is_kept(backend, name, value):
    sim, judge = layouts(backend), layouts("interp")
    cells = sim.fields[name].copy()
    cells[2, 3] = value
    for one in sim, judge:
        one.fields[name] = cells
        one.step(3)
    assert_same_fields(sim, judge)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("phase", np.arange(185).reshape(5, 37) // 23, r"the value 8 at \[4, 36\]"),
        ("alive", 2, "whole numbers from 0 to 1"),
        ("tally", 0.5, "the value 0.5"),
        ("heat", 1e300, "which is f32"),
        ("heat", np.zeros((37, 5)), r"has the shape \(5, 37\)"),
        ("heat", 1j, "not complex128"),
        ("heat", np.ma.masked_all((5, 37)), "masked"),
    ],
)
def test_a_refused_write_changes_nothing(name, value, message):
    sim = layouts("cpu")
    with pytest.raises(gcac.InputError, match=message):
        sim.fields[name] = value
    assert_same_fields(sim, layouts("cpu"))


def test_a_copy_cannot_be_mistaken_for_the_field():
    sim = layouts("cpu")
    with pytest.raises(ValueError, match="read-only"):
        sim.fields["heat"][0, 0] = 1


@pytest.mark.parametrize(("width", "strided"), [(32, False), (37, False), (37, True)])
def test_changes_to_a_borrowed_field_are_taken(width, strided):
    sim, judge = layouts("cpu", size=(width, 5)), layouts("interp", size=(width, 5))
    generator = np.random.default_rng(2)
    in_place = set()
    for name, field in judge.fields.items():
        judge.fields[name] = values = other_values(field, generator)
        with sim.borrow(name, strided=strided) as lent:
            np.testing.assert_array_equal(np.from_dlpack(lent), field)
            np.asarray(lent)[...] = values
            in_place |= {name} if lent.in_place else set()
    assert in_place & {"heat", "flow"} == (
        {"heat", "flow"} if strided else {"heat"} if width == 32 else set()
    )
    for one in sim, judge:
        one.step(3)
    assert_same_fields(sim, judge)


def test_a_loan_in_place_copies_nothing():
    sim = layouts("cpu", size=(32, 5))
    addresses = []
    for _ in range(2):
        with sim.borrow("heat") as lent:
            addresses.append(np.asarray(lent).ctypes.data)
    assert addresses[0] == addresses[1]


def test_an_array_that_outlives_its_loan_neither_dangles_nor_reaches_the_run():
    sim, judge = layouts("cpu", size=(4096, 256)), layouts("cpu", size=(4096, 256))
    with sim.borrow("heat") as lent:
        kept = np.asarray(lent)
        with pytest.raises(gcac.UsageError, match="heat is lent"):
            sim.step()
    with pytest.raises(gcac.UsageError, match="loan has ended"):
        np.asarray(lent)
    kept[...] = -1
    for one in sim, judge:
        one.step(2)
    assert_same_fields(sim, judge)
    del sim, one, lent
    gc.collect()
    assert (kept == -1).all()


def test_a_loan_cannot_bypass_a_guard():
    sim, judge = layouts("cpu", size=(32, 5)), layouts("interp", size=(32, 5))
    for one in sim, judge:
        with one.borrow("wide") as lent:
            np.asarray(lent)[1, 1] = -(2**31)
            assert lent.in_place == (one is sim)
        one.step(3)
    assert_same_fields(sim, judge)
    with pytest.raises(gcac.InputError, match="from 0 to 7"), sim.borrow("phase") as lent:
        np.asarray(lent)[0, 0] = 200
    assert_same_fields(sim, judge)


def test_an_f16_field_is_an_array_of_float16(backend):
    text = "program h; grid g[5, 3] of u: f16; end step do foreach g do u <= u / 3; end end"
    sim = gcac.Simulation(gcac.compile(text), backend=backend)
    given = np.linspace(-9, 9, 15).reshape(3, 5)
    for values in given, given.astype(np.float16):
        sim.fields["u"] = values
        sim.step()
        assert sim.fields["u"].dtype == np.float16
        assert np.array_equal(sim.fields["u"], (given.astype("f2").astype("f4") / 3).astype("f2"))
    with pytest.raises(gcac.InputError, match="does not fit"):
        sim.fields["u"] = 1e5
