"""What a user does in the tabs, without a browser."""

import base64
import io
from types import SimpleNamespace

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.models import Scatter

import kdash
from kdash import plots
from kdash.algorithms.valley.membership import confidence_in
from kdash.assignment.classifier import classifier_of
from kdash.data import Upload
from kdash.engine.cache import SHARED
from kdash.export.archive import from_bytes, to_bytes
from kdash.plots.theme import cluster_colour
from kdash.result import Result
from kdash.ui.dashboard import TABS
from kdash.ui.explorer import _VIEWS
from kdash.ui.header import FocusView, VerdictView
from kdash.ui.panels.overview import FIGURES
from kdash.ui.state import State
from tests.fields.making import loads
from tests.panels.opening import cards, field, opened, settled, texts
from tests.support import b3

X, GROUPS = b3()
CARDS = sorted({*plots.__all__} - {*FIGURES, "style"})
TABLE = pd.DataFrame({"id": [f"r{i}" for i in range(150)], "x": X[:, 0], "y": 50 * X[:, 1]})


def as_upload(name, table):
    return Upload(name, table.to_csv(index=False).encode())


def comparing(state, *algorithms):
    tab = opened(state, "Compare", shown=False)
    tab.entrants.shown = True
    tab.entrants.choose(list(algorithms))
    tab.shown = True
    state.jobs.wait()
    return tab


def downloaded(state, label):
    """The name and content of the file that a button of Take away hands over."""
    files, handed = opened(state, "Take away").files, []
    files.saver.hand_over = lambda *file: handed.append(file)
    for offer in files.offers:
        offer.use(label)
    state.jobs.wait()
    return handed[0]


