"""All that it takes to label new rows as a partition's own were labelled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.segmentation import Centres
from kdash.algorithms.valley.membership import density_shares
from kdash.assignment.drift import (
    Margin,
    drifted_columns,
    drifted_shares,
    fit_margins,
    out_of_bounds,
)
from kdash.assignment.prototypes import Prototypes, fenced, fit_prototypes
from kdash.core.labels import count_clusters
from kdash.core.records import NOISE
from kdash.core.text import cluster_name, shorten
from kdash.data import DataOptions, Dataset, Source
from kdash.data.preparation.components import Matrix
from kdash.data.preparation.intake import Intake
from kdash.data.preparation.prepare import replayable
from kdash.data.readers.source import Data
from kdash.diagnostics.projections import thinned
from kdash.engine.partition import Partition
from kdash.kernels.sums import centroids

_BY_CENTRES = ("kmeans", "kmeans_random", "kmeans_random_partition", "kmeans_given", "ik_means")
_LEARNT_ROWS = 10_000
_BLOCK_VALUES = 2**17  # which the processor's cache holds


@dataclass(frozen=True, eq=False)
class Batch:
    """New rows with their labels."""

    source: Source
    table: pd.DataFrame  # cluster, name if any was given, and confidence
    drift: list[str]  # a sentence for each way in which they differ from the fitted rows
    sizes: pd.DataFrame  # by cluster, and last for -1: its name, rows, share, and share before


@dataclass(frozen=True, eq=False)
class Classifier:
    intake: Intake
    prototypes: Prototypes
    centres: Centres | None  # they decide, if they define the clusters
    # Where the clusters show best, if that is in other coordinates. These then decide.
    projection: np.ndarray | None
    projected: Prototypes | None
    margins: list[Margin]
    counts: np.ndarray  # of the fitted rows by cluster, and last of the outliers
    names: dict[int, str]  # that the user gave
    noun: str  # "cluster" or "segment"

    @property
    def k(self) -> int:
        return len(self.counts) - 1

    def name(self, cluster: int) -> str:
        unnamed = {cluster: f"{self.noun.capitalize()} {cluster}"}
        return cluster_name(cluster, unnamed | self.names)

    @property
    def label_names(self) -> dict[int, str] | None:
        return {cluster: self.name(cluster) for cluster in range(self.k)} if self.names else None

    def assign(self, data: Data, options: DataOptions | None = None) -> Batch:
        source, encoded = self.intake.read(data, options)
        labels, confidence, _ = self.place(encoded)
        table = self.table(labels, confidence, source.table.index)
        drift = drifted_columns(self.margins, encoded) if self.margins else []
        unusable = int(np.isnan(confidence).sum())
        return self.batch(source, table, _counted(labels, self.k), unusable, drift)

    def place(self, encoded: Matrix, keeps_all: bool = False) -> tuple[np.ndarray, ...]:
        """Each row's label, its confidence (NaN if unusable), and whether it is unlike all seen.

        Such a row is in no cluster, unless it `keeps_all`.
        """
        rows, space = self.intake.recipe.apply(encoded)
        labels, confidence = np.full(encoded.shape[0], NOISE), np.full(encoded.shape[0], np.nan)
        strays = np.zeros(len(labels), dtype=bool)
        if len(rows):
            blocks = np.array_split(space.X, 1 + space.X.size // _BLOCK_VALUES)
            found, shares, unlike = map(
                np.concatenate, zip(*map(self._nearest, blocks), strict=True)
            )
            if self.margins:
                # A filled cell is a guess, and must not make its row unlike the others.
                if encoded.shape[1] <= C.wide:
                    unlike[unlike] = ~np.isnan(encoded[rows[unlike]]).any(axis=1)
                unlike |= out_of_bounds(self.margins, encoded)[rows]
            strays[rows], unlike = unlike, unlike & (not keeps_all)
            labels[rows], confidence[rows] = np.where(unlike, NOISE, found), shares * ~unlike
        return labels, confidence, strays

    def table(self, labels: np.ndarray, confidence: np.ndarray, index: pd.Index) -> pd.DataFrame:
        table = pd.DataFrame({"cluster": labels, "confidence": confidence}, index)
        if self.names:
            table.insert(1, "name", pd.array([*map(self.name, range(self.k)), None], "str")[labels])
        return table

    def batch(
        self,
        source: Source,
        table: pd.DataFrame,
        counts: np.ndarray,
        unusable: int,
        drift: list[str],
    ) -> Batch:
        """`counts` end with the rows in no cluster, and `drift` is that of the columns."""
        names = [shorten(self.name(cluster)) for cluster in range(self.k)]
        usable, clusters = np.append(counts[:-1], counts[-1] - unusable), [*range(self.k), NOISE]
        drift = drift + drifted_shares(self.counts, usable, names)
        sizes = {
            "name": list(map(self.name, clusters)),
            "rows": counts,
            "share": counts / max(1, counts.sum()),
            "before": self.counts / self.counts.sum(),
        }
        return Batch(source, table, drift, pd.DataFrame(sizes, pd.Index(clusters, name="cluster")))

    def _nearest(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's cluster, its confidence, and whether it is far from all."""
        if self.centres is not None:
            distances = np.sqrt(self.centres.squares(X), order="F")
            unlike = self.prototypes.unlike(X, distances.argmin(axis=1))
        elif self.projected is not None:
            whole, X = X, X @ self.projection
            distances = self.projected.distances(X)
            unlike = self.projected.beyond(distances)
            # It may be wild where nothing is decided.
            unlike |= self.prototypes.unlike(whole, distances.argmin(axis=1))
        else:
            distances = self.prototypes.distances(X)
            unlike = self.prototypes.beyond(distances)
        return distances.argmin(axis=1), density_shares(distances, X.shape[1]).max(axis=1), unlike


