"""Common factors by maximum likelihood, and the rows' regression scores on them."""

import math

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.sparse import issparse
from scipy.sparse.linalg import eigsh

from kdash.core.keys import generator
from kdash.core.text import counted, sentences
from kdash.data.options import DataOptions
from kdash.data.preparation.components import WIDE, Matrix, Projection, signed
from kdash.errors import DataError

_LEAST_UNIQUENESS = 0.005  # Lawley & Maxwell (1971), and R's factanal
_NULL_QUANTILE = 0.95
_NULL_DRAWS, _FEW_DRAWS, _MANY_COLUMNS = 200, 20, 100  # with many, eigenvalues hardly vary
_INSTEAD = "Use the transform 'pca' instead."


def most_factors(p: int) -> int:
    """Ledermann's bound: more factors have more parameters than p columns have correlations."""
    return math.floor(p + (1 - math.sqrt(8 * p + 1)) / 2)


def parallel_analysis(correlations: np.ndarray, n: int) -> int:
    """How many leading eigenvalues exceed those of n rows of independent normals (Horn, 1965)."""
    p, random = len(correlations), generator(0, "parallel analysis")
    rank, null = min(n - 1, p), []
    for _ in range(_FEW_DRAWS if p > _MANY_COLUMNS else _NULL_DRAWS):
        # Bartlett's triangle has the cross products of such rows, at a cost that is free of n.
        root = np.triu(random.normal(size=(rank, p)))
        np.fill_diagonal(root, np.sqrt(random.chisquare(n - 1 - np.arange(rank))))
        root /= np.linalg.norm(root, axis=0)
        null.append(np.linalg.eigvalsh(root @ root.T))
    above = eigvalsh(correlations)[-rank:] > np.quantile(null, _NULL_QUANTILE, axis=0) + 1e-9
    return int(np.cumprod(above[::-1]).sum())


def _spectrum(
    correlations: np.ndarray, uniquenesses: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues over 1 of Ψ^-½ R Ψ^-½ and their vectors, which give the loadings."""
    p, roots = len(correlations), np.sqrt(uniquenesses)
    scaled = correlations / np.outer(roots, roots)
    if p > max(_MANY_COLUMNS, 20 * count):  # Lanczos' steps are quadratic in p, and not cubic
        values, vectors = eigsh(scaled, count, which="LA", rng=generator(0, "factors"))
    else:
        values, vectors = eigh(scaled, subset_by_index=(p - count, p - 1))
    kept = np.flatnonzero(values > 1 + 1e-6)[::-1]
    return values[kept], vectors[:, kept]


def fit_uniquenesses(correlations: np.ndarray, count: int) -> np.ndarray:
    """The share of each column's variance that the factors leave, at the highest likelihood."""
    from scipy.optimize import minimize  # slow to import, and no other preparation needs it

    def deviance(logs: np.ndarray) -> tuple[float, np.ndarray]:
        # ln |Σ| + tr Σ⁻¹R. Without the usual ln |R|, it serves wide and collinear tables too.
        own = np.exp(logs)
        values, vectors = _spectrum(correlations, own, count)
        value = np.sum(logs + 1 / own) + np.sum(np.log(values) - values + 1)
        return value, 1 - 1 / own + vectors**2 @ (values - 1)

    p = len(correlations)
    # Jöreskog's start, from what the other columns leave of each; and one that favours none.
    left = 1 / np.linalg.inv(correlations + 1e-9 * np.eye(p)).diagonal()
    starts = ((1 - count / (2 * p)) * left).clip(_LEAST_UNIQUENESS, 1), np.full(p, 0.5)
    settings = {"bounds": [(np.log(_LEAST_UNIQUENESS), 0)] * p, "tol": 1e-12, "jac": True}
    runs = [minimize(deviance, np.log(start), method="L-BFGS-B", **settings) for start in starts]
    return np.exp(min(runs, key=lambda run: run.fun).x)


def _count(correlations: np.ndarray, n: int, asked: int | None) -> tuple[int, str]:
    """The number of factors, and a sentence on where it comes from."""
    p = len(correlations)
    most = min(most_factors(p), n - 2)
    limit = f"{p} columns and {n:,} rows allow at most {counted(most, 'factor')}"
    if asked is not None:
        if asked > most:
            raise DataError(f"components is {asked}, but {limit}.")
        return asked, ""
    if not (found := parallel_analysis(correlations, n)):
        raise DataError(
            "Parallel analysis finds no common factor: the columns are no more correlated than "
            "chance would make them. Leave the transform out, or give components."
        )
    if found > most:
        return most, f"Parallel analysis found {found}, but {limit}."
    return found, "Parallel analysis chose their number."


def fit_factors(values: Matrix, options: DataOptions) -> Projection:
    if issparse(values):
        raise DataError(f"Factor analysis cannot take sparse data, texts or counts. {_INSTEAD}")
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
    n, p = len(values), len(varying)
    if min(n, p) < 3:
        raise DataError(
            "Factor analysis needs at least 3 rows and 3 columns that vary, not "
            f"{n:,} and {p}. {_INSTEAD}"
        )
    if p > WIDE:
        raise DataError(f"Factor analysis takes at most {WIDE:,} columns, not {p:,}. {_INSTEAD}")
    centre = values.mean(axis=0)
    standard = values[:, varying] - centre[varying]
    standard /= (spreads := standard.std(axis=0, ddof=1))
    correlations = standard.T @ standard / (n - 1)
    count, why = _count(correlations, n, options.components)
    uniquenesses = fit_uniquenesses(correlations, count)
    strengths, vectors = _spectrum(correlations, uniquenesses, count)
    if not len(strengths) or np.allclose(correlations, np.eye(p)):
        raise DataError("The columns are uncorrelated, so they have no common factor.")
    roots = np.sqrt(uniquenesses)[:, None]
    loadings = signed(roots * vectors * np.sqrt(strengths - 1))
    weights = np.zeros((len(centre), len(strengths)))
    weights[varying] = loadings / (roots**2 * strengths * spreads[:, None])  # Thomson's Σ⁻¹Λ
    heywood = int(np.sum(uniquenesses < 1.001 * _LEAST_UNIQUENESS))
    note = sentences(
        f"Replaced {counted(len(centre), 'column')} by regression scores on "
        f"{counted(len(strengths), 'common factor')} (maximum likelihood, unrotated), with "
        f"{np.sum(loadings**2) / p:.0%} of the standardised variance.",
        why,
        f"The fit leaves {counted(heywood, 'column')} almost no unique variance (a Heywood case), "
        "so a factor may only repeat a column." * bool(heywood),
    )
    return Projection(centre, weights, note)
