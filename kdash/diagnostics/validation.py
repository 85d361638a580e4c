"""Labels made elsewhere: which clusters hold, which are one, and which are several."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley import valley_merge
from kdash.algorithms.valley.merging import Pieces
from kdash.algorithms.valley.overlap import as_z, gain_over_one_mode
from kdash.algorithms.valley.pieces import neighbours_of
from kdash.algorithms.valley.separation import discriminant
from kdash.core.labels import adjusted_rand, by_size, cluster_sizes, contingency, count_clusters
from kdash.core.options import MAX_K
from kdash.core.records import NOISE, Tasks
from kdash.core.space import Space
from kdash.core.text import counted, escape, listed, sentences, shorten
from kdash.data.preparation.labels import named_codes
from kdash.diagnostics.projections import thinned
from kdash.diagnostics.tables import Paragraphs
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.errors import DataError
from kdash.verdict.boundaries import unrounded

Standing = Literal["gap", "apart", "unclear", "one"]
_STANDINGS = "one", "unclear", "apart", "gap"
_TESTED_ROWS, _FEWEST_TESTED = 3_000, 5
_TOO_SMALL = "too small", f"With under {_FEWEST_TESTED} rows, it cannot be tested."
_BIMODAL = 2  # standard deviations; two equal normal curves that are closer have one mode
_LEAST_PART = 0.1  # of a cluster; fewer rows are strays, and no reason to split it


@dataclass(frozen=True)
class _Pair:
    first: int
    second: int
    standing: Standing
    valley: float  # the evidence for one, as a z
    separation: float  # between their means along the discriminant, in standard deviations


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """What `kdash.validate` returns. Clusters go by the labels that were given.

    Attributes
    ----------
    clusters : DataFrame
        For each: its `rows`, its `verdict` ("holds", "merge", "split", "unclear" or "too small"),
        the `reason`, its `nearest` cluster, the `separation` from that, and the cluster of kdash's
        `own` that has most of its rows, with their Jaccard `overlap`.
    pairs : DataFrame
        For each pair of neighbours: `first`, `second`, `standing`, `valley` and `separation`.
    holds, split : list
        The clusters with that verdict.
    merge : list of tuple
        The sets of clusters that shade into each other, directly or in a chain.
    own_k : int
        kdash's own number of clusters.
    agreement : float
        The adjusted Rand index with kdash's own labels.
    crosstab : DataFrame
        The rows that each given cluster shares with each of kdash's own.
    headline, reason : str
    """

    clusters: pd.DataFrame
    pairs: pd.DataFrame
    holds: list[object]
    split: list[object]
    merge: list[tuple[object, ...]]
    own_k: int
    agreement: float
    crosstab: pd.DataFrame
    headline: str
    reason: str

    def __repr__(self) -> str:
        lines = (f"{name}: {why}" for name, why in self.clusters["reason"].items())
        return "\n".join([f"{self.headline}. {self.reason}", *lines])

    def _repr_html_(self) -> str:
        table = Paragraphs(self.clusters[["rows", "verdict", "reason", "own", "overlap"]])
        return f"<h3>{escape(self.headline)}</h3><p>{escape(self.reason)}</p>{table._repr_html_()}"


def validation(analysis: Analysis, labels: pd.Series) -> Validation:
    """`labels` follow the rows of the table, and `analysis` is kdash's own of it."""
    dataset, tasks, seed = analysis.dataset, analysis.tasks, analysis.spec.seed
    codes, names = named_codes(labels.iloc[dataset.rows])
    if not 1 <= len(names) <= MAX_K:
        raise DataError(f"The labels have {len(names):,} clusters; kdash takes 1 to {MAX_K}.")
    own = Partition.of(analysis).on_table[dataset.rows]
    rows = thinned(codes, _TESTED_ROWS)
    X = tasks.call("Ties and outliers", unrounded, dataset.space.X[rows], seed)
    large = np.bincount(codes[rows] + 1, minlength=len(names) + 1)[1:] >= _FEWEST_TESTED
    calls = [(X[codes[rows] == c], own[rows][codes[rows] == c], seed) for c in range(len(names))]
    parts = tasks.map("Looking inside clusters", _parts, calls)
    pairs = _neighbours(
        X, codes[rows], {c: parts[c] for c in np.flatnonzero(large).tolist()}, tasks
    )
    joined = np.zeros((len(names),) * 2, dtype=bool)
    for pair in pairs:
        joined[pair.first, pair.second] = pair.standing == "one"
    family = connected_components(joined, directed=False)[1]
    shared, sizes = contingency(codes, own), cluster_sizes(codes)
    overlap = shared / (sizes[:, None] + cluster_sizes(own) - shared)
    lines = []
    for c in range(len(names)):
        mine = [pair for pair in pairs if c in (pair.first, pair.second)]
        near = min(mine, key=_closeness, default=None)
        place = c if near is None else near.first + near.second - c
        other = None if near is None else names[place]
        called = "a part of " * (count_clusters(parts[place]) > 1) + shorten(other)
        verdict, reason = _judged(near, called, parts[c]) if large[c] else _TOO_SMALL
        best = int(shared[c].argmax())
        separation = np.nan if near is None else near.separation
        lines.append((sizes[c], verdict, reason, other, separation, best, overlap[c, best]))
    index = pd.Index(names, dtype=object, name="cluster", tupleize_cols=False)
    headings = ["rows", "verdict", "reason", "nearest", "separation", "own", "overlap"]
    clusters = pd.DataFrame(lines, index, headings, dtype=object)
    clusters = clusters.astype({"rows": int, "separation": float, "own": int, "overlap": float})
    holds, split = (index[clusters["verdict"] == which].tolist() for which in ("holds", "split"))
    merge = [tuple(index[family == f]) for f in np.flatnonzero(np.bincount(family) > 1)]
    agreement = adjusted_rand(codes, own)
    found = analysis.verdict
    reason = sentences(
        *(f"Clusters {listed(map(shorten, group))} shade into each other." for group in merge),
        f"There are several groups within {listed(map(shorten, split))}." * bool(split),
        f"By itself kdash says: {found.headline.lower()}, with {found.confidence} confidence.",
        f"Its labels agree with these to an adjusted Rand of {agreement:.2f}."
        * (found.answer.k > 1),
        f"All of this rests on {dataset.size}." * bool(dataset.source.sampled_from),
        f"The tests used {len(rows):,} of the rows." * (len(rows) < len(codes)),
    )
    return Validation(
        clusters,
        pd.DataFrame(
            [(names[p.first], names[p.second], p.standing, p.valley, p.separation) for p in pairs],
            columns=["first", "second", "standing", "valley", "separation"],
        ),
        holds,
        split,
        merge,
        found.answer.k,
        agreement,
        pd.DataFrame(shared, index).rename_axis(columns="own"),
        f"{len(holds)} of {counted(len(names), 'cluster')} hold{'s' * (len(holds) == 1)}",
        reason,
    )


