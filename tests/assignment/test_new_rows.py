import gzip
import pickle
from functools import cache
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

import kdash
from kdash.assignment.prototypes import Prototypes
from tests.support import b3

pytestmark = pytest.mark.filterwarnings("error::kdash.DriftWarning")
CUSTOMERS = kdash.example("customers")
OLD, NEW = CUSTOMERS[:700], CUSTOMERS[700:]


@cache
def segments():
    return kdash.segment(OLD, k=4, resamples=4, references=2).rename(list("ABCD"))


def drift(table):
    with pytest.warns(kdash.DriftWarning) as heard:
        found = segments().predict(table)
    assert " ".join(found.attrs["drift"]) in str(heard[0].message)
    return found, " ".join(found.attrs["drift"])


def test_fitted_rows_get_their_own_segments_with_holes_too():
    found = segments().predict(OLD)
    assert OLD["age"].isna().any() and found["cluster"].equals(segments().labels)
    np.testing.assert_allclose(found["confidence"], segments().row_confidence)


def test_columns_go_by_name_and_a_row_does_not_depend_on_its_batch():
    found = segments().predict(NEW)
    assert found.index.equals(NEW.index) and list(found) == ["cluster", "name", "confidence"]
    assert found.groupby("cluster")["name"].first().dropna().tolist() == list("ABCD")
    shuffled = NEW[segments().columns[::-1]].assign(extra="x")
    assert segments().predict(shuffled).equals(found)
    for row in (0, int(NEW["age"].isna().argmax())):
        assert (
            segments().predict(NEW[row : row + 1])["cluster"].item() == found["cluster"].iloc[row]
        )


def test_a_missing_column_is_named_in_one_line():
    with pytest.raises(kdash.DataError, match=r"^The new rows lack 'spend'. Is 'Spend ' meant as"):
        segments().predict(NEW.rename(columns={"spend": "Spend "}))


def test_a_file_saved_with_another_decimal_mark_gives_the_same_labels(tmp_path):
    NEW.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    found = segments().predict(tmp_path / "new.csv")
    assert found["cluster"].tolist() == segments().predict(NEW)["cluster"].tolist()


def test_a_batch_with_decimal_commas_is_not_read_as_thousands(tmp_path):
    table = kdash.example("faithful")
    new = table.assign(eruptions=table["eruptions"].round(3), waiting=table["waiting"] + 0.5)
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)  # 3,333 and 74,5
    result = kdash.analyze(table, algorithms="kmeans", criteria="silhouette", k=2)
    assert result.predict(tmp_path / "new.csv").equals(result.predict(new))


def test_the_likely_cluster_changes_only_how_soon_a_row_is_found_unlike():
    random = np.random.default_rng(0)
    points = [random.normal(size=(count, 3)) for count in (5, 0, 18)]
    found, X = Prototypes(points, np.array([1.0, 0, 0.6])), random.normal(size=(101, 3))
    exact = np.column_stack([cdist(X, each).min(axis=1, initial=np.inf) for each in points])
    np.testing.assert_allclose(found.distances(X), exact)
    unlike = found.unlike(X, random.integers(3, size=len(X)))
    assert np.array_equal(unlike, np.all(exact > found.fences, axis=1)) and 0 < unlike.mean() < 1


def test_k_means_assigns_by_its_centres():
    X, new = np.random.default_rng(0).random((2, 300, 2))
    result = kdash.analyze(X, algorithms="kmeans", criteria="silhouette", k=5, scale="none")
    centres = pd.DataFrame(X).groupby(result.labels).mean()
    assert (
        result.predict(new)["cluster"].tolist() == pairwise_distances_argmin(new, centres).tolist()
    )


def test_any_shape_is_followed():
    rings, truth = kdash.example("rings"), np.repeat([0, 1, 2], [80, 220, 400])
    turned = rings.assign(x=rings["y"], y=-rings["x"])
    assert adjusted_rand_score(kdash.analyze(rings).predict(turned)["cluster"], truth) > 0.99


