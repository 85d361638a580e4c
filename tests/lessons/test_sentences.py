"""What each lesson says, against numbers from SciPy, scikit-learn or a plain loop."""

import re
from collections.abc import Generator
from itertools import combinations, product

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from scipy.stats import binomtest, multivariate_normal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples

import kdash
from kdash.datasets import make_clusters
from kdash.engine.analysis import analysis_of
from kdash.engine.runner import Runner
from kdash.lessons import breaking, elbow, gap, mixtures, nested, silhouette, stability, tournament
from kdash.lessons import kmeans as steps
from kdash.lessons import tree as trees
from kdash.lessons.breaking import TROUBLES
from kdash.lessons.shared import VERDICT, clusters

BLANK = np.empty((0, 2))


def scene(module, *settings):
    outcome = module.scene(Runner(), *settings)
    return list(outcome)[-1] if isinstance(outcome, Generator) else outcome


def within(X, labels):
    return sum(((X[labels == r] - X[labels == r].mean(axis=0)) ** 2).sum() for r in set(labels))


@pytest.mark.parametrize(("k", "start"), list(product((2, 4, 8), range(3, 7))))
def test_k_means_ends_where_scikit_learn_does_and_w_never_rises(k, start):
    run = scene(steps, k, start, None, 999)
    peer = KMeans(k, init=run.frames[0].centres, n_init=1, tol=0).fit(run.X)
    assert f"W = {peer.inertia_:,.1f}" in run.notice
    assert (np.diff([frame.within for frame in run.frames[1:]]) < 1e-9).all()
    assert np.array_equal(run.now.labels, run.frames[-2].labels)
    assert ("Stuck" in run.notice) == (peer.inertia_ > run.best + 1e-6)


def test_the_opening_start_succeeds_and_the_next_one_gets_stuck():
    first = kdash.lessons.KMeansSteps.draw_number
    good, bad = (scene(steps, 4, start, None, 999) for start in (first, first + 1))
    assert good.best == pytest.approx(KMeans(4, n_init=10, random_state=0).fit(good.X).inertia_)
    assert (good.stuck, bad.stuck) == (False, True)


def test_k_means_can_be_played_to_its_end_before_any_kernel_is_asked_for(monkeypatch):
    final = scene(steps, 4, 4, None, 999)
    monkeypatch.delattr(steps, "kmeans_at")
    early = next(steps.scene(Runner(), 4, 4, None, 999))
    assert early.notice == f"Settled at W = {final.now.within:,.1f}. Other starts are being tried…"


def test_each_move_is_described_even_when_a_centre_has_no_points():
    starts = np.array([(0, 0), (1, 0), (500, 500)])
    moved, joined = (scene(steps, 3, 0, starts, step) for step in (2, 3))
    assert "took over" in moved.notice
    assert f"to {within(moved.X, moved.now.labels):,.1f}." in moved.notice
    switched = np.sum(cdist(moved.X, moved.now.centres).argmin(axis=1) != moved.now.labels)
    assert f"changed for {switched} points" in joined.notice


@pytest.mark.parametrize(("k_max", "overlap"), list(product((5, 10, 40), (0, 0.3))))
def test_the_knee_is_the_point_farthest_from_the_chord(k_max, overlap):
    elbows, knees = scene(elbow, k_max, overlap), []
    for bend in (elbows.noise, elbows.clusters):
        w = bend.curve.value
        knees.append(1 + np.argmax(np.linspace(w[0], w[-1], k_max) - w))
        assert w[knees[-1] - 1] == pytest.approx(within(bend.X, bend.labels))
    assert f"finds {knees[0]} clusters in pure noise" in elbows.notice
    assert f"finds {knees[1]}, which is {'right' if knees[1] == 3 else 'wrong'}" in elbows.notice


def test_widening_the_range_moves_the_knee_of_noise_but_not_of_clear_clusters():
    elbows = scene(elbow, 40, 0)
    assert elbows.noise.knees[40] > elbows.noise.knees[10] > elbows.noise.knees[5]
    assert "stayed at 3 on the clusters" in elbows.notice


@pytest.mark.parametrize(
    ("data", "box", "rule", "right"),
    [
        ("three", "pca", "Tibs2001SEmax", True),
        ("none", "pca", "Tibs2001SEmax", True),
        ("none", "pca", "globalmax", False),
        ("strip", "pca", "Tibs2001SEmax", True),
        ("strip", "uniform", "Tibs2001SEmax", False),
        ("grid", "pca", "Tibs2001SEmax", False),
        ("grid", "pca", "globalmax", True),
    ],
)
def test_the_gap_is_that_of_the_pictures_and_the_suggestions_work(data, box, rule, right):
    shown = scene(gap, data, box, rule, 27)
    logs = shown.null[:, shown.k - 1]
    assert logs[7] == pytest.approx(np.log(within(shown.reference, shown.reference_labels)))
    distance = logs.mean() - np.log(within(shown.X, shown.labels))
    assert f"{abs(distance):.2f} {'below' if distance > 0 else 'above'}" in shown.notice
    assert ("which is right" in shown.notice) == right
    edges = shown.corners[[1, 3]] - shown.corners[0]
    for points in (shown.X, shown.reference):
        shares = (points - shown.corners[0]) @ np.linalg.inv(edges)
        assert np.abs(shares - 0.5).max() < 0.5 + 1e-9


