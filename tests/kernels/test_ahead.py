"""What a new process loads and compiles on its way to an answer."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import kdash
from kdash.kernels import ahead

CHOOSE = """
import contextlib, gc, io, sys
from kdash.cli import run
with contextlib.redirect_stdout(io.StringIO()):
    assert [run(["choose", file]) for file in sys.argv[1:]] == [0, 0]
print(*{"sklearn", "scipy.stats", "panel", "bokeh", "dask"} & set(sys.modules))

from numba.core.registry import CPUDispatcher
from kdash.kernels.ahead import compile_later_kernels
kernels = [each for each in gc.get_objects() if isinstance(each, CPUDispatcher)]
needed = {each: each.signatures for each in kernels if each.__module__.startswith("kdash.")}
compile_later_kernels()
print(*(each.__name__ for each, signatures in needed.items() if each.signatures != signatures))
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    small, larger = (tmp_path_factory.mktemp("tables") / "table.csv" for _ in range(2))
    kdash.example("faithful").to_csv(small, index=False)
    X = np.random.default_rng(0).normal(size=(510, 4))  # enough for the kernel of Ward's tree
    X[:250] += 2
    np.savetxt(larger, X, delimiter=",")
    return subprocess.check_output([sys.executable, "-c", CHOOSE, small, larger], text=True)


def test_choose_loads_no_heavy_library(printed):
    assert printed.splitlines()[0] == ""


def test_what_is_compiled_ahead_is_what_an_analysis_needs(printed):
    assert printed.splitlines()[1] == ""


@pytest.mark.parametrize(
    ("first", "cores", "executable", "helpers"),
    [
        (True, 2, "python3", 1),
        (False, 2, "python3", 0),
        (True, 1, "python3", 0),
        (True, 2, "gis", 0),
    ],
)
def test_a_helper_starts_only_on_first_use_and_with_a_core_and_a_python_for_it(
    monkeypatch, first, cores, executable, helpers
):
    started = []
    monkeypatch.setattr(ahead, "_start_helper", lambda: started.append(True))
    monkeypatch.setattr(ahead, "first_use", lambda: first)
    monkeypatch.setattr("os.process_cpu_count", lambda: cores)
    monkeypatch.setattr("sys.executable", executable)
    starter = ahead._Starter()
    for _ in range(2):
        starter.on_start(SimpleNamespace(data={"dispatcher": ahead.search}))
    assert len(started) == helpers


def test_the_helper_cannot_start_another():
    """It would, if it imported this module under its own name."""
    program = (
        "import runpy, sys; runpy.run_module('kdash.kernels.ahead', run_name='__main__');"
        "assert 'kdash.kernels.ahead' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
