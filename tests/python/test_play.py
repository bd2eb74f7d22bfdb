"""The server of `gcac play`: what its controls do to a run."""

import contextlib
import io
import json
import shlex
import subprocess

import numpy as np
import pytest
from page_client import Refusal, playing

import gcac

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
HIGHLIFE = gcac.load("life").text.replace("n == 3 or", "n == 3 or (not alive and n == 6) or")


@pytest.fixture
def play(tmp_path, backend):
    with contextlib.ExitStack() as servers:
        yield lambda words: servers.enter_context(playing(f"{words} --backend {backend} -q", tmp_path))


def reference(program, steps=0, **options):
    sim = gcac.Simulation(program, backend="interp", **options)
    sim.step(steps)
    return sim


def png_of(pixels):
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


@pytest.mark.parametrize(
    ("rule", "subject", "shrink"),
    [
        ("life", "alive", 1),
        ("life", "alive", 7),
        ("gray_scott", "pattern", 2),
        ("gray_scott", "v", 5),
        ("wireworld", "state", 10),
    ],
)
def test_a_frame_is_the_picture_of_the_reference(play, rule, subject, shrink):
    page = play(f"{rule} --size 280x140 --seed 3 --steps 12 --every 5")
    page.until(lambda status: status["paused"] and status["generation"] == 12)
    whole = reference(rule, 12, size=(280, 140), seed=3).render(subject, longest_side=280 // shrink)
    assert np.array_equal(page.frame(subject, shrink=shrink)[1], whole)
    assert np.array_equal(page.frame(subject, shrink=shrink, compress=1)[1], whole)
    if subject != "v":
        status, part = page.frame(subject, (141, 71, 0), (210, 140, 0), shrink)
        left, top = 141 // shrink, 71 // shrink
        assert status["picture"] == {"left": left * shrink, "top": top * shrink, "shrink": shrink}
        assert np.array_equal(part, whole[top:, left : 210 // shrink])
    assert page.frame(subject, (300, 0, 0))[1] is None


def test_slices_and_the_values_of_a_cell(play):
    page = play("heat3d --size 20x12x9 --paused")
    page.step(3)
    sim = reference("heat3d", 3, size=(20, 12, 9))
    status, picture = page.frame("u", (0, 0, 3), low=0, high=2, fixed=1)
    assert status["range"] == [0, 2]
    assert np.array_equal(picture, sim.render("u", slice=3, range=(0, 2)))
    (value,) = page.get("cell", field="u", at=(9, 6, 3))
    assert np.float32(value["elements"][0]) == sim.fields["u"][3, 6, 9] > 0
    assert page.get("cell", field="u", at=(9, 6, 9)) == []


def test_a_line_is_shown_with_its_history(play):
    page = play("elementary --size 41 --steps 15")
    page.until(lambda status: status["generation"] == 15)
    sim = reference("elementary", size=41)
    rows = [sim.fields["on"]] + [(sim.step(), sim.fields["on"])[1] for _ in range(15)]
    assert np.array_equal(page.frame(to=(41, 100, 0))[1][:, :, 0] == 0, rows)
    assert np.array_equal(
        page.frame(from_=(10, 0, 0), to=(30, 4, 0))[1][:, :, 0] == 0, np.array(rows)[-4:, 10:30]
    )


def test_an_endless_plane_is_drawn_painted_and_edited_anywhere(play, tmp_path):
    (tmp_path / "glider.rle").write_text(GLIDER)
    page = play("glider.rle --steps 4000000 --every 1000000")
    far = page.until(lambda status: status["generation"] == 4_000_000)["pattern"]
    assert far["low"][0] > 1_000_000
    assert [far["high"][axis] - far["low"][axis] for axis in (0, 1)] == [3, 3]
    glider = page.frame("", tuple(far["low"]), tuple(far["high"]))[1]
    assert (glider[:, :, 0] != glider[0, 0, 0]).tolist() == [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    page.post("paint", field="", from_=(-9, -5, 0), to=(-7, -5, 0), width=1, value=1)
    page.post("rule", page.file("rule") + b"observe answer = 42;")
    page.step()
    assert page.status()["pattern"]["low"] == [-8, -6, 0]
    assert page.file("observations.csv").splitlines()[-1].split(b",") == [b"4000001", b"8", b"42"]
    page.post("clear", field="")
    assert page.status()["pattern"]["high"] == [0, 0, 0]


def test_a_parameter_holds_from_the_next_step(play):
    page = play("gray_scott --size 64x64 --paused")
    feed = page.parameters()["feed"]
    assert (feed["label"], feed["range"], feed["value"]) == ("How fast U is supplied.", [0, 0.1], "0.037")
    page.step(2)
    page.post("parameter", name="feed", value=0.05)
    with pytest.raises(Refusal, match="stable only for spreads below"):
        page.post("parameter", name="spread_u", value=0.3)
    page.step(2)
    sim = reference("gray_scott", 2, size=(64, 64))
    sim.parameters["feed"] = 0.05
    sim.step(2)
    assert np.array_equal(page.cells("dish.u"), sim.fields["u"])


def test_a_reset_takes_a_new_size_and_seed_and_keeps_the_parameters(play):
    page = play("ising --size 32x32 --paused")
    assert [one["effect"] for one in page.parameters().values()] == ["size", "size", "live", "start"]
    page.step(2)
    page.post("parameter", name="start", value=-0.5)
    page.post("parameter", name="width", value=47)
    with pytest.raises(Refusal, match="even width"):
        page.post("reset")
    assert page.status()["generation"] == 2
    page.post("parameter", name="width", value=48)
    page.post("reset", seed=7)
    page.step()
    sim = reference("ising", 1, size=(48, 32), seed=7, parameters={"start": -0.5})
    assert np.array_equal(page.cells("lattice.up"), sim.fields["up"])
    assert page.get("plots")["generations"][0] == 0


def test_the_brush_paints_a_wall_that_the_gas_then_meets(play):
    page = play("lattice_gas --size 200x60 --paused")
    before = page.cells("gas.wall")
    page.post("paint", field="wall", from_=(130, 10, 0), to=(130, 70, 0), width=5, value="true")
    wall = page.cells("gas.wall")
    assert wall[10:, 129:132].all()
    assert np.array_equal(wall[:7], before[:7])
    assert np.array_equal(np.delete(wall, range(127, 134), 1), np.delete(before, range(127, 134), 1))
    sim = reference("lattice_gas", size=(200, 60))
    sim.fields["wall"] = wall
    sim.step(9)
    page.step(9)
    assert np.array_equal(page.cells("gas.particles"), sim.fields["particles"])
    page.post("paint", field="wall", from_=(130, 30, 0), to=(130, 30, 0), width=1)
    assert np.argwhere(page.cells("gas.wall") != wall).tolist() == [[30, 130]]


def test_one_cell_of_a_field_that_was_uniform_is_painted(play, tmp_path):
    (tmp_path / "p.rule").write_text(
        "program p; grid g[8, 2] of n: u8; v: f32[2]; end step do foreach g do n <= n + 1; end end"
    )
    page = play("p.rule --paused")
    page.post("paint", field="n", from_=(0, 0, 0), to=(0, 0, 0), width=1, value=5)
    page.post("paint", field="v", from_=(7, 1, 0), to=(9, 1, 0), width=1, value="1.5,2")
    page.step()
    assert page.cells("g.n").tolist() == [[6] + [1] * 7, [1] * 8]
    assert page.cells("g.v").reshape(-1).tolist() == [0] * 30 + [1.5, 2]
    for value, reason in ("256", "from 0 to 255"), ("1,2", "one value"):
        with pytest.raises(Refusal, match=reason):
            page.post("paint", field="n", from_=(0, 0, 0), to=(0, 0, 0), width=1, value=value)


@pytest.mark.parametrize("text", [GLIDER, "\ufeff" + GLIDER.replace("\n", "\r\n"), ".O.\n..O\nOOO\n"])
def test_a_dropped_pattern_stays_inside_the_grid(play, text):
    page = play("life --size 12x8 --paused")
    page.post("clear", field="alive")
    page.post(
        "drop", text, field="alive", at=(11, 3, 0), name="GLIDER.RLE" if "!" in text else "glider.cells"
    )
    assert np.argwhere(page.cells("world.alive")).tolist() == [[2, 10], [3, 11], [4, 9], [4, 10], [4, 11]]


def test_a_dropped_image_is_shrunk_to_fit_and_a_misfit_changes_nothing(play):
    page = play("life --size 12x8 --paused")
    cells = np.random.default_rng(0).random((8, 12)) < 0.5
    page.post(
        "drop",
        png_of(np.uint8(255 * ~cells).repeat(3, 0).repeat(3, 1)),
        field="alive",
        at=(0, 0, 0),
        name="a.png",
    )
    for body, name, reason in [
        ("x = 13, y = 1\n13o!", "a.rle", "the grid only 12x8"),
        ("x = 1, y = 1\nC!", "a.rle", "state 3 does not fit"),
        ("x = 1, y = 1\n99999o99999$o!", "a.rle", "too many to drop"),
        (b"\x89PNG, but cut short", "a.png", "damaged"),
        (b"\x00\x01", "a.bin", "a.bin"),
    ]:
        with pytest.raises(Refusal, match=reason):
            page.post("drop", body, field="alive", at=(0, 0, 0), name=name)
    assert np.array_equal(page.cells("world.alive"), cells)


def test_an_edit_keeps_the_cells_and_a_mistake_the_old_rule(play):
    page = play("life --size 130x40 --paused")
    page.step(2)
    with pytest.raises(Refusal) as refused:
        page.post("rule", HIGHLIFE.replace("n == 6", "m == 6"))
    (mistake,) = json.loads(refused.value.body)["mistakes"]
    assert "m == 6" in HIGHLIFE.replace("n == 6", "m == 6").splitlines()[mistake["line"] - 1]
    page.step()
    page.post("rule", HIGHLIFE)
    page.step(3)
    start = {"alive": reference("life", 3, size=(130, 40)).fields["alive"]}
    assert np.array_equal(
        page.cells("world.alive"), reference(gcac.compile(HIGHLIFE), 3, inputs=start).fields["alive"]
    )
    assert page.status()["generation"] == 6
    assert b"B3/S23" not in page.file("pattern.rle", field="alive")


def test_an_edit_hands_over_what_fits_by_its_name(play, tmp_path):
    text = """program p; parameter k = 1; parameter q = 1; parameter width = 4; enum kind = ({});
      central total: int; grid g[width] of s: kind; a: {}; b: {}; {} end
      step do foreach g do s <= fox; a <= 100 * x; b <= 100 * x; end total = total + 1; end"""
    (tmp_path / "p.rule").write_text(text.format("hare, fox", "u16", "u16", ""))
    page = play("p.rule --paused -p k=5 -p q=6")
    page.step()
    edited = text.format("hare, wolf, fox", "f32", "u8", "c: u4 = 9;").replace("q = 1", "q = 2")
    page.post("rule", edited)
    saved = page.checkpoint()
    assert [saved[f"field/g.{name}"].tolist() for name in "sabc"] == [
        [2] * 4,
        [0, 100, 200, 300],
        [0] * 4,
        [9] * 4,
    ]
    assert [saved[name] for name in ("generation", "central/total", "parameter/k", "parameter/q")] == [
        1,
        1,
        5,
        2,
    ]
    assert "b, c" in page.status()["messages"][-1][1]
    page.post("rule", edited.replace("width = 4", "width = 5"))
    assert page.status()["generation"] == 0


def test_a_run_that_stopped_plays_on_after_a_change(play):
    page = play("sandpile --size 21x21 -p heap=40")
    first = page.until(lambda status: status["stopped"])["generation"]
    page.post("paint", field="grains", from_=(3, 3, 0), to=(3, 3, 0), width=1, value=9)
    page.until(lambda status: status["stopped"] and status["generation"] > first)
    page.post("reset")
    page.until(lambda status: status["stopped"] and status["generation"] == first)


def test_a_failure_pauses_and_a_step_that_never_ends_gives_way_to_an_edit(play, tmp_path):
    text = "program p; central n: int; grid g[4] of a: bool; end step do {} end"
    (tmp_path / "p.rule").write_text(text.format('assert generation < 3, "too old";'))
    page = play("p.rule")
    status = page.until(lambda status: status["problem"])
    assert (status["paused"], status["generation"], "too old" in status["problem"]) == (True, 3, True)
    page.post("rule", text.format("while true do n = n + 1; end"))
    page.post("step")
    page.post("rule", text.format("n = 7;"))
    page.step()
    assert page.checkpoint()["central/n"] == 7


def test_what_is_saved_is_what_the_command_makes(play, tmp_path, backend):
    np.save(tmp_path / "it's.npy", np.eye(24, 40, dtype=bool))
    page = play("ising -i up=it's.npy --boundary mirror --seed 5 --every 10 --steps 30 --paused")
    page.post("parameter", name="temperature", value=2.5)
    page.post("play")
    page.until(lambda status: status["generation"] == 30)
    answer = page.get("command")
    assert not answer["isTouched"]
    words = [page.process.args[0], *shlex.split(answer["command"])[1:], "--backend", backend]
    more = ["--every", "10", "-o", "end.png", "--zoom", "25", "--checkpoint", "end.npz"]
    printed = subprocess.run(words + more, cwd=tmp_path, check=True, capture_output=True).stdout
    assert page.file("observations.csv") == printed
    assert page.file("picture.png", subject="up", z=0) == (tmp_path / "end.png").read_bytes()
    assert np.array_equal(page.cells("lattice.up"), np.load(tmp_path / "end.npz")["field/lattice.up"])


def test_the_files_of_the_options_are_of_the_first_run(tmp_path, backend, command):
    options = f"life --size 40x30 --backend {backend} -q"
    command(f"run {options} --steps 4 --every 2 -o wanted.gif --checkpoint wanted.npz")
    with playing(f"{options} --every 2 --paused -o film.gif --checkpoint end.npz", tmp_path) as page:
        page.step(4)
        page.post("reset", seed=1)
        page.step()
    assert (tmp_path / "film.gif").read_bytes() == (tmp_path / "wanted.gif").read_bytes()
    with playing(f"{options} --resume end.npz --checkpoint end.npz --paused", tmp_path) as page:
        assert np.array_equal(
            page.cells("world.alive"), np.load(tmp_path / "wanted.npz")["field/world.alive"]
        )
        page.step()
    assert np.load(tmp_path / "end.npz")["generation"] == 5


def test_the_gallery_opens_shipped_rules_and_no_file(play, tmp_path):
    (tmp_path / "heat").write_text("program other; grid g[1] of a: bool; end step do end")
    page = play("--size 24x16")
    assert page.get("run") == {"hasGallery": True, "run": None}
    assert [rule["name"] for rule in page.get("gallery")] == gcac.shipped_rules()
    assert all(page.file(f"thumbnails/{name}.webp")[8:12] == b"WEBP" for name in gcac.shipped_rules())
    for path, query in ("step", {}), ("reset", {}), ("open", {"name": "./heat"}):
        with pytest.raises(Refusal, match=r"no (shipped )?rule is"):
            page.post(path, **query)
    for name, size in ("heat", [24, 16, 1]), ("traffic", [24, 1, 1]):
        page.post("open", name=name)
        run = page.get("run")["run"]
        assert (run["name"], run["fields"][0]["extents"]) == (name, size)
        page.until(lambda status: status["generation"] > 0)
