"""Data, draws and averages, against NumPy and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gcac


def drawn(call, backend, **parameters):
    declared = "".join(f"parameter {name} = {value};" for name, value in parameters.items())
    text = f"program p; {declared} grid g[400000] of k: int; end step do foreach g do k <= {call}; end end"
    sim = gcac.Simulation(gcac.compile(text), backend=backend, seed=3)
    sim.step()
    return sim.fields["k"]


def fits(draws, law):
    edges = np.unique(law.ppf(np.linspace(1e-4, 1 - 1e-4, 60)))[:-1]
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    return stats.chisquare(counts, len(draws) * np.diff([0, *law.cdf(edges), 1])).pvalue > 1e-4


@pytest.mark.parametrize("mean", [0.01, 1.5, 9.99, 10.0, 37.0, 1e4, 1e9])
def test_poisson_follows_its_law(mean, backend):
    draws = drawn("poisson(m)", backend, m=mean)
    assert fits(draws, stats.poisson(mean))
    assert not fits(draws, stats.poisson(mean + 0.05 * mean**0.5))


@pytest.mark.parametrize(
    ("n", "p"), [(1, 0.3), (19, 0.5), (20, 0.5), (200, 0.97), (300, 0.7), (10**12, 3e-12), (10**9, 0.4)]
)
def test_binomial_follows_its_law(n, p, backend):
    assert fits(drawn("binomial(n, p)", backend, n=n, p=p), stats.binom(n, p))


def test_draws_at_their_edges(backend):
    assert not drawn("poisson(0) + poisson(-1) + poisson(0 / 0.0) + binomial(-3, 0.5)", backend).any()
    assert (drawn("binomial(7, 1) + binomial(7, 2) + binomial(7, 0) + weighted([0, 0])", backend) == 14).all()
    counts = np.bincount(drawn("weighted([1, 0, 2.5, -4, 0.5, 0])", backend), minlength=6)
    assert not counts[[1, 3, 5]].any()
    assert stats.chisquare(counts[[0, 2, 4]], [100000, 250000, 50000]).pvalue > 1e-4


def test_keyed_folds_are_numpys(backend):
    program = gcac.compile("""program p; parameter width = 1; parameter height = 1; parameter bins = 300;
        grid g[width, height] of u: f32; k: i16; end step do end
        observe n = count(c in g by c.k in 0..bins - 1);
        observe total = sum(c in g by c.k in 0..bins - 1: c.u);
        observe least = min(c in g by c.k in 0..bins - 1: c.u);
        observe spread = variance(c in g by c.y in 0..height - 1: c.u);""")
    dice = np.random.default_rng(1)
    k = dice.integers(-5, 320, (301, 517))
    u = (dice.normal(size=k.shape) * 10.0 ** (k // 10)).astype("f4")
    sim = gcac.Simulation(program, inputs={"u": u, "k": k}, backend=backend)
    for bins in 300, 7:
        sim.parameters["bins"] = bins
        row = pd.Series(sim.observe())
        groups = pd.Series(u.ravel().astype(float)).groupby(k.ravel())
        assert list(row.filter(like="n[")) == list(groups.size().loc[0 : bins - 1])
        assert list(row.filter(like="least[")) == list(groups.min().loc[0 : bins - 1])
        np.testing.assert_allclose(
            row.filter(like="total[").astype(float), groups.sum().loc[0 : bins - 1], 1e-13
        )
        np.testing.assert_allclose(
            row.filter(like="spread[").astype(float), u.astype(float).var(axis=1), 1e-13
        )


RAIN = """program p; parameter rain: f64[]; parameter scale = 1.0; parameter more = 0.0;
    grid g[2] of depth: f64; end
    step do foreach g do depth <= depth + scale * rain[generation] + more; end print generation; end
    observe depth = g[0].depth;"""


def test_a_series_can_be_read_replaced_and_outrun(backend, tmp_path, capsys):
    sim = gcac.Simulation(gcac.compile(RAIN), parameters={"rain": [1, 2]}, backend=backend)
    with pytest.raises(gcac.InputError, match="'rain' is read beyond"):
        sim.step(5)
    assert (sim.generation, sim.observe()) == (2, {"depth": 3})
    assert capsys.readouterr().err == "<text>:3: generation 0: 0\n<text>:3: generation 1: 1\n"
    sim.parameters["rain"] = pd.Series([1, 2, 4, 8])
    sim.step(1)
    with pytest.raises(gcac.InputError, match="shape"):
        sim.parameters.update(scale=9, rain=np.ones((2, 2)))
    assert sim.parameters["scale"] == 1
    assert sim.parameters["rain"].tolist() == [1, 2, 4, 8]

    sim.save(tmp_path / "saved.npz")
    for parameters, depth in ({}, 15), ({"rain": np.arange(4)}, 10):
        again = gcac.Simulation(
            sim.program, resume=tmp_path / "saved.npz", parameters=parameters, backend=backend
        )
        assert again.run(1)["depth"].tolist() == [depth]


def test_a_sweep_takes_the_rows_of_a_table(backend):
    rows = pd.DataFrame({"scale": [1, 2], "more": [10, 20]})
    table = gcac.sweep(gcac.compile(RAIN), rows=rows, steps=1, parameters={"rain": [3]}, backend=backend)
    assert table["depth"].tolist() == [13, 26]


def test_a_sweep_can_list_its_seeds(backend):
    noise = gcac.compile("program p; central a: f32; step do a = uniform(); end observe a = a;")
    listed = gcac.sweep(noise, {"seed": [3, 1]}, steps=1, backend=backend)
    counted = gcac.sweep(noise, runs=4, steps=1, backend=backend)
    assert listed["seed"].tolist() == [3, 1]
    assert listed["a"].tolist() == counted["a"][[3, 1]].tolist()


def test_the_error_of_a_mean_allows_for_correlation(backend):
    """In a <- r a + noise, the variance of the mean is 1 / (n (1 - r)^2): 39 times that of free samples."""
    program = gcac.compile("""program p; central a: f64; step do a = 0.95 * a + normal(); end
        observe a = 1e6 + a;""")
    table = gcac.sweep(program, runs=24, steps=50200, average_after=200, backend=backend)
    exact = 1 / 0.05 / 50000**0.5
    assert table["a_error"].mean() == pytest.approx(exact, rel=0.1)
    assert np.abs(table["a_mean"] - 1e6).max() < 4 * exact
    assert table["a_variance"].mean() == pytest.approx(1 / (1 - 0.95**2), rel=0.03)

    row = gcac.Simulation(program, backend=backend).run(50200, average_after=200)
    assert row["a_error"].tolist() == [table["a_error"][0]]
    samples = gcac.Simulation(program, backend=backend).run(50200, every=1)["a"][201:]
    assert (row["a_mean"][0], row["a_variance"][0]) == pytest.approx(
        (samples.mean(), samples.var()), rel=1e-8
    )


def test_several_fields_go_into_one_file(tmp_path):
    sim = gcac.Simulation("gray_scott", size=(9, 5), backend="cpu")
    sim.run(2, outputs={"u,v": tmp_path / "both.npz"})
    assert (np.load(tmp_path / "both.npz")["v"] == sim.fields["v"]).all()


def test_a_step_that_fails_half_done_can_be_read_but_not_taken_further(backend, tmp_path):
    text = "program p; grid g[2] of v: int; end step do foreach g do v <= v + 1; end assert g[0].v < 3; end"
    sim = gcac.Simulation(gcac.compile(text), backend=backend)
    for _ in range(2):
        with pytest.raises(gcac.InputError, match="in generation 2"):
            sim.step(9)
    assert sim.fields["v"].tolist() == [3, 3]
    with pytest.raises(gcac.UsageError, match="half done"):
        sim.save(tmp_path / "half.npz")
