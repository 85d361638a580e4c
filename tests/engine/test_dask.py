"""A real cluster of two worker processes on loopback. The last tests break it, so order matters."""

import logging
import os
import signal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster, get_task_stream

import kdash
from kdash.cli import run as command
from kdash.data import prepare
from kdash.engine import remote
from kdash.engine.cache import MemoryCache
from kdash.engine.options import split_options
from kdash.engine.run import run
from kdash.engine.runner import Runner
from kdash.errors import DataError
from kdash.result import Result
from tests.large.folders import FLAGS, QUICK, customers, lower_limits, write_folder
from tests.support import blobs

X, _ = blobs([(0, 0, 0), (9, 0, 0), (0, 9, 0)], size=100)
OPTIONS = {"algorithms": ["kmeans", "ward", "average"], "criteria": ["gap", "pac"], "k_max": 5}


def analyse(**runner):
    data_options, spec, _ = split_options({**OPTIONS, "references": 8, "resamples": 20})
    return Result(run(prepare(X, data_options), spec, Runner(memory=MemoryCache(), **runner)))


@pytest.fixture(scope="module")
def expected():
    return analyse(n_jobs=1)


@pytest.fixture(scope="module")
def cluster(expected):  # after the kernels are compiled, so that workers load them
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        yield local


@pytest.fixture
def client(cluster):
    with Client(cluster, set_as_default=False) as connected:
        yield connected


def test_a_result_uses_its_cluster_while_that_is_open_and_threads_afterwards(client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        result = kdash.analyze(X, criteria="elbow", k_max=3, resamples=3, seed=71, executor=own)
        with get_task_stream(own) as stream:
            kdash.diagnostics.consensus(result)
        assert len(stream.data) >= 3
    assert len(kdash.diagnostics.gap(result)) == 3


def test_a_cluster_gives_the_same_numbers_and_gets_the_data_once(client, expected, monkeypatch):
    sent, submit = [], client.submit

    def spy(function, *arguments, **options):
        sent.extend(value for value in (*function.args, *arguments) if hasattr(value, "X"))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", spy)
    with get_task_stream(client) as stream:
        result = analyse(executor=client)
    pd.testing.assert_frame_equal(result.curves, expected.curves, check_exact=True)
    pd.testing.assert_series_equal(result.labels, expected.labels)
    assert len({task["worker"] for task in stream.data}) == 2
    assert len(sent) == 1


def test_a_client_closed_mid_run_stops_it_and_the_next(client, caplog):
    with pytest.raises(DataError, match="Dask cluster closed"):
        analyse(executor=client, on_progress=lambda step: step.done == 3 and client.close())
    with pytest.raises(DataError, match="Dask cluster closed"):
        analyse(executor=client)
    # Below a warning is the scheduler's own account of the lost connection, which no user sees.
    assert not [r for r in caplog.records if r.exc_info and r.levelno >= logging.WARNING]


@pytest.fixture
def empty(monkeypatch):
    """A cluster without workers. Those that it gets are threads, which start at once."""
    monkeypatch.setattr(remote, "_EMPTY_SECONDS", 0.2)
    monkeypatch.setattr(remote, "_LOOK_SECONDS", 0)
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **where) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


def test_a_cluster_without_workers_gives_one_line(empty, tmp_path, capsys):
    with pytest.raises(DataError, match="has had no workers"):
        analyse(executor=empty)
    pd.DataFrame(X + 1).to_csv(table := tmp_path / "table.csv", index=False)
    assert command(["choose", str(table), "--scheduler", empty.scheduler.address]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "has had no workers" in line


def test_losing_all_workers_mid_run_stops_it(empty):
    empty.cluster.scale(1)
    empty.wait_for_workers(1)
    [worker] = empty.cluster.workers.values()

    def lose_it(step):
        if step.label == "Resamples" and step.done == 0:
            empty.cluster.sync(worker.close)

    with pytest.raises(DataError, match="has had no workers"):
        analyse(executor=empty, on_progress=lose_it)
    assert worker.state.executed_count


def test_an_adaptive_cluster_is_waited_for(empty, expected):
    empty.cluster.adapt(minimum=0, maximum=1, interval="1s")
    steps = []
    result = analyse(executor=empty, on_progress=lambda step: steps.append(step.label))
    assert "Waiting for Dask workers" in steps
    pd.testing.assert_frame_equal(result.curves, expected.curves, check_exact=True)


def test_workers_write_a_large_table_once_though_one_is_killed(client, tmp_path, monkeypatch):
    lower_limits(monkeypatch)
    table, struck = customers(), tmp_path / "struck"
    folder = write_folder(table, tmp_path / "table", row_group_size=1_000)
    kdash.analyze(folder, **QUICK).write_labels(tmp_path / "local.parquet")

    def die_in_mid_file():
        write, writers = pq.ParquetWriter.write_table, []

        def dying(writer, batch):
            write(writer, batch)
            writers.append(writer)
            # It has finished one part, and begun another.
            if len(set(writers)) == 2 and not struck.exists():
                struck.touch()
                os.kill(os.getpid(), signal.SIGKILL)

        pq.ParquetWriter.write_table = dying

    async def measured(future):
        received.append(await future)
        return received[-1]

    received = []
    client.run(die_in_mid_file)
    with monkeypatch.context() as patch:
        patch.setattr(remote, "_value", measured)
        patch.delattr(pq.ParquetFile, "iter_batches")  # so this process cannot read a row
        patch.delattr(pq.ParquetWriter, "write_table")  # nor write one
        where = "--scheduler", client.scheduler.address, "--labels", tmp_path / "out.parquet"
        assert command(["choose", str(folder), *FLAGS, *map(str, where)]) == 0
    assert struck.exists()
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written[table.columns], table)
    pd.testing.assert_frame_equal(written, pd.read_parquet(tmp_path / "local.parquet"))
    assert sorted(os.listdir(tmp_path)) == ["local.parquet", "out.parquet", "struck", "table"]
    assert [len(each) for each in received if isinstance(each, pa.Table)] == [1_500]
    assert {type(each).__name__ for each in received} >= {"Totals"}
    assert not any(isinstance(each, pd.DataFrame) for each in received)
    client.wait_for_workers(2)


def test_killing_a_worker_mid_run_changes_nothing(client, expected):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_one(step):
        if step.label == "Resamples" and step.done == 1 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = analyse(executor=client, on_progress=kill_one)
    assert not victims
    pd.testing.assert_frame_equal(result.curves, expected.curves, check_exact=True)
    pd.testing.assert_series_equal(result.labels, expected.labels)