def classifier_of(shown: Partition) -> Classifier:
    analysis, saved = shown.analysis, shown.analysis.dataset
    dataset = replayable(saved)
    intake, labels, X = (
        dataset.intake,
        shown.on_table[dataset.rows].astype(np.int32),
        dataset.space.X,
    )
    # An old file's projection and centres hold only if its table has been prepared as it was then.
    same = X is saved.space.X or (X.shape == saved.space.X.shape and np.allclose(X, saved.space.X))
    centres = _centres(shown) if same else None
    projection = analysis.verdict.projection if same and shown.algorithm is None else None
    if centres is not None or count_clusters(labels) < 2:
        projection = None

    def learnt(X: np.ndarray, deciding: bool) -> Prototypes:
        rows = thinned(labels, _LEARNT_ROWS)
        found = analysis.tasks.call("Prototypes", fit_prototypes, X[rows], labels[rows], deciding)
        return fenced(found, X, labels)

    return Classifier(
        replace(intake, recipe=replace(intake.recipe.lasting, notes=[])),
        learnt(X, centres is None and projection is None),
        centres,
        projection,
        None if projection is None else learnt(X @ projection, True),
        _margins(dataset),
        _counted(labels, count_clusters(labels))
        if (census := shown.census) is None
        else np.append(census.counts[:-1], census.outliers),
        shown.names,
        shown.noun,
    )


def _centres(shown: Partition) -> Centres | None:
    maker = shown.algorithm or shown.analysis.verdict.answer.algorithm
    X, labels, centres = shown.analysis.space.X, shown.labels, shown.centres
    if centres is None and maker in _BY_CENTRES and labels.min() >= 0:
        centres = Centres.of(centroids(X, labels)).numbered(X, labels)
    # The centre of a single row is that row.
    return centres if centres is not None and np.bincount(labels).min() > 1 else None


def _margins(dataset: Dataset) -> list[Margin]:
    assert dataset.recipe is not None
    if (encoding := dataset.recipe.encoding) is None:
        return []
    measured = set(encoding.quantities) - {*encoding.scales, *dataset.cycles}
    return fit_margins(
        encoding(dataset.table), encoding.axes, np.array([c in measured for c in encoding.owners])
    )


def _counted(labels: np.ndarray, k: int) -> np.ndarray:
    return np.bincount(np.where(labels == NOISE, k, labels), minlength=k + 1)