def _neighbours(
    X: np.ndarray, codes: np.ndarray, parts: dict[int, np.ndarray], tasks: Tasks
) -> list[_Pair]:
    """For each two of the clusters in `parts`, their closest groups.

    Compared whole, a cluster's own valley would pass for one towards its neighbour.
    """
    pieces, owners = np.full(len(X), NOISE), list[int]()
    for cluster, own in parts.items():
        pieces[codes == cluster] = np.where(own == NOISE, NOISE, own + len(owners))
        owners += [cluster] * count_clusters(own)
    closest: dict[tuple[int, int], _Pair] = {}
    for pair in sorted(tasks.call("Valleys", _pairs, X, pieces), key=_closeness):
        if (ends := (owners[pair.first], owners[pair.second]))[0] != ends[1]:
            closest.setdefault(ends, replace(pair, first=ends[0], second=ends[1]))
    return list(closest.values())


def _closeness(pair: _Pair) -> tuple[int, float]:
    return _STANDINGS.index(pair.standing), pair.separation


def _judged(near: _Pair | None, other: str, parts: np.ndarray) -> tuple[str, str]:
    if (count := count_clusters(parts)) > 1:
        shares = listed(f"{size / len(parts):.0%}" for size in cluster_sizes(parts))
        return "split", f"It holds {count} separate groups, with {shares} of its rows."
    if near is None:
        return "holds", "Nothing divides it."
    apart = f"{near.separation:.1f} standard deviations"
    return {
        "gap": ("holds", f"Rows thin out between it and every neighbour, even {other}."),
        "apart": ("holds", f"It is a group of its own, {apart} from its nearest, {other}."),
        "unclear": ("unclear", f"It lies {apart} from {other}: too few rows to say more."),
        "one": ("merge", f"It and {other} are no more apart than two parts of one population."),
    }[near.standing]


