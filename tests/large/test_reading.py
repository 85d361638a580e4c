"""Folders as people really save them give the rows of the table, or a message with the cause."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kdash
from kdash.data import DataOptions, limits
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.large.table import opened
from tests.large.folders import QUICK, write_folder


def sample_of(data, seed=0):
    return opened(data, Runner()).sample(Runner(), DataOptions(), seed, 0).table


def read_whole(folder):
    return opened(folder, Runner()).whole(Runner()).contents[0].to_pandas()


def test_the_sample_is_fair_and_does_not_depend_on_the_files(table, folder, tmp_path):
    sample = sample_of(folder)
    assert sample.index.is_unique and len(sample) == 1_500
    pd.testing.assert_frame_equal(sample, table.loc[sample.index])
    shares = sample["kind"].value_counts(normalize=True)
    assert np.allclose(shares, [0.6, 0.3, 0.1], atol=3.5 * np.sqrt(0.25 / 1_500))
    pd.testing.assert_frame_equal(sample_of(write_folder(table, tmp_path / "one", [0])), sample)
    assert not sample_of(folder, seed=1).index.equals(sample.index)


def test_a_rare_group_in_one_file_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLE_ROWS", 100_000)
    monkeypatch.setattr(limits, "BATCH_ROWS", 2**17)
    truth = np.repeat([0, 2, 1], [120_000, 200, 79_800])
    X = np.random.default_rng(0).normal(size=(len(truth), 3)) + 15 * np.eye(3)[truth]
    folder = write_folder(pd.DataFrame(X, columns=[*"xyz"]), tmp_path / "t", [0, 120_000, 120_200])
    result = kdash.analyze(folder, max_rows=2_000)
    assert result.k == 3 and result.labels.min() == 0
    assert kdash.compare(result.labels, truth)["error_rate"] == 0


def test_a_column_that_counts_the_rows_is_known_in_a_sample_too(table, tmp_path):
    counting = table[["x", "y"]].assign(ticket=1_001 * table.index)
    assert kdash.analyze(write_folder(counting, tmp_path / "t"), **QUICK).columns == ["x", "y"]


def test_hive_folders_become_categories(tmp_path):
    table = pd.DataFrame(
        {"x": [1.0, 2, 3], "year": [2024, 2025, 2025], "shop": ["007", "a/b", None]}
    )
    table.to_parquet(tmp_path / "t", partition_cols=["year", "shop"], index=False)
    found = read_whole(tmp_path / "t").sort_values("x", ignore_index=True)
    assert found["year"].dtype == "category"
    pd.testing.assert_frame_equal(found.astype(table.dtypes), table)


def test_types_that_differ_only_by_accident_are_one(tmp_path):
    parts = [
        {"n": pa.array([1], pa.int32()), "word": pa.array([None], pa.float64()), "f": [None]},
        {"word": pa.array(["a"]).dictionary_encode(), "n": [2.5], "f": [True]},
        {"n": [None], "word": pa.array(["b"], pa.large_string()), "f": [False]},
    ]
    for i, part in enumerate(parts):
        pq.write_table(pa.table(part), tmp_path / f"{i:06}_0")
    (tmp_path / "README.md").write_text("Sales")
    table = opened(tmp_path, Runner()).whole(Runner())
    expected = {"n": [1, 2.5, None], "word": [None, "a", "b"], "f": [None, True, False]}
    assert table.contents[0].to_pydict() == expected
    assert table.notes == ("Passed over 1 file without Parquet data: 'README.md'.",)


@pytest.mark.parametrize("name", ["customer", None])
def test_an_index_is_kept_though_pandas_stores_it_in_some_files_only(name, tmp_path):
    table = pd.DataFrame({"x": np.arange(8.0)}, pd.RangeIndex(100, 108, name=name))
    parts = table[:3], table.iloc[[7, 3, 4]], table[5:7]
    for i, part in enumerate(parts):
        part.to_parquet(tmp_path / f"{i}.parquet")
    pd.testing.assert_frame_equal(read_whole(tmp_path), pd.concat(parts))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"x": [1.0]}, "'b.parquet' lacks 'y', which 'a.parquet' has"),
        ({"x": [1.0], "y": [1], "z": [1]}, "'a.parquet' lacks 'z'"),
        ({"x": ["1"], "y": [1]}, "'x' is double in 'a.parquet' and string in 'b.parquet'"),
        ({"x": [2**60 + 1], "y": [1]}, "'x' of 'b.parquet' does not fit"),
        (b"PAR1 cut short", "'b.parquet' is damaged"),
    ],
)
def test_files_that_do_not_match_are_named(second, cause, tmp_path):
    pq.write_table(pa.table({"x": [1.5], "y": [1]}), tmp_path / "a.parquet")
    if isinstance(second, bytes):
        (tmp_path / "b.parquet").write_bytes(second)
    else:
        pq.write_table(pa.table(second), tmp_path / "b.parquet")
    with pytest.raises(DataError, match=cause):
        kdash.analyze(tmp_path)


def test_folders_without_a_plain_table_are_refused(table, tmp_path):
    with pytest.raises(DataError, match="holds no Parquet file"):
        kdash.analyze(tmp_path)
    table[:0].to_parquet(tmp_path / "a.parquet")
    with pytest.raises(DataError, match="has no rows"):
        kdash.analyze(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="Delta"):
        kdash.analyze(tmp_path)


def test_a_small_folder_gives_what_one_file_gives(table, tmp_path):
    small = table[::10].reset_index(drop=True)
    small.to_parquet(tmp_path / "one.parquet")
    parts = kdash.analyze(write_folder(small, tmp_path / "parts", [0, 5, 700]), **QUICK)
    one = kdash.analyze(tmp_path / "one.parquet", **QUICK)
    assert parts.notes == one.notes
    pd.testing.assert_series_equal(parts.labels, one.labels)
    pd.testing.assert_frame_equal(parts.profile(), one.profile())
    for name, result in {"a": parts, "b": one}.items():
        result.write_labels(tmp_path / f"{name}.parquet")
        result.write_labels(tmp_path / f"{name}.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    first, second = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in "ab")
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(first[small.columns], small)


def test_dask_reads_the_labels_though_a_category_is_empty_in_one_file(table, tmp_path):
    (folder := tmp_path / "t").mkdir()
    table[:6_000].assign(plan=None).to_parquet(folder / "a.parquet")
    table[6_000:].to_parquet(folder / "b.parquet")
    kdash.analyze(folder, **QUICK).write_labels(tmp_path / "out.parquet")
    plans = dd.read_parquet(tmp_path / "out.parquet").compute()["plan"]
    assert plans[:6_000].isna().all() and plans[6_000:].tolist() == table["plan"][6_000:].tolist()


def test_a_text_file_gets_its_types_as_parquet(tmp_path):
    lines = [f"{i % 2 * 9 + i / 100},{i:03},{'n/a' if i == 3 else i % 7}" for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["x,zip,y", *lines]))
    kdash.analyze(tmp_path / "t.csv", **QUICK).write_labels(tmp_path / "t.parquet")
    row = pd.read_parquet(tmp_path / "t.parquet").iloc[3]
    assert row[["x", "zip", "y"]].tolist() == [9.03, "003", "n/a"]


def test_one_file_beyond_the_limits_goes_the_same_way(table, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10_000)
    table.to_parquet(tmp_path / "t.parquet", row_group_size=700)
    one, parts = (kdash.analyze(data, **QUICK) for data in (tmp_path / "t.parquet", folder))
    pd.testing.assert_series_equal(one.labels, parts.labels)
