import base64
import gc
import io
import socket
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document
from scipy import sparse
from sklearn.metrics import silhouette_score

import kdash
from kdash.core import registry
from kdash.core.options import OPTIONS, Option, options_named
from kdash.data import Upload
from kdash.engine.runner import Runner
from kdash.ui.components.fields import upload
from kdash.ui.components.forms import Form
from kdash.ui.controls import Controls, in_screen_words, method_options
from kdash.ui.explorer import serve
from kdash.ui.header import FocusView, ProblemView
from kdash.ui.panels.overview import FIGURES
from kdash.ui.panels.tables import DataView, RowsView
from kdash.ui.request import example_request, first_request
from kdash.ui.server import start
from kdash.ui.sidebar import DataChooser, RefusalView
from kdash.ui.state import State
from kdash.ui.url import follow_query, query_of
from tests.panels.opening import field, message, page
from tests.support import b3

QUICK = {"criteria": "silhouette", "k_max": 4, "references": 2, "resamples": 3}
RANDOM = np.random.default_rng(0)
AWKWARD = {
    "equal rows": (np.ones((20, 3)), {}),
    "three rows": (RANDOM.normal(size=(3, 2)), {}),
    "one column with holes": (np.append(RANDOM.normal(size=40), np.nan)[:, None], {}),
    "categories": (pd.DataFrame(RANDOM.choice(list("abc"), (60, 2)), columns=["p", "q"]), {}),
    "sparse": (sparse.random(40, 300, 0.1, random_state=np.random.default_rng(0)), {}),
    "columns": (RANDOM.normal(size=(30, 8)), {"cluster": "columns"}),
    "sampled": (RANDOM.normal(size=(600, 3)), {"max_rows": 100}),
    "noise label": (b3()[0], {"algorithms": "hdbscan"}),
}


def shown(state, *kinds):
    views = [kind(state) for kind in kinds]
    for view in views:
        view.shown = True
    state.jobs.wait()
    return views


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_give_a_picture_or_a_reason(name, caplog):
    data, options = AWKWARD[name]
    state = State(data, **QUICK, **options)
    *figures, rows, _ = shown(state, *FIGURES.values(), RowsView, DataView)
    for k in state.ks:
        state.k = k
        state.selection = np.arange(2)
    state.jobs.wait()
    assert len(rows.sheet.cells) == 1 + 2
    assert not caplog.records
    for figure in figures:
        card = figure.card
        assert page(card).get("caption") or message(card) not in ("", "Computing…"), figure.title
    if name == "sampled":
        assert "100 of 600 rows" in page(figures[0].card)["caption"]


def test_an_explorer_follows_the_screen_on_the_inputs_index():
    table = pd.DataFrame(b3()[0], index=[f"row {i}" for i in range(150)])
    app = kdash.explore(table, **QUICK)
    assert app.labels.equals(app.result.labels)
    app.state.param.update(k=4, algorithm="ward", selection=np.array([7]))
    assert app.labels.equals(app.result.partition(4, "ward"))
    assert list(app.selection.index) == ["row 7"]
    with pytest.raises(kdash.DataError, match="nowhere"):
        kdash.explore("nowhere.csv")


def test_changing_a_rule_refits_nothing(monkeypatch):
    state = State(b3()[0], **{**QUICK, "criteria": "gap"})
    (controls,) = shown(state, lambda state: Controls(state, method_options()))
    steps = set()
    monkeypatch.setattr(Runner, "report", lambda self, progress: steps.add(progress.label))
    controls.form.use("Gap rule", "Highest peak")
    state.wait()
    assert (state.problem, state.result.spec["gap_rule"]) == ("", "globalmax")
    assert steps <= {"Membership"}  # of the rows, if the rule picks another k


def test_a_bad_number_is_refused_by_name_and_the_control_goes_back():
    state = State(b3()[0], **QUICK)
    controls, problem = shown(state, lambda s: Controls(s, options_named("k_max")), ProblemView)
    controls.form.use("Largest k", "many")
    state.wait()
    assert problem.form.fields[0].label.startswith("“Largest k” must be a whole number")
    assert field(controls.form, "Largest k").value == "4"


