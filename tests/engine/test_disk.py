import ast
import errno
import gc
import io
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kdash.core.records import Fit
from kdash.data import Upload, prepare, read
from kdash.engine import cache as disk
from kdash.engine.cache import MISSING, DiskCache, MemoryCache
from kdash.engine.codec import decode, encode
from kdash.engine.options import split_options
from kdash.engine.run import run
from kdash.engine.runner import Runner
from kdash.errors import Cancelled, DataError
from kdash.result import Result
from tests.support import b3

X, _ = b3()


def analyse(runner):
    data_options, spec, _ = split_options({"k_max": 4, "references": 4, "resamples": 4})
    return Result(run(prepare(X, data_options), spec, runner))


def restarted(folder, **options):
    return Runner(cache=folder, memory=MemoryCache(), **options)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.curves, second.curves, check_exact=True)
    pd.testing.assert_series_equal(first.labels, second.labels)
    assert repr(first) == repr(second)


@pytest.fixture(scope="module")
def expected():
    return analyse(Runner(memory=MemoryCache()))


def test_values_come_back_with_their_types():
    fit = Fit({2: np.array([0, 1], np.int32)}, holes={3: "née"}, notes=("a",))
    plain = [None, True, 2**70, float("inf"), 0.1, "x", (1, [2]), {(1, 2): {3}}, np.float32(0.1)]
    back, fit_back = decode(encode((plain, fit)))
    assert repr(back) == repr(plain)
    assert repr(fit_back) == repr(fit)


@pytest.mark.parametrize("value", [object(), np.array([None]), len, Path("a"), pd.Series([1])])
def test_other_objects_are_not_stored(value, tmp_path):
    with pytest.raises(TypeError):
        encode({"inside": [value]})
    DiskCache(tmp_path).put("key", value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "module, name",
    [("pathlib", "Path"), ("kdash.engine.cache", "Path"), ("kdash.engine.cache", "DiskCache")],
)
def test_only_records_are_rebuilt(module, name):
    layout, archive = json.dumps([f"{module}:{name}", ["dict", []]]).encode(), io.BytesIO()
    np.savez(archive, layout=np.frombuffer(layout, np.uint8))
    with pytest.raises(ValueError, match="not one of kdash's records"):
        decode(archive.getvalue())


def test_a_restart_computes_nothing(tmp_path, expected):
    memory = MemoryCache()
    analyse(Runner(memory=memory))
    analyse(Runner(memory=memory, cache=tmp_path))  # what was in memory already is written too
    again = restarted(tmp_path)
    assert_same(analyse(again), expected)
    assert again.computed == 0


def test_an_interrupted_run_resumes(tmp_path, expected):
    whole = Runner(memory=MemoryCache())
    analyse(whole)
    first = restarted(tmp_path, n_jobs=1, on_progress=lambda p: p.done == 2 and first.cancel())
    with pytest.raises(Cancelled):
        analyse(first)
    second = restarted(tmp_path)
    assert_same(analyse(second), expected)
    assert 0 < second.computed == whole.computed - first.computed < whole.computed


def test_damaged_entries_are_replaced(tmp_path, expected):
    analyse(restarted(tmp_path))
    cut, flipped, emptied, swapped, sound = sorted(tmp_path.iterdir())[:5]
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes(bytes(b ^ (i == 200) for i, b in enumerate(flipped.read_bytes())))
    emptied.write_bytes(b"")
    swapped.write_bytes(sound.read_bytes())
    for computed in (4, 0):
        runner = restarted(tmp_path)
        assert_same(analyse(runner), expected)
        assert runner.computed == computed


def test_a_full_disk_costs_one_warning(tmp_path, expected, monkeypatch, caplog):
    def full(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert_same(analyse(restarted(tmp_path)), expected)
    assert caplog.text.count("No space left") == 1
    assert not list(tmp_path.iterdir())


def test_another_version_reads_nothing(tmp_path, monkeypatch):
    DiskCache(tmp_path).put("key", 1)
    assert DiskCache(tmp_path).get("key") == 1
    monkeypatch.setattr(disk, "code_version", lambda: "newer")
    assert DiskCache(tmp_path).get("key") is MISSING


def test_the_least_recently_used_go_and_the_users_files_stay(tmp_path):
    notes = tmp_path / "notes.kdash"
    notes.write_text("mine")
    cache = DiskCache(tmp_path, max_bytes=100_000)
    for i in range(40):
        cache.put(str(i), np.full(1000, i))
        for path in tmp_path.iterdir():  # file times are too coarse to order these writes
            os.utime(path, (0, path.stat().st_mtime - 10))
        assert cache.get("0")[0] == 0
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 100_000
    assert cache.get("1") is MISSING
    assert cache.get("39")[0] == 39
    assert notes.read_text() == "mine"


def test_caches_that_share_a_folder_read_whole_entries_or_none(tmp_path):
    def churn(seed):
        cache, hits = DiskCache(tmp_path, max_bytes=100_000), 0
        for i in np.random.default_rng(seed).integers(20, size=100):
            cache.put(str(i), np.full(1000, i))
            if (value := cache.get(str(i))) is not MISSING:
                hits += 1
                assert value.tolist() == [i] * 1000
        return hits

    with ThreadPoolExecutor(3) as pool:
        assert min(pool.map(churn, range(3))) > 0


def test_arrays_are_read_in_threads_that_switch_during_garbage_collection():
    entry, file = encode(X), io.BytesIO()
    np.save(file, X)
    readers = [lambda: decode(entry), lambda: read(Upload("x.npy", file.getvalue())).table]

    def switch(phase, info):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(0.001)

    threshold = gc.get_threshold()
    gc.set_threshold(1, 10**6, 10**6)
    gc.callbacks.append(switch)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda reader: reader(), readers * 10))
    finally:
        gc.callbacks.remove(switch)
        gc.set_threshold(*threshold)
    np.testing.assert_array_equal(found, [X] * 20)


def test_a_file_is_refused_as_the_folder(tmp_path):
    (tmp_path / "table.csv").touch()
    with pytest.raises(DataError, match="cannot be the cache folder"):
        DiskCache(tmp_path / "table.csv")
