"""The lessons as objects: their settings, their playing, and the pages around them."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import nbformat
import param
import pytest

import kdash
from kdash.core.algorithm import ALGORITHMS
from kdash.core.registry import CRITERIA
from kdash.lessons import LESSONS, PAGES, Approaches, KMeansSteps, Stability
from kdash.ui.components.forms import Form
from kdash.ui.host import Host

ROOT = Path(__file__).parents[2]
# The others run the verdict, too slow to repeat at every end of every control.
QUICK = [lesson for lesson in LESSONS if lesson.slug not in ("nested", "breaking", "tournament")]


def ends(setting):
    if isinstance(setting, param.Selector):
        return list(setting.objects)[::-1]
    return [end for end in getattr(setting, "bounds", None) or () if end is not None]


@pytest.mark.parametrize("kind", QUICK, ids=lambda kind: kind.slug)
def test_every_end_of_every_control_can_be_drawn_and_described(kind):
    lesson, notices = kind(), set()
    for name in lesson.settings():
        for value in ends(kind.param[name]):
            setattr(lesson, name, value)
            notices.add(lesson.notice)
    assert len(notices) > 1 or kind is Stability
    assert [notice for notice in notices if re.search(r"\b(nan|inf|None\b(?! of))", notice)] == []


def player(lesson):
    """The first button's label, and whether Step is disabled."""
    play, step = [each for each in lesson.toolbar.fields if each.kind == "button"][:2]
    return play.label, step.disabled


def test_playing_runs_to_the_end_and_a_new_setting_starts_again(monkeypatch):
    monkeypatch.setattr(KMeansSteps, "pause", 0)
    lesson = KMeansSteps()
    lesson.toolbar.use("Play")
    lesson.jobs.wait()
    assert lesson.scene.finished and player(lesson) == ("Play again", True)
    lesson.k = 5
    assert "The 5 centres are placed" in lesson.notice
    assert lesson.step == 0 and player(lesson) == ("Play", False)


def test_pause_stops_the_playing():
    lesson = Stability()
    lesson.toolbar.use("Play")
    assert (lesson.scene.finished, player(lesson)[0]) == (False, "Pause")
    lesson.toolbar.use("Pause")
    lesson.jobs.wait()
    assert (lesson.step, player(lesson)[0]) == (1, "Play")


def test_playing_stops_once_the_window_is_closed(monkeypatch):
    monkeypatch.setattr(Stability, "pause", 0)
    lesson = Stability()
    monkeypatch.setattr(Host, "watched", property(lambda host: lesson.step < 3))
    lesson.toolbar.use("Play")
    lesson.jobs.wait()
    assert lesson.step == 3


def test_bad_settings_are_refused_by_name():
    with pytest.raises(kdash.DataError, match="Did you mean 'k_max'"):
        kdash.lessons.Elbow(kmax=20)
    with pytest.raises(kdash.DataError, match="starts must be 4 pairs"):
        print(KMeansSteps(starts=[(0, 0), (1, 1)]).notice)


def test_showing_a_lesson_listens_on_loopback_and_keeps_its_settings(monkeypatch):
    monkeypatch.setattr("kdash.ui.server._listen", lambda pages, **server: (pages, server))
    pages, server = KMeansSteps(k=7).show()
    assert server["address"] == "127.0.0.1"
    assert [
        each.value for each in pages["/"]().select(Form)[0].fields if each.kind == "slider"
    ] == [7]


def test_the_map_explains_every_method_and_links_it_to_a_lesson():
    markup = Approaches(linked=True).body()[1].object
    entries = re.findall(r"<aside>(.*?)</aside>", markup)
    assert len(entries) == len(ALGORITHMS) + len(CRITERIA)
    assert all(re.search(r'href="\.(/\w+)"', entry)[1] in PAGES for entry in entries)
    assert all("When it misleads" in entry or "What it does" in entry for entry in entries)
    assert {name for lesson in LESSONS for name in lesson.teaches} <= {*ALGORITHMS, *CRITERIA}


def test_each_page_has_a_file_for_panel_serve(monkeypatch):
    served = []
    for path in list(PAGES)[1:]:
        page = SimpleNamespace(servable=lambda path=path: served.append(path))
        monkeypatch.setitem(PAGES, path, lambda page=page: page)
        runpy.run_path(str(ROOT / f"apps{path}.py"))
    assert served == list(PAGES)[1:]


def test_the_notebooks_checks_fail_at_first_and_pass_on_its_solutions(capsys):
    names, check = {}, ""
    for cell in nbformat.read(ROOT / "notebooks/4-lessons.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            check = cell.source
        elif solution := re.search(r"<summary>Solution.*?```python\n(.*?)```", cell.source, re.S):
            assert capsys.readouterr().out.startswith("Not yet")
            exec(solution[1] + check[check.index("check(") :], names)
            assert capsys.readouterr().out.startswith("Right"), solution[1]
    assert sum(isinstance(value, LESSONS) for value in names.values()) == len(LESSONS)
