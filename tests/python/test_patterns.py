"""Periods, sweeps over rules, and pictures of patterns."""

import numpy as np
import pytest

import gcac


@pytest.fixture
def glider(tmp_path):
    path = tmp_path / "glider.rle"
    path.write_text("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
    return path


def test_a_run_ends_at_its_period(glider):
    sim = gcac.Simulation(glider, backend="interp")
    sim.step(3)
    rows = sim.run(until_periodic=True)
    assert [rows[name][-1] for name in ("period", "settled", "dx", "dy", "box_width")] == [4, 3, 1, 1, 3]


def test_rules_are_swept(glider):
    table = gcac.sweep(glider, {"rule": ["B3/S23", "B3/S2"]}, runs=2, until_periodic=True, backend="interp")
    assert table["rule"].tolist() == ["B3/S23", "B3/S23", "B3/S2", "B3/S2"]
    assert table["period"].tolist() == [4, 4, 1, 1]


def test_densities_are_swept():
    over = {"density": [0.0, 1.0], "rule": ["B3/S23", "345/2/4"]}
    table = gcac.sweep(gcac.load(rule="Life"), over, steps=0, size=(8, 8), backend="interp")
    assert list(table) == ["density", "rule", "seed", "generation", "population"]
    assert table["population"].tolist() == [0, 0, 64, 64]


def test_a_picture_follows_the_pattern_and_an_array_warns(glider):
    sim = gcac.Simulation(glider, backend="cpu")
    sim.step(40000)
    assert np.array_equal(sim.render()[..., 0] == 0, np.pad([[0, 1, 0], [0, 0, 1], [1, 1, 1]], 2))
    with pytest.warns(gcac.SimulationWarning, match="live cells lie outside"):
        assert not sim.fields["alive"].any()


def test_a_pattern_is_cropped(glider, tmp_path):
    sim = gcac.Simulation("life", size=(8, 8), inputs={"alive": glider}, backend="interp")
    sim.run(16, outputs=[tmp_path / "end.rle"], crop=True)
    assert (tmp_path / "end.rle").read_text().endswith("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
