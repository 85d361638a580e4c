import gc
import socket
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kdash
from kdash.core import registry
from kdash.core.options import OPTIONS, Option, options_named
from kdash.data import Upload
from kdash.engine.runner import Runner
from kdash.ui.controls import Controls, method_options
from kdash.ui.explorer import serve
from kdash.ui.panels.overview import FIGURES
from kdash.ui.panels.tables import DataView, RowsView
from kdash.ui.request import first_request
from kdash.ui.server import start
from kdash.ui.state import State
from kdash.ui.url import follow_query, query_of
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
    assert len(rows.table.value) == 2
    assert not caplog.records
    for figure in figures:
        assert figure.card.caption or figure.card.message not in ("", "Computing…"), figure.title
    if name == "sampled":
        assert "100 of 600 rows" in figures[0].card.caption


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
    monkeypatch.setattr(Runner, "_report", lambda self, progress: steps.add(progress.label))
    controls.widgets["gap_rule"].value = "globalmax"
    state.wait()
    assert (state.problem, state.result.spec["gap_rule"]) == ("", "globalmax")
    assert steps <= {"Membership"}  # of the rows, if the rule picks another k


def test_a_bad_number_is_refused_by_name_and_the_control_goes_back():
    state = State(b3()[0], **QUICK)
    (controls,) = shown(state, lambda state: Controls(state, options_named("k_max")))
    controls.widgets["k_max"].value = "many"
    state.wait()
    assert "k_max" in state.problem
    assert controls.widgets["k_max"].value == "4"


def test_a_new_method_gets_its_controls_without_wiring(monkeypatch):
    option = Option(1.0, "Zest", "How much.", bounds=(0, 2), name="zest")
    own = registry.Algorithm("lemon", "Lemon", print, "", options=(option,))
    monkeypatch.setitem(registry.ALGORITHMS, "lemon", own)
    offered = [OPTIONS["algorithms"], *method_options()]
    (controls,) = shown(State(b3()[0], **QUICK), lambda state: Controls(state, offered))
    assert controls.widgets["algorithms"].options["Lemon"] == "lemon"
    assert controls.widgets["zest"].value == "1.0"


def visited(query):
    base = first_request(None, QUICK)
    state = State(base)
    follow_query(state, query)
    state.wait()
    return state, base


def test_an_address_gives_back_the_screen_it_was_written_from():
    query = {"example": "iris", "scale": "range", "algorithms": '["ward"]', "seed": "3", "k": "4"}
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
    gc.collect()
    assert table() is None


def test_the_server_listens_on_loopback_and_names_a_busy_port():
    refusal = pytest.raises(kdash.DataError, match=r"127\.0\.0\.1.*in use")
    with socket.create_server(("127.0.0.1", 0)) as taken, refusal:
        serve(port=taken.getsockname()[1], show=False)
    server = start({"/": lambda: "page"}, port=0, show=False, start=False)
    assert server.address == "127.0.0.1"
    server.unlisten()
