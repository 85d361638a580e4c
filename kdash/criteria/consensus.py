"""Criteria on the consensus matrix."""

import numpy as np

from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import last_near_lowest
from kdash.evidence.consensus import MAX_ROWS, consensus_by_k

_LEVELLED_OFF = 0.1


def _pac_curve(sweep: Sweep) -> Curve:
    resamples, by_k = consensus_by_k(sweep)
    details = {
        "area": np.array([summary.area for summary in by_k.values()]),
        "cdf": np.array([summary.cdf for summary in by_k.values()]),
    }
    rows = len(resamples.rows)
    note = f"Computed on a sample of {rows:,} rows." if rows < sweep.space.n else ""
    values = np.array([summary.pac for summary in by_k.values()])
    return Curve(np.array(list(by_k), dtype=int), values, details=details, note=note)


@criterion(
    label="Consensus (PAC)",
    family="Agreement and stability",
    formula="Share of pairs of rows that are together in over 10% and at most 90% of subsamples",
    reading="Low is stable: the largest k within 0.01 of the minimum.",
    misleads="On noise it falls as k grows, and the matrix can look crisp without clusters.",
    cite="Monti, Tamayo, Mesirov & Golub (2003); Șenbabaoğlu, Michailidis & Li (2014)",
    doi="10.1023/A:1023949509487",
    rule=last_near_lowest,
    best="low",
    versus_r="ConsensusClusterPlus clusters columns and defaults to Pearson distance.",
    checked="R ConsensusClusterPlus",
    refits=True,
    sample_rows=MAX_ROWS,
)
def pac(sweep: Sweep) -> Curve:
    return _pac_curve(sweep)


def _last_large_gain(curve: Curve, spec: Spec) -> Pick:
    large = curve.k[curve.value >= _LEVELLED_OFF]
    if not len(large):
        return Pick(None, "The area never grows by a tenth.")
    return Pick(int(large[-1]), f"k = {large[-1]} is the last to add a tenth to the area.")


@criterion(
    label="Consensus (delta area)",
    family="Agreement and stability",
    formula="A(k) = area under the consensus CDF; Δ(2) = A(2), Δ(k) = (A(k) − A(k−1)) / A(k−1)",
    reading="The last k before it levels off: the largest k with Δ ≥ 0.1.",
    misleads="The area grows on noise too, so it answers about 4 whatever the data. Prefer PAC.",
    cite="Monti, Tamayo, Mesirov & Golub (2003)",
    doi="10.1023/A:1023949509487",
    rule=_last_large_gain,
    versus_r="ConsensusClusterPlus takes the area from 100 bins, up to 0.01 above the exact one.",
    checked="R ConsensusClusterPlus",
    refits=True,
    sample_rows=MAX_ROWS,
)
def delta_area(sweep: Sweep) -> Curve:
    curve = _pac_curve(sweep)
    area = curve.details["area"]
    delta = np.concatenate([area[:1], np.diff(area) / area[:-1]])
    return Curve(curve.k, delta, details=curve.details, note=curve.note)
