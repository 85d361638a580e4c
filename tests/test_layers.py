"""The rules of docs/architecture.md that can be read from the source."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import kdash

ROOT = Path(kdash.__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "kdash").rglob("*.py")
}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in SOURCES.items()}


def imported(module):
    """All that a module imports, inside functions and for type checkers too."""
    for node in ast.walk(ast.parse(TEXTS[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in SOURCES else node.module


IMPORTS = {module: set(imported(module)) for module in SOURCES}


def within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def offenders(packages, forbidden):
    pairs = ((module, name) for module, names in IMPORTS.items() for name in names)
    return [pair for pair in pairs if within(pair[0], *packages) and within(pair[1], *forbidden)]


def test_a_package_imports_only_from_those_above_it_in_the_manuals_table():
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`[^|]+) \|", manual.partition("\n## ")[0], re.M)
    layers = [f"kdash.{name}" for cell in cells for name in re.findall(r"`(\w+)`", cell)]
    assert {*layers, "kdash", "kdash.__main__"} == {m for m in SOURCES if m.count(".") < 2}
    for place, layer in enumerate(layers):
        assert offenders([layer], layers[place + 1 :]) == []
    assert offenders(["kdash.data.readers"], ["kdash.data.preparation"]) == []


def test_there_is_no_circle_of_imports():
    graph = {module: names & SOURCES.keys() for module, names in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_plots_and_panels_import_no_statistics():
    statistics = ["sklearn", "scipy.stats", "scipy.linalg", "kdash.criteria", "kdash.kernels"]
    assert offenders(["kdash.plots", "kdash.ui.panels"], statistics) == []
    assert offenders(["kdash.plots"], ["kdash.algorithms", "kdash.data"]) == []


def test_only_the_ways_in_start_a_runner():
    starting = {module for module, text in TEXTS.items() if re.search(r"\bRunner\(", text)}
    ways_in = {"kdash.api", "kdash.cli.commands", "kdash.ui.state", "kdash.ui.jobs"}
    ways_in.add("kdash.large.table")  # for them, since a Dask DataFrame brings its own cluster
    assert starting == {*ways_in, "kdash.engine.runner"}


def test_the_library_does_not_load_the_dashboard_nor_its_first_screen_holoviews():
    program = (
        "import sys, kdash; assert 'numpy' not in sys.modules; "
        "kdash.analyze, kdash.diagnostics.gap;"
        "assert not {'panel', 'bokeh', 'holoviews'} & set(sys.modules);"
        "kdash.explore; assert 'holoviews' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0
