"""Notebooks, and the examples of the manual."""

import base64
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]


def executed(notebook, **options):
    import nbclient

    return nbclient.NotebookClient(notebook, timeout=300, **options).execute().cells


def test_the_notebook_finds_the_parameter(tmp_path):
    import nbformat

    cells = executed(nbformat.read(TOP / "docs/fit.ipynb", 4), resources={"metadata": {"path": tmp_path}})
    printed = "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))
    assert float(re.search(r"fitted ([\d.]+)", printed)[1]) == pytest.approx(0.08, abs=0.003)


def test_a_notebook_shows_pictures_films_and_mistakes():
    from nbformat import v4

    rule = "%%gcac dots\nprogram p;\ngrid g[8, 4] of on: bool; end\nstep do foreach g do on <= {}; end end"
    sources = [
        "import gcac",
        rule.format("not on"),
        "sim = gcac.Simulation(dots); sim",
        "sim.animate(3)",
        rule.format("off"),
    ]
    cells = executed(v4.new_notebook(cells=[v4.new_code_cell(text) for text in sources]), allow_errors=True)
    picture, film, mistake = (cell.outputs[0] for cell in cells[2:])
    png = base64.b64decode(picture.data["image/png"])
    assert (png[1:4], int.from_bytes(png[16:20], "big"), int.from_bytes(png[20:24], "big")) == (
        b"PNG",
        512,
        256,
    )
    assert film.data["text/html"].startswith('<img src="data:image/gif;base64,R0lGOD')
    assert mistake.traceback[0].startswith("<cell>:4:28: error:")
    assert mistake.traceback[2].endswith("^~~")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (TOP / page).read_text(), re.DOTALL)
    # Those with PyTorch or JAX are covered by the tests of DLPack.
    script = "".join(block for block in blocks if not re.search("torch|jax", block))
    assert "gcac.Simulation" in script
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_recipes_print_what_they_show(tmp_path):
    page = (TOP / "docs/recipes.md").read_text()
    for text, name in re.findall(r"```rule\n(// (\S+)\n.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)
    commands = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(commands) == page.count("\n$ ")
    path = f"{Path(os.environ['GCAC']).parent}:{os.environ['PATH']}"
    for line, shown in commands:
        run = subprocess.run(
            ["bash", "-c", line],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert run.stdout + run.stderr == shown, line
