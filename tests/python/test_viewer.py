"""Simulation.play"""

import gc
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from page_client import Page, Refusal

import gcac


@pytest.fixture(autouse=True)
def _no_desktop(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


def test_the_page_and_python_share_one_simulation(backend):
    start = np.random.default_rng(1).random((20, 30)) < 0.4
    sim = gcac.Simulation("life", inputs={"alive": start}, backend=backend)
    with sim.play(paused=True, wait=False) as viewer:
        page = Page(viewer.url)
        assert sim.play(wait=False) is viewer
        page.step(2)
        sim.step(3)
        assert page.until(lambda status: status["generation"] == 5)["paused"]
        assert np.array_equal(page.frame()[1], sim.render())
        page.post("rule", sim.program.text.replace("alive: bool;", "alive: bool; age: u8 = 7;"))
        assert (list(sim.fields), sim.generation, "age: u8" in sim.program.text) == (
            ["alive", "age"],
            5,
            True,
        )
        page.post("reset")
        assert np.array_equal(sim.fields["alive"], start)
        with pytest.raises(Refusal, match="belongs to one simulation"):
            page.post("open", name="heat")
    assert viewer.closed
    with pytest.raises(ConnectionError):
        page.status()
    sim.step()
    assert (sim.generation, sim.fields["age"].max()) == (1, 7)


def test_calls_take_their_turn_while_the_page_plays(backend):
    sim = gcac.Simulation("heat", backend=backend)
    with sim.play(wait=False) as viewer:
        page = Page(viewer.url)
        page.post("speed", unlimited=1)
        page.until(lambda status: status["generation"] > 0)
        for _ in range(20):
            with sim.borrow("u"):
                held = sim.generation
                assert [sim.generation for _ in range(100)] == [held] * 100
        sim.parameters["rate"] = 0.125
        assert page.parameters()["rate"]["value"] == "0.125"
        page.until(lambda status: status["generation"] > held)


def test_a_forgotten_simulation_ends_with_the_next():
    first = gcac.Simulation("life", backend="interp").play(paused=True, wait=False)
    gc.collect()
    assert Page(first.url).status()["generation"] == 0
    with gcac.Simulation("life", backend="interp").play(wait=False):
        gc.collect()
        assert first.closed


@pytest.mark.parametrize("wait", [None, False])
def test_a_script_waits_for_ctrl_c_or_else_exits_cleanly(backend, wait):
    script = f"import gcac; sim = gcac.Simulation('life', backend='{backend}'); "
    script += f"sim.play(wait={wait}); input(); print(sim.generation)"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        Page(child.stdout.readline().strip()).until(lambda status: status["generation"] > 2)
        if wait is None:
            child.send_signal(signal.SIGINT)
        assert int(child.communicate("\n", timeout=120)[0]) > 2
    assert child.returncode == 0


def test_a_notebook_shows_the_page_paused():
    import nbclient
    from nbformat import v4

    outside = "frame?subject=&from=-2,0,0&to=-1,1,0&shrink=1"
    look = f"import urllib.request as web; print(web.urlopen(viewer.url + '{outside}').read())"
    sources = ["import gcac; viewer = gcac.Simulation('life').play()", look, look]
    cells = (
        nbclient.NotebookClient(
            v4.new_notebook(cells=[v4.new_code_cell(text) for text in sources]), timeout=300
        )
        .execute()
        .cells
    )
    assert re.match(
        r'<iframe src="http://127\.0\.0\.1:\d+/[0-9a-f]{32}/"', cells[0].outputs[0].data["text/html"]
    )
    assert '"paused":true' in cells[2].outputs[0].text
