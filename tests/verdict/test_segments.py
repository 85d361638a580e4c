"""`segment`, and a k that is asked for."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score

import kdash
from kdash.algorithms.segmentation import segmentation
from kdash.core.space import Space
from kdash.data.preparation.skew import fit_ranks
from kdash.engine.partition import Partition
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from tests.support import b3, blobs

QUICK = {"resamples": 10, "references": 2}
X, GROUPS = b3()


def shop():
    table = kdash.example("customers")[:600].copy()
    table.loc[[3, 4], "spend"] = 2e6, 9e9
    return table


@cache
def segments():
    return kdash.segment(shop(), **QUICK)


def test_every_customer_gets_a_usable_segment_and_whales_are_flagged():
    result = segments()
    shares = result.labels.value_counts(normalize=True)
    assert 3 <= result.k <= 6 and set(shares.index) == set(range(result.k))
    assert shares.between(0.05, 0.6).all()
    assert result.extreme[[3, 4]].all() and result.extreme.sum() < 10
    assert "reads newsletter" in result.columns and "region" not in result.columns
    assert result.kind != "natural" and result.options == {
        "segments": True,
        "k_min": 3,
        "k_max": 6,
        **QUICK,
    }


def test_the_stated_stability_is_that_of_the_diagnostics_and_decides_k():
    result = segments()
    weakest = {k: kdash.diagnostics.jaccard(result, k)["jaccard"].min() for k in range(3, 7)}
    assert weakest[result.k] == max(weakest.values()) == result.describe()["stability"].min()
    assert f"{weakest[result.k]:.2f}" in result.reason
    assert sorted(other.k for other in result.alternatives) == sorted(weakest.keys() - {result.k})


def test_persistence_is_the_best_jaccard_index_at_each_k():
    result = segments()
    table, rows, other = (
        kdash.diagnostics.persistence(result),
        result.labels == 0,
        result.partition(6),
    )
    best = max((rows & (other == c)).sum() / (rows | (other == c)).sum() for c in range(6))
    assert table.loc[0, 6] == pytest.approx(best) and (table[result.k] == 1).all()


def test_the_code_gives_the_segments_again_and_the_paragraph_says_how():
    shown = Partition.of(segments().at(5))
    exec(code := python_code(shown), made := {"data": shop()})
    assert "kdash.segment(" in code and made["labels"].equals(segments().partition(5))
    assert "3 to 6 segments of at least 5% of the rows" in methods_paragraph(shown)


def test_natural_clusters_are_returned_and_strays_join_them():
    few = blobs([(40, 0)], 4)[0]
    result = kdash.segment(np.vstack([X, few, [[5, 300]]]), **QUICK)
    assert (result.kind, result.k, result.structure) == ("natural", 3, "distinct")
    assert adjusted_rand_score(result.labels[:150], GROUPS) == 1
    assert result.labels[150:].tolist() == [result.labels[50]] * 4 + [result.labels[100]]
    assert np.flatnonzero(result.extreme).tolist() == list(range(150, 155))
    assert result.notes[-1].endswith("segment: 5 rows.") and "-1" not in str(result.notes)
    assert result.at(4).kind != "natural" and result.at(4).at(3).labels.equals(result.labels)


def test_segments_beyond_the_natural_clusters_straddle_no_gap():
    rows, groups = blobs([(0, 0), (9, 9)], [240, 60])
    result = kdash.segment(rows, k=4, **QUICK)
    assert result.kind != "natural" and "2 groups of its own" in result.reason
    assert (pd.Series(groups).groupby(result.labels).nunique() == 1).all()


@pytest.mark.parametrize(
    ("draw", "kind"), [("random", "reproducible"), ("standard_normal", "constructed")]
)
def test_the_square_and_the_round_cloud_of_dolnicar_and_leisch(draw, kind):
    rows = getattr(np.random.default_rng(0), draw)((500, 2 if draw == "random" else 3))
    result = kdash.segment(rows, k=4, **QUICK)
    assert (result.kind, result.structure) == (kind, "none")


def test_in_a_sampled_table_all_rows_go_by_the_centres_and_the_size_holds():
    rows = np.random.default_rng(0).lognormal(0, 1.5, (4000, 2))
    result = kdash.segment(rows, k=4, scale="none", min_size=0.1, max_rows=400, **QUICK)
    assert result.labels.value_counts().min() >= 400
    found = result.predict(rows)
    assert found["cluster"].equals(result.labels)
    np.testing.assert_allclose(found["confidence"], result.row_confidence)


def test_categories_count_where_they_are_most_of_the_table():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice([f"{name}1", f"{name}2"], 200) for name in "abc"})
    table = table.assign(spend=random.lognormal(size=200))
    assert kdash.segment(table, k=4, **QUICK).columns == ["spend", "a", "b", "c"]


@given(st.integers(0, 99), st.floats(0.02, 0.2), st.floats(0.2, 3))
def test_no_segment_is_too_small_and_equal_rows_share_one(seed, share, tail):
    rows = np.random.default_rng(seed).lognormal(0, tail, (120, 2)).round(2)
    rows[:3] = rows[3]
    fit = segmentation(Space(rows), 4, seed, share)
    assert 2 in fit.labels
    for k, labels in fit.labels.items():
        assert np.bincount(labels, minlength=k).min() >= share * 120 - 1e-6
        assert len(set(labels[:4])) == 1 and np.array_equal(fit.models[k].labels(rows), labels)


def test_a_skewed_column_becomes_its_ranks_and_a_symmetric_one_keeps_its_shape():
    random = np.random.default_rng(0)
    values = np.c_[random.lognormal(0, 2, 2000), blobs([[0], [8]], 1000)[0]]
    mapped = fit_ranks(values)(values.copy())
    assert np.corrcoef(mapped[:, 0], rankdata(values[:, 0]))[0, 1] > 0.999
    assert np.corrcoef(mapped[:, 1], values[:, 1])[0, 1] > 0.999
    np.testing.assert_allclose(mapped.std(axis=0), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "from 2 to 200"),
        ({"k": (5, 3)}, "most k must be a whole number from 5"),
        ({"k": 4, "min_size": 0.3}, "4 segments cannot each hold 30%"),
        ({"algorithms": "ward"}, "no option 'algorithms'"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(kdash.DataError, match=message):
        kdash.segment(X, **options)


def test_a_k_that_is_asked_for_is_given_and_judged():
    own, five = kdash.analyze(X), kdash.analyze(X, k=5)
    assert (five.k, five.structure, five.confidence) == (5, "overlapping", "low")
    assert five.labels.equals(own.partition(5)) and five.labels.equals(own.at(5).labels)
    assert five.alternatives[0].labels.equals(own.labels) and "says: 3 clusters" in five.reason
    assert "outliers" not in str(kdash.analyze(np.vstack([X, [90, 90]]), k=1).notes)
    assert kdash.analyze(X, k=3).reason == five.at(3).reason == own.reason
    assert (own.at(2).structure, kdash.analyze(X, k=14).labels.nunique()) == ("distinct", 14)
    assert kdash.analyze(X, k=5, min_size=25).labels.value_counts().min() >= 25


def test_noise_that_is_cut_is_still_called_noise_and_any_alternative_can_be_saved(tmp_path):
    result = kdash.analyze(kdash.example("noise"))
    other = result.alternatives[0]
    result.at(other.k).save(tmp_path / "other.kdash")
    loaded = kdash.load(tmp_path / "other.kdash")
    assert loaded.labels.equals(other.labels) and loaded.structure == "none"
    assert loaded.at(1).reason == result.reason