@pytest.mark.parametrize(
    "given, reworded",
    [
        ("Lower k_min or min_size.", "Lower “Smallest k” or “Smallest cluster”."),
        ("seed must be whole. Any seed will do.", "“Seed” must be whole. Any seed will do."),
        ("Set the option decimal to '.'.", "Set “Decimal mark” to '.'."),
        ("The table's column 'k_max' has no_name.", "The table's column 'k_max' has no_name."),
    ],
)
def test_messages_use_the_names_on_screen(given, reworded):
    assert in_screen_words(given) == reworded


def test_a_table_of_categories_can_follow_one_of_two_numbers(caplog):
    state = State(example_request("faithful", QUICK))
    (scatter,) = shown(state, FIGURES["scatter"])
    state.param.update(projection="columns", axes=("waiting", "eruptions"))
    state.load(AWKWARD["categories"][0])
    state.jobs.wait()
    assert not caplog.records and not message(scatter.card)
    assert len(scatter.plot.points.drawn) == 60


def test_the_browser_holds_the_neighbouring_ks_and_gets_nothing_more_for_them():
    state = State(RANDOM.normal(size=(90, 2)), **{**QUICK, "k_max": 30})
    (view,) = shown(state, FIGURES["silhouette"])
    state.k = 10
    before = view.card.pages
    state.k = 11
    assert (view.card.k, view.card.pages) == (11, before)
    for state.k in (*range(12, 31), 2):
        mean = silhouette_score(state.result.space.X, state.labels)
        assert page(view.card)["caption"].startswith(f"Mean width {mean:.2f}")
        assert state.k - 1 in view.pages.by_k and len(view.pages.by_k) <= 12


def test_nothing_that_the_browser_holds_is_read_back():
    state = State(b3()[0], **QUICK)
    (focus,) = shown(state, FocusView)
    document = Document()
    document.add_root(model := focus.form.get_root(document))
    earlier, state.k = focus.form.content, 2
    model.data.content = earlier  # as a late echo would
    assert state.k == 2 and focus.form.content != earlier


def test_a_gesture_on_a_control_that_has_gone_does_nothing():
    state = State(b3()[0], **QUICK)
    (focus,) = shown(state, FocusView)
    focus.form.use("Algorithm", "One of another table")
    state.load(example="faithful")
    state._show(next(state.request.run(Runner())))  # no verdict yet, so the menu is disabled
    focus.form.use("Algorithm", "Ward")
    assert state.algorithm is None


def refused(name, content):
    state = State(**QUICK)
    (view,) = shown(state, RefusalView)
    state.load(Upload(name, content))
    state.jobs.wait()
    assert state.request.example == "penguins"
    return state, view.form


def test_a_refused_file_is_kept_and_its_decimal_mark_asked_for():
    lines = [f"{'1,234' if i % 2 else '12'};{i}" for i in range(30)]
    state, form = refused("mine.csv", "\n".join(["a;b", *lines]).encode())
    assert "Set “Decimal mark”" in form.fields[0].label and "1,234;1" in form.fields[1].label
    form.use("Decimal mark", "Comma (1.234,5)")
    state.jobs.wait()
    assert state.result.dataset.table["a"][1] == 1.234 and not form.visible


def test_a_refused_workbook_offers_its_sheets():
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        days = pd.DataFrame({"asked": pd.date_range("2024-01-01", periods=200)})
        days.to_excel(book, sheet_name="First", index=False)
        pd.DataFrame(b3()[0], columns=["x", "y"]).to_excel(book, sheet_name="Second", index=False)
    state, form = refused("mine.xlsx", content.getvalue())
    assert field(form, "Sheet").value == "First"
    form.use("Sheet", "Second")
    state.jobs.wait()
    assert state.result.verdict.answer.k == 3


def test_an_empty_file_is_called_empty_and_nothing_is_asked():
    form = refused("mine.csv", b"")[1]
    assert "empty" in form.fields[0].label and [each.key for each in form.fields[1:]] == ["Dismiss"]


