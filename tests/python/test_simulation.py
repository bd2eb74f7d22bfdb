import copy
import pickle

import numpy as np
import pytest
from programs import assert_columns_equal, assert_same_fields

import gcac

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
COUNTER = """
program counter;
parameter width = 4;
parameter gain = 1;
parameter limit = 1000;
parameter twice = 2 * gain;
enum Mode = (slow, fast);
parameter mode: Mode = slow;
parameter weights: f32[2] = [gain, twice];
require gain < limit, "the gain must be below the limit";
central calls: int = 0;
grid line[width] boundary fixed of total: int; weight: f32; end
step do
  calls = calls + 1;
  foreach line do total <= total + (mode == fast ? twice : gain); weight <= weights[x % 2]; end
  if line[0].total >= limit then stop; end
end
observe first = line[0].total;
observe steps_seen = calls;
"""


def test_rows_and_fields_are_the_command_lines(backend, columns_of, tmp_path):
    sim = gcac.Simulation("ising", size=(96, 64), seed=1, parameters={"temperature": 2.3}, backend=backend)
    rows = sim.run(steps=45, every=10)
    words = (
        "run ising --size 96x64 --seed 1 -p temperature=2.3 --steps 45 --every 10 -o up.npy --backend interp"
    )
    assert_columns_equal(rows, columns_of(words))
    np.testing.assert_array_equal(sim.fields["up"], np.load(tmp_path / "up.npy"))
    assert sim.observe() == {name: column[-1] for name, column in rows.items() if name != "generation"}
    assert (sim.generation, sim.seed, sim.backend, sim.strategies) == (45, 1, backend, ["bit-planes"])


@pytest.mark.parametrize("name", ["life", "gray_scott", "bitonic_sort"])
def test_single_steps_equal_one_long_call(backend, name):
    single, long = (gcac.Simulation(name, backend=backend) for _ in range(2))
    for _ in range(301):
        single.step()
    long.step(301)
    assert single.generation == long.generation
    assert_same_fields(single, long)


def test_long_calls_on_a_small_grid_follow_changes(backend):
    """On a GPU such calls take the batch kernel."""
    sim, judge = (gcac.Simulation("ising", size=(8, 6), backend=name) for name in (backend, "interp"))
    for temperature in 2, 3:
        tables = []
        for one in sim, judge:
            one.parameters["temperature"] = temperature
            one.fields["up"] = ~one.fields["up"]
            one.step(1501)
            tables.append({name: column.tolist() for name, column in one.run(1502, every=3).items()})
        assert tables[0] == tables[1]
    counter = gcac.Simulation(gcac.compile(COUNTER), parameters={"limit": 2500}, backend=backend)
    assert counter.run(every=1000)["first"].tolist() == [0, 1000, 2000, 2500]
    counter.parameters.update(limit=9000, gain=2)
    assert counter.run()["steps_seen"].tolist() == [5750]


def test_a_change_of_parameter_is_that_of_resume_with_change(backend, command, tmp_path):
    sim = gcac.Simulation("ising", size=(64, 64), backend=backend)
    sim.step(7)
    sim.save(tmp_path / "cold.npz")
    unchanged = gcac.Simulation("ising", resume=tmp_path / "cold.npz", backend=backend)
    resumed = gcac.Simulation(
        "ising", resume=tmp_path / "cold.npz", parameters={"temperature": 5}, backend=backend
    )
    sim.parameters["temperature"] = 5
    for one in sim, unchanged, resumed:
        one.step(5)
    command("run ising --resume cold.npz --change temperature=5 --steps 12 --checkpoint hot.npz")
    assert_same_fields(sim, resumed)
    assert_same_fields(sim, gcac.Simulation("ising", resume=tmp_path / "hot.npz", backend=backend))
    assert (sim.fields["up"] != unchanged.fields["up"]).any()


def test_a_change_of_a_real_parameter_compiles_nothing(backend, monkeypatch, tmp_path):
    sim = gcac.Simulation("gray_scott", backend=backend)
    monkeypatch.setenv("GCAC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setenv("GCAC_NVRTC", "no-such-library")
    sim.parameters["feed"] = 0.02
    sim.step(3)
    assert sim.parameters["feed"] == 0.02


def test_what_follows_from_a_parameter_changes_with_it(backend):
    sim = gcac.Simulation(gcac.compile(COUNTER), backend=backend)
    sim.step(2)
    sim.parameters.update(gain=np.int8(3), mode="fast")
    sim.step(2)
    assert sim.observe() == {"first": 14, "steps_seen": 4}
    assert sim.fields["weight"].tolist() == [3, 6, 3, 6]
    values = dict(sim.parameters)
    assert values.pop("weights").tolist() == [3, 6]
    assert values == {"width": 4, "gain": 3, "limit": 1000, "twice": 6, "mode": "fast"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gain": 2, "width": 5}, "size of grid 'line' cannot change"),
        ({"gain": 2000}, "below the limit"),
        ({"gain": 2.5}, "whole number"),
        ({"gain": 2**70}, "whole number"),
        ({"mode": "quick"}, "one of slow, fast"),
        ({"gian": 2}, "did you mean 'gain'"),
    ],
)
def test_a_refused_change_changes_nothing(change, message):
    sim = gcac.Simulation(gcac.compile(COUNTER), backend="cpu")
    with pytest.raises(ValueError, match=message):
        sim.parameters.update(change)
    sim.step(3)
    assert (sim.observe()["first"], sim.parameters["gain"]) == (3, 1)


