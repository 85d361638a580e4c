"""Tables that count as large under lowered limits."""

import numpy as np
import pandas as pd

from kdash.data import limits

ROWS = 12_000
QUICK = {"algorithms": "kmeans", "criteria": "silhouette", "k_max": 4, "max_rows": 500}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]


def lower_limits(patch):
    lowered = {"WHOLE_ROWS": 2_000, "SAMPLE_ROWS": 1_500, "FEWEST_SAMPLED": 500, "BATCH_ROWS": 512}
    for name, value in lowered.items():
        patch.setattr(limits, name, value)


def customers(rows=ROWS):
    """Three groups, sorted by group, with columns of every kind."""
    random = np.random.default_rng(0)
    group = np.sort(random.choice(3, rows, p=[0.6, 0.3, 0.1]))
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "y"])
    table += np.array([(0, 0), (14, 0), (0, 14)])[group]
    table.loc[::997, ["x", "y"]] = np.nan
    return table.assign(
        id=pd.array(2**60 + np.arange(rows), "Int64"),
        kind=np.array(["a", "b", "c"])[group],
        plan=pd.Categorical(random.choice(["gold", "basic"], rows, p=[0.2, 0.8])),
        member=pd.array(random.choice([True, False, None], rows), "boolean"),
        joined=pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(np.arange(rows), unit="h"),
    )


def write_folder(
    table, folder, cuts=(0, 7, 7, 300, 310, 320, 330, 340, 350, 360, 9_000), **options
):
    """In files of very unequal size, one of them empty, whose names sort wrongly as text."""
    folder.mkdir()
    for i, (start, stop) in enumerate(zip(cuts, [*cuts[1:], len(table)], strict=True)):
        table[start:stop].to_parquet(folder / f"part.{i}.parquet", **options)
    (folder / "_SUCCESS").touch()
    return folder
