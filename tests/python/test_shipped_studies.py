"""Shipped rules against values from outside."""

import numpy as np
import pytest
from scipy import fft, ndimage

import gcac


def test_multigrid_solves_as_a_sine_transform_does(backend):
    for width in 31, 511:
        source = np.random.default_rng(1).normal(size=(width, width))
        sim = gcac.Simulation("multigrid", inputs={"source": source}, backend=backend)
        residuals = sim.run(every=1)["residual"]
        assert sim.stopped
        assert len(residuals) <= 14
        along = 4 * np.sin(np.arange(1, width + 1) * np.pi / (2 * width + 2)) ** 2 * (width + 1) ** 2
        exact = fft.idstn(fft.dstn(source, 1) / (along + along[:, None]), 1)
        assert np.abs(sim.fields["g0.u"] - exact).max() < 1e-7 * np.abs(exact).max()


def test_neural_is_the_network_of_its_files(backend, tmp_path):
    dice = np.random.default_rng(2)
    shapes = {"weights": (128, 48), "biases": (128,), "outputs": (16, 128)}
    data = {name: dice.normal(0, 0.1, shape).astype("f4") for name, shape in shapes.items()}
    for name, array in data.items():
        np.save(tmp_path / f"{name}.npy", array)
    state = dice.random((11, 13, 16)).astype("f4")
    state[:, 6:, 3] = 0
    inputs = {"state": state, **{name: tmp_path / f"{name}.npy" for name in data}}
    sim = gcac.Simulation("neural", inputs=inputs, parameters={"fire_rate": 1}, backend=backend)
    sim.step()

    sobel = np.outer([1, 2, 1], [-1, 0, 1]) / 8
    slopes = [ndimage.correlate(state, kernel[..., None], mode="constant") for kernel in (sobel, sobel.T)]
    seen = np.stack([state, *slopes], -1).reshape(11, 13, 48)
    after = state + np.maximum(seen @ data["weights"].T + data["biases"], 0) @ data["outputs"].T
    before_alive, alive = (
        ndimage.maximum_filter(one[..., 3], 3, mode="constant") > 0.1 for one in (state, after)
    )
    np.testing.assert_allclose(sim.fields["state"], after * (before_alive & alive)[..., None], atol=1e-5)


def test_flood_keeps_its_water_and_runs_off_by_mannings_law(backend, tmp_path):
    ground = np.tile(20 - 0.1 * np.arange(100), (3, 1))
    header = "ncols 100\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 10"
    np.savetxt(tmp_path / "slope.asc", ground, header=header, comments="")
    (tmp_path / "weather.csv").write_text("time,rain\n" + "".join(f"{k},36\n" for k in range(18)))
    inputs = {"ground": tmp_path / "slope.asc", "rain": tmp_path / "weather.csv"}
    sim = gcac.Simulation("flood", inputs=inputs, parameters={"drains": False}, backend=backend)
    assert sim.run()["stored"][0] == pytest.approx(0.036 * 3 * 300 * 100, rel=1e-9)
    flow = 1e-5 * 10 * np.arange(21, 61)
    np.testing.assert_allclose(sim.fields["depth"][1, 20:60], (0.05 * flow / 0.01**0.5) ** 0.6, rtol=0.02)

    last = gcac.Simulation("flood", size=(40, 30), backend=backend).run()
    assert last["stored"][0] + last["drained"][0] == pytest.approx(0.260 / 6 * 1200 * 100, rel=1e-9)


def test_potts_has_its_known_energies(backend):
    """Two states are Ising's model at twice the temperature. Three states' critical energy is Baxter's."""
    two = gcac.load("potts", constants={"states": 2})
    sim = gcac.Simulation(two, size=(64, 64), parameters={"temperature": 1, "start": 1}, backend=backend)
    row = sim.run(8000, average_after=500)
    assert row["energy_mean"][0] == pytest.approx(-1 - 1.745565 / 2, abs=0.001)
    assert row["order_mean"][0] == pytest.approx(0.911319, abs=0.002)
    critical = {"temperature": 1 / np.log(1 + 3**0.5), "start": 0.5}
    rows = gcac.Simulation("potts", size=(128, 128), parameters=critical, backend=backend).run(
        30000, every=10
    )
    assert rows["energy"][500:].mean() == pytest.approx(-1 - 3**-0.5, abs=0.02)


def test_the_susceptibility_follows_the_series_for_low_temperatures(columns_of, backend):
    """The series is Essam and Fisher's. Its later terms shrink by about a half each."""
    table = columns_of(
        "run susceptibility --sweep temperature=1.4,1.6 --steps 100000 --average-after 1000 "
        f"--backend {backend}"
    )
    temperature, mean, error = (
        np.array(table[name], float)
        for name in ("temperature", "susceptibility_mean", "susceptibility_error")
    )
    u = np.exp(-4 / temperature)
    series = np.polyval([2 * 4746341, 752008, 118016, 18296, 2791, 416, 60, 8, 1], u)
    assert (np.abs(mean - 4 * u**2 * series / temperature) < 4 * error).all()
    assert (error < 0.03 * mean).all()


def test_the_gas_conserves_is_isotropic_and_carries_sound(backend):
    def run(steps, size, **parameters):
        rows = gcac.Simulation("lattice_gas_3d", size=size, parameters=parameters, backend=backend).run(
            steps, every=1
        )
        for name in "mass", *(f"momentum[{axis}]" for axis in range(4)):
            assert (rows[name] == rows[name][0]).all()
        return rows["amplitude"]

    def viscosity(along):
        rate = -np.polyfit(np.arange(10, 151), np.log(run(150, (64, 64, 64), along=along)[10:]), 1)[0]
        return rate / (1 + along**2) / (2 * np.pi / 64) ** 2

    assert viscosity(1) == pytest.approx(viscosity(0), rel=0.1)
    wave = run(250, (128, 32, 32), sound=True, speed=0.05)
    crossings = np.flatnonzero(np.diff(wave > 0))
    assert 128 / (crossings[2] - crossings[0]) == pytest.approx(0.5**0.5, rel=0.02)