def test_a_stopped_run_goes_on_only_after_a_change(backend):
    sim = gcac.Simulation(gcac.compile(COUNTER), parameters={"limit": 5}, backend=backend)
    assert sim.run()["generation"].tolist() == [5]
    sim.parameters["limit"] = 5
    sim.step(9)
    assert (sim.stopped, sim.generation) == (True, 5)
    sim.parameters["limit"] = 7
    sim.step(9)
    sim.fields["total"] = 4
    sim.step(9)
    assert (sim.stopped, sim.generation) == (True, 10)


def test_patterns_rule_strings_and_files(backend, tmp_path):
    (tmp_path / "glider.rle").write_text(GLIDER)
    sim = gcac.Simulation(tmp_path / "glider.rle", size=(16, 16), backend=backend)
    (name,) = sim.fields
    start = sim.fields[name]
    sim.step(4)
    np.testing.assert_array_equal(sim.fields[name], np.roll(start, (1, 1), (0, 1)))
    by_rule = gcac.Simulation(
        rule="B3/S23", inputs={name: tmp_path / "glider.rle"}, size=(16, 16), backend=backend
    )
    np.testing.assert_array_equal(by_rule.fields[name], start)
    (tmp_path / "saved.rule").write_bytes(b"\xef\xbb\xbf" + COUNTER.replace("\n", "\r\n").encode())
    assert gcac.load(tmp_path / "saved.rule").observations == ["first", "steps_seen"]
    assert gcac.compile("\ufeff" + COUNTER.replace("\n", "\r\n")).fields == ["total", "weight"]


def test_a_pattern_lives_on_an_endless_plane_unless_it_is_given_a_size(tmp_path, backend):
    (tmp_path / "glider.rle").write_text(GLIDER)
    sim = gcac.Simulation(tmp_path / "glider.rle", backend=backend)
    sim.step(40)
    assert sim.fields["alive"].sum() == 5
    sim.step(10**12)
    assert sim.observe() == {"population": 5}
    with pytest.warns(gcac.SimulationWarning, match="only the window"):
        cells = sim.fields["alive"].copy()
    cells[:2, :2] = True
    sim.fields["alive"] = cells
    sim.step(8)
    assert sim.observe() == {"population": 9}

    boxed = gcac.Simulation(tmp_path / "glider.rle", size=(8, 8), backend=backend)
    boxed.step(40)
    assert boxed.observe() == {"population": 4}


def test_an_array_as_input_sets_the_size_and_survives_init(backend):
    cells = np.eye(6, 10, dtype=int)
    sim = gcac.Simulation("life", inputs={"alive": cells}, backend=backend)
    np.testing.assert_array_equal(sim.fields["alive"], cells)
    assert (sim.parameters["width"], sim.parameters["height"]) == (10, 6)


def test_sweeps_are_the_command_lines(backend, columns_of):
    table = gcac.sweep(
        "ising",
        {"temperature": np.array([1.5, 2.3])},
        runs=3,
        steps=20,
        every=10,
        size=(32, 32),
        seed=4,
        backend=backend,
    )
    words = "run ising --sweep temperature=1.5,2.3 --runs 3 --steps 20 --every 10 --size 32x32 --seed 4"
    assert_columns_equal(table, columns_of(words + " --backend interp"))


def test_explain_is_the_command_lines(command):
    assert gcac.explain("heat", size=(64, 32), backend="cuda") == command(
        "explain heat --size 64x32 --backend cuda"
    )