def _pairs(X: np.ndarray, labels: np.ndarray) -> list[_Pair]:
    kept = labels != NOISE
    found, codes = np.unique(labels[kept], return_inverse=True)
    if len(found) < 2:
        return []
    pieces = Pieces(X[kept], neighbours_of(X[kept]).core_distance, codes)
    return [
        _Pair(int(found[a]), int(found[b]), *_standing(pieces, (a, b)))
        for a, b in pieces.neighbouring()
    ]


def _standing(pieces: Pieces, pair: tuple[int, int]) -> tuple[Standing, float, float]:
    """An algorithm cuts even one population into parts that differ, so that is the null here."""
    first, second = (pieces.groups[c] for c in pair)
    left, right = discriminant(first.X, second.X)
    spread = np.sqrt((left.var() + right.var()) / 2)
    gap = right.mean() - left.mean()
    separation = float(max(0, gap / spread) if spread else np.inf if gap else 0)
    z = pieces.z(pair) if 0 < separation < np.inf or spread else separation
    if z > C.first_valley_z:
        return "gap", z, separation
    # Two arcs of one ring are far apart on a line, so drawn shapes need a valley.
    if pieces.X.shape[1] <= C.drawn_axes and not (first.convex and second.convex):
        return "one", z, separation
    error = np.sqrt((1 / len(left) + 1 / len(right)) * (1 + C.cut_separation**2 / 8))
    if separation - error > C.cut_separation:
        return "apart", z, separation
    # Humps that the labels do not follow are no evidence for them.
    humps = as_z(np.array(gain_over_one_mode(first.X, second.X) if separation > _BIMODAL else 0))
    if humps > C.two_humps_z:
        return "apart", z, separation
    if humps > 0 and separation > C.normal_cut_separation:
        return "unclear", z, separation
    # A handful of rows shows neither a valley nor a hump, and its distance is uncertain.
    doubt = 2 * error * (min(len(left), len(right)) < C.convex_rows)
    return "unclear" if separation + doubt > C.cut_separation else "one", z, separation


def _parts(X: np.ndarray, own: np.ndarray, seed: int) -> np.ndarray:
    """The separate groups in a cluster, as labels; all 0 if it is whole.

    They are those of kdash's own labels or else of valley merging, which is asked for a clear
    valley since it is run on every cluster.
    """
    if len(X) < 2 * _FEWEST_TESTED:
        return 0 * own

    def large(labels: np.ndarray) -> np.ndarray:
        sizes = np.append(cluster_sizes(labels), 0)[labels]
        return by_size(np.where(sizes >= max(_FEWEST_TESTED, _LEAST_PART * len(X)), labels, NOISE))

    labels = large(own)
    pairs = _pairs(X, labels)
    if not pairs or any(pair.standing not in ("gap", "apart") for pair in pairs):
        found = valley_merge(Space(X), 2, seed).finding
        clear = found.outcome == "repeated rows" or (
            found.valleys is not None and found.valleys.weakest > C.clear_z
        )
        labels = large(found.labels if clear else 0 * own)
    return labels if count_clusters(labels) > 1 else 0 * own
