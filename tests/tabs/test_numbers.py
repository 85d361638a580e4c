"""The numbers behind the workbench's pictures, against independent values."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import chi2, f_oneway
from sklearn import metrics
from sklearn.datasets import make_circles
from sklearn.mixture import GaussianMixture

import kdash
from kdash.engine.runner import Runner
from kdash.errors import NotApplicable
from kdash.evidence.stability import cluster_stability
from kdash.plots.geometry import contest, mixtures, variables
from kdash.plots.geometry.flow import MAX_STEPS, flow_of
from kdash.plots.geometry.grids import MAX_LINES, crossed
from kdash.plots.geometry.pairing import Side, overlap
from kdash.plots.geometry.picks import pick_maps
from kdash.plots.geometry.profiles import examples_of, shares_of
from kdash.plots.geometry.steadiness import mismatch_note, rerun_sweep
from tests.support import b3, blobs

TASKS = Runner()


def analysed(data, **options):
    return kdash.analyze(data, **{"criteria": "silhouette", "k_max": 5, **options})


@cache
def penguins():
    return analysed(kdash.example("penguins"))


def test_the_map_holds_each_pick_once_and_grows_to_its_scope():
    result = analysed(b3()[0], algorithms=["kmeans", "ward"], criteria=["silhouette", "mojena"])
    (known,) = pick_maps(result, TASKS, "analysis")
    assert known.tally == result.picks["k"].value_counts().to_dict()
    assert list(known.headings) == ["Cohesion and separation", "Hierarchies and splits"]
    mute = next(line for line in known.lines if line.label == "Mojena · k-means")
    assert "needs a tree" in mute.score.pick.reason
    assert known.nearest(mute.place + 0.4) is mute

    first, *_, last = pick_maps(result, TASKS, "quick", "average")
    assert first.pending > 30 and last.pending == 0
    assert [line.place for line in first.lines] == [line.place for line in last.lines]
    judged = dict(line.pair for line in last.lines)
    assert (judged["dunn"], judged["bic"]) == ("average", "mixture") and "gap" not in judged


def test_algorithms_are_ranked_as_scikit_learn_scores_them():
    result = penguins()
    X, indices = result.space.X, ["silhouette", "davies_bouldin"]
    entered = [contest.contender(result, TASKS, name) for name in ("kmeans", "single", "ward")]
    placed = [contest.standing(each, TASKS, indices, 4) for each in entered]
    scorers = metrics.silhouette_score, metrics.davies_bouldin_score
    expected = np.array([[score(X, each.labels) for score in scorers] for each in placed])
    np.testing.assert_allclose([each.values for each in placed], expected, rtol=1e-5)
    best = contest.leading(placed, indices, 4).argmax(axis=0)
    assert best.tolist() == [expected[:, 0].argmax(), expected[:, 1].argmin()]

    widths = [metrics.silhouette_score(X, e.partitions[k]) for e in entered for k in range(2, 6)]
    assert contest.race(entered, TASKS, "silhouette").winners[2] == pytest.approx(max(widths))
    pairs = [[metrics.adjusted_rand_score(a.labels, b.labels) for a in placed] for b in placed]
    np.testing.assert_allclose(contest.agreement_grid(entered, 4).values, pairs)


def test_an_algorithm_that_cannot_run_stops_no_other():
    entered = [contest.contender(penguins(), TASKS, name) for name in ("kmeans_given", "kmeans")]
    race = contest.race(entered, TASKS, "silhouette")
    assert list(race.traces) == ["k-means"] and "from given starts" in race.summary


def test_the_confusion_matrix_is_the_cross_table():
    result = penguins()
    labels, sex = result.verdict.ladder[3], variables.known_classes(result)["sex"]
    grid, indices = variables.against_classes(sex, labels)
    expected = pd.crosstab(sex.to_numpy(), labels)
    assert grid.rows == list(expected.index)
    np.testing.assert_array_equal(grid.values, expected)
    known = sex.notna().to_numpy()
    assert indices["rand"] == pytest.approx(metrics.rand_score(sex[known], labels[known]))


def test_a_cross_table_keeps_noise_apart_and_folds_rare_classes():
    codes = np.r_[np.arange(40), 39, 39, -1]
    grid = crossed(codes, list(map(str, range(40))), np.r_[np.zeros(41, dtype=int), -1, 0])
    assert grid.clusters.tolist() == [0, -1] and len(grid.rows) == MAX_LINES
    assert grid.rows[-2:] == ["39", "11 others"]
    assert grid.values[-2:].tolist() == [[2, 1], [11, 0]]


def test_pinned_results_are_matched_by_row_even_if_they_use_different_rows():
    table = kdash.example("penguins")
    results = penguins(), analysed(table, columns=["bill_depth_mm", "sex"], missing="drop")
    assert results[0].space.n != results[1].space.n
    sides = [Side(result, result.verdict.ladder[2], "") for result in results]
    before, after = (result.partition(2) for result in results)
    shared, both = overlap(*sides), (before >= 0) & (after >= 0)
    expected = pd.crosstab(before, after).loc[[0, 1, -1], [0, 1, -1]]
    np.testing.assert_array_equal(shared.grid.values, expected)
    assert shared.adjusted_rand == pytest.approx(
        metrics.adjusted_rand_score(before[both], after[both])
    )
    other = analysed(b3()[0])
    with pytest.raises(NotApplicable, match="different tables"):
        overlap(sides[0], Side(other, other.verdict.answer.labels, ""))


def test_ribbons_carry_the_shared_rows_and_tile_their_bars():
    rng = np.random.default_rng(0)
    partitions = {k: rng.integers(-(k == 3), k, 200) for k in (1, 2, 3, 5)}
    flow = flow_of(partitions, 2)
    for r in flow.ribbons.itertuples():
        assert r.rows == np.sum((partitions[r.k] == r.source) & (partitions[r.next_k] == r.target))
    bars = flow.bars.set_index(["k", "cluster"])
    for keys, edge in ((["k", "source"], "leaves"), (["next_k", "target"], "arrives")):
        for bar, ribbons in flow.ribbons.sort_values(edge).groupby(keys):
            edges = bars.loc[bar, "top"] + np.r_[0, ribbons["height"].cumsum()]
            np.testing.assert_allclose(edges, [*ribbons[edge], bars.loc[bar, "bottom"]], atol=1e-12)
    for _, stack in flow.bars.sort_values("top").groupby("k"):
        assert np.all(stack["top"].to_numpy()[1:] > stack["bottom"].to_numpy()[:-1])


def test_flow_tells_splitting_from_reshuffling():
    halves, thirds = np.repeat([0, 1], 6), np.repeat([0, 2, 1], 4)
    assert flow_of({1: 0 * halves, 2: halves}, 2).nested
    crossing = flow_of({2: halves, 3: thirds}, 2)
    assert not crossing.nested and crossing.reshuffled(3) == pytest.approx(2 / 12)
    ks = flow_of({k: np.arange(60) % k for k in range(1, 41)}, 30).ks
    assert len(ks) == MAX_STEPS and ks[MAX_STEPS // 2] == 30


def test_rings_are_resampled_with_an_algorithm_that_can_see_them():
    X, rings = make_circles(300, factor=0.3, noise=0.03, random_state=0)
    result = analysed(X, resamples=6)
    sweep = rerun_sweep(result, TASKS, None, rings)
    assert cluster_stability(sweep, rings).jaccard.min() > 0.75
    assert mismatch_note(result, sweep, rings) == ""
    assert "other clusters" in mismatch_note(result, rerun_sweep(result, TASKS, "kmeans"), rings)


def test_bic_by_form_is_scikit_learns():
    result = analysed(b3()[0])
    race = mixtures.form_race(result, TASKS, "bic")
    X, expected = result.space.X, {}
    for form, label in mixtures.FORMS.items():
        expected[form] = GaussianMixture(3, covariance_type=form, random_state=0).fit(X).bic(X)
        assert race.traces[label].value[2] == pytest.approx(expected[form], abs=0.05)
    assert mixtures.best_form(result, TASKS, 3) == min(expected, key=expected.get)


def test_forms_fitted_in_different_dimensions_are_not_ranked():
    X = b3()[0]
    result = analysed(np.column_stack([X, X.sum(axis=1)]))
    assert mixtures.form_race(result, TASKS, "bic").winners is None


@pytest.mark.parametrize("columns, log", [(2, False), (2, True), (5, False)])
def test_an_ellipse_is_the_95_percent_contour_of_its_own_cluster(columns, log):
    X = blobs(np.eye(3, columns) * 30 + 50, size=60)[0][20:] * np.arange(1, columns + 1)
    result = analysed(X, scale="zscore", log=log)
    found = mixtures.components(result, TASKS, 3, "full")
    np.testing.assert_array_equal(found.labels, result.verdict.ladder[3])
    assert found.picture.axes[0].startswith("Component") == (log or columns > 2)
    for cluster, outline in found.outlines.items():
        xy = found.picture.xy[found.labels == cluster]
        offsets = outline - xy.mean(axis=0)
        squares = np.sum(offsets @ np.linalg.inv(np.cov(xy.T, ddof=0)) * offsets, axis=1)
        np.testing.assert_allclose(squares, chi2.ppf(0.95, 2), rtol=1e-3)


def test_a_component_of_one_column_predicts_its_own_rows():
    found = mixtures.components(analysed(blobs([[0], [12]], 80)[0][30:] * 100), TASKS, 2, "diag")
    width = np.diff(found.picture.edges)[0]
    for cluster, (x, y) in ((c, outline.T) for c, outline in found.outlines.items()):
        assert np.trapezoid(y, x) / width == pytest.approx(np.sum(found.labels == cluster), 0.05)


def test_shares_of_scatter_agree_with_calinski_harabasz():
    result = penguins()
    labels, n = result.verdict.ladder[3], result.space.n
    shares = shares_of(result, labels)
    assert shares.explained.sum() + shares.within.sum() == pytest.approx(1)
    ratio = shares.explained.sum() / shares.within.sum() * (n - 3) / 2
    assert ratio == pytest.approx(metrics.calinski_harabasz_score(result.space.X, labels))
    counts = result.partition(3).value_counts().sort_index()
    assert [shares.unclustered, *shares.sizes] == counts.tolist()


def test_contrasts_are_standardised_means_of_the_cells_that_exist():
    X, groups = b3()
    kinds = np.where(groups == 1, "b", "a")
    table = pd.DataFrame({"x": X[:, 0] + 1e9, "y": X[:, 1], "kind": kinds})
    table.loc[::7, "y"] = np.nan
    labels = np.where(np.arange(150) == 3, -1, groups)
    found = variables.contrasts(analysed(table, columns=list(table), metric="gower"), labels)
    lines = {found.name(i): i for i in range(len(found.z))}
    for name, cells in {**table[["x", "y"]], "kind = b": 1.0 * (table["kind"] == "b")}.items():
        cells = cells[labels >= 0].dropna()
        z = ((cells - cells.mean()) / cells.std(ddof=0)).groupby(labels[cells.index]).mean()
        np.testing.assert_allclose(found.z[lines[name]], z, atol=1e-6)
    f = f_oneway(*(X[labels == c, 0] for c in range(3))).statistic
    assert found.explained[lines["x"]] == pytest.approx(2 * f / (2 * f + 146))
    assert np.all(np.diff(found.explained) < 1e-9)
    assert found.traits(1) == "kind = b, high x, low y"
    assert "kind = a" not in lines and "kind = a" in found.traits(0)


def test_worded_ratings_have_the_contrasts_of_their_codes():
    codes = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (60, 4))).add_prefix("Q")
    words, labels = codes.map(["Never", "Sometimes", "Always"].__getitem__), np.arange(60) % 2
    coded, worded = (variables.contrasts(analysed(table), labels) for table in (codes, words))
    assert worded.columns == coded.columns
    np.testing.assert_allclose(worded.z, coded.z)


def test_sparse_data_has_the_contrasts_of_its_dense_twin():
    cells = sparse.random_array((40, 70), density=0.3, random_state=0).tocsr()
    labels = np.arange(40) % 2
    results = analysed(cells), analysed(cells.toarray(), columns=list(range(70)))
    thin, full = (variables.contrasts(result, labels) for result in results)
    assert thin.columns == full.columns
    np.testing.assert_allclose(thin.z, full.z, atol=1e-9)
    np.testing.assert_array_equal(variables.feature(results[0], 5), cells.toarray()[:, 5])


def test_distributions_are_in_the_original_units():
    result = penguins()
    boxes = variables.spread(variables.feature(result, "body_mass_g"), result.verdict.ladder[3])
    grams = kdash.example("penguins").groupby(result.partition(3))["body_mass_g"]
    expected = grams.describe().loc[boxes.clusters, ["min", "25%", "50%", "75%", "max"]]
    np.testing.assert_allclose(boxes.quantiles[:, [0, 2, 3, 4, 6]], expected)


def test_typical_rows_are_central_and_borderline_rows_unsure():
    X = np.array([[0.0], [4], [5], [7], [9], [50], [99]])
    confidence = np.array([0.9, 0.1, 1, 0.6, 0.9, 1, 0])
    first, alone = examples_of(X, np.array([0, 0, 0, 0, 0, 1, -1]), confidence, 2)
    assert (first.typical.tolist(), first.borderline.tolist()) == ([2, 1], [3, 0])
    assert (alone.typical.tolist(), alone.borderline.tolist()) == ([5], [])