def test_pictures_and_outputs_are_the_command_lines(backend, command, tmp_path):
    sim = gcac.Simulation("life", size=(20, 12), backend=backend)
    sim.run(6, every=2, zoom=3, outputs=[tmp_path / "a.gif", ("alive", tmp_path / "a.rle")])
    command("run life --size 20x12 --steps 6 --every 2 --zoom 3 -o b.gif -o b.rle")
    for extension in "gif", "rle":
        assert (tmp_path / f"a.{extension}").read_bytes() == (tmp_path / f"b.{extension}").read_bytes()
    film = gcac.Simulation("life", size=(20, 12), backend=backend).animate(6, every=2, zoom=3)
    film.save(tmp_path / "c.gif")
    assert (tmp_path / "c.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()
    picture, alive = sim.render(zoom=2), sim.fields["alive"]
    assert picture.shape == (24, 40, 3)
    np.testing.assert_array_equal((picture[::2, ::2] == picture[0, 0]).all(-1), alive == alive[0, 0])


def test_no_file_of_the_users_is_replaced(tmp_path):
    np.save(tmp_path / "start.npy", np.eye(8, dtype=bool))
    before = (tmp_path / "start.npy").read_bytes()
    sim = gcac.Simulation("life", inputs={"alive": tmp_path / "start.npy"}, backend="cpu")
    with pytest.raises(gcac.UsageError, match="no checkpoint"):
        sim.save(tmp_path / "start.npy")
    with pytest.raises(gcac.UsageError, match="would replace"):
        sim.run(1, outputs={"alive": tmp_path / "start.npy"})
    assert ((tmp_path / "start.npy").read_bytes(), sim.generation) == (before, 0)
    for _ in range(2):
        sim.step()
        sim.save(tmp_path / "run.npz")
    assert np.load(tmp_path / "run.npz")["generation"] == 2


def test_a_program_is_pickled_with_its_options():
    text = "program p; const k = 1; grid g[3] of n: int = k; end step do end"
    program = pickle.loads(pickle.dumps(gcac.compile(text, constants={"k": 7})))
    assert gcac.Simulation(program, backend="interp").fields["n"].tolist() == [7, 7, 7]


def test_a_compile_error_has_its_line_and_a_caret():
    with pytest.raises(gcac.CompileError) as caught:
        gcac.compile("program p;\ngrid g[4] of u: f32; end\nstep do foreach g do u <= uu; end end\n")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column, error.diagnostics[0].file) == (3, 27, "<text>")
    assert str(error).endswith("step do foreach g do u <= uu; end end\n" + " " * 28 + "^~")


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: gcac.Simulation("lief"), gcac.InputError, "no shipped rule"),
        (lambda: gcac.Simulation(COUNTER), gcac.UsageError, "gcac.compile"),
        (lambda: gcac.Simulation(), gcac.UsageError, "give a program"),
        (lambda: gcac.Simulation("life", size=(0, 4)), gcac.UsageError, "width must be from 1"),
        (lambda: gcac.Simulation("life", size=(4, 4, 4)), gcac.UsageError, "no scalar parameter 'depth'"),
        (lambda: gcac.Simulation("life", size=(4.5, 4)), TypeError, "size must be a whole number"),
        (lambda: gcac.Simulation("life", seed=-1), gcac.UsageError, "seed must be at least 0"),
        (lambda: gcac.Simulation("life", backend="gpu"), gcac.UsageError, "auto, cuda, cpu or interp"),
        (lambda: gcac.Simulation("life", backend="cuda", device=99), gcac.MachineError, "no GPU"),
        (lambda: gcac.Simulation("heat", size=(2**20, 2**20)), gcac.MachineError, "memory"),
        (lambda: gcac.Simulation("life").step(-1), gcac.UsageError, "steps must be from 0"),
        (lambda: gcac.Simulation("life").fields["dead"], KeyError, "it has alive"),
        (lambda: gcac.Simulation("life").render(zoom=0), gcac.UsageError, "zoom must be from 1"),
        (lambda: gcac.Simulation("gray_scott").render("patern"), gcac.UsageError, "did you mean 'pattern'"),
        (lambda: copy.copy(gcac.Simulation("life")), TypeError, "cannot be copied"),
        (lambda: gcac.load("life", boundary="open"), gcac.UsageError, "wrap, fixed"),
        (lambda: gcac.sweep("ising", {"temperature": []}), gcac.UsageError, "no value"),
    ],
)
def test_wrong_calls_say_what_is_wrong(call, kind, message, capfd):
    with pytest.raises(kind, match=message):
        call()
    assert capfd.readouterr() == ("", "")


def test_a_schedule_changes_no_bit(backend):
    sims = [gcac.Simulation(gcac.load("life", schedule=way), backend=backend) for way in ("model", "steps=3")]
    for sim in sims:
        sim.step(10)
    assert np.array_equal(sims[0].fields["alive"], sims[1].fields["alive"])
    assert "3 steps a pass" in gcac.explain(gcac.load("life", schedule="steps=3"), backend="cuda")
    with pytest.raises(gcac.UsageError, match="the schedule must be"):
        gcac.load("life", schedule="fast")
