"""Ready labels, pairs and starting centres refer to the user's rows and units."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import kdash
from kdash.core.labels import adjusted_rand
from kdash.core.records import NOISE
from kdash.engine.analysis import analysis_of
from kdash.kernels.sums import centroids
from tests.support import REFERENCE_SETS, b3, blobs, reference

X, GROUPS = b3()
HALVES = (GROUPS > 0).astype(int)
NAMES = [f"row {i}" for i in range(len(X))]
TABLE = pd.DataFrame(X, NAMES, ["x", "y"])


def analyzed(data=TABLE, **options):
    return kdash.analyze(data, **{"criteria": "silhouette", "scale": "none", **options})


def same(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    return np.array_equal(found < 0, expected < 0) and adjusted_rand(found, expected) == 1


@pytest.mark.parametrize(
    "labels",
    [
        GROUPS,
        list(10 * GROUPS + 5),
        [["a", "b", "c"][group] for group in GROUPS],
        [HALVES, GROUPS],
        np.column_stack([HALVES, GROUPS]),
        np.vstack([HALVES, GROUPS]),
        {2: HALVES, 3: GROUPS},
        dict(zip(NAMES[::-1], GROUPS[::-1], strict=True)),
        pd.Series(GROUPS, dtype="category"),
        pd.Series(GROUPS, NAMES).sample(frac=1, random_state=0),
        pd.DataFrame({"two": HALVES, "three": GROUPS - 0.5}),
        pd.DataFrame({"id": NAMES, "three": GROUPS}).sample(frac=1, random_state=0),
    ],
)
def test_ready_labels_in_any_form(labels):
    result = analyzed(algorithms=labels)
    assert result.k == 3
    assert same(result.labels, GROUPS)


@pytest.mark.parametrize("noise", [-1, -1.0, "-1", None, np.nan, pd.NA, ""])
def test_noise_is_not_scored_and_its_share_is_given(noise):
    labels = GROUPS.astype(object)
    labels[::10] = noise
    kept = np.arange(len(X)) % 10 > 0
    result = analyzed(algorithms=labels)
    score = analysis_of(result).known_score("silhouette")
    assert score.curve.at(3) == pytest.approx(silhouette_score(X[kept], GROUPS[kept]))
    assert "10.0% of the rows are noise" in score.pick.reason
    assert same(result.partition(3, "labels"), np.where(kept, GROUPS, NOISE))


def test_solutions_with_the_same_k_are_all_kept():
    thirds = np.arange(len(X)) % 3
    result = analyzed(algorithms=pd.DataFrame({"two": HALVES, "poor": thirds, "good": GROUPS}))
    assert same(result.partition(3, "solutions"), thirds)
    assert same(result.partition(3, "good"), GROUPS)
    assert same(result.labels, GROUPS)
    assert "solutions: k = 3 is 'poor'." in result.notes


def test_labels_for_some_of_the_rows_leave_the_others_as_noise():
    result = analyzed(algorithms=pd.Series(GROUPS, NAMES).iloc[5:])
    assert same(result.partition(3, "labels"), [NOISE] * 5 + list(GROUPS[5:]))


@pytest.mark.parametrize("labels", [GROUPS[1:], pd.Series(GROUPS[1:]), pd.Series([*GROUPS, 0])])
def test_labels_of_the_wrong_length_are_refused(labels):
    with pytest.raises(kdash.DataError, match="values for 150 rows"):
        analyzed(X, algorithms=labels)


def test_labels_beyond_the_range_widen_it_or_are_named():
    many = np.arange(len(X)) // 10
    assert same(analyzed(algorithms=many).partition(15, "labels"), many)
    notes = analyzed(algorithms={"many": many, "few": GROUPS}, k_max=5).notes
    assert "solutions: Left out, since k = 15 is beyond the range: 'many'." in notes


def test_labels_come_back_unchanged_from_a_sample():
    data, groups = blobs([(0, 0), (2, 0), (0, 2)], size=200)
    groups[7], groups[8] = 3, NOISE
    result = analyzed(data, algorithms=groups, max_rows=100)
    assert analysis_of(result).space.n <= 102
    assert same(result.partition(4, "labels"), groups)


def test_pairs_on_paper():
    # Left alone the split is {0, 1} {10, 11}. With 1 and 10 joined and 0 kept from 1, W is least
    # when 11 joins them (60.7, against 101 if it joins 0).
    data = np.array([[0.0], [1], [10], [11]])
    result = analyzed(data, must_link=[(1, 2)], cannot_link=[(0, 1)], criteria="elbow", columns=[0])
    fit = analysis_of(result).fits["constrained_kmeans"]
    assert same(fit.labels[2], [0, 1, 1, 1])
    assert fit.holes[1] == "cannot_link rules out a single cluster."
    assert fit.holes[4] == "must_link leaves fewer groups of rows than that."


@pytest.mark.parametrize("max_rows", [100, 1_000])
def test_every_pair_holds_at_every_k(max_rows):
    must = [("row 0", "row 60"), ("row 60", "row 149")]
    cannot = [(f"row {i}", f"row {i + 1}") for i in range(1, 30)]
    result = analyzed(must_link=must, cannot_link=cannot, k_max=3, max_rows=max_rows)
    for labels in (result.labels, *(result.partition(k, "constrained_kmeans") for k in (2, 3))):
        assert all(labels[a] == labels[b] for a, b in must)
        assert all(labels[a] != labels[b] for a, b in cannot)


def test_pairs_that_agree_with_the_clusters_find_them():
    triangle = [(0, 50), (50, 100), (100, 0)]
    result = analyzed(X, must_link=[(0, 1)], cannot_link=np.array(triangle), k_max=4)
    assert same(result.labels, GROUPS)
    assert "None of 50 starts" in analysis_of(result).fits["constrained_kmeans"].holes[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(2, 0)]}, "2 and 0, which must_link"),
        ({"cannot_link": [(4, 4)]}, "the same row"),
        ({"must_link": [(0, 150)]}, "row 150, which is not in the data's index"),
        ({"must_link": (0, 1)}, "must be a list of pairs"),
        ({"must_link": [(0, 1)], "algorithms": "ward"}, "used by 'constrained_kmeans' only"),
    ],
)
def test_impossible_pairs_are_refused(options, message):
    with pytest.raises(kdash.DataError, match=message):
        analyzed(X, **options)


@pytest.mark.parametrize("index", [None, "id", "other"])
def test_labels_find_their_rows_through_a_column_of_names(index):
    labels = pd.Series(GROUPS, pd.Index(NAMES, name=index)).sample(frac=1, random_state=0)
    result = analyzed(TABLE.rename_axis("id").reset_index(), algorithms=labels)
    assert same(result.labels, GROUPS)
    assert "labels: k = 3 is 'labels', matched to rows by the column 'id'." in result.notes


def test_labels_of_other_rows_are_refused():
    with pytest.raises(kdash.DataError, match="only 149 of 150 rows"):
        analyzed(algorithms=pd.Series(GROUPS, ["stranger", *NAMES[1:]]))


def test_labels_and_pairs_follow_the_input_when_rows_are_dropped():
    table = TABLE.copy()
    table.iloc[[0, 70]] = np.nan
    expected = np.where(table["x"].isna(), NOISE, GROUPS)
    assert same(analyzed(table, algorithms=GROUPS).labels, expected)
    labels = analyzed(table, must_link=[("row 49", "row 100")]).partition(3, "constrained_kmeans")
    assert labels["row 49"] == labels["row 100"]
    assert np.sum(labels.iloc[[48, 50, 101]].to_numpy() == labels["row 49"]) == 1
    with pytest.raises(kdash.DataError, match="'row 70', which has no usable values"):
        analyzed(table, must_link=[("row 1", "row 70")])


@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_given_starts_end_where_they_do_in_r(name):
    data, stored = reference(name)
    ward = stored["partitions"]["ward.D2"]
    for k in range(2, 9):
        starts = centroids(data, np.array(ward["labels"][k - 1]) - 1)
        result = analyzed(data, starts=starts, criteria="elbow", columns=range(data.shape[1]))
        expected = ward["values"]["W_after_lloyd"][k - 1]
        assert analysis_of(result).known_score("elbow").curve.at(k) == pytest.approx(
            expected, rel=1e-9
        )


def test_starts_are_in_the_users_units_and_decide_the_optimum():
    corners, groups = blobs([(0, 0), (0, 10), (10, 0), (10, 10)], size=20, sd=0.3)
    table = pd.DataFrame(corners * [1, 1_000] + 500, columns=["x", "y"])
    across, up = {"y": [5_500, 5_500], "x": [500, 510]}, [[505, 500], [505, 10_500]]
    for starts, expected in [(pd.DataFrame(across), groups // 2), (up, groups % 2)]:
        result = analyzed(table, starts=starts, scale="zscore")
        assert same(result.partition(2, "kmeans_given"), expected)
        assert analysis_of(result).fits["kmeans_given"].holes[3] == "Only 2 starts were given."


@pytest.mark.parametrize("starts", [[[0, 0, 0], [1, 1, 1]], [[0, 0]], [[0, 0], [None, None]], "x"])
def test_unusable_starts_are_refused(starts):
    with pytest.raises(kdash.DataError, match="starts must hold"):
        analyzed(starts=starts)
