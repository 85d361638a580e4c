"""The partitions that the default answer is chosen from, each with a weight."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble import Ensemble, contact
from kdash.algorithms.valley import Finding
from kdash.algorithms.valley.pieces import fewest_rows
from kdash.core.labels import adjusted_rand, cluster_sizes, contingency, count_clusters, one_cluster
from kdash.verdict.records import ENSEMBLE, VALLEYS


class Features(NamedTuple):
    agreement: float  # with the pool
    contact: float  # between its two closest clusters
    shortfall: float  # of the mixtures' BIC at its k, as a share of their best gain
    fineness: float  # the chance that two rows are in different clusters
    joined: float  # the share of rows that it joins across valleys
    echo: float  # its adjusted Rand with valley merging's answer, times the valleys' support
    drawn: float  # 1 for that answer in few columns
    sliced: float  # there, the share of rows that it cuts off bent clusters, times the shortfall


@dataclass(frozen=True, eq=False)
class Candidate:
    algorithm: str
    labels: np.ndarray  # of the studied rows
    pooled: np.ndarray  # of the pool's rows
    features: Features
    weight: float = 0.0  # its share of all candidates'

    @property
    def k(self) -> int:
        return count_clusters(self.labels)


def candidates(
    ensemble: Ensemble, agreed: dict[int, np.ndarray], found: Finding | None
) -> list[Candidate]:
    """The ensemble's partition at each k and valley merging's answer, the weightiest first."""
    pool, own = ensemble.pool, one_cluster(ensemble.n)
    entries = [(ENSEMBLE, agreed[k], pool.labels[i]) for k, i in ensemble.best.items()]
    entries = [
        e for e in entries if cluster_sizes(e[2]).min() >= fewest_rows(ensemble.n)
    ] or entries
    if found is not None and count_clusters(found.labels) > 1:
        own = ensemble.on_pool(found.labels)
        entries.append((VALLEYS, found.labels, own))
    # The clearer a valley, the more of these levels hold it.
    bars = 0, (C.first_valley_z + C.clear_z) / 2, C.clear_z, C.certain_z
    levels, support, bent = [own], 0.0, 0.0
    if found is not None and (valleys := found.valleys) is not None:
        levels += [ensemble.without_noise(valleys.above(z)) for z in bars]
        support, bent = valleys.supports(C.first_valley_z).clip(0).mean(), 1 - valleys.convex.mean()
    drawn, most = ensemble.table.p <= C.drawn_axes, max(pool.gains.values())
    agreements, listed = pool.agreement(np.array([pooled for *_, pooled in entries])), []
    for (algorithm, labels, pooled), agreement in zip(entries, agreements, strict=True):
        lost = most - pool.gains.get(count_clusters(labels), 0)
        shortfall = min(1, lost / (abs(most) + C.strong_bic / ensemble.n))
        features = Features(
            agreement,
            contact(pooled, ensemble.neighbours),
            shortfall,
            1 - np.sum((cluster_sizes(pooled) / ensemble.n) ** 2),
            sum(_joined(pooled, level) for level in levels) / (1 + len(bars)),
            support * adjusted_rand(pooled, own),
            drawn and algorithm == VALLEYS,
            # Several round groups look bent too, while they are joined; but BIC asks to part those.
            drawn * bent * _joined(own, pooled) * shortfall,
        )
        listed.append(Candidate(algorithm, labels, pooled, features))
    weights = softmax(np.array([each.features for each in listed]) @ C.choice_weights)
    return [replace(listed[i], weight=weights[i]) for i in np.argsort(-weights, kind="stable")]


def _joined(coarse: np.ndarray, fine: np.ndarray) -> float:
    """The share of rows that `coarse` puts among a larger cluster of `fine`."""
    return float(1 - contingency(coarse, fine).max(axis=1).sum() / len(fine))
