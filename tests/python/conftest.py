import csv
import functools
import os
import subprocess

import pytest

import gcac

SKIPPED = 77
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@functools.cache
def has_gpu():
    return gcac.Simulation("life", size=(8, 8)).backend == "cuda"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU")


def pytest_sessionfinish(session, exitstatus):
    """CTest must not take a run with skipped tests for one that passed."""
    if exitstatus == 0 and session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = SKIPPED


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    return request.param


@pytest.fixture
def command(tmp_path):
    """Calls the command line in a scratch folder, and returns what it prints."""

    def call(words):
        line = [os.environ["GCAC"], *words.split()]
        return subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    return call


@pytest.fixture
def columns_of(command):
    """The CSV of a command, as lists of texts by name."""

    def call(words):
        header, *rows = csv.reader(command(words).splitlines())
        return {name: [row[n] for row in rows] for n, name in enumerate(header)}

    return call
