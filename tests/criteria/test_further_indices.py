"""NbClust's further indices on paper, on easy data, and where NbClust cannot go."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.engine.plan import score_sweep
from kdash.evidence import partitions, ranks
from tests.support import b3, blobs, fixed, judged, study_of

pytestmark = pytest.mark.filterwarnings("error")

INVARIANT = ("scott", "marriot", "friedman", "rubin")
SOUND = ("ccc", "frey", "gamma", "g_plus", "hubert", "d_index", "point_biserial", "sd_index")
OTHERS = ("trcovw", "ball", "ratkowsky", "mcclain", "tau", "s_dbw")


def scores(names, X, algorithm="ward", **options):
    sweep = study_of(X, **options).sweep(algorithm)
    return {name: score_sweep(sweep, CRITERIA[name]) for name in names}


def picks(names, X, algorithm="ward", **options):
    return {name: each.pick.k for name, each in scores(names, X, algorithm, **options).items()}


@pytest.mark.parametrize("algorithm", ["kmeans", "ward"])
@pytest.mark.parametrize("k", [3, 4, 5, 8])
def test_equally_spaced_blobs_are_counted(k, algorithm):
    for seed in range(3):
        X = blobs(12 * np.eye(k), size=25, seed=seed)[0]
        assert picks(SOUND, X, algorithm, k_max=10) == dict.fromkeys(SOUND, k)


def test_two_blobs_are_counted_by_all_that_can():
    names = {*SOUND, "scott", "trcovw", "ball", "ratkowsky", "tau"} - {"frey"}
    X = blobs([(0, 0, 0), (6, 6, 6)])[0]
    assert picks(names, X) == dict.fromkeys(names, 2)
    assert picks(["frey"], X, k_max=3) == {"frey": 1}
    assert picks(["frey"], X, k_min=2, k_max=3) == {"frey": None}


def test_marriott_needs_many_rows_and_can_answer_one():
    for seed in range(3):
        three = blobs([(0, 0), (10, 0), (5, 8.66)], size=200, seed=seed)[0]
        assert judged("marriot", three).pick.k == 3
        assert judged("marriot", blobs([(0, 0)], size=600, seed=seed)[0]).pick.k == 1


def test_rules_see_the_neighbours_outside_the_range():
    names = ("rubin", "frey", "hubert", "d_index", "scott", "friedman", "trcovw", "ball")
    assert picks(names, b3()[0], k_min=3, k_max=3) == dict.fromkeys(names, 3)


def test_repeated_rows_are_the_knee():
    X = np.repeat([[0.1, 0.7], [1.3, 0.2], [9.9, 5.1], [7.7, 9.3]], 7, axis=0)
    names = ("hubert", "d_index", "ccc")
    assert picks(names, X) == dict.fromkeys(names, 4)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_concordance_by_brute_force_with_ties_and_singletons(metric, monkeypatch):
    monkeypatch.setattr(partitions, "_BLOCK_VALUES", 50)
    monkeypatch.setattr(ranks, "_BLOCK_ROWS", 4)
    rng = np.random.default_rng(0)
    whole = rng.integers(0, 4, (30, 3)).astype(float)
    labels = np.append(rng.integers(0, 3, 29), 3)
    d = pdist(whole, metric.replace("manhattan", "cityblock"))
    apart = pdist(labels[:, None]) > 0
    signs = np.sign(np.subtract.outer(d[apart], d[~apart]))
    comparisons = len(d) * (len(d) - 1) / 2
    expected = {
        "gamma": signs.sum() / np.abs(signs).sum(),
        "g_plus": np.sum(signs < 0) / comparisons,
        "tau": signs.sum() / np.sqrt(signs.size * comparisons),
        "point_biserial": np.corrcoef(d, apart)[0, 1],
    }
    X = whole / 10 + 7
    space = Space(X, metric, None if metric == "euclidean" else X)
    for name, score in scores(expected, space, fixed([labels])).items():
        assert score.curve.at(4) == pytest.approx(expected[name], rel=1e-9), name


def test_more_partitions_than_one_sort_can_mark_are_ranked_as_each_is_alone():
    space, random = Space(b3()[0]), np.random.default_rng(0)
    cuts = [random.integers(k, size=space.n) for k in range(2, 21)]
    assert ranks.ranks_of(space, cuts) == [ranks.ranks_of(space, [cut])[0] for cut in cuts]


def test_one_sort_serves_all_k_and_a_sample_is_owned_up_to(monkeypatch):
    sorted_counts, ties = [], ranks._ties
    monkeypatch.setattr(ranks, "MAX_RANKED_ROWS", 100)
    monkeypatch.setattr(ranks, "_ties", lambda d: sorted_counts.append(len(d)) or ties(d))
    for score in scores(["gamma", "g_plus", "tau", "c_index"], b3()[0]).values():
        assert score.pick.k == 3
        assert "a sample of 100 rows" in score.pick.reason
    assert sorted_counts == [100 * 99 // 2]


def test_noise_is_left_out_though_it_changes_with_k():
    X, groups = b3()
    cuts = {2: np.minimum(groups, 1), 3: groups}
    noisy = {k: np.where(np.arange(150) % (3 * k) == 0, NOISE, cuts[k]) for k in cuts}
    names = {*INVARIANT, *SOUND, *OTHERS} - {"frey", "sd_index"}  # which mix several k
    found = scores(names, X, fixed(noisy.values()))
    for k, labels in noisy.items():
        kept = labels != NOISE
        for name, clean in scores(names, X[kept], fixed([labels[kept]])).items():
            assert found[name].curve.at(k) == pytest.approx(clean.curve.at(k)), name


def test_s_dbw_counts_the_rows_of_both_clusters_at_a_centroid():
    # The variances are 2/3 and 38, so the radius is 3.11. Within it lie four rows of the
    # centroid 0, one of the centroid 10, and one of the midpoint 5.
    X = np.array([[-1.0], [0], [1], [2], [11], [17]])
    curve = judged("s_dbw", X, fixed([[0, 0, 0, 1, 1, 1]])).curve
    assert curve.at(2) == pytest.approx((2 / 3 + 38) / 2 / X.var() + 1 / 4)


def test_determinants_do_not_depend_on_the_units_of_a_hundred_columns():
    X, groups = blobs(10 * np.eye(3, 100), size=60)
    algorithm = fixed([np.minimum(groups, k) for k in range(3)])
    plain = scores(INVARIANT, X, algorithm)
    residuals = X - np.array([X[groups == r].mean(axis=0) for r in range(3)])[groups]
    total, within = (np.linalg.slogdet(np.cov(each.T))[1] for each in (X, residuals))
    assert plain["scott"].curve.at(3) == pytest.approx(180 * (total - within))
    for units in (1e9, 1e-9, np.logspace(-8, 8, 100)):
        for name, score in scores(INVARIANT, X * units, algorithm).items():
            found, expected = score.curve.value, plain[name].curve.value
            if name == "marriot":  # which has the units of |W|
                found, expected = found / found[0], expected / expected[0]
            assert_allclose(found, expected, rtol=1e-8)


def test_a_ratio_beyond_the_largest_double_is_still_read():
    X, groups = blobs(np.eye(50), size=3, sd=1e-4)
    algorithm = fixed([np.minimum(groups, k) for k in range(46, 50)])
    found = scores(INVARIANT, X, algorithm, k_max=50)
    assert found["marriot"].pick.k == 50
    assert np.isfinite(found["scott"].curve.value).all()
    assert found["rubin"].curve.at(50) == 1
    assert "relative to the maximum" in found["rubin"].pick.reason


@pytest.mark.parametrize("kind", ["collinear", "wide", "constant within clusters"])
def test_a_singular_w_is_abstained_from(kind):
    X, groups = b3()
    X = {
        "collinear": np.column_stack([X, X @ [0.3, 0.7]]),
        "wide": blobs(10 * np.eye(3, 40), size=10)[0],
        "constant within clusters": np.column_stack([X, groups == 1]),
    }[kind]
    for score in scores(INVARIANT, X).values():
        assert score.pick.status == "does not apply"
        assert "W is singular" in score.pick.reason
    assert judged("ccc", X, "ward", k_max=5).pick.k == 3


def test_ccc_stops_at_a_fifth_of_the_rows():
    curve = judged("ccc", b3()[0][::7], "ward").curve
    assert curve.defined().k.tolist() == [2, 3, 4]


def test_ratkowsky_ignores_a_constant_column():
    X = b3()[0]
    padded = judged("ratkowsky", np.column_stack([X, np.full(150, 0.1)]), "ward")
    assert_allclose(padded.curve.value, judged("ratkowsky", X, "ward").curve.value)
