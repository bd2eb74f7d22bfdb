"""The module in a process that it shares with others."""

import contextlib
import ctypes
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from programs import HALVING, assert_same_fields

import gcac

FOREVER = 2**50


@contextlib.contextmanager
def ctrl_c(after=0.3):
    """The timer's thread runs only if the call releases the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        yield
    timer.join()


@contextlib.contextmanager
def flush_to_zero():
    """Sets it in glibc's femode_t, as a library built with -ffast-math does."""
    libm, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 2)()
    libm.fegetmode(saved)
    flushing = (saved[0], saved[1] | 0x8040) if platform.machine() == "x86_64" else (saved[0] | 1 << 24, 0)
    libm.fesetmode((ctypes.c_uint32 * 2)(*flushing))
    try:
        yield
    finally:
        libm.fesetmode(saved)


def test_ctrl_c_leaves_a_simulation_between_two_steps(backend):
    sim, unbroken = (gcac.Simulation("ising", backend=backend) for _ in range(2))
    with ctrl_c():
        sim.step(FOREVER)
    assert sim.generation > 0
    sim.step(3)
    unbroken.step(sim.generation)
    assert_same_fields(sim, unbroken)


def test_ctrl_c_ends_a_step_that_does_not(backend):
    endless = """program endless; parameter goes_on = true; grid line[8] of n: u8; end
                 step do while goes_on do foreach line do n <= n + 1; end end end"""
    sim = gcac.Simulation(gcac.compile(endless), backend=backend)
    with ctrl_c():
        sim.step()
    sim.parameters["goes_on"] = False
    sim.step(2)
    assert sim.generation == 2


@pytest.mark.parametrize(
    "work",
    [
        lambda steps, **where: gcac.sweep("life", runs=4, steps=steps, **where),
        lambda steps, **where: gcac.soma("dejong", dimensions=9, migrations=min(steps, 10**9), **where),
        lambda steps, **where: gcac.aig_random(
            "../fuzz/inputs/aiger/adder.aag", 4096, cycles=min(steps, 2**31 - 1), **where
        ),
    ],
)
def test_ctrl_c_ends_sweeps_and_kernels(backend, work):
    work(1, backend=backend)
    with ctrl_c():
        work(FOREVER, backend=backend)


def test_two_simulations_run_in_two_threads_and_move_between_them(backend):
    def start(seed):
        return gcac.Simulation("gray_scott", size=(1024, 512), seed=seed, backend=backend)

    with ThreadPoolExecutor(2) as pool:
        sims = list(pool.map(start, [1, 2]))
        for _ in range(30):
            list(pool.map(lambda sim: sim.step(1), sims))
        # Calls on one simulation take turns.
        list(pool.map(lambda sim: sim.step(5), 4 * sims))
    for seed, sim in enumerate(sims, 1):
        alone = start(seed)
        alone.step(50)
        assert_same_fields(sim, alone)


def test_waiting_for_another_threads_call_can_be_interrupted_and_the_process_ends_cleanly():
    script = f"""
import gcac, os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
busy, restless = gcac.Simulation("heat", backend="cpu"), gcac.Simulation("life", backend="cpu")
with busy.borrow("u") as lent:
    pass
def step_on():
    while True:
        restless.step()
threading.Thread(target=busy.step, args=[{FOREVER}], daemon=True).start()
threading.Thread(target=step_on, daemon=True).start()
time.sleep(0.3)
del lent
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    while True:
        busy.observe()
except KeyboardInterrupt:
    print("interrupted")
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "interrupted\n", "")


def test_flush_to_zero_changes_no_bit_and_stays_set(backend):
    program = gcac.compile(HALVING)

    def totals():
        with flush_to_zero():
            alone = gcac.Simulation(program, backend=backend, threads=2).run(10)["total"]
            swept = gcac.sweep(program, runs=2, steps=10, backend=backend, threads=2)["total"]
            return np.float32(1e-37) / np.float32(1024), [*alone, *swept]

    # In a new thread, whose workers start while the mode is set.
    with ThreadPoolExecutor(1) as pool:
        flushed, found = pool.submit(totals).result()
    cell = np.float32(1e-37)
    for _ in range(10):
        cell /= 2
    assert (flushed, found) == (0, 3 * [float(cell) * 4096 * 256])
    assert cell > 0


@pytest.mark.gpu
@pytest.mark.parametrize("layout", ["site/nvidia/cu13/lib", "site/nvidia/cuda_nvrtc/lib", "conda/lib"])
def test_nvrtc_is_found_in_nvidias_wheels_and_in_conda(layout, command, tmp_path):
    """The machine's own NVRTC is copied to where those put theirs."""
    toolkit = Path(re.search(r"(/\S*)/libnvrtc\.so", command("doctor"))[1])
    folder = tmp_path / layout
    folder.mkdir(parents=True)
    for file in *toolkit.glob("libnvrtc.so.1?"), *toolkit.glob("libnvrtc-builtins.so.1?.?"):
        shutil.copy(file, folder)
    script = f"""
import sys, numpy
sys.path = [entry for entry in sys.path if "-packages" not in entry]
sys.path += [{str(Path(gcac.__file__).parents[1])!r}, {str(tmp_path / "site")!r}]
sys.prefix = {str(tmp_path / "conda")!r}
import gcac
gcac.Simulation("life", size=(8, 8), backend="cuda")
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc" in line}})
"""
    bare = {**os.environ, "LD_LIBRARY_PATH": "", "GCAC_NVRTC": "", "GCAC_CACHE": str(tmp_path / "cache")}
    loaded = subprocess.check_output([sys.executable, "-c", script], env=bare, text=True).split()
    assert {Path(file).parent for file in loaded} == {folder}


def test_a_process_ends_cleanly_with_simulations_and_loans_alive(backend):
    script = f"""
import gcac
sim = gcac.Simulation("heat", backend="{backend}")
sim.step(5)
kept, loan = sim.fields.on_device("u"), sim.borrow("u")
lent = loan.__enter__()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")
