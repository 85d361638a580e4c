"""Print the tables of docs/performance.md: `python -m benchmarks.speed [TABLE ...] [--write]`."""

import argparse
import re
from pathlib import Path

from benchmarks.speed import (
    against_peers,
    against_r,
    at_scale,
    beyond_memory,
    every_method,
    lanes,
    per_row,
    starting,
    verdict,
)
from benchmarks.speed.measuring import Bench, table

MANUAL = Path(__file__).parents[2] / "docs" / "performance.md"
JOBS = {
    job.__name__: job
    for job in (
        verdict.verdict,
        verdict.many_clusters,
        starting.command,
        starting.compilation,
        every_method.every_criterion,
        every_method.algorithms,
        against_peers.criteria,
        against_peers.sweep,
        against_peers.silhouettes,
        against_r.consensus,
        against_r.methods,
        at_scale.rows,
        at_scale.columns,
        per_row.reading,
        per_row.scaling,
        beyond_memory.folders,
        lanes.lanes,
    )
}

# What a user waits for on a small machine. The others are timed on one core, by CPU time.
ON_TWO_CORES = ("verdict", "many_clusters", "every_criterion", "reading", "folders")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(JOBS)}; by default all")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--threads", type=int, help="for kdash and its peers alike")
    group.add_argument("--write", action="store_true", help="put the tables into the manual")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(JOBS):
        parser.error(f"there is no table {unknown.pop()!r}")
    for name in options.tables or JOBS:
        bench = Bench(options.threads or 1 + (name in ON_TWO_CORES))
        text = table(list(JOBS[name](bench)))
        print(f"{name}\n\n{text}\n", flush=True)
        if options.write:
            place = rf"(<!-- {name} -->\n)(\|.*\n)*"
            page = MANUAL.read_text(encoding="utf-8")
            MANUAL.write_text(re.sub(place, rf"\g<1>{text}\n", page), encoding="utf-8")


if __name__ == "__main__":
    main()
