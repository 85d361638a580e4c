"""Valley merging, one step at a time."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles

from kdash.algorithms import valley
from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.cleaning import clean, spread_ties
from kdash.algorithms.valley.levels import coarser_levels, finer_levels
from kdash.algorithms.valley.membership import distances_to_clusters, own_share, without_outliers
from kdash.algorithms.valley.merging import Separated, as_it_is, merge
from kdash.algorithms.valley.overlap import moments, one_mode, split_overlaps
from kdash.algorithms.valley.pieces import chains, cut, neighbours_of
from kdash.algorithms.valley.representations import (
    Representation,
    columns_with_valleys,
    components,
    informative,
    representations_of,
    shape_of,
)
from kdash.algorithms.valley.search import Candidate, best_of, cut_and_merge, finer_rival, is_stable
from kdash.algorithms.valley.separation import (
    Group,
    discriminant,
    end_to_end,
    features,
    separation,
    valley_along,
    valley_between,
    weighed,
)
from kdash.core.labels import adjusted_rand, by_size, contingency, count_clusters
from kdash.core.pca import principal_scores
from kdash.core.records import INLINE, NOISE
from kdash.core.space import Space
from tests.support import b3, blobs

X, GROUPS = b3()
RINGS, RING = make_circles(400, factor=0.4, noise=0.03, random_state=0)


def represented(space):
    return representations_of(space, *components(space.X))


def rng(seed=0):
    return np.random.default_rng(seed)


def groups_of(X, labels):
    core = neighbours_of(X).core_distance
    return [Group(X, core, np.flatnonzero(labels == c)) for c in np.unique(labels)]


def searched(X, axes="fixed"):
    space = Space(X, axes=axes)
    return cut_and_merge(space, represented(space), 0, INLINE)


# Tables that need no test


@pytest.mark.parametrize(
    ("rows", "outcome", "k"),
    [
        (np.ones((9, 2)), "equal rows", 1),
        (X[:5], "too few rows", 1),
        (np.repeat(X[::50], 7, axis=0), "repeated rows", 3),
    ],
)
def test_plain_tables_are_settled_at_once(rows, outcome, k):
    found = valley.without_a_test(Space(rows))
    assert (found.outcome, count_clusters(found.labels)) == (outcome, k)


def test_a_rating_scale_needs_the_test():
    assert valley.without_a_test(Space(rng().integers(1, 4, (300, 2)).astype(float))) is None


# 1. Cleaning


def test_copies_count_once_and_a_far_row_has_no_place():
    cleaned = clean(np.vstack([X, X[:20], [500, 500]]), 0)
    assert (len(cleaned.X), cleaned.copies, cleaned.place[-1]) == (150, 20, NOISE)
    np.testing.assert_array_equal(cleaned.X[cleaned.place[:-1]], np.vstack([X, X[:20]]))


def test_in_a_coarse_table_only_copies_of_all_rows_are_undone():
    ratings = rng().integers(1, 6, (300, 3)).astype(float)
    once, thrice = clean(ratings, 0), clean(np.tile(ratings, (3, 1)), 0)
    assert (once.copies, thrice.copies) == (0, 600)
    np.testing.assert_array_equal(thrice.spread, once.spread)
    np.testing.assert_array_equal(thrice.X[thrice.place], np.tile(ratings, (3, 1)))


def test_a_pile_at_a_cap_becomes_a_tail_and_heaps_are_levelled():
    exact = rng().normal(85, 15, (20_000, 1))
    heaped = np.where(rng(1).random((20_000, 1)) < 0.5, 5 * np.round(exact / 5), exact.round())
    for column in (exact.round().clip(max=100), heaped):
        counts = np.histogram(spread_ties(column, 0), np.arange(85, 112, 2.5))[0]
        assert np.all(counts[1:] < 1.25 * np.minimum.accumulate(counts)[:-1])


def test_rounded_values_spread_evenly_over_their_step_and_a_real_gap_stays_open():
    column = rng().choice([1.0, 2, 3, 20, 21], (2000, 1))
    spread = spread_ties(column, 0)
    assert stats.kstest(spread[column == 2], stats.uniform(1.5).cdf).pvalue > 0.01
    assert not np.any((spread > 4) & (spread < 19))
    np.testing.assert_array_equal(spread_ties(X, 0), X)


# 2. Representations


def test_the_primary_representation_keeps_distances_and_alone_has_no_penalty():
    stretched = X * (1, 20)
    primary, *others = represented(Space(stretched, axes="rescalable"))
    np.testing.assert_allclose(cdist(primary.X, primary.X), cdist(stretched, stretched), atol=1e-6)
    assert [each.kind for each in others] == ["z-scored", "decorrelated"]
    assert [each.multiplicity_penalty for each in (primary, *others)] == [0, 0.3, 0.3]
    assert len(represented(Space(stretched, axes="fixed"))) == 1


def test_leading_components_are_counted_and_only_derived_ones_are_blurred():
    rows = rng().normal(0, 8, (300, 3)) @ rng(1).normal(size=(3, 40)) + rng(2).normal(
        size=(300, 40)
    )
    scores, leading = components(rows)
    assert leading == 3
    for axes in ("fixed", "rescalable", "derived"):
        found = represented(Space(rows, axes=axes))[1]
        assert (found.kind, np.array_equal(found.X, scores[:, :3])) == (
            "leading",
            axes != "derived",
        )


def test_columns_are_informative_by_their_mean_or_their_spread():
    noise = rng(1).normal(size=(150, 3))
    rows = np.c_[X[:, 0], noise[:, 0] * (1 + 5 * (GROUPS == 1)), noise[:, 1:]]
    assert informative(rows, GROUPS).tolist() == [True, True, False, False]
    *by_chance, last = columns_with_valleys(np.c_[rng(2).normal(size=(150, 30)), X[:, 1]])
    assert last == 30 and len(by_chance) < 15  # it only scouts, and so is lenient


# 3. Pieces


@pytest.mark.parametrize("name", ["kmeans", "ward", "single", "mixture", "leiden"])
def test_no_piece_straddles_two_clusters(name):
    pieces = cut(X, neighbours_of(X), name, (6,), 0)
    assert count_clusters(pieces[6]) >= 3
    assert np.all(np.count_nonzero(contingency(pieces[6], GROUPS), axis=1) == 1)


def test_chains_follow_a_ring_and_core_distances_are_the_mean_of_five():
    near = neighbours_of(RINGS)
    assert np.all(np.count_nonzero(contingency(chains(near, 40), RING), axis=1) == 1)
    expected = np.sort(cdist(RINGS, RINGS))[:, 1:6].mean(axis=1)
    np.testing.assert_allclose(near.core_distance, expected)


# 4. The valley test, and merging


def test_the_scan_gives_the_formulas_z_for_an_empty_middle():
    """Medians at 0 and 32, so that bins have width 1; 300 rows in bins 0 and 1 of each side."""
    left = np.repeat([-0.5, 0.0, 0.5], [100, 100, 100])
    found = valley_along(left, 32 - left - 1e-9, 600)
    flank, width = 2, 26  # all 300 rows against the widest window, which is empty
    deviance = 2 * 300 * np.log((flank + width) / flank)
    places = 600 / (300 / (flank + width) * width)
    assert found.z == pytest.approx(deviance**0.5 - (2 + 2 * np.log(places)) ** 0.5 + 2**0.5)
    assert (found.floor, found.astray) == (0, 0)


def test_halves_of_one_population_seldom_show_a_valley():
    zs = []
    for seed in range(100):
        rows = rng(seed).normal(size=(200, 20))
        zs.append(valley_between(rows[rows[:, 0] < 0], rows[rows[:, 0] >= 0], 200).z)
    assert np.max(zs) < C.first_valley_z


def test_the_discriminant_is_fishers_with_each_row_left_out():
    first, second = rng().normal(size=(30, 3)), rng(1).normal(1, 1, (20, 3))
    rows, side = np.vstack([first, second]), np.repeat([-0.4, 0.6], [30, 20])
    rows = rows - rows.mean(axis=0)
    refits = [
        rows[i] @ np.linalg.lstsq(np.delete(rows, i, 0), np.delete(side, i))[0] for i in range(50)
    ]
    np.testing.assert_allclose(np.concatenate(discriminant(first, second)), refits, atol=0.05)


def test_a_ring_is_not_convex_and_is_compared_where_it_meets_the_other():
    outer, inner = groups_of(RINGS, RING)
    assert not outer.convex and groups_of(X, GROUPS)[0].convex
    assert valley_between(outer.X, inner.X, 400).z < 1 < C.clear_z < separation(outer, inner).z


def test_pieces_merge_into_the_clusters_and_one_population_into_one():
    core = neighbours_of(X).core_distance
    found = merge(X, core, cut(X, neighbours_of(X), "kmeans", (9,), 0)[9])[-1]
    assert adjusted_rand(found.labels, GROUPS) == 1 and found.weakest > C.clear_z
    even = rng().random((400, 2))
    assert merge(even, neighbours_of(even).core_distance, (even[:, 0] * 5).astype(int))[-1].k == 1


def test_a_partition_tested_as_it_is_fails_if_it_cuts_a_cluster():
    core = neighbours_of(X).core_distance
    assert as_it_is(X, core, GROUPS).k == 3
    assert as_it_is(X, core, np.where((GROUPS == 0) & (X[:, 0] > 0), 3, GROUPS)) is None


# 5. Valleys in doubt


def test_the_same_valley_counts_for_less_between_the_ends_of_a_cut_thread():
    sides = np.repeat([0, 1], 100)
    thread = np.c_[
        np.r_[np.linspace(0, 10, 100), np.linspace(10.6, 20, 100)], rng().normal(0, 0.05, 200)
    ]
    ends, lumps = groups_of(thread, sides), groups_of(*blobs([(0, 0), (5, 0)], 100))
    assert end_to_end(ends[0].X, ends[1].X) > 0.95 > end_to_end(lumps[0].X, lumps[1].X)
    assert weighed(*ends, 2.5) < weighed(*lumps, 2.5)


def test_features_do_not_depend_on_units():
    rows, labels = blobs([(0, 0), (5, 0)], 80)
    small, large = (features(*groups_of(rows * unit, labels), 2.0) for unit in (1, 1024))
    np.testing.assert_allclose(small, large, atol=1e-6)


# 6. Choosing


def test_support_rests_on_the_weakest_valleys_that_connect_all_clusters():
    z = np.array([[np.inf, 2.7, 40], [2.7, np.inf, 30], [40, 30, np.inf]])
    valleys = Separated(GROUPS, z, np.zeros((3, 3)), np.ones(3, dtype=bool))
    np.testing.assert_allclose(valleys.links, [2.7, 30])
    assert valleys.support(2.7) == pytest.approx(0 + 1, abs=0.001)


def test_a_valley_just_over_the_bar_counts_only_in_the_primary_representation():
    z = np.array([[np.inf, 3.0], [3.0, np.inf]])
    valleys = Separated(np.minimum(GROUPS, 1), z, np.zeros((2, 2)), np.ones(2, dtype=bool))
    primary, other = (
        Candidate(Representation(X, kind), neighbours_of(X), ("kmeans", 2), valleys)
        for kind in ("prepared", "z-scored")
    )
    assert best_of([other]) is None and best_of([other, primary]) is primary
    assert finer_rival([other], 1) is other


def test_the_search_finds_rings_stably_and_nothing_in_noise():
    best = best_of(searched(RINGS))
    assert adjusted_rand(best.valleys.labels, RING) == 1 and is_stable(best, 0, INLINE)
    assert best_of(searched(rng().normal(size=(300, 4)))) is None


def test_noise_columns_are_dropped_only_where_the_axes_are_the_tables_to_rescale():
    rows = np.c_[X, rng(1).normal(0, 6, (150, 12))]
    best = best_of(searched(rows, "rescalable"))
    assert (best.representation.kind, best.representation.kept) == ("informative", 2)
    assert "informative" not in {each.representation.kind for each in searched(rows, "fixed")}


# 7. Overlapping groups


def test_one_mode_fits_a_normal_or_a_skewed_sample_about_as_well_as_its_own_family():
    x = stats.zscore(rng().normal(size=2000))
    assert one_mode(x) == pytest.approx(stats.norm.logpdf(x).sum(), abs=5)
    skewed = stats.zscore(rng().gamma(3, size=2000))
    assert one_mode(skewed) > stats.norm.logpdf(skewed).sum() + 100


def test_mardias_moments_tell_normal_groups_from_flat_ones():
    normal, flat = rng().normal(size=(5000, 2)), rng().random((5000, 2))
    np.testing.assert_allclose(moments([normal]), (1, 0), atol=0.03)
    assert moments([flat])[0] == pytest.approx((2 * 1.8 + 2) / 8, abs=0.01)


def test_two_close_gaussians_are_split_and_one_skewed_population_is_not():
    rows, labels = blobs([(0, 0), (3, 0)], 1000)
    assert adjusted_rand(split_overlaps(rows, None, 0, INLINE).labels, labels) > 0.65
    assert split_overlaps(rng().lognormal(0, 0.5, (2000, 2)), None, 0, INLINE).splits == ()


# 8. Outliers, and other k


def test_distances_to_clusters_are_the_mean_of_the_five_nearest():
    between = cdist(X, X)
    np.fill_diagonal(between, np.inf)
    expected = [np.sort(between[:, c == GROUPS])[:, :5].mean(axis=1) for c in range(3)]
    np.testing.assert_allclose(distances_to_clusters(X, GROUPS).T, expected, atol=1e-6)


def test_a_row_between_two_clusters_is_in_doubt_and_one_far_from_its_own_an_outlier():
    rows, labels = np.vstack([X, [5, 0], [-12, 0]]), np.r_[GROUPS, 0, 0]
    assert np.flatnonzero(without_outliers(rows, labels) == NOISE).tolist() == [151]
    assert own_share(rows, labels)[150] < 0.6 < 0.95 < np.median(own_share(rows, labels))


def test_levels_are_nested_and_a_natural_coarser_one_is_named():
    rows, labels = blobs([(0, 0), (8, 0), (60, 0), (68, 0)], 40)
    coarser, natural = coarser_levels(rows, labels)
    assert natural == [2] and adjusted_rand(coarser[2], labels // 2) == 1
    finer = finer_levels(rows, labels, 6, 0)
    assert list(finer) == [5, 6]
    assert np.all(np.count_nonzero(contingency(finer[6], finer[5]), axis=1) == 1)


def test_what_it_finds_does_not_depend_on_the_range_of_k():
    short, long = (valley.valley_merge(Space(X), k_max, 0) for k_max in (2, 12))
    assert (short.own_k, list(short.ks), list(long.ks)) == (3, [1, 2], list(range(1, 13)))
    np.testing.assert_array_equal(short.finding.labels, long.labels[3])


# Plain tables


def far_apart(size=200, p=6, seed=0):
    return blobs(20 * np.eye(3, p), size, seed=seed)


def finding_of(X):
    return valley.valley_merge(Space(X, axes="rescalable"), 4, 0).finding


def test_normal_clusters_far_apart_get_at_the_first_look_what_the_full_search_gives():
    X, truth = far_apart()
    found = finding_of(X)
    assert found.plain and found.stable and adjusted_rand(found.labels, truth) == 1
    assert adjusted_rand(best_of(searched(X, "rescalable")).valleys.labels, truth) == 1


@pytest.mark.parametrize("share", [0.5, 0.1])
@pytest.mark.parametrize("turned", [False, True])
def test_a_split_that_only_another_scaling_shows_is_not_passed_over(share, turned):
    X, truth = far_apart(300, p=8)
    hidden = (truth == 0) & (rng(1).random(len(X)) < share)
    X[:, -1] = 0.03 * (X[:, -1] + 12 * hidden)
    found = finding_of(X @ stats.ortho_group.rvs(8, random_state=0) if turned else X)
    assert not found.plain and adjusted_rand(found.labels, np.where(hidden, 3, truth)) > 0.95


@pytest.mark.parametrize("shape", [(400, 320), (320, 400)])
def test_few_components_of_many_are_those_of_the_singular_values(shape):
    X = rng().normal(size=shape) * np.linspace(1, 3, shape[1])
    left, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    scores, scatter = principal_scores(X, 30)
    np.testing.assert_allclose(scatter, singular**2, atol=1e-8)
    np.testing.assert_allclose(np.abs(scores), np.abs(left * singular)[:, :30], atol=1e-8)


def test_the_shape_of_columns_is_scipys():
    X = rng().gamma([0.5, 3, 50], size=(80, 3))
    skew, flatness = shape_of(X)
    np.testing.assert_allclose(skew, stats.skew(X))
    np.testing.assert_allclose(flatness, stats.kurtosis(X, fisher=False) - stats.skew(X) ** 2)


@pytest.mark.parametrize("size", [8, 25])
def test_among_many_pieces_sparing_far_pairs_changes_no_cluster(size, monkeypatch):
    X, truth = blobs(rng().uniform(-20, 20, (70, 6)), size)
    pieces = np.where((truth < 10) & (X[:, 0] > np.median(X[truth < 10, 0])), truth + 70, truth)
    given = X, neighbours_of(X).core_distance, by_size(pieces)
    sparing = merge(*given)[0]
    monkeypatch.setattr("kdash.algorithms.valley.merging.are_far_apart", lambda *_: False)
    testing = merge(*given)[0]
    assert (sparing.z != testing.z).any() and adjusted_rand(sparing.labels, truth) == 1
    assert np.array_equal(sparing.labels, testing.labels)
