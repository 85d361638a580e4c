"""The thresholds: where they come from, and the rate of false alarms that they give."""

import ast
import inspect
import re
from dataclasses import fields
from pathlib import Path

import kdash
from benchmarks.known_groups import STRUCTURELESS
from kdash.algorithms import calibration
from kdash.core.keys import generator

PACKAGE = Path(kdash.__file__).parent


def test_every_threshold_has_an_origin_and_a_use():
    source = inspect.getsource(calibration.Calibration)
    origin = r"^    (\w+): .*# (?:simulated|fitted|literature|budget|by hand)\b"
    marked = re.findall(origin, source, re.M)
    assert marked == [each.name for each in fields(calibration.CALIBRATION)]
    texts = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    assert {name for text in texts for name in re.findall(r"\bC\.(\w+)", text)} == set(marked)


def test_no_step_has_a_threshold_of_its_own():
    """What is left are counts and powers in formulas, guards against rounding, and a cache."""
    paths = [*PACKAGE.glob("algorithms/valley/*.py"), *PACKAGE.glob("algorithms/ensemble/*.py")]
    paths += [PACKAGE / "verdict" / f"{name}.py" for name in ("candidates", "weighing", "searches")]
    found = set()
    for path in paths:
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        numbers = (n.value for n in nodes if isinstance(n, ast.Constant))
        found |= {(path.stem, x) for x in numbers if type(x) in (int, float) and x > 1e-5}
    left = {pair for pair in found if pair[1] not in (1, 2)}
    assert left == {("pieces", 3), ("separation", 512), ("cleaning", 63)}


def test_single_populations_are_seldom_called_clusters():
    """Two tests at 1% each give more than 3 alarms in 60 tables about one time in 30."""
    alarms = []
    for name, family in STRUCTURELESS.items():
        for draw in range(6):
            X = family(generator(2027, name, draw))[0][:200, :30]
            result = kdash.analyze(X.astype(float), references=2, k_max=4)
            alarms += [(name, result.confidence)] * (result.k > 1)
    assert len(alarms) <= 3 and "high" not in dict(alarms).values(), alarms
