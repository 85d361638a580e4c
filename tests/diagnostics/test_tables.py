"""`kdash.diagnostics`: a table for every plot, against independent values."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.stats import zscore
from sklearn import metrics

import kdash
from kdash import diagnostics, plots
from kdash.engine.cache import SHARED
from kdash.engine.runner import Runner
from tests.fields.making import loads
from tests.support import b3, blobs

X, GROUPS = b3()
TABLE = pd.DataFrame(X, [f"row {i}" for i in range(150)], ["x", "y"]).assign(kind=GROUPS)
QUICK = {"k_max": 5, "references": 2, "resamples": 4}
PLOTS = sorted(set(plots.__all__) - {"style"})


@pytest.fixture(scope="module")
def result():
    return kdash.analyze(TABLE, truth="kind", **QUICK)


def further(name, result):
    return {"curve": ["dunn"], "side_by_side": [result]}.get(name, [])


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_has_a_table_that_takes_its_arguments(result, name):
    if name == "series":
        result = kdash.analyze(loads()[0], criteria="elbow", **QUICK)
    table, plot = getattr(diagnostics, name), getattr(plots, name)
    assert isinstance(table(result, *further(name, result)), pd.DataFrame)
    taken, drawn = (set(inspect.signature(f).parameters) for f in (table, plot))
    assert drawn - taken == ({"k"} if name == "dendrogram" else set())  # a tree holds every k


def test_rows_keep_their_index_and_units(result):
    points, widths = diagnostics.scatter(result), diagnostics.silhouette(result, k=4)
    pd.testing.assert_frame_equal(points[["x", "y"]], TABLE[["x", "y"]])
    assert points["cluster"].tolist() == result.labels.tolist()
    expected = metrics.silhouette_samples(X, result.partition(4))
    np.testing.assert_allclose(widths["width"].loc[TABLE.index], expected, atol=1e-5)


def test_curves_and_picks_are_the_results(result):
    gap = diagnostics.gap(result)
    assert gap["value"].tolist() == result.curves.query("criterion == 'gap'")["value"].tolist()
    margin = gap["value"] - gap["value"].shift(-1) + gap["se"].shift(-1)
    np.testing.assert_allclose(gap["margin"][:-1], margin[:-1])
    picks = diagnostics.picks(result).set_index("criterion")["k"]
    assert picks.to_dict() == result.picks.set_index("criterion")["k"].to_dict()
    assert gap.query("picked")["k"].item() == picks["gap"]


def test_the_tree_is_scipys(result):
    tree, expected = diagnostics.dendrogram(result), linkage(X, "ward")
    np.testing.assert_allclose(tree[["left", "right", "height", "rows"]], expected)
    heights = expected[:, 2]
    assert tree.attrs["threshold"] == pytest.approx(heights.mean() + 3 * heights.std(ddof=1))
    assert tree["k"].iloc[[0, -1]].tolist() == [149, 1]


def test_stable_clusters_have_a_consensus_of_zeros_and_ones():
    result = kdash.analyze(TABLE[["x", "y"]], k_max=4, resamples=20)
    together = diagnostics.consensus(result)
    labels = result.labels[together.index].to_numpy()
    np.testing.assert_array_equal(together, labels[:, None] == labels)
    assert diagnostics.consensus_cdf(result).loc[0.5, 3] == pytest.approx(100 / 149)
    assert diagnostics.jaccard(result)["jaccard"].tolist() == [1, 1, 1]
    assert diagnostics.restless_rows(result).empty


def test_cross_tables_are_pandas(result):
    two, three = result.partition(2), result.partition(3)
    np.testing.assert_array_equal(diagnostics.confusion(result, 2), pd.crosstab(TABLE["kind"], two))
    step = diagnostics.flow(result).query("k == 2").set_index(["source", "target"])["rows"]
    assert (
        step.to_dict() == pd.concat([two, three], axis=1, keys=["a", "b"]).value_counts().to_dict()
    )


def test_profiles_and_components_are_the_groups_moments(result):
    by_cluster = TABLE[["x", "y"]].groupby(result.labels)
    expected = TABLE[["x", "y"]].apply(zscore).groupby(result.labels).mean().T
    np.testing.assert_allclose(diagnostics.profile(result).loc[["x", "y"]], expected)
    np.testing.assert_allclose(
        diagnostics.distribution(result, "y").loc[0.5], by_cluster["y"].median()
    )
    components = diagnostics.ellipses(result, covariance="full")
    np.testing.assert_allclose(components[["x", "y"]], by_cluster.mean(), atol=1e-4)
    np.testing.assert_allclose(components[["var_x", "var_y"]], by_cluster.var(ddof=0), atol=1e-3)


def test_a_table_from_a_sample_says_so():
    result = kdash.analyze(blobs([(0, 0), (9, 9)], 300)[0], max_rows=100, **QUICK)
    for name in ("scatter", "silhouette", "dendrogram", "consensus", "flow", "profile"):
        assert "100 of 600 rows" in getattr(diagnostics, name)(result).attrs["note"]


def test_tables_plots_and_the_report_run_as_the_analysis_did(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    result = kdash.analyze(TABLE, truth="kind", criteria="elbow", n_jobs=1, cache=folder, **QUICK)
    kept, run, used = len(list(folder.iterdir())), Runner.map, set()

    def noting(runner, *arguments):
        used.add((runner.n_jobs, runner._disk and runner._disk.folder))
        return run(runner, *arguments)

    monkeypatch.setattr(Runner, "map", noting)
    SHARED.clear()
    result.report(tmp_path / "report.html")
    for name in set(PLOTS) - {"series"}:  # these rows are no curves, and it runs no task
        getattr(plots, name)(result, *further(name, result))
    app = kdash.explore(kdash.extend(result, "pam"))
    app.state.algorithm = "average"
    assert app.labels.nunique() == result.k
    assert used == {(1, folder)} and len(list(folder.iterdir())) > kept
    assert str(folder).encode() not in pickle.dumps(result)