def test_a_file_past_the_limit_is_named_while_another_refusal_is_on_show():
    state, _ = refused("mine.csv", b"")
    chooser, problem = shown(state, DataChooser, ProblemView)
    chooser.form.use("Upload a table", "big.csv", 2**40, 0, "")
    assert problem.form.visible and "'big.csv' is larger" in problem.form.fields[0].label


def test_a_delivery_that_waited_for_its_window_is_still_guarded():
    state, waiting, problems = State(b3()[0], **QUICK), [], []
    later = SimpleNamespace(run=waiting.append)
    state.jobs.start("late", lambda _: 0, lambda value: 1 / value, problems.append, host=later)
    state.jobs.wait()
    waiting.pop()()
    assert problems == ["Working failed. ZeroDivisionError: division by zero"]


def test_a_file_comes_in_parts_and_one_past_the_limit_is_refused():
    heard = []
    form = Form(upload("Take", heard.append, heard.append, 2**20))
    for place, part in [(0, b"lost"), (0, b"a,b"), (3, b"\n1")]:
        form.use("Take", "a.csv", 5, place, base64.b64encode(part))
    form.use("Take", "big.csv", 2**21, 0, "")
    assert heard == [Upload("a.csv", b"a,b\n1"), "'big.csv' is larger than the limit of 1 MB."]


def test_a_new_method_gets_its_controls_without_wiring(monkeypatch):
    option = Option(1.0, "Zest", "How much.", bounds=(0, 2), name="zest")
    own = registry.Algorithm("lemon", "Lemon", print, "", options=(option,))
    monkeypatch.setitem(registry.ALGORITHMS, "lemon", own)
    offered = [OPTIONS["algorithms"], *method_options()]
    (controls,) = shown(State(b3()[0], **QUICK), lambda state: Controls(state, offered))
    assert field(controls.form, "Algorithms").options["Lemon"] == "lemon"
    assert field(controls.form, "Zest").value == "1.0"


def visited(query):
    base = first_request(None, QUICK)
    state = State(base)
    follow_query(state, query)
    state.wait()
    return state, base


def test_an_address_gives_back_the_screen_it_was_written_from():
    query = {"example": "iris", "scale": "range", "algorithms": '["ward"]', "seed": "3", "k": "4"}
    query |= {"tab": "Profiles", "projection": "columns", "axes": '["petal_width","sepal_width"]'}
    state, base = visited(query)
    assert (state.result.dataset.scale, state.result.spec.seed, state.k) == ("range", 3, 4)
    assert query_of(state, base) == query


@pytest.mark.parametrize(
    "query", [{"example": "table.csv"}, {"k_max": "lots"}, {"columns": "nope"}, {"roles": "[1]"}]
)
def test_a_bad_address_opens_the_usual_example_and_says_why(query):
    state, base = visited(query)
    assert state.problem
    assert state.result.dataset is base.dataset


def test_an_address_names_no_path(tmp_path):
    pd.DataFrame(b3()[0]).to_csv(tmp_path / "secret.csv")
    state, base = visited({"data": str(tmp_path / "secret.csv"), "cache": str(tmp_path / "made")})
    assert state.result.dataset is base.dataset
    assert not (tmp_path / "made").exists()


def test_an_upload_is_freed_on_closing():
    state = State(**QUICK)
    views = shown(state, *FIGURES.values())
    state.load(Upload("mine.csv", pd.DataFrame(b3()[0], columns=["x", "y"]).to_csv().encode()))
    state.jobs.wait()
    table = weakref.ref(state.result.dataset.table)
    while views:
        views.pop().close()
    state.close()
    # A job's thread outlives its delivery, and holds the table until it ends.
    for thread in threading.enumerate():
        if thread.name == "kdash reclaim":
            thread.join()
    gc.collect()
    assert table() is None


def test_the_server_listens_on_loopback_and_names_a_busy_port():
    refusal = pytest.raises(kdash.DataError, match=r"127\.0\.0\.1.*in use")
    with socket.create_server(("127.0.0.1", 0)) as taken, refusal:
        serve(port=taken.getsockname()[1], show=False)
    server = start({"/": lambda: "page"}, port=0, show=False, start=False)
    assert server.address == "127.0.0.1"
    server.unlisten()
