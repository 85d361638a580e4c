import datetime
import gzip
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import kdash
from kdash.core.algorithm import ALGORITHMS
from kdash.data import Upload
from kdash.data.export import labelled_table, labels_file
from kdash.engine.analysis import analysis_of
from kdash.engine.codec import encode
from kdash.engine.partition import Partition
from kdash.export import archive
from kdash.export.report import report_html
from kdash.result import Result
from tests.support import b3

X, GROUPS = b3()
SAVED = Path(__file__).with_name("saved")


def awkward_table():
    table = pd.DataFrame(X, columns=["x", 7], copy=True)
    table.iloc[3] = np.nan
    cells = [1, "a", None, 2.5, pd.NA, datetime.date(2020, 1, 2), Decimal("1.10"), b"\0", (1, 2)]
    table["mixed"] = pd.Series((cells * 17)[:150], dtype=object)
    table["size"] = pd.Categorical(np.array(["S", "M", "L"])[GROUPS], ["S", "M", "L"], True)
    table["when"] = pd.date_range("2020", periods=150, tz="Europe/Oslo")
    table["count"] = pd.array([None, *range(149)], dtype="Int64")
    table.index = pd.MultiIndex.from_arrays([GROUPS, [f"r{i}" for i in range(150)]], names=["g", 0])
    return table


def assert_same(loaded, result):
    pd.testing.assert_frame_equal(loaded.dataset.table, result.dataset.table, check_exact=True)
    pd.testing.assert_series_equal(loaded.labels, result.labels)
    pd.testing.assert_series_equal(loaded.row_confidence, result.row_confidence)
    pd.testing.assert_frame_equal(loaded.curves, result.curves, check_exact=True)
    pd.testing.assert_frame_equal(loaded.picks, result.picks)
    np.testing.assert_array_equal(analysis_of(loaded).space.X, analysis_of(result).space.X)
    for name, fit in analysis_of(result).fits.items():
        for k in fit.labels:
            assert loaded.partition(k, name).equals(result.partition(k, name))
    for theirs, ours in zip(loaded.alternatives, result.alternatives, strict=True):
        assert (theirs.reason, list(theirs.labels)) == (ours.reason, list(ours.labels))
    assert (repr(loaded), loaded.notes) == (repr(result), result.notes)
    assert (loaded.columns, list(loaded.options)) == (result.columns, list(result.options))