def test_uploaded_labels_are_matched_by_id_and_leave_the_verdict_alone():
    state = settled(TABLE)
    result, tab = state.result, comparing(state, "kmeans")
    labels = TABLE.assign(ward=np.array(list("abc"))[GROUPS], fine=np.arange(150) // 25)
    tab.entrants.enter(as_upload("mine.csv", labels.sample(frac=1, random_state=0)))
    state.jobs.wait()
    headings, kmeans, same, finer = texts(tab.standings.sheet)
    assert state.result is result
    assert same[0] == "ward (mine.csv) ★" and same[1:4] == kmeans[1:4]
    assert same[headings.index("Match")] == "1.00"
    assert finer[0] == "fine (mine.csv) (k = 6)" and float(finer[1]) < float(same[1])

    tab.entrants.enter(as_upload("short.csv", labels[["fine"]][:100]))
    state.jobs.wait()
    assert "100 values" in tab.entrants.problem and len(tab.entrants.chosen) == 3
    state.load(TABLE[::-1])
    state.jobs.wait()
    assert [each.name for each in tab.entrants.chosen] == ["kmeans"]


def test_labels_from_files_of_like_names_stand_side_by_side():
    state = settled(TABLE)
    tab = comparing(state, "kmeans")
    for name in ("segmentation of March, first.csv", *["segmentation of March, second.csv"] * 2):
        tab.entrants.enter(as_upload(name, pd.DataFrame({"segment": GROUPS})))
    state.jobs.wait()
    legend = tab.race.content[0].object.legend[0]
    assert len({item.label.value for item in legend.items}) == len(tab.entrants.chosen) == 4


def test_a_changed_rule_keeps_k_and_is_the_one_explained():
    state = settled(X, criteria="gap")
    state.k = 2
    view = opened(state, "Evidence").criterion
    view.options["gap"].form.use("Gap rule", "Highest peak")
    state.jobs.wait()
    explanation = view.content[0][1].object
    assert (state.result.spec["gap_rule"], state.k) == ("globalmax", 2)
    assert "The k with the highest gap" in explanation and "s(k+1)" not in explanation


def test_the_mixtures_rows_have_the_colours_of_the_legend():
    state = settled(X)
    state.param.update(k=4, algorithm="single")
    state.wait()
    plot = opened(state, "Mixtures").ellipses.content[0][0].object
    dots = [r for r in plot.renderers if isinstance(r.glyph, Scatter)]
    drawn = {r.glyph.fill_color: len(r.data_source.data["x"]) for r in dots}
    assert drawn == {cluster_colour(c): size for c, size in enumerate(np.bincount(state.labels))}


def test_a_card_whose_drawing_fails_says_so(monkeypatch):
    monkeypatch.setattr("kdash.ui.panels.evidence.draw_flow", lambda *given: 1 / 0)
    state = settled(X)
    card = opened(state, "Across k").card
    assert "ZeroDivisionError" in card.message
    assert not card.busy and state.jobs.progress is None


def test_names_are_saved_with_the_result_and_shown_when_it_is_opened():
    state = settled(TABLE)
    state.rename(1, "North")
    loaded = Result(from_bytes(downloaded(state, "Save result")[1], "it"))
    assert loaded.names == {1: "North"}
    assert State(loaded).partition.name(1) == "North"


def test_rows_without_a_cluster_can_be_selected_and_found():
    holes = TABLE.mask(np.outer(np.isin(np.arange(150), [40, 90]), [False, True, True]))
    state = settled(holes)
    rows, focus = opened(state, "Rows"), FocusView(state)
    focus.shown = True
    focus.legend.use("cluster -1")
    state.jobs.wait()
    assert texts(rows.sheet)[1:] == [[f"{i}", "No cluster", f"r{i}", "", ""] for i in (40, 90)]


def test_rows_are_sorted_and_paged_and_another_table_starts_unsorted():
    state = settled(TABLE.assign(note=[1, "a", None] * 50))
    rows = opened(state, "Rows")
    for heading in ("column 5", "column 4", "column 4"):
        rows.sheet.use(heading)
        state.jobs.wait()
    rows.card.use("Next page")
    assert [row[2] for row in texts(rows.sheet)[1:]] == list(TABLE.nlargest(30, "y")["id"][15:])
    state.load(X[:, :1])
    state.jobs.wait()
    assert [row[0] for row in texts(rows.sheet)[1:4]] == ["0", "1", "2"]


def test_a_refused_role_goes_back():
    state = settled(TABLE[["x"]])
    roles = opened(state, "Data").roles
    roles.use("Role of x", "Ignored")
    assert field(roles, "Role of x").value == "ignored"
    state.jobs.wait()
    assert state.problem and field(roles, "Role of x").value == "feature"


def test_a_pinned_result_stays_as_it_was_while_the_settings_change():
    state = settled(TABLE, scale="zscore")
    tab = comparing(state, "ward")
    tab.standings.sheet.use("Pin Ward")
    state.change(scale="none", columns=["y"])
    state.jobs.wait()
    facts = {row[0]: row[1:] for row in texts(tab.pinned.sheet)}
    assert facts["Scaling"] == ["Z-score", "As given"] and facts["Columns"] == ["x and y", "y"]
    assert facts["Shown"] == ["Ward, k = 3", "Recommended, k = 2"]
    assert "33.3% are off" in tab.pinned.card.caption


def test_a_click_on_the_map_opens_that_curve_with_its_options():
    state = settled(X, criteria=["silhouette", "mojena"])
    tab = opened(state, "Evidence")
    *_, picks = tab.picks.compute(state.partition)
    tab.criterion.open_line(picks, SimpleNamespace(y=picks.lines[-1].place))
    state.jobs.wait()
    assert tab.criterion.criterion == "mojena"
    tab.criterion.options["mojena"].form.use("Mojena's constant", "10")
    state.jobs.wait()
    assert state.result.known_score("mojena").pick.k != 3


def test_adopting_a_mixture_shows_the_clusters_that_were_drawn():
    state = settled(X)
    state.k = 4
    view = opened(state, "Mixtures").ellipses
    view.form = "tied"
    state.jobs.wait()
    drawn = view.compute(state.partition)
    view.adopt(drawn.form)
    state.jobs.wait()
    assert (state.k, state.algorithm) == (4, "mixture")
    np.testing.assert_array_equal(state.labels, drawn.labels)


@pytest.mark.parametrize("label, read", [("CSV", pd.read_csv), ("Excel", pd.read_excel)])
def test_the_download_is_what_is_on_screen(label, read):
    state = settled(as_upload("my <rows>.csv", TABLE))
    comparing(state, "average").standings.sheet.use("Show Average linkage")
    state.k = 4
    state.jobs.wait()
    opened(state, "Profiles").clusters.sheet.use("Name of cluster 1", "North")
    name, content = downloaded(state, f"Download {label}")
    table = read(io.BytesIO(content), **({"engine": "calamine"} if label == "Excel" else {}))
    assert name.startswith("my-rows-clusters.")
    assert list(table) == [*TABLE, "cluster", "cluster_name", "confidence"]
    np.testing.assert_array_equal(table["cluster"], state.fits["average"].labels[4])
    assert (table["cluster_name"] == "North").equals(table["cluster"] == 1)
    expected = confidence_in(state.result.space, state.labels)
    np.testing.assert_allclose(table["confidence"], expected, atol=1e-3)
    assert np.abs(expected - state.result.verdict.row_confidence).max() > 0.1


def test_a_download_is_the_upload_with_new_columns_and_says_what_it_guarded():
    lines = [f"{i:04}\t{x:.2f}\t{y:.2f}\tok".replace(".", ",") for i, (x, y) in enumerate(X)]
    lines = ["code\tx\ty\tnote", *lines[:-1], lines[-1].replace("ok", "=1+1")]
    state = settled(Upload("mine.txt", "\n".join(lines).encode()))
    files, handed = opened(state, "Take away").files, []
    files.saver.hand_over = lambda *file: handed.extend(file)
    files.offers[0].use("Download CSV")
    state.jobs.wait()
    name, content = handed
    assert name == "mine-clusters.tsv"
    own = [line.rsplit("\t", 2)[0] for line in content.decode().splitlines()]
    assert own == [line.replace("=", "'=") for line in lines]
    assert "apostrophe into 1 cell" in files.status.content


def test_nothing_can_be_downloaded_while_the_screen_is_catching_up():
    state = settled(X)
    offers = opened(state, "Take away").files.offers

    def disabled():
        return [each.disabled for offer in offers for each in offer.fields if each.kind == "button"]

    state.algorithm = "pam"
    assert disabled() == [True] * 5
    state.jobs.wait()
    assert disabled() == [False] * 5


def test_no_tab_puts_an_upload_in_the_shared_cache(monkeypatch):
    state = settled(as_upload("private.csv", TABLE[::3]))
    shared = []
    monkeypatch.setattr(SHARED, "put", lambda *entry: shared.append(entry))
    for title in TABS:
        opened(state, title).close()
    assert from_bytes(downloaded(state, "Save result")[1], "it").verdict.answer.k == 3
    assert shared == []


def test_a_closed_tab_stops_and_catches_up_when_reopened():
    state = settled(X)
    view = opened(state, "Across k")
    state.k = 2
    view.shown = False
    assert not state.jobs.running(view)
    view.shown = True
    state.jobs.wait()
    assert not view.card.busy and not view.card.message


@pytest.mark.parametrize("name", CARDS)
def test_each_card_stands_alone_and_is_a_holoviews_object(name):
    table = TABLE.rename(columns={"x": "{x} $$a$$", "y": "<b>{"}).assign(kind=GROUPS.astype(str))
    if name == "series":
        table = loads(150)[0].assign(kind=GROUPS.astype(str))
    state = settled(table, annotation="kind")
    view = _VIEWS[name](state)
    view.shown = True
    state.jobs.wait()
    (card,) = cards(view).values()
    assert bool(card.message) == (name in ("side_by_side", "restless_rows"))
    further = {"curve": ["dunn"], "side_by_side": [state.result]}.get(name, [])
    figure = hv.render(getattr(plots, name)(state.result, *further), backend="bokeh")
    assert any(getattr(model, "renderers", None) for model in figure.references())


def test_no_clusters_leads_to_segments_in_one_step_and_back():
    state = State(kdash.example("noise"), references=2, resamples=4)
    (verdict := VerdictView(state)).shown = True
    state.wait()
    verdict.form.use("Make segments")
    state.wait()
    assert state.result.verdict.segment_kind == "reproducible" and state.k == 4
    assert field(verdict.form, "Answer: 4 segments").value
    state.segment(False)
    state.wait()
    assert state.k == 1 and state.result.dataset.scale == "none"


def test_new_rows_are_labelled_by_the_screen_or_by_a_saved_model():
    state = settled(pd.DataFrame(X, columns=["x", "y"]))
    view = opened(state, "Take away").new_rows

    def send(button, name, content):
        view.card.use(button, name, len(content), 0, base64.b64encode(content))
        state.jobs.wait()

    model = to_bytes(classifier_of(state.partition))
    send("Upload new rows", "new.csv", b"y,z\n1,2\n3,4")
    assert view.card.message == "The new rows lack 'x'."
    send("Upload new rows", "new.csv", pd.DataFrame({"y": X[:, 1], "x": X[:, 0]}).to_csv().encode())
    state.k = 2
    state.jobs.wait()
    assert [line[1] for line in texts(view.sheet)[1:]] == ["100", "50"]
    send("Use a saved model", "model.kdash", model)
    assert [line[1] for line in texts(view.sheet)[1:]] == ["50"] * 3
