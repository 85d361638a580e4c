"""A fitted Gaussian mixture, and EM from a given start."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kdash.core.forms import CODES, covariance_parameters
from kdash.core.stopping import stop_if_unwanted
from kdash.errors import NotApplicable
from kdash.kernels import covariances as constrained
from kdash.kernels import em

# Those whose M-step is a plain mean, the most constrained first.
PLAIN_FORMS = {"spherical": em.SPHERICAL, "diag": em.DIAG, "tied": em.TIED, "full": em.FULL}
# Stretching the columns would turn a mixture of any other form into one of the same form.
_NEED_ONE_UNIT = ("EII", "spherical", "EVE", "VVE", "EEV", "VEV")
_LETTERS = {"I": constrained.IDENTITY, "E": constrained.EQUAL, "V": constrained.VARYING}
TOLERANCE = 1e-5  # on the gain in log-likelihood per row and step
MAX_STEPS = 200
MAX_MATRIX_COLUMNS = 100  # a step costs their square
_SPELL = 1e8  # products between two looks at Cancel: some hundredths of a second


@dataclass(frozen=True, eq=False)
class Frame:
    """The coordinates in which EM runs: no constant or redundant direction, and unit variance.

    That holds along each axis if the form allows it, and else on average.
    """

    form: str
    columns: np.ndarray  # those that vary
    centre: np.ndarray  # of all columns
    scale: np.ndarray  # of those that vary
    axes: np.ndarray | None  # principal, as rows; None where the form is tied to the columns
    spread: np.ndarray  # the unit of each axis, in the scaled data

    @property
    def dimensions(self) -> int:
        return len(self.spread)

    @cached_property
    def log_volume(self) -> float:
        """Of the frame's unit cube, in the data's units."""
        edges = self.scale
        if self.axes is not None and self.dimensions < len(self.columns):
            edges = np.linalg.svd(self.axes * self.scale, compute_uv=False)
        return float(np.log(edges).sum() + np.log(self.spread).sum())

    @property
    def least_rows(self) -> int:
        """The fewest rows that give a component a covariance."""
        volume, shape, orientation = list(CODES[self.form])
        # Fewer lie in a plane, onto which an ellipsoid that may turn or flatten would collapse.
        if orientation == "V" or (orientation, shape) == ("E", "V"):
            return self.dimensions + 1
        return 2 if "V" in (volume, shape) else 1

    @property
    def component_parameters(self) -> int:
        """The free parameters of a single normal."""
        return self.parameters(1)

    def parameters(self, k: int) -> int:
        return k * (self.dimensions + 1) - 1 + covariance_parameters(self.form, k, self.dimensions)

    def standardised(self, X: np.ndarray) -> np.ndarray:
        """Scaled rows, turned onto the axes: (n, dimensions)."""
        scaled = (X - self.centre)[:, self.columns] / self.scale
        return np.ascontiguousarray(scaled if self.axes is None else scaled @ self.axes.T)

    def enter(self, X: np.ndarray) -> np.ndarray:
        """Rows as the kernels take them: (dimensions, n)."""
        return np.ascontiguousarray((self.standardised(X) / self.spread).T)

    def leave(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors (..., dimensions) as offsets from the centre in the data's units: (..., p)."""
        scaled = vectors if self.axes is None else (vectors * self.spread) @ self.axes
        offsets = np.zeros((*vectors.shape[:-1], len(self.centre)))
        offsets[..., self.columns] = scaled * self.scale
        return offsets


def frame_of(X: np.ndarray, form: str) -> Frame:
    columns = np.flatnonzero(np.ptp(X, axis=0) > 0)
    n, p = len(X), len(columns)
    if not p:
        raise NotApplicable("All rows are equal.")
    centre, scale = X.mean(axis=0), X[:, columns].std(axis=0)
    if form in _NEED_ONE_UNIT:
        scale[:] = np.sqrt(np.mean(scale**2))
    if CODES[form].endswith("I"):
        return Frame(form, columns, centre, scale, None, np.ones(p))
    if p >= n or p > MAX_MATRIX_COLUMNS:
        raise NotApplicable(
            f"Covariance matrices need more rows than columns and at most {MAX_MATRIX_COLUMNS} "
            f"columns, but the table is {n:,} × {p:,}; try covariance='diag' or 'spherical'."
        )
    scaled = (X - centre)[:, columns] / scale
    variances, vectors = np.linalg.eigh(scaled.T @ scaled / n)
    kept = variances > em.COLLAPSED
    spread = np.ones(kept.sum()) if form in _NEED_ONE_UNIT else np.sqrt(variances[kept])
    return Frame(form, columns, centre, scale, vectors.T[kept], spread)