@pytest.mark.parametrize(("k", "overlap"), list(product((2, 3, 7), (0, 0.5))))
def test_a_and_b_give_scikit_learns_silhouette(k, overlap):
    first = scene(silhouette, k, overlap, 0)
    widths = silhouette_samples(first.X, first.labels)
    for point in np.argsort(widths)[[0, 10, 45, -1]]:
        shown = scene(silhouette, k, overlap, point)
        assert (shown.b - shown.a) / max(shown.a, shown.b) == pytest.approx(widths[point])
        assert f"= {widths[point]:.2f}.".replace("-", "−") in shown.notice
        assert f"is {widths.mean():.2f}," in shown.notice
        assert ("at least twice as far" in shown.notice) == (shown.b >= 2 * shown.a)
        assert ("nearer to the next" in shown.notice) == (shown.b < shown.a)


@pytest.mark.parametrize(("data", "constant"), list(product(trees.DATA, (1, 3, 10))))
def test_the_cuts_are_scipys(data, constant):
    cuts = scene(trees, data, constant, 120)
    for name, word in trees.LINKAGES.items():
        tree = linkage(cuts.X, name)
        height = tree[:, 2].mean() + constant * tree[:, 2].std(ddof=1)
        labels = fcluster(tree, height, "distance")
        assert f"{labels.max()} ({word})" in cuts.notice
        assert adjusted_rand_score(labels, cuts.cuts[name].labels) == 1


def test_single_linkage_alone_finds_rings_and_alone_misses_touching_clusters():
    assert "Only single linkage finds the 2 groups" in scene(trees, "rings", 3, 120).notice
    cuts = scene(trees, "touching", 3, 120)
    truth = clusters(120, overlap=0.03)[1]
    agreeing = [n for n, cut in cuts.cuts.items() if adjusted_rand_score(cut.labels, truth) > 0.8]
    assert "single" not in agreeing and "ward" in cuts.recovering
    assert set(cuts.recovering) <= set(agreeing)


def test_the_consensus_counts_the_subsamples_that_were_shown():
    shown = [scene(stability, 4, "round", step) for step in range(6)]
    labels = np.array([tallies.noise.latest for tallies in shown])
    shares = []
    for i, j in combinations(range(labels.shape[1]), 2):
        both = labels[(labels[:, i] >= 0) & (labels[:, j] >= 0)]
        shares += [np.mean(both[:, i] == both[:, j])] if len(both) else []
    ambiguous = np.mean([0.1 < share <= 0.9 for share in shares])
    assert f"{ambiguous:.1%} on noise" in shown[-1].notice
    assert set(np.unique(shown[0].noise.matrix.image)) == {0, 255}


def test_only_noise_with_a_direction_passes_for_stable():
    assert "reached by noise" in scene(stability, 2, "strip", 99).notice
    assert "keep moving" in scene(stability, 2, "round", 99).notice


def test_the_silhouette_changes_level_as_the_groups_part():
    near, far = (scene(nested, ratio, 0, 9) for ratio in (1.5, 5))
    assert (near.picks["silhouette"], far.picks["silhouette"]) == (9, 3)
    assert far.picks["bic"] == 9 and "both 3 and 9 are right" in far.notice
    assert analysis_of(kdash.analyze(far.X)).verdict.headline.lower() in far.notice


@pytest.mark.parametrize(("data", "rows"), list(product(mixtures.DATA, (100, 1000))))
def test_the_prices_follow_from_scipys_densities(data, rows):
    fits, misfit = scene(mixtures, data, rows, 4), {}
    for k, model in fits.models.items():
        parts = zip(model.weights, model.means, model.covariances, strict=True)
        density = sum(w * multivariate_normal(mean, cov).pdf(fits.X) for w, mean, cov in parts)
        misfit[k] = -2 * np.log(density).sum()
    for name, price in (("aic", 2), ("bic", np.log(rows))):
        totals = {k: misfit[k] + price * (6 * k - 1) for k in misfit if k <= mixtures.K_MAX}
        assert fits.picks[name] == min(totals, key=totals.get)
    way, amount = re.search(r"(lowers|raises) the misfit by ([\d.]+);", fits.notice).groups()
    gain = float(amount) * (1 if way == "lowers" else -1)
    assert gain == pytest.approx(misfit[3] - misfit[4], abs=0.06)
    assert ("not clusters" in fits.notice) == (data in ("skewed", "moons"))
    for cluster, ellipse in enumerate(fits.ellipses):
        home = fits.models[4].responsibilities(fits.X[fits.labels == cluster]).sum(axis=0).argmax()
        assert ellipse[:-1].mean(axis=0) == pytest.approx(fits.models[4].means[home])


