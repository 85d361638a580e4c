"""What is said and written of a sampled table holds for all its rows."""

import json
import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kdash
from kdash.cli import run
from kdash.engine.census import Tally
from kdash.errors import DataError, DriftWarning
from kdash.ui.request import first_request
from tests.large.folders import FLAGS, QUICK, ROWS, write_folder


@pytest.fixture(scope="module")
def result(folder):
    return kdash.analyze(folder, **QUICK)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def carry_out(*arguments, status=0):
        assert run(list(map(str, arguments))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    monkeypatch.chdir(tmp_path)
    return carry_out


def test_labels_are_the_whole_tables(result, table):
    expected = table["kind"].map({"a": 0, "b": 1, "c": 2}).where(table["x"].notna(), -1)
    pd.testing.assert_series_equal(result.labels, expected.rename("cluster"))
    assert result.row_confidence.isna().equals(table["x"].isna())
    assert len(result.sample.labels) == 1_500
    assert result.describe()["rows"].to_dict() == expected.value_counts().to_dict()
    assert "13 rows without usable values" in result.describe().loc[-1, "sentence"]


def test_the_profile_is_that_of_all_rows(result, table):
    profile, groups = result.profile(), table.groupby(result.labels)
    for cluster, rows in [*groups, ("all", table)]:
        own = profile[cluster]
        assert own["size", "rows"] == len(rows)
        assert own["plan", "share of gold"] == pytest.approx((rows["plan"] == "gold").mean())
        assert own["member", "share of True"] == pytest.approx(rows["member"].mean())
        if cluster != -1:
            assert (rows["x"].dropna() < own["x", "median"]).mean() == pytest.approx(0.5, abs=0.002)
    assert "all 12,000 rows" in profile.attrs["note"]


@given(st.lists(st.integers(0, 4_000), min_size=1, max_size=5), st.integers(0, 99))
def test_tallies_add_up(sizes, seed):
    random = np.random.default_rng(seed)
    parts = [random.lognormal(random.normal(), size=size).round(2) for size in sizes]
    tally = Tally.merged(Tally.of(np.append(part, np.nan), [1.0]) for part in parts)
    values = np.sort(np.concatenate(parts))
    assert (tally.count, tally.hits[1.0]) == (len(values), np.sum(values == 1))
    assert tally.total == pytest.approx(values.sum())
    if len(values) <= 1_001:
        assert np.array_equal(tally.values, values)
    else:
        low, high = np.quantile(values, [0.499, 0.501], method="inverted_cdf")
        assert low <= np.median(tally.values) <= high


def test_a_median_in_the_gap_between_clusters_is_close():
    random = np.random.default_rng(0)
    parts = random.normal(0, 1, 200_100), random.normal(20, 1, 200_000)
    found = np.median(Tally.merged(map(Tally.of, parts)).values)
    # 50 rows into a tail, the points are 10 rows apart. Evenly spaced, they would be 200 apart.
    assert np.sum(np.concatenate(parts) < found) == pytest.approx(200_050, abs=10)


def test_another_k_and_names_are_counted_too(result):
    other = result.at(2).rename(["many", "few"])
    assert other.labels.equals(result.partition(2)) and len(other.labels) == ROWS
    assert other.profile().loc[("size", "rows"), "few"] == np.sum(other.labels == 1)
    assert len(kdash.extend(result, "ward").labels) == ROWS


def test_outliers_that_the_sample_lacks_are_counted(table, result, tmp_path):
    wild, unseen = table.copy(), table.index.difference(result.sample.labels.index)[5:10]
    wild.loc[unseen, "x"] = 1e4
    folder = write_folder(wild, tmp_path / "wild")
    found = kdash.analyze(folder, max_rows=500)
    assert (found.labels[unseen] == -1).all()
    assert any("5 rows of the whole table" in note for note in found.notes)
    segments = kdash.segment(folder, k=3, max_rows=500, resamples=5)
    segments.write_labels(tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert (written["cluster"] == -1).equals(wild["x"].isna())
    assert written.index[written["extreme"]].equals(unseen)


def test_the_command_gives_back_every_cell_in_order(command, folder, table, result, tmp_path):
    outputs = "--labels=out.parquet", "--report=out.html", "--save=m.kdash", "--names=a,b,c"
    answer = json.loads(command("choose", folder, *FLAGS, *outputs, "--json"))
    written = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(written[table.columns], table)
    assert list(written)[-3:] == ["cluster", "cluster_name", "confidence"]
    assert written["cluster"].equals(result.labels)
    assert written["cluster_name"].equals(table["kind"].where(table["x"].notna()))
    assert dd.read_parquet("out.parquet").compute()["id"].tolist() == table["id"].tolist()
    counts = written["cluster"].value_counts()
    assert (answer["rows"], answer["sample"], answer["unassigned"]) == (ROWS, 1_500, counts[-1])
    assert answer["sizes"] == counts[[0, 1, 2]].tolist()
    report = (tmp_path / "out.html").read_text()
    assert "12,000 rows, grouped" in report and f"{counts[0]:,} rows" in report
    assert "those of a sample of 1,500 of 12,000 rows" in report  # at the other k

    command("assign", "m.kdash", "out.parquet", "--labels", "again.parquet")
    again = pd.read_parquet("again.parquet")
    assert again["cluster (2)"].equals(again["cluster"])
    assert sorted(os.listdir()) == ["again.parquet", "m.kdash", "out.html", "out.parquet"]


def test_drift_is_that_of_all_rows(command, folder, table, result, tmp_path):
    result.save("m.kdash", data=False)
    assert json.loads(command("assign", "m.kdash", folder, "--json"))["drift"] == []
    moved = table.assign(y=table["y"].where(table.index < 8_000))
    moved.to_parquet("moved.parquet")
    parts = write_folder(moved, tmp_path / "moved")
    found, expected = (command("assign", "m.kdash", d, "--json") for d in (parts, "moved.parquet"))
    assert json.loads(found) == json.loads(expected) and "'y' is missing" in found
    with pytest.warns(DriftWarning, match="'y' is missing"):
        assert len(result.predict(parts)) == ROWS
    renamed = write_folder(table.rename(columns={"y": "Y"}), tmp_path / "renamed")
    assert "Is 'Y' meant" in command("assign", "m.kdash", renamed, status=2)


def test_a_dask_frame_gives_the_same_and_stays_lazy(result, table, tmp_path):
    indexed = table.set_axis(pd.Index([f"r{i:05}" for i in range(ROWS)], name="key"))
    frame = dd.from_pandas(indexed, npartitions=5)
    found = kdash.analyze(frame, **QUICK)
    expected = result.labels.set_axis(frame.index.compute())
    pd.testing.assert_series_equal(
        frame.assign(c=found.labels).compute()["c"], expected.rename("c")
    )
    pd.testing.assert_series_equal(result.predict(frame)["cluster"].compute(), expected)
    found.write_labels(tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written[table.columns], frame.compute(), check_index_type=False)

    again = kdash.analyze(dd.read_parquet(tmp_path / "out.parquet")[["x", "y"]], **QUICK)
    with pytest.raises(DataError, match="is an input"):
        again.write_labels(tmp_path / "out.parquet")
    few = kdash.analyze(frame[frame["id"] % 20 == 0], **QUICK)
    assert few.labels.compute().equals(expected[table["id"].mod(20).eq(0).to_numpy(bool)])


@pytest.mark.parametrize("stop", [OSError(28, "full"), signal.SIGINT, signal.SIGTERM])
def test_a_run_that_stops_leaves_the_earlier_output(stop, command, folder, tmp_path, monkeypatch):
    command("choose", folder, *FLAGS, "--labels=out.parquet", "--k=2")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    write, count = pq.ParquetWriter.write_table, iter(range(ROWS))

    def stopping(writer, batch):
        if next(count) == 12:
            if isinstance(stop, OSError):
                raise stop
            signal.raise_signal(stop)
        write(writer, batch)

    with monkeypatch.context() as patch:
        patch.setattr(pq.ParquetWriter, "write_table", stopping)
        status = 2 if isinstance(stop, OSError) else 130
        said = command("choose", folder, *FLAGS, "--labels=out.parquet", status=status)
    assert status == 130 or "No space left" in said
    assert os.listdir() == ["out.parquet"]
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_only_earlier_labels_are_replaced(command, folder, table, result, tmp_path):
    def refused(target):
        return command("choose", folder, *FLAGS, "--labels", target, status=2)

    assert "written as Parquet" in refused("out.csv")
    assert "part of the input" in refused(folder / "out.parquet")
    mine = tmp_path / "mine.parquet"
    mine.mkdir()
    table[:5].to_parquet(mine / "part-00000.parquet")
    assert "holds 'part-00000.parquet'" in refused(mine)
    result.at(2).write_labels("out.parquet")
    os.rename("out.parquet/part-00000.parquet", "out.parquet/part-00099.parquet")
    result.write_labels("out.parquet")
    assert pd.read_parquet("out.parquet")["cluster"].equals(result.labels)
    assert "is an input" in command("choose", "out.parquet", "--labels=out.parquet", status=2)


def test_a_file_that_changed_between_the_passes_is_named(table, tmp_path):
    result = kdash.analyze(write_folder(table, tmp_path / "t", [0, 6_000]), **QUICK)
    table[:10].to_parquet(tmp_path / "t" / "part.1.parquet")
    with pytest.raises(DataError, match=r"'part\.1\.parquet' has changed"):
        result.write_labels(tmp_path / "out.parquet")
    assert os.listdir(tmp_path) == ["t"]


def test_what_works_on_the_sample_says_so_and_the_rest_is_refused(folder, table, result, tmp_path):
    assert "1,500 sampled of 12,000 rows" in kdash.validate(folder, "kind", **QUICK).reason
    assert first_request(folder, QUICK).dataset.size == "1,500 sampled of 12,000 rows"
    result.sample.save(tmp_path / "sample.kdash")
    assert kdash.load(tmp_path / "sample.kdash").notes[0].startswith("Drew a random sample")
    for cause, call in {
        "score needs every row": lambda: kdash.score(folder, table["kind"]),
        "name of a column": lambda: kdash.validate(folder, table["kind"]),
        "truth must be": lambda: kdash.analyze(folder, truth=table["kind"]),
        "only its rows": lambda: kdash.analyze(folder, cluster="columns"),
        "pairs of rows": lambda: kdash.analyze(folder, must_link=[(0, 1)]),
        "data=False": lambda: result.save(tmp_path / "r.kdash"),
    }.items():
        with pytest.raises(DataError, match=cause):
            call()


def test_min_size_counts_rows_of_the_table(folder):
    assert kdash.analyze(folder, **QUICK, min_size=600).k == 3  # of which the sample has 150
