import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import kdash
from tests.support import b3, blobs

QUICK = {"references": 2}


def test_one_holds_two_are_one_and_one_is_two():
    X, groups = blobs([(0, 0), (10, 0), (0, 10), (10, 10)], 80)
    labels = np.array(["sound", "left", "both", "both"], dtype=object)[groups]
    labels[(groups == 1) & (X[:, 0] > 10)], labels[:2], labels[2] = "right", "pair", None
    found = kdash.validate(X, labels, **QUICK)
    assert (found.holds, found.merge, found.split) == (["sound"], [("left", "right")], ["both"])
    assert found.clusters.loc["pair", "verdict"] == "too small" and found.own_k == 4
    assert found.agreement == pytest.approx(
        adjusted_rand_score(labels[np.r_[:2, 3:320]], groups[np.r_[:2, 3:320]])
    )
    assert sorted(found.crosstab.loc["both"]) == [0, 0, 80, 80]
    assert repr(found).startswith("1 of 5 clusters holds")


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("columns", [2, 12])
def test_cuts_of_one_population_do_not_hold(draw, columns):
    X = getattr(np.random.default_rng(0), draw)(0, 0.6, (300, columns))
    found = kdash.validate(X, KMeans(3, random_state=0).fit_predict(X), criteria="elbow")
    assert found.holds == found.split == []


def test_close_groups_hold_and_one_needless_cut_does_not_make_analyze_say_none():
    X, groups = blobs(np.eye(4, 12) * [[9], [3], [3], [9]], 100)
    assert kdash.validate(X, groups, **QUICK).holds == [0, 1, 2, 3]
    said = repr(kdash.analyze(X, algorithms=np.where(X[:, 0] > 9, 4, groups)))
    assert "No distinct clusters" not in said and "kdash.validate" in said


def test_a_cluster_does_not_hold_by_the_valley_within_its_neighbour():
    found = kdash.validate(kdash.example("penguins"), "island", **QUICK)
    assert (found.holds, found.split) == ([], ["Biscoe", "Dream"])
    assert "a part of" in found.clusters.loc["Torgersen", "reason"]


def test_rings_hold_and_their_halves_do_not():
    rings = kdash.example("rings")
    labels = np.repeat([0, 1, 2], [80, 220, 400]) + (rings.index >= 300) * (rings["x"] > 0)
    found = kdash.validate(rings, labels, **QUICK)
    assert (found.holds, found.merge) == ([0, 1], [(2, 3)])


def test_labels_that_are_a_column_of_the_table_do_not_prove_themselves():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (200, 5))).add_prefix("Q")
    assert "Q4" in kdash.analyze(table, criteria="elbow").columns
    for labels in ("Q4", table["Q4"].sample(frac=1, random_state=0)):
        assert kdash.validate(table, labels, criteria="elbow").holds == []


def test_labels_that_do_not_fit_are_refused():
    for labels, message in (([0, 1], "2 values for 150 rows"), ([-1] * 150, "0 clusters")):
        with pytest.raises(kdash.DataError, match=message):
            kdash.validate(b3()[0], labels, criteria="elbow")
