"""What costs time for every row: reading a file, and all that follows an answer."""

import gzip
import io
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

import kdash
from benchmarks.speed.measuring import Bench, clusters, seconds, times
from kdash.data import DataOptions, prepare, read
from kdash.data.export import write_labels
from kdash.engine.cache import SHARED

_SIZES = (1_000, 100_000, 1_000_000)


def _floats(n):
    return pd.DataFrame(clusters(n, 10)[0].round(6), columns=list("abcdefghij"))


def _integers(n):
    values = np.random.default_rng(0).integers(5_000, size=(n, 10))
    return pd.DataFrame(values, columns=list("abcdefghij"))


def _mixed(n):
    """Customers: IDs, dates, categories, quoted text, skewed money and missing cells."""
    random = np.random.default_rng(0)
    group = random.integers(4, size=n)

    def holed(values, share):
        return np.where(random.random(n) < share, np.nan, values)

    return pd.DataFrame(
        {
            "customer_id": "C" + pd.Series(range(n)).astype(str),
            "joined": random.choice(pd.date_range("2015-01-01", periods=3_000).astype(str), n),
            "region": random.choice(["North", "South", "East", "West"], n),
            "plan": random.choice(["basic", "plus", "pro, annual", None], n),
            "age": random.integers(18, 50, n) + 8 * group,
            "income": holed(random.lognormal(10 + 0.3 * group, 0.5).round(2), 0.05),
            "spend": random.lognormal(4 + group, 1).round(2),
            "visits": random.poisson(3 + 6 * group),
            "score": holed(random.normal(group, 1).round(3), 0.02),
            "comment": random.choice(['Said "fine", then left', "Asked for a refund", None], n),
        }
    )


def reading(bench: Bench):
    """A million rows of ten columns, from a path to a typed table."""
    kinds = {
        "Floats": (_floats, ",", "."),
        "Integers": (_integers, ",", "."),
        "IDs, dates, categories, quotes, missing cells": (_mixed, ",", "."),
        "Semicolons and decimal commas": (_floats, ";", ","),
    }
    cores = pa.cpu_count()
    pa.set_cpu_count(bench.threads)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for kind, (make, separator, decimal) in kinds.items():
            text = make(_SIZES[-1] // 10).to_csv(sep=separator, decimal=decimal, index=False)
            header, body = text.split("\n", 1)
            path.write_text("\n".join([header, body * 10]))
            told = {
                "parse_options": pyarrow.csv.ParseOptions(delimiter=separator),
                "convert_options": pyarrow.csv.ConvertOptions(decimal_point=decimal),
            }
            jobs = (
                partial(read, path),
                partial(pyarrow.csv.read_csv, path, **told),
                partial(pd.read_csv, path, sep=separator, decimal=decimal),
            )
            ours, arrow, pandas = (bench.time(job, 3)[0] for job in jobs)
            yield {
                "File": kind,
                "kdash": seconds(ours),
                "pyarrow": seconds(arrow),
                "pandas": seconds(pandas),
                "kdash / pyarrow": times(ours / arrow),
            }
    pa.set_cpu_count(cores)


def _ours(bench, table, folder):
    """The seconds of each step, in the order in which a user takes them."""
    SHARED.clear()
    taken = {"prepare": bench.time(lambda: prepare(table, DataOptions()))[0]}
    taken["segment"], result = bench.time(lambda: kdash.segment(table, n_jobs=bench.threads))
    result.predict(table[:100])  # the model is made once
    steps = {
        "predict": lambda: result.predict(table),
        "profile": result.profile,
        "write labels": lambda: write_labels(
            result.dataset, result.labels, result.row_confidence, folder / "labels.csv"
        ),
        "save": lambda: result.save(folder / "result.kdash"),
        "load": lambda: kdash.load(folder / "result.kdash"),
        "describe": result.describe,
        "report": lambda: result.report(folder / "report.html"),
        "validate": lambda: kdash.validate(table, result.labels, n_jobs=bench.threads),
    }
    return taken | {name: bench.time(step)[0] for name, step in steps.items()}, result


def _theirs(bench, table, result):
    """With the columns given, and k-means at each k that `segment` offers, but no test of any."""
    columns, labelled = result.columns, table.assign(cluster=result.labels)
    ranks = make_pipeline(SimpleImputer(strategy="median"), QuantileTransformer())
    front = make_column_transformer((ranks, columns))
    taken = {}
    taken["prepare"], X = bench.time(lambda: front.fit_transform(table))
    sweep, fits = bench.time(
        lambda: [KMeans(k, n_init=3, random_state=0).fit(X) for k in range(3, 7)]
    )
    taken["segment"] = taken["prepare"] + sweep
    taken["save"], saved = bench.time(lambda: gzip.compress(pickle.dumps((labelled, X, fits)), 1))

    def profile():
        groups = labelled.groupby("cluster")
        shares = [groups[c].value_counts(normalize=True) for c in ("region", "plan") if c in table]
        return groups[columns].median(), table[columns].median(), shares

    steps = {
        "predict": lambda: fits[1].predict(front.transform(table)),
        "profile": profile,
        "write labels": lambda: labelled.to_csv(io.BytesIO(), index=False),
        "load": lambda: pickle.loads(gzip.decompress(saved)),
    }
    return taken | {name: bench.time(step)[0] for name, step in steps.items()}


def scaling(bench: Bench):
    """Growth is the larger of the two factors per tenfold rows. The peer has a million."""
    with tempfile.TemporaryDirectory() as folder:
        for kind, make in {"Numbers": _floats, "Mixed": _mixed}.items():
            _ours(bench, make(300), Path(folder))  # loads the kernels
            runs = []
            for n in _SIZES:
                taken, result = _ours(bench, table := make(n), Path(folder))
                runs.append(taken)
            theirs = _theirs(bench, table, result)
            for step in runs[0]:
                ours = np.array([taken[step] for taken in runs])
                growth = (ours[1:] / ours[:-1]) ** (1 / np.diff(np.log10(_SIZES)))
                peer = theirs.get(step)
                yield {
                    "Table": kind,
                    "Step": step,
                    **{f"{n:,} rows": seconds(x) for n, x in zip(_SIZES, ours, strict=True)},
                    "Growth": times(growth.max()),
                    "pandas, scikit-learn": seconds(peer) if peer else "",
                    "Ratio": times(peer / ours[-1]) if peer else "",
                }
