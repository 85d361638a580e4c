"""The manual is true: its examples run, its links resolve and its method table is current."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def broken_promises(code):
    """A line `print(…)  # -> text` promises that this very line prints that text."""
    printed = {}

    def record(*values, sep=" "):
        printed[inspect.currentframe().f_back.f_lineno] = sep.join(map(str, values))

    exec(code, {"print": record, "__name__": "__main__"})
    lines = enumerate(code.splitlines(), 1)
    promised = {number: line.partition("# -> ")[2] for number, line in lines if "# -> " in line}
    return [(text, printed.get(n)) for n, text in promised.items() if printed.get(n) != text]


def test_a_value_that_another_line_prints_keeps_no_promise():
    assert broken_promises("print(2)  # -> 3\nprint(3)  # -> 3") == [("3", "2")]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert broken_promises("\n".join(examples(page))) == []


def test_the_tables_of_methods_and_options_are_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_methods.py"))
    for page, text in maker["pages"]().items():
        assert page.read_text(encoding="utf-8") == text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_files_that_are_named_exist(page):
    folders = ("kdash", "tests", "apps", "docs", "benchmarks")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py*")]
    named = re.findall(r"`([\w/]+\.pyi?)`", page.read_text(encoding="utf-8"))
    assert [name for name in named if not any(path.match(name) for path in files)] == []
