"""The verdict claims only what is true, and keeps to the user's limits."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from bokeh.models import Title

import kdash
from kdash.engine.analysis import analysis_of
from kdash.verdict.decide import with_gap_heard
from tests.support import REFERENCE, b3, blobs, reference, study_of

X, GROUPS = b3()
SKEWED = np.random.default_rng(0).lognormal(8, 1.3, (300, 5))


def rng(seed=0):
    return np.random.default_rng(seed)


def test_the_four_outcomes():
    assert kdash.analyze(X).structure == "distinct"
    assert kdash.analyze(blobs([(0, 0), (3, 0)], 1000)[0]).structure == "overlapping"
    cloud = kdash.analyze(rng().normal(size=(300, 4)))
    assert (cloud.structure, cloud.confidence) == ("none", "high")
    abstained = kdash.analyze(X, criteria="adjusted_rand")
    assert (abstained.structure, abstained.confidence, abstained.k) == ("undecided", "low", 3)
    assert repr(abstained).startswith("Undecided") and "convenience" in abstained.reason


def test_a_criterions_pick_is_called_distinct_only_if_valleys_separate_it():
    assert kdash.analyze(X, criteria="silhouette").structure == "distinct"
    assert kdash.analyze(rng().random((300, 2)), criteria="silhouette").structure == "overlapping"


def test_few_rows_or_contrary_evidence_cannot_rule_clusters_out():
    few = kdash.analyze(rng().normal(size=(50, 4)))
    assert (few.k, few.confidence) == (1, "medium") and "so few rows" in few.reason
    arrests = kdash.analyze(reference("usarrests_std")[0])
    assert arrests.k == 2 or (arrests.confidence, arrests.alternatives[0].k) == ("low", 2)


def test_no_clusters_is_less_sure_where_the_gap_does_not_stop_at_one():
    cloud = rng().normal(size=(300, 3))
    none = analysis_of(kdash.analyze(cloud)).verdict
    assert none.found_none and none.confidence == "high"
    for rows, pick, confidence in [(cloud, 1, "high"), (X, 3, "medium")]:
        assert kdash.analyze(rows, criteria="gap").k == pick
        assert with_gap_heard(none, study_of(rows)).confidence == confidence


@pytest.mark.parametrize("options", [{}, {"algorithms": "average"}, {"criteria": "silhouette"}])
@pytest.mark.parametrize("size", [20, 95])
def test_k_min_and_min_size_are_honoured(size, options):
    result = kdash.analyze(SKEWED, k_min=3, k_max=6, min_size=size, references=2, **options)
    for answer in (result, *result.alternatives):
        sizes = answer.labels[answer.labels >= 0].value_counts()
        assert 3 <= len(sizes) <= 6 and sizes.min() >= size


def test_a_forced_split_is_not_called_clusters_and_impossible_limits_are_refused():
    forced = kdash.analyze(rng().normal(size=(200, 3)), k_min=3)
    assert forced.structure == "none" and repr(forced).startswith("No distinct clusters, cut into")
    with pytest.raises(kdash.DataError, match="too few usable rows for 3 clusters of at least 60"):
        kdash.analyze(X, k_min=3, min_size=60)


def test_a_criterion_that_picks_the_same_k_of_other_groups_does_not_agree():
    strips = np.c_[rng().uniform(0, 30, 400), rng(1).normal(3 * (np.arange(400) % 2), 0.2)]
    result = kdash.analyze(strips, scale="none")
    assert result.k == result.picks.set_index("criterion").k["silhouette"] == 2
    assert "Silhouette picks 2 too, but other groups; none of the" in result.reason
    for name in ("elbow", "dendrogram", "consensus"):
        titles = hv.render(getattr(kdash.plots, name)(result)).select({"type": Title})
        assert any("differ from the answer's" in title.text for title in titles), name
    titles = hv.render(kdash.plots.elbow(kdash.analyze(X))).select({"type": Title})
    assert not any("differ from the answer's" in title.text for title in titles)


def test_a_criterion_without_a_choice_or_with_a_wish_is_no_witness():
    two = blobs([(0, 0), (9, 0)])[0]
    short = kdash.analyze(two, k_max=2)
    picked = short.picks.dropna()
    assert "silhouette" in picked.criterion.tolist() and "Silhouette" not in short.reason
    assert f"All {len(picked)}" not in short.reason
    wished = kdash.analyze(two, criteria=["granularity", "silhouette"])
    assert wished.k == 2 and "ranularity" not in wished.reason


def test_a_column_on_which_the_clusters_differ_is_not_called_uninformative():
    rows, truth = blobs([(0, 0), (12, 12)], 20)
    table = pd.DataFrame(rows, columns=["a", "b"])
    table["tail"] = np.exp(rng(1).normal(2.5 * truth, 1.5)) / 500
    table["noise"] = np.tile(rng(2).normal(size=20), 2)
    assert analysis_of(kdash.analyze(table)).verdict.uninformative == ("noise",)


def test_the_evidence_has_every_row_on_its_side_of_a_clear_valley():
    table = kdash.diagnostics.separation(kdash.analyze(X))
    assert table.groupby(["first", "second"]).ngroups == 2 and table.z.min() > 4.5
    left = table.position < 0
    assert table.rows_of_first[left].sum() == table.rows_of_second[~left].sum() == 100
    assert table.attrs["agreement"] > 0.95 > max(table.attrs["null"])


def test_the_evidence_gives_the_figures_of_the_reason():
    result = kdash.analyze(
        kdash.datasets.make_clusters(200, 3, 6, overlap=0.05)[0], algorithms="ensemble"
    )
    facts = kdash.diagnostics.separation(result).attrs
    assert f"(adjusted Rand {facts['agreement']:.2f}" in result.reason


@pytest.mark.parametrize(
    "data",
    [
        kdash.example("rings"),
        rng().normal(size=(120, 3)),
        REFERENCE / "latent_values.csv",
        X[:, :1],
    ],
)
def test_the_evidence_is_drawn_for_any_answer_and_from_a_saved_one(data, tmp_path):
    result = kdash.analyze(data)
    result.save(tmp_path / "saved.kdash")
    loaded = kdash.load(tmp_path / "saved.kdash")
    assert loaded.structure == result.structure
    pd.testing.assert_frame_equal(*map(kdash.diagnostics.separation, (loaded, result)))
    assert len(kdash.plots.separation(loaded)) == 2 and hv.render(kdash.plots.separation(loaded))


def test_the_first_scatter_shows_a_gap_that_principal_components_hide():
    hidden = np.c_[rng().normal(0, 3, (200, 2)), rng(1).normal(4 * (np.arange(200) % 2), 0.4)]
    points = kdash.diagnostics.scatter(kdash.analyze(hidden, scale="none"))
    low, high = sorted(points.groupby("cluster").x.agg(["min", "max"]).to_numpy().tolist())
    assert low[1] < high[0]
    wide = kdash.diagnostics.scatter(kdash.analyze(np.c_[X, rng().normal(size=150)]))
    assert wide.attrs["axes"][0].startswith("Component 1")
