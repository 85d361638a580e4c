"""The rows as points in a plane, or one column as a histogram."""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from threading import Lock

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from kdash.algorithms.leiden import MOST_NEIGHBOURS
from kdash.core.keys import generator
from kdash.core.labels import count_clusters
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE
from kdash.core.space import Space
from kdash.core.text import sentences
from kdash.data.preparation.embeddings import VECTORS_ASIDE
from kdash.data.preparation.places import Place
from kdash.data.preparation.roles import DRAWN
from kdash.data.readers import names
from kdash.data.readers.values import as_floats
from kdash.data.readers.vectors import as_vectors, vector_size
from kdash.diagnostics.tables import per_row
from kdash.engine.analysis import Analysis, ResultLike
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable, needing, unknown_name
from kdash.kernels.nearest import nearest_others

PROJECTIONS: dict[str, str] = {
    "clearest": "Clearest view",
    "pca": "Principal components",
    "columns": "Two columns",
    "separating": "Separating axes",
    "tsne": "t-SNE",
    "umap": "UMAP",
    "map": "Map",
    "curves": "Curves",
}
MAX_POINTS = 5_000
_MAX_TSNE_ROWS, _MAX_UMAP_ROWS = 1_000, 3_000
_UMAP = Lock()
_NEIGHBOURS_ONLY = "It keeps neighbours together; its gaps and sizes mean little."
_MAX_COMPONENTS = 30
_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Points:
    """A place for every row; NaN for one that has none. Only the rows in `drawn` are drawn."""

    xy: np.ndarray
    drawn: np.ndarray
    axes: tuple[str, str] = ("x", "y")
    note: str = ""
    aspect: float | None = None  # of a map: the length of a step in x over that of one in y