def test_bic_needs_many_points_to_see_overlapping_clusters():
    few, many = (scene(mixtures, "overlapping", rows, 3).picks["bic"] for rows in (100, 1000))
    assert few < many == 3


@pytest.mark.parametrize("trouble", TROUBLES)
def test_each_trouble_breaks_k_means_and_its_remedy_helps(trouble):
    none, much = (next(breaking.scene(Runner(), trouble, x, False, BLANK)) for x in (0, 1))
    assert "k-means misplaces 0 of 150" in none.notice
    broken, mended = map(int, re.findall(r"misplaces (\d+)", much.notice))
    assert broken > 30 and (mended > 30 if trouble == "overlap" else mended < 3)
    grouped = much.damage.spoilt.truth >= 0
    found = kdash.compare(much.damage.kmeans[grouped], much.damage.spoilt.truth[grouped])
    assert broken == round(150 * found["error_rate"])


def test_the_criteria_respond_to_a_drawing():
    assert "Draw at least" in scene(breaking, "own", 0, False, BLANK).notice
    points = BLANK
    for click in [(2, 2), (14, 2), (8, 9)]:
        points = breaking.sprayed(points, np.array([click]))
    drawn = scene(breaking, "own", 0, False, points)
    agreeing = sum(pick.k == 3 for pick in drawn.picks.values())
    assert agreeing >= 6 and f"Of 10 criteria, {agreeing} answer k = 3" in drawn.notice
    assert drawn.result.verdict.answer.k == 3


def test_a_stroke_is_sprayed_evenly_within_the_pad_until_it_is_full():
    stroke = np.array([(-50, 5), (1, 5), (1.1, 5), (50, 5)])
    points = breaking.sprayed(BLANK, stroke)
    assert np.quantile(points[:, 0], [0.25, 0.5, 0.75]) == pytest.approx([4, 8, 12], abs=0.5)
    assert len(breaking.sprayed(np.tile(points, (5, 1)), stroke)) == breaking.MOST


def test_the_tournament_records_what_analyze_says():
    standings = None
    for step in range(2):
        standings = scene(tournament, "round", 0.02, 3, step, standings)
    tables = [make_clusters(150, 3, overlap=0.02, seed=trial)[0] for trial in range(2)]
    options = {"criteria": "silhouette", "scale": "none", "k_max": 8}
    by_silhouette = [kdash.analyze(X, **options).picks.k[0] for X in tables]
    by_verdict = [kdash.analyze(X, k_max=8).k for X in tables]
    for name, answers in (("Silhouette", by_silhouette), (VERDICT, by_verdict)):
        assert standings.tally(name).tolist() == [answers.count(k) for k in range(9)]
    assert scene(tournament, "round", 0.02, 1, 0, standings).wins[VERDICT] == 1  # nothing is kept


def test_the_standings_name_a_leader_only_as_surely_as_wilsons_intervals_allow():
    answers = np.full((20, len(tournament.CONTESTANTS)), 2)
    answers[:19, 0] = answers[:15, -1] = 3
    standings = tournament.Standings("round", 0, 3, answers, BLANK, BLANK)
    peer = binomtest(15, 20).proportion_ci(method="wilson")
    assert standings.interval(VERDICT) == pytest.approx(peer, abs=1e-4)
    assert standings.notice == (
        "After 20 trials, Elbow leads with 19 right answers. The verdict of kdash has 15, and last "
        "place has 0. The leader's 95% interval lies wholly above that of 9 contestants."
    )


def test_a_gap_that_rises_to_the_end_is_not_said_to_stop():
    shown = scene(gap, "strip", "uniform", "firstmax", 0)
    assert (np.diff(shown.curve.value) > 0).all()
    assert "stops rising" not in shown.notice and "rises all the way to k = 10" in shown.notice


def test_a_drawings_answers_are_counted_as_the_board_shows_them():
    points = breaking.sprayed(BLANK, np.array([(2, 2), (14, 2), (14, 9), (2, 9)]))
    drawn = scene(breaking, "own", 0, False, points)
    columns = re.findall(r"<h4>k = ", breaking._answers_by_k(drawn))
    assert f"get {len(columns)} distinct answers" in drawn.notice


@pytest.mark.parametrize("shape", ["rings", "moons"])
@pytest.mark.parametrize("k", range(2, 7))
def test_the_tournaments_curves_have_points_enough_to_be_followed(shape, k):
    X, truth = make_clusters(tournament.rows_of(shape, k), k, shape=shape, overlap=0, seed=k)
    assert adjusted_rand_score(truth, fcluster(linkage(X, "single"), k, "maxclust")) > 0.95
