"""The eigengap of a graph that links nearby rows."""

import numpy as np

from kdash.algorithms.shared import draw_rows
from kdash.algorithms.spectral import MAX_ROWS, NEIGHBOUR, affinities, spectrum
from kdash.core.records import Curve
from kdash.core.registry import criterion
from kdash.core.space import Space
from kdash.core.study import Sweep
from kdash.criteria.rules import highest


def _eigenvalues(space: Space, count: int, seed: int) -> np.ndarray:
    rows = draw_rows(space, MAX_ROWS, seed)
    # With a fixed neighbour the graph grows sparser with n, and gaps within clusters take over.
    neighbour = max(NEIGHBOUR, len(rows) // 10)
    return spectrum(affinities(space.distances(rows, rows), neighbour), count)[0]


@criterion(
    label="Eigengap",
    family="Hierarchies and splits",
    formula="λ_(k+1) − λ_k, over the ascending eigenvalues of the normalised Laplacian of the "
    "graph exp(−d²/σ_iσ_j); σ_i reaches the nearest tenth of the rows, and at least 7",
    reading="The maximum.",
    misleads="A long cluster has small eigenvalues of its own, and so has one cloud in two "
    "columns: both are overcounted. Merges clusters of under a tenth of the rows.",
    cite="von Luxburg (2007)",
    doi="10.1007/s11222-007-9033-z",
    rule=highest,
    answers_one=True,
    checked="Ciortan's self-tuning spectral code",
    sample_rows=MAX_ROWS,
)
def eigengap(sweep: Sweep) -> Curve:
    arguments = sweep.space, sweep.study.k_max + 1, sweep.spec.seed
    values = sweep.tasks.call("Eigenvalues", _eigenvalues, *arguments)
    note = f"Computed on a sample of {MAX_ROWS:,} rows." if sweep.space.n > MAX_ROWS else ""
    details = {"eigenvalue": values[:-1]}
    return Curve(np.arange(1, len(values)), np.diff(values), details=details, note=note)