def test_a_row_unlike_any_gets_no_segment_and_an_empty_one_no_confidence():
    rows = NEW[:3].assign(age=[40, 400, 40])
    rows.loc[rows.index[2], segments().columns] = np.nan
    found = segments().predict(rows)
    assert found["cluster"].iloc[0] >= 0 and found["cluster"].tolist()[1:] == [-1, -1]
    np.testing.assert_array_equal(found["confidence"][1:], [0, np.nan])


def test_a_hole_does_not_make_a_row_unlike_the_others():
    random = np.random.default_rng(0)
    X = random.lognormal(0, 1.5, (60, 1)) * random.normal(1, 0.01, (60, 8))
    holed = np.where(random.random(X.shape) < 0.1, np.nan, X)
    result = kdash.analyze(X, algorithms="ward", criteria="silhouette", k=2)
    assert (result.predict(holed)["cluster"] == -1).sum() == (
        result.predict(X)["cluster"] == -1
    ).sum()


def test_batches_of_the_same_population_raise_no_alarm():
    for size in (1, 5, 20, 100):
        for start in range(0, 8 * size, size):
            assert segments().predict(NEW[start : start + size]).attrs["drift"] == []
    assert (segments().predict(NEW)["cluster"] == -1).mean() < 0.005


@pytest.mark.parametrize(("factor", "words"), [(100, "times as large"), (0.01, "of what it was")])
def test_money_in_other_units_is_reported(factor, words):
    told = drift(NEW[:40].assign(spend=NEW["spend"] * factor))[1]
    assert told.startswith("'spend' is about") and words in told and "'age'" not in told


def test_shifted_shares_and_lost_answers_are_reported():
    online = NEW[(NEW["online share"] > 0.5) | (NEW.index % 5 == 0)]
    told = drift(online)[1]
    assert "The shares have shifted" in told and "'online share' is higher" in told
    told = drift(NEW.assign(**{"reads newsletter": "Klingon"}))[1]
    assert "'reads newsletter' is missing or not understood in 100%" in told


def unpacked(path):
    body = gzip.decompress(path.read_bytes().partition(b"\n")[2])
    return body, [each for each in np.load(BytesIO(body)).values() if each.dtype.kind == "f"]


def test_a_model_is_small_keeps_the_names_and_labels_as_its_result_does(tmp_path):
    segments().save(path := tmp_path / "model.kdash", data=False)
    model = kdash.load(path)
    assert path.stat().st_size < 200_000 and model.names == dict(enumerate("ABCD"))
    assert model.predict(NEW).equals(segments().predict(NEW))
    assert not any(word in unpacked(path)[0] for word in (b"C10", b"customer", b"region", b"North"))
    with pytest.raises(AttributeError, match="saved without its data"):
        model.labels  # noqa: B018


@pytest.mark.parametrize("options", [{}, {"algorithms": "kmeans", "criteria": "elbow", "k": 4}])
def test_a_model_holds_no_row_not_even_a_lone_one(options, tmp_path):
    X = np.vstack([b3()[0], [[80, 80]]])
    kdash.analyze(X, scale="none", **options).save(path := tmp_path / "model.kdash", data=False)
    points = np.vstack([each for each in unpacked(path)[1] if each.shape[1:] == (2,)])
    assert len(points) > 20 and cdist(points, X).min() > 1e-4


def test_a_pickled_estimator_holds_no_id_and_still_predicts():
    table = pd.DataFrame(b3()[0], [f"index{i}" for i in range(150)], ["x", "y"])
    model = kdash.AutoCluster().fit(table.assign(who=[f"person{i}" for i in range(150)]))
    pickled = pickle.dumps(model)
    assert (
        b"person" not in pickled
        and b"index1" not in pickled
        and table["x"].iloc[7].tobytes() not in pickled
    )
    assert pickle.loads(pickled).predict(table[["y", "x"]]).tolist() == model.labels_.tolist()
    assert model.result_.labels.index.equals(table.index)
