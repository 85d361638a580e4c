"""Code that is defined again, as when a notebook cell is rerun, never gets its old results."""

import subprocess
import sys

import pytest

from kdash.core import registry
from kdash.data import prepare
from kdash.engine.cache import MemoryCache
from kdash.engine.options import split_options
from kdash.engine.run import run
from kdash.engine.runner import Runner
from tests.support import b3

X, _ = b3()
SETUP = """
from dataclasses import dataclass
import numpy as np
from kdash.core.records import Curve, Fit, Pick
from kdash.core.registry import ALGORITHMS, algorithm, criterion

COLUMN = 0

def column(space):
    return space.X[:, COLUMN]
"""
ALGORITHM = """
@algorithm(label="Slices", summary="")
def slices(space, k_max, seed):
    rank = column(space).argsort().argsort()
    return Fit({k: (rank * k // space.n).astype(np.int32) for k in range(1, k_max + 1)})
"""
CRITERION = """
def spread(space, k):
    return column(space).std() / k

@criterion(
    label="Spread", family="Variance", formula="", reading="", misleads="", cite="",
    rule=lambda curve, spec: Pick(2, "Always."),
)
def spreads(sweep):
    values = sweep.tasks.map("Spread", spread, [(sweep.space, k) for k in (2, 3)])
    return Curve(np.array([2, 3]), np.array(values))
"""


@pytest.fixture
def cell():
    """Runs source as the cells of one notebook, and leaves the registry as it was."""
    tables = registry.ALGORITHMS, registry.CRITERIA
    before, namespace = [set(table) for table in tables], {"__name__": "__main__"}
    exec(SETUP, namespace)
    yield lambda source: exec(source, namespace) or namespace
    for table, names in zip(tables, before, strict=True):
        for name in set(table) - names:
            del table[name]


@pytest.fixture(params=["memory", "disk"])
def remembering(request, tmp_path):
    """Makes runners that share one kind of cache."""
    memory = MemoryCache()
    if request.param == "memory":
        return lambda: Runner(memory=memory)
    return lambda: Runner(memory=MemoryCache(), cache=tmp_path)


def curves(runner, **options):
    data_options, spec, _ = split_options({"k_max": 3, "references": 2, **options})
    return [
        score.curve.value.tolist() for score in run(prepare(X, data_options), spec, runner).scores
    ]


@pytest.mark.parametrize("edit", ["body", "helper", "global"])
@pytest.mark.parametrize(
    ("source", "options"),
    [
        (ALGORITHM, {"algorithms": "slices", "criteria": ["elbow", "gap"]}),
        (CRITERION, {"algorithms": "ward", "criteria": "spreads"}),
    ],
    ids=["algorithm", "criterion"],
)
def test_an_edit_is_computed_anew_and_a_rerun_is_not(cell, remembering, source, options, edit):
    cell(source)
    before = curves(remembering(), **options)
    cell(source)
    assert curves(runner := remembering(), **options) == before
    assert runner.computed == 0
    edits = {
        "body": source.replace("column(space)", "space.X[:, 1]"),
        "helper": "def column(space): return space.X[:, 1]",
        "global": "COLUMN = 1",
    }
    cell(edits[edit])
    assert (
        curves(remembering(), **options)
        == curves(Runner(memory=MemoryCache()), **options)
        != before
    )


@pytest.mark.parametrize(
    "source",
    [
        "def task(x): return x + {}",
        "def task(x, step={}): return x + step",
        "task = lambda x: x + {}",
        "task = (lambda step: lambda x: x + step)({})",
        "@dataclass\nclass Task:\n    def __call__(self, x): return x + {}\ntask = Task()",
    ],
)
def test_a_task_goes_by_its_code(cell, remembering, source):
    for step, computed in [(1, 1), (2, 1), (1, 0)]:
        runner = remembering()
        assert runner.call("", cell(source.format(step))["task"], 10) == 10 + step
        assert runner.computed == computed


def test_an_algorithm_has_one_key_in_every_process_until_it_is_edited():
    def key(source):
        program = f"{SETUP}{source}print(ALGORITHMS['slices'].key)"
        return subprocess.check_output([sys.executable, "-c", program])

    assert key(ALGORITHM) == key(ALGORITHM) != key(ALGORITHM.replace("rank * k", "k * rank"))
