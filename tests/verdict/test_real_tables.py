"""What tables as people have them do to a verdict: overlap, skew, copies, piles and odd columns."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew

import kdash
from kdash.core.labels import adjusted_rand
from kdash.datasets import make_clusters
from kdash.engine.analysis import analysis_of
from tests.support import b3, blobs

X, GROUPS = b3()


def rng(seed=0):
    return np.random.default_rng(seed)


def analyzed(data, **options):
    return kdash.analyze(data, references=2, **options)


def match(result, truth):
    return adjusted_rand(result.labels.to_numpy(), truth)


def test_five_round_clusters_that_touch_are_found_and_called_overlapping():
    results = [analyzed(make_clusters(250, 5, 4, overlap=0.05, seed=s)[0]) for s in range(8)]
    assert sum(result.k == 5 for result in results) >= 7
    overlapping = [result for result in results if result.structure == "overlapping"]
    assert len(overlapping) >= 6 and all(each.confidence != "high" for each in overlapping)
    assert repr(overlapping[0]).startswith(f"Probably {overlapping[0].k} overlapping groups")


def test_the_order_of_the_rows_changes_nothing():
    table = make_clusters(200, 4, 5, overlap=0.1)[0].round(1)
    order = rng().permutation(200)
    first, second = analyzed(table), analyzed(table[order])
    assert (first.k, first.confidence) == (second.k, second.confidence)
    assert match(second, first.labels.to_numpy()[order]) == 1


def test_groups_in_skewed_columns_are_found_and_the_transform_is_stated():
    normal, truth = blobs([np.zeros(5), np.full(5, 2.0)], 150)
    result = analyzed(pd.DataFrame(np.exp(normal), columns=list("abcde")))
    assert result.k == 2 and match(result, truth) > 0.8
    assert any("skew taken out of 'a'" in note for note in result.notes)


def test_the_power_transform_can_be_asked_for_and_places_any_new_row():
    table = pd.DataFrame({"up": rng().lognormal(size=500), "flat": rng(1).random(500)})
    table["down"] = -rng(2).gamma(2, size=500)
    result = analyzed(table, scale="power", criteria="elbow")
    assert np.abs(skew(analysis_of(result).space.X)).max() < 0.5 < abs(skew(table)).max() / 5
    assert "Took the skew out of 'up' and 'down'." in result.notes
    steps = np.linspace(-50, 50, 21)
    placed = result.dataset.place(pd.DataFrame(dict.fromkeys(table, steps)))[1].X
    assert np.all(np.diff(placed, axis=0) > 0)


def test_a_wide_table_of_intensities_is_logged_unless_told_otherwise():
    logs, truth = blobs(rng().normal(0, 0.6, (3, 300)), 20, seed=1)
    table = np.exp(5 + logs + rng(2).normal(size=300))
    result = analyzed(table)
    assert match(result, truth) == 1 and "look like intensities" in result.notes[0]
    for data, options in ((table, {"log": False}), (np.log(table), {})):
        assert "logarithms" not in " ".join(analyzed(data, criteria="elbow", **options).notes)


@pytest.mark.parametrize("times", [2, 10])
def test_a_table_several_times_over_gives_the_answer_that_it_gives_once(times):
    table = kdash.example("penguins").dropna()
    once, repeated = analyzed(table), analyzed(pd.concat([table] * times, ignore_index=True))
    assert repeated.k == once.k and match(once, repeated.labels.to_numpy()[: len(table)]) > 0.97
    assert any("equal rows once" in note for note in repeated.notes)


def test_pasted_rows_and_repeat_visits_make_no_clusters():
    rows = np.r_[np.arange(150), np.repeat([0, 50, 100], 60)]
    assert match(analyzed(X[rows]), GROUPS[rows]) == 1
    towns, visits = blobs([(48, 12), (52, 13), (51, 7)], 8, 0.02), rng().integers(24, size=900)
    assert match(analyzed(towns[0][visits]), towns[1][visits]) == 1


def piled(kind, random):
    exact, other = random.normal(75, 12, 3000), random.normal(size=3000)
    tries = random.integers(1, 12, 500)
    return {
        "cap": np.c_[exact.round().clip(max=85), 12 * other],
        "floor": np.c_[exact.clip(min=72), 12 * other],
        "heaps": np.c_[np.where(other > 0, 5 * (exact / 5).round(), exact.round()), exact[::-1]],
        "shares": np.c_[random.binomial(tries, 0.5) / tries, 0.3 * other[:500]],
    }[kind]


@pytest.mark.parametrize("kind", ["cap", "floor", "heaps", "shares"])
def test_piles_make_no_clusters(kind):
    assert [analyzed(piled(kind, rng(seed))).structure for seed in range(2)] == ["none"] * 2


def test_one_odd_column_does_not_outvote_many_and_is_named():
    truth = rng().integers(2, size=800)
    shared = rng(1).normal(3.5 * truth)[:, None] + rng(2).normal(0, 0.5, (800, 6))
    table = pd.DataFrame(shared).assign(odd=6 * rng(3).beta(0.4, 0.4, 800))
    result = analyzed(table)
    assert result.k == 2 and match(result, truth) > 0.7
    assert any("split on 'odd' alone" in note for note in result.notes)


def test_clusters_that_are_one_columns_humps_or_levels_are_called_so():
    noise = pd.DataFrame(rng().normal(size=(200, 3)), columns=list("abc"))
    humps = analyzed(noise.assign(dose=rng(1).normal(9 * (np.arange(200) % 2))))
    assert humps.k == 2 and "just the humps of 'dose'" in humps.reason
    levels = analyzed(noise.assign(site=rng(1).choice(["oak", "elm", "ash"], 200)), metric="gower")
    assert levels.k == 1 or "just the levels of 'site'" in levels.reason


def test_a_dense_middle_with_four_corner_segments_is_not_left_as_one_corner_and_the_rest():
    groups = np.repeat(range(5), [90, 25, 25, 35, 35])
    centres = np.array([(55, 50), (25, 80), (25, 20), (87, 82), (87, 18)])
    tables = (centres[groups] + rng(seed).normal(0, 9, (210, 2)) for seed in range(6))
    assert sum(match(analyzed(table), groups) > 0.8 for table in tables) >= 5
