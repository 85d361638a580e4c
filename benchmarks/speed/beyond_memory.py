"""`kdash choose FOLDER --labels` on 30 million rows, beside Dask reading and rewriting them."""

import contextlib
import io
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed.measuring import Bench, clusters, in_new_process, peak_gib, seconds, times
from kdash.cli import run

_ROWS, _COLUMNS, _BLOCK = 30_000_000, 10, 1_000_000
_RARE = _ROWS // 1_000


def _write(folder: Path, files: int) -> None:
    """Four groups, and a fifth of 0.1% that lies in one row group."""
    labels = np.random.default_rng(0).choice(4, _BLOCK, p=(0.4, 0.3, 0.2, 0.1))
    centres = np.random.default_rng(1).uniform(-10, 10, (5, _COLUMNS))
    schema = pa.schema([(f"x{j}", pa.float64()) for j in range(_COLUMNS)])
    for i, own in enumerate(np.array_split(np.arange(_ROWS // _BLOCK), files)):
        with pq.ParquetWriter(folder / f"{i}.parquet", schema, use_dictionary=False) as writer:
            for block in own:
                groups = np.where((block == 7) & (np.arange(_BLOCK) < _RARE), 4, labels)
                X = np.random.default_rng(2 + block).normal(centres[groups])
                writer.write_table(pa.table(list(X.T), schema=schema))


def _kdash(bench: Bench, folder: Path, out: Path):
    bench.analyze(clusters(2_000, _COLUMNS)[0])  # loads the kernels
    arguments = ["choose", folder, "--labels", out, "--json", "--n-jobs", bench.threads]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        taken, _ = bench.time(lambda: run(list(map(str, arguments))))
    return taken, peak_gib(), json.loads(printed.getvalue())["sizes"]


def _dask(bench: Bench, folder: Path, out: Path):
    import dask
    import dask.dataframe as dd

    with dask.config.set(num_workers=bench.threads):
        taken, _ = bench.time(lambda: dd.read_parquet(folder).to_parquet(out))
    return taken, peak_gib()


def folders(bench: Bench):
    for files in (30, 2):
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch, "table"), Path(scratch, "out.parquet")
            folder.mkdir()
            _write(folder, files)
            ours, memory, sizes = in_new_process(_kdash, bench, folder, out)
            shutil.rmtree(out)
            theirs, their_memory = in_new_process(_dask, bench, folder, out)
        yield {
            "Table": f"{_ROWS:,} × {_COLUMNS} in {files} files",
            "kdash": seconds(ours),
            "Peak memory": f"{memory:.2f} GiB",
            "k found / true": f"{len(sizes)} / 5",
            "Rarest found / true": f"{min(sizes):,} / {_RARE:,}",
            "Dask, rewriting it": f"{seconds(theirs)}, {their_memory:.2f} GiB",
            "Ratio": times(theirs / ours),
        }