@dataclass(frozen=True, eq=False)
class Mixture:
    """k normal components. Their order is that of the fit's own labels, before any renumbering."""

    frame: Frame
    weights: np.ndarray
    frame_means: np.ndarray
    frame_covariances: np.ndarray
    log_likelihood: float  # of the rows it was fitted to, in their units
    n: int

    @property
    def k(self) -> int:
        return len(self.weights)

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        return self.frame.parameters(self.k)

    @property
    def bic(self) -> float:
        return float(-2 * self.log_likelihood + self.parameters * np.log(self.n))

    @property
    def means(self) -> np.ndarray:
        """Shape (k, p)."""
        return self.frame.centre + self.frame.leave(self.frame_means)

    @property
    def covariances(self) -> np.ndarray:
        """Shape (k, p, p), whatever the form."""
        directions = self.frame.leave(np.eye(self.frame.dimensions))
        if self.frame.axes is None:
            return (directions.T * self.frame_covariances) @ directions
        return directions.T @ self.frame_covariances @ directions

    def responsibilities(self, X: np.ndarray) -> np.ndarray:
        """The probability that each row comes from each component: (n, k)."""
        return self._expect(X)[0].T

    def score(self, X: np.ndarray) -> float:
        """The mean log-density of any rows."""
        return self._expect(X)[1] / len(X) - self.frame.log_volume

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """n new rows from the model."""
        component = rng.choice(self.k, n, p=self.weights / self.weights.sum())
        rows = rng.normal(size=(n, self.frame.dimensions))
        for r, covariance in enumerate(self.frame_covariances):
            if self.frame.axes is None:
                rows[component == r] *= np.sqrt(covariance)
            else:
                rows[component == r] @= np.linalg.cholesky(covariance).T
        return self.frame.centre + self.frame.leave(rows + self.frame_means[component])

    def variances_along(self, directions: np.ndarray) -> np.ndarray:
        """Each component's variance of `X @ directions.T`: (k, directions)."""
        frame = self.frame
        scaled = directions[:, frame.columns] * frame.scale
        if frame.axes is None:
            return self.frame_covariances[:, 0] @ (scaled**2).T
        turned = scaled @ frame.axes.T * frame.spread
        return np.sum(turned @ self.frame_covariances * turned, axis=2)

    def _expect(self, X: np.ndarray) -> tuple[np.ndarray, float]:
        shares = np.empty((self.k, len(X)))
        # Copies, because numba compiles a kernel anew for read-only arrays.
        parts = self.weights.copy(), self.frame_means.copy(), self.frame_covariances.copy()
        em.log_joint(self.frame.enter(X), *parts, shares)
        return shares, em.normalise(shares)


def indicators(labels: np.ndarray, k: int) -> np.ndarray:
    """A partition as responsibilities: (k, n)."""
    return (labels == np.arange(k)[:, None]).astype(float)


def empty_parameters(frame: Frame, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for the kernels to write weights, means and covariances."""
    p = frame.dimensions
    return np.empty(k), np.empty((k, p)), np.empty((k, 1 if frame.axes is None else p, p))


def in_spells(
    iterate: Callable[[int, float], tuple[float, bool]], steps: int, products: int
) -> float:
    """Run a kernel of EM, one step of which costs so many products, and leave room to cancel it."""
    log_likelihood, spell = -np.inf, max(1, int(_SPELL / products))
    for done in range(0, steps, spell):
        stop_if_unwanted()
        log_likelihood, ended = iterate(min(spell, steps - done), log_likelihood)
        if ended:
            break
    return log_likelihood


def run_em(
    frame: Frame,
    data: np.ndarray,
    shares: np.ndarray,
    steps: int = MAX_STEPS,
    tolerance: float = TOLERANCE,
) -> Mixture | None:
    """EM from the responsibilities `shares`, which it updates. None if a component collapses."""
    k, n = shares.shape
    parts = empty_parameters(frame, k)
    if frame.form in PLAIN_FORMS:
        iterate = partial(em.iterate, data, shares, PLAIN_FORMS[frame.form], *parts)
    else:
        letters = tuple(_LETTERS[letter] for letter in frame.form)
        free = em.DIAG if frame.axes is None else em.FULL
        carried = np.zeros_like(parts[2]), np.ones_like(parts[1])
        iterate = partial(constrained.iterate, data, shares, letters, *parts, free, *carried)
    log_likelihood = in_spells(partial(iterate, tolerance * n), steps, n * parts[2].size)
    # Half a row of slack, since a component owns none of its rows entirely.
    if np.isnan(log_likelihood) or n * parts[0].min() < frame.least_rows - 0.5:
        return None
    return Mixture(frame, *parts, log_likelihood - n * frame.log_volume, n)