@dataclass(frozen=True, eq=False)
class Histogram:
    values: np.ndarray  # per row; NaN where missing
    edges: np.ndarray
    axis: str
    note: str = ""

    def bars(self, labels: np.ndarray, rows: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Each cluster's count in each bin, stacked; of all rows or of some."""
        kept = slice(None) if rows is None else rows
        clusters = np.unique(labels)
        bins = np.append(clusters, clusters[-1] + 1), self.edges
        counts = np.histogram2d(labels[kept], self.values[kept], bins)[0]
        tops = counts.cumsum(axis=0)
        cluster, column = np.nonzero(counts)
        return {
            "left": self.edges[column],
            "right": self.edges[column + 1],
            "bottom": (tops - counts)[cluster, column],
            "top": tops[cluster, column],
            "cluster": clusters[cluster],
        }

    def boundaries(self, labels: np.ndarray) -> np.ndarray:
        """Halfway between neighbouring rows of different clusters."""
        rows = np.flatnonzero((labels != NOISE) & ~np.isnan(self.values))
        rows = rows[np.argsort(self.values[rows], kind="stable")]
        after = np.flatnonzero(np.diff(labels[rows]))
        return (self.values[rows[after]] + self.values[rows[after + 1]]) / 2

    def between(self, low: float, high: float) -> np.ndarray:
        return np.flatnonzero((self.values >= low) & (self.values <= high))


def scatter(
    result: ResultLike,
    k: int | None = None,
    algorithm: str | None = None,
    projection: str | None = None,
    columns: tuple[Hashable, ...] = (),
) -> pd.DataFrame:
    """For each studied row: x, y and cluster. Of a single clustered column there is no y.

    `projection` and `columns` are those of `kdash.plots.scatter`. `attrs["axes"]` names the axes.
    """
    shown = Partition.of(result, k, algorithm)
    found = picture(shown.analysis, shown.labels, projection, columns)
    if isinstance(found, Histogram):
        places, axes = {"x": found.values}, [found.axis]
    else:
        places, axes = dict(zip("xy", found.xy.T, strict=True)), list(found.axes)
    table = per_row(shown.analysis, **places, cluster=shown.labels)
    table.attrs.update(axes=axes, note=found.note)
    return table


def picture(
    analysis: Analysis,
    labels: np.ndarray,
    projection: str | None = None,
    columns: tuple[Hashable, ...] = (),
) -> Points | Histogram:
    """By default the rows in their own one or two columns, or else in the usual projection."""
    if not (projection or columns) and (bins := histogram(analysis)) is not None:
        return bins
    usual = next(name for name in offered(analysis) if name != "curves")
    return project(analysis, projection or ("columns" if columns else usual), labels, columns)


def offered(analysis: Analysis) -> dict[str, str]:
    """The projections that suit the table, by name, with the usual one first."""
    dataset = analysis.dataset
    suits = {
        "curves": dataset.recipe is not None and dataset.recipe.curves is not None,
        "map": _place(analysis) is not None,
        "columns": bool(numeric_columns(analysis)),
        "umap": find_spec("umap") is not None,
    }
    own = {name: f"The data's {name}" for name in drawings(analysis) if name not in PROJECTIONS}
    labels = {name: label for name, label in PROJECTIONS.items() if suits.get(name, True)} | own
    leading = [name for name in ("curves", "map") if suits[name]]
    leading += ["columns"] * bool(own_columns(analysis))
    leading += [name for name in own if names.is_drawing(name)]
    return {name: labels[name] for name in (*leading, *labels)}


def drawings(analysis: Analysis) -> dict[str, Callable[[], np.ndarray]]:
    """The embeddings that came with the data: in obsm, as pairs in a column, or as two columns."""
    source, table, rows = analysis.dataset.source, analysis.dataset.table, analysis.table_rows
    if analysis.dataset.options.turned:
        return {}
    found: dict[str, Callable[[], np.ndarray]] = {
        name: partial(lambda values: values[rows, :2].astype(float), values)
        for name, values in source.embeddings.items()
        if values.shape[1] > 1
    }
    pairs: dict[str, list[Hashable]] = {}
    for column, role in analysis.dataset.roles.items():
        if role == VECTORS_ASIDE and vector_size(table[column]) == 2:
            found[str(column)] = partial(as_vectors, table[column].iloc[rows], 2)
        elif role == DRAWN and (drawn := names.DRAWING.fullmatch(names.words_of(column))):
            pairs.setdefault(f"X_{drawn['method'].replace(' ', '')}", []).append(column)
    for name, pair in pairs.items():
        if len(pair) > 1:
            found[name] = partial(as_floats, table.loc[:, pd.Index(pair[:2])].iloc[rows])
    return found


def _place(analysis: Analysis) -> Place | None:
    recipe = analysis.dataset.recipe
    return next(iter(recipe.encoding.places), None) if recipe and recipe.encoding else None


def numeric_columns(analysis: Analysis) -> list[Hashable]:
    """The columns that can be an axis, the clustered ones first."""
    types = analysis.dataset.table.dtypes
    numeric = [column for column, kind in types.items() if pd.api.types.is_numeric_dtype(kind)]
    clustered = set(analysis.dataset.columns)
    return sorted(numeric, key=lambda column: column not in clustered)


def column_values(analysis: Analysis, column: Hashable) -> np.ndarray:
    """A column in its original units, over the studied rows."""
    if column not in (numeric := numeric_columns(analysis)):
        raise unknown_name("numeric column", column, map(str, numeric))
    values = (
        analysis.dataset.table[column].iloc[analysis.table_rows].to_numpy(float, na_value=np.nan)
    )
    return np.where(np.isfinite(values), values, np.nan)


def own_columns(analysis: Analysis) -> list[Hashable] | None:
    """The clustered columns, if they are one or two numeric ones and so need no projection."""
    columns = analysis.dataset.columns
    plain = len(columns) <= 2 and set(columns) <= set(numeric_columns(analysis))
    return columns if plain and analysis.space.metric != "precomputed" else None


def project(
    analysis: Analysis, projection: str, labels: np.ndarray, columns: tuple[Hashable, ...] = ()
) -> Points:
    """One of PROJECTIONS. `labels` are the clusters to separate, and to keep when thinning."""
    space, tasks, note, aspect = analysis.space, analysis.tasks, "", None
    separated = labels
    if projection == "clearest":
        separated = labels if analysis.decided is None else analysis.verdict.answer.labels
        projection = (
            "pca"
            if analysis.decided is None
            else tasks.call("Projecting", _clearer, space, separated)
        )
    if projection == "columns":
        first, second = columns or (2 * numeric_columns(analysis))[:2]
        xy = np.column_stack([column_values(analysis, first), column_values(analysis, second)])
        axes = str(first), str(second)
    elif projection == "pca":
        scores, shares = tasks.call("Projecting", _components, space)
        xy = scores[:, :2]
        axes = f"Component 1 ({shares[0]:.0%} of variance)", f"Component 2 ({shares[1]:.0%})"
    elif projection == "separating":
        xy = separating_plane(tasks.call("Projecting", _components, space)[0], separated)
        axes = "Separating axis 1", "Separating axis 2"
        note = "Axes chosen to show the clusters, which flatters them."
    elif projection == "tsne":
        rows = thinned(labels, _MAX_TSNE_ROWS)
        xy = np.full((space.n, 2), np.nan)
        xy[rows] = tasks.call("t-SNE", _tsne, space.take(rows), analysis.spec.seed)
        axes = "t-SNE 1", "t-SNE 2"
        note = _NEIGHBOURS_ONLY
    elif projection == "umap":
        rows = thinned(labels, _MAX_UMAP_ROWS)
        xy = np.full((space.n, 2), np.nan)
        xy[rows] = tasks.call("UMAP", _umap, space.take(rows), analysis.spec.seed)
        axes, note = ("UMAP 1", "UMAP 2"), _NEIGHBOURS_ONLY
    elif projection == "map" and (place := _place(analysis)) is not None:
        north, east = (column_values(analysis, column) for column in place.columns)
        if place.longitude.column in analysis.dataset.cycles:
            east = place.longitude.opened(east)
        xy, axes = (
            np.column_stack([east, north]),
            (str(place.longitude.column), str(place.latitude)),
        )
        middle = (np.nanquantile(north, 0.01) + np.nanquantile(north, 0.99)) / 2
        aspect, note = (
            float(np.cos(np.radians(min(abs(middle), 85)))),
            "To scale at its middle latitude.",
        )
    elif projection in (own := drawings(analysis)):
        xy, axes = own[projection](), (f"{projection} 1", f"{projection} 2")
        note = "An embedding that came with the data."
    else:
        raise unknown_name(
            "projection", projection, (n for n in offered(analysis) if n != "curves")
        )
    placed = np.flatnonzero(np.isfinite(xy).all(axis=1))
    if not len(placed):
        raise NotApplicable("No row has a value in both columns.")
    drawn = placed[thinned(labels[placed], MAX_POINTS)]
    return Points(xy, drawn, axes, sentences(analysis.sample_note(len(drawn)), note), aspect)


def _components(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Scores on the leading components (at least two), and each one's share of the variance."""
    scores, scatter = principal_scores(space.X, _MAX_COMPONENTS)
    missing = max(0, 2 - len(scatter))
    shares = scatter / (scatter.sum() or 1.0)
    return np.pad(_signed(scores), ((0, 0), (0, missing))), np.pad(shares, (0, missing))


def _clearer(space: Space, labels: np.ndarray) -> str:
    """Principal components, unless separating axes halve the neighbours from other clusters."""
    if count_clusters(labels) < 2 or space.p <= 2:
        return "pca"
    scores, rows = _components(space)[0], thinned(labels, _MAX_TSNE_ROWS)

    def mixed(xy: np.ndarray) -> float:
        near = nearest_others(xy[rows], min(_NEIGHBOURS, len(rows) - 1))[1]
        return float(np.mean(labels[rows][near] != labels[rows, None]))

    return (
        "separating"
        if mixed(separating_plane(scores, labels)) < mixed(scores[:, :2]) / 2
        else "pca"
    )


def separating_plane(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fisher's discriminant axes. Where fewer than two exist, the widest spread fills in."""
    kept = labels != NOISE
    # With few rows per axis, any grouping at all could be pulled apart.
    scores = scores[:, : max(2, int(kept.sum()) // 10)]
    scores = scores / (np.abs(scores).max() or 1.0)
    X = scores[kept] - scores[kept].mean(axis=0)
    means = pd.DataFrame(X).groupby(labels[kept]).transform("mean").to_numpy()
    total, between = X.T @ X, means.T @ means
    unit = np.eye(len(total)) * (np.trace(total) or 1.0)
    within = total - between + 1e-6 * unit
    vectors = eigh(between + 1e-3 * total @ total / unit[0, 0], within)[1]
    return _signed(scores @ vectors[:, :-3:-1]) * np.sqrt(len(X))


def _signed(scores: np.ndarray) -> np.ndarray:
    """An axis has no sign of its own; fixing one keeps pictures from flipping."""
    return scores * np.where((scores**3).sum(axis=0) < 0, -1, 1)


def _tsne(space: Space, seed: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    if space.distinct < 4:
        raise NotApplicable("t-SNE needs at least four different rows.")
    start = _components(space)[0][:, :2]
    distances = space.distances()
    model = TSNE(
        perplexity=min(30, (space.n - 1) / 3),
        metric="precomputed",
        init=1e-4 * start / start[:, 0].std(),
        max_iter=500,
        random_state=seed % 2**32,
    )
    return model.fit_transform(distances / distances.max())


def _umap(space: Space, seed: int) -> np.ndarray:
    with needing("umap", "UMAP"):
        from umap import UMAP

    if space.distinct < 4:
        raise NotApplicable("UMAP needs at least four different rows.")
    distances, start = space.distances(), _components(space)[0][:, :2]
    count = min(MOST_NEIGHBOURS, space.n - 1)
    near = np.argsort(distances, axis=1, kind="stable")[:, :count]
    model = UMAP(
        count,
        init=10 * start / np.ptp(start[:, 0]),
        precomputed_knn=(near, np.take_along_axis(distances, near, axis=1).astype(np.float32)),
        random_state=seed % 2**32,
        n_jobs=1,
    )
    # numba's own thread pool ends the process if two threads enter it at once.
    with _UMAP, warnings.catch_warnings(action="ignore"):
        return model.fit_transform(space.X)


def histogram(analysis: Analysis) -> Histogram | None:
    """The histogram of the clustered column, if there is just one."""
    columns = own_columns(analysis)
    if columns is None or len(columns) != 1:
        return None
    values = column_values(analysis, columns[0])
    known = values[~np.isnan(values)]
    edges = np.histogram_bin_edges(known, int(np.clip(2 * np.sqrt(len(known)), 10, 60)))
    return Histogram(values, edges, str(columns[0]), analysis.sample_note(len(values)))


def thinned(groups: np.ndarray, limit: int) -> np.ndarray:
    """About `limit` rows, in proportion to their groups, but with small groups kept visible."""
    if len(groups) <= limit:
        return np.arange(len(groups))
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    chance = np.maximum(limit / len(groups), min(20, limit / len(sizes)) / sizes)
    return np.flatnonzero(generator(0, "thinning").random(len(groups)) < chance[codes])
