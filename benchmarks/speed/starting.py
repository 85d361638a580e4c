"""Whole processes, by the clock: `kdash choose` on first use, and later against a short script."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import kdash
from benchmarks.speed.measuring import Bench, clusters, seconds, times

_SCRIPT = """import sys, pandas
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
X = StandardScaler().fit_transform(pandas.read_csv(sys.argv[1]))
print(max(range(2, 16), key=lambda k: silhouette_score(X, KMeans(k, n_init=10).fit_predict(X))))
"""
_CHOOSE = ("-m", "kdash", "choose")


def _clock(*arguments, **variables) -> float:
    env = {**os.environ, **variables}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=env, capture_output=True, check=True)
    return time.perf_counter() - start


def command(bench: Bench):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "faithful.csv")
        kdash.example("faithful").to_csv(file, index=False)
        turns = [(_clock(*_CHOOSE, file), _clock("-c", _SCRIPT, file)) for _ in range(10)]
    ours, theirs = np.median(turns[1:], axis=0)  # the first turn fills the caches
    yield {
        "Table": "Old Faithful, 272 × 2",
        "`kdash choose`": seconds(ours),
        "Six lines of scikit-learn": seconds(theirs),
        "Ratio": times(theirs / ours),
    }


def compilation(bench: Bench):
    tables = {
        "Old Faithful, 272 × 2": kdash.example("faithful"),
        "Penguins, 344 × 4": kdash.example("penguins"),
        "1,000 × 10": pd.DataFrame(clusters(1_000, 10)[0]).add_prefix("x"),
    }
    for name, table in tables.items():
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(file := Path(folder, "table.csv"), index=False)
            first, *later = (_clock(*_CHOOSE, file, NUMBA_CACHE_DIR=folder) for _ in range(4))
        yield {
            "`kdash choose`": name,
            "The first ever, which compiles": seconds(first),
            "Later": seconds(np.median(later)),
        }