CASES = {
    "awkward table": lambda: (awkward_table(), {"columns": ["x", 7], "truth": "size"}),
    "sampled": lambda: (X, {"max_rows": 100, "truth": pd.Series(GROUPS).astype(str)}),
    "sparse": lambda: (
        sparse.random_array((60, 200), density=0.1, random_state=np.random.default_rng(0)),
        {},
    ),
    "distances": lambda: (cdist(X, X, "cityblock"), {"metric": "precomputed"}),
    "columns": lambda: (X.T, {"cluster": "columns"}),
    "mixture": lambda: (X, {"algorithms": ["mixture", "ward"], "criteria": ["bic", "mojena"]}),
    "own": lambda: (X, {"algorithms": [KMeans(n_init=1), lambda X, k: GROUPS % k, GROUPS]}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_result_comes_back_whole(case, tmp_path):
    data, options = CASES[case]()
    result = kdash.analyze(data, k_max=4, references=3, **options)
    result.save(tmp_path / "saved.kdash")
    assert_same(kdash.load(tmp_path / "saved.kdash"), result)


def test_the_users_own_labels_can_still_be_scored_after_loading(tmp_path):
    kdash.analyze(X, algorithms={"mine": GROUPS}, criteria="elbow").save(tmp_path / "saved")
    loaded = kdash.load(tmp_path / "saved")
    score = analysis_of(kdash.extend(loaded, "mine", "dunn")).score("dunn", "mine")
    assert score.curve.at(3) == pytest.approx(kdash.score(X, GROUPS)["dunn"])


def test_a_failed_save_keeps_the_old_file_and_the_input_is_never_replaced(tmp_path, monkeypatch):
    source, saved = tmp_path / "data.csv", tmp_path / "saved.kdash"
    pd.DataFrame(X, columns=["x", "y"]).to_csv(source, index=False)
    result = kdash.analyze(source, criteria="silhouette")
    with pytest.raises(kdash.DataError, match="never overwrites"):
        result.save(source)
    result.save(saved)

    def full_disk(result):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("kdash.result.to_bytes", full_disk)
    with pytest.raises(kdash.DataError, match="No space"):
        result.save(saved)
    assert kdash.load(saved).k == 3
    assert sorted(tmp_path.iterdir()) == [source, saved]


def test_other_files_are_refused_by_cause():
    good = archive.to_bytes(analysis_of(kdash.analyze(X, criteria="silhouette")))
    foreign = gzip.compress(encode(print, lambda value: ("os:system", "echo")))
    for content, cause in {
        b"x,y\n1,2\n": "not a result",
        good[: len(good) // 2]: "damaged",
        good.replace(b"result %d\n" % archive.VERSION, b"result 99\n", 1): "newer kdash",
        b"kdash result 1\n" + foreign: "damaged",
    }.items():
        with pytest.raises(kdash.DataError, match=cause):
            archive.from_bytes(content, "file")


def test_a_file_saved_in_format_1_opens_whole(tmp_path):
    """The file stands for users' files: never save it anew."""
    result = kdash.load(SAVED / "1-table.kdash")
    assert (result.k, result.confidence) == (3, "high")
    assert result.dataset.table.loc["row 0", "x"] == round(X[0, 0], 3)
    assert result.labels["row 3"] == -1
    assert kdash.compare(np.delete(result.labels.to_numpy(), 3), np.delete(GROUPS, 3))["rand"] == 1
    assert analysis_of(result).known_score("gap").pick.k == 3
    assert result.partition(5, "ward").max() == 4
    result.report(tmp_path / "report.html")
    assert "3 clusters" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_format_1_keeps_the_cells_that_were_no_numbers_and_its_report_hides_them():
    """Saved by kdash 0.1.0, from a CSV with a title and one stray cell: never save it anew."""
    result = kdash.load(SAVED / "1-stray.kdash")
    table = labelled_table(result.dataset, result.labels)
    assert table["y"][7] == "secret diagnosis" and table["y"][8] == round(X[8, 1], 3)
    assert "secret title" in str(result.notes) and "secret" not in report_html(Partition.of(result))


def test_a_loaded_result_writes_the_same_labelled_file():
    lines = [f"{i:04};{x:.2f} €;{y:.3f}".replace(".", ",") for i, (x, y) in enumerate(X)]
    content = "\r\n".join(["code;price;y", *lines]).encode("cp1252")
    result = kdash.analyze(Upload("mine.csv", content), criteria="silhouette")
    loaded = Result(archive.from_bytes(archive.to_bytes(analysis_of(result)), "file"))
    written = labels_file(loaded.dataset, loaded.labels)
    assert b"\r\n".join(line.rpartition(b";")[0] for line in written.splitlines()) == content


def test_a_result_opens_where_its_algorithm_is_not_registered(monkeypatch):
    with monkeypatch.context() as session:
        mine = replace(ALGORITHMS["ward"], name="mine")
        session.setitem(ALGORITHMS, "mine", mine)
        result = kdash.analyze(X, algorithms="mine", criteria="silhouette")
        content = archive.to_bytes(analysis_of(result))
    loaded = Result(archive.from_bytes(content, "file"))
    assert loaded.labels.equals(result.labels)
    assert analysis_of(kdash.extend(loaded, "mine", "dunn")).score("dunn", "mine").pick.k == 3


def test_parts_that_shrink_and_parts_that_do_not_make_one_gzip(monkeypatch):
    body = bytes(3 * 2**19) + np.random.default_rng(0).bytes(2**21)
    monkeypatch.setattr(archive, "encode", lambda *saved: body)
    packed = archive.to_bytes(None).partition(b"\n")[2]
    assert gzip.decompress(packed) == body and len(packed) < 0.8 * len(body)
