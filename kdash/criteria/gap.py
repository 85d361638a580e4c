"""The gap statistic and its weighted forms."""

import numpy as np

from kdash.core.options import options_named
from kdash.core.records import Curve, Pick
from kdash.core.registry import criterion
from kdash.core.study import Spec, Sweep
from kdash.criteria.rules import first_where, highest
from kdash.errors import NotApplicable
from kdash.evidence.references import null_dispersions, observed_dispersions

_READINGS = {
    "Tibs2001SEmax": "The first k with Gap(k) ≥ Gap(k+1) − s(k+1).",
    "firstmax": "The first k with Gap(k) ≥ Gap(k+1).",
    "firstSEmax": "The first k whose gap is within one standard error of the first peak.",
    "globalmax": "The k with the highest gap.",
    "globalSEmax": "The first k whose gap is within one standard error of the highest.",
}


def read_gap(curve: Curve, spec: Spec) -> Pick:
    """Apply the chosen one of the five rules of R's maxSE."""
    curve, rule = curve.defined(), spec["gap_rule"]
    assert curve.se is not None
    if (exact := np.isposinf(curve.value)).any():
        return first_where(curve, exact, "every cluster is one repeated row")
    if rule == "Tibs2001SEmax":
        holds = curve.details["margin"] >= 0
        return first_where(curve, holds, "one more cluster gains at most a standard error")
    if rule.startswith("first"):
        peak = first_where(curve, curve.value >= curve.details["next"], "the gap stops rising")
        last = int(curve.k[-1])
        if peak.k == last > 1:  # the rule looks one k further than the curve goes
            beyond = "and is no higher at the next k, which is not drawn"
            peak = Pick(last, f"The gap rises all the way to k = {last}, {beyond}.")
    else:
        peak = highest(curve, spec)
    if "SE" not in rule:
        return peak
    top = peak.k or int(curve.k[-1])
    where = f"its peak at k = {top}" if peak.k else f"its value at k = {top}, where it still rises"
    floor = (curve.value - curve.se)[curve.k == top]
    return first_where(
        curve, curve.value >= floor, f"the gap is within a standard error of {where}"
    )


def gap_curve(k: np.ndarray, value: np.ndarray, se: np.ndarray) -> Curve:
    """A gap curve, with the series by which its rules look ahead to the next k that has a gap."""
    known = np.flatnonzero(~np.isnan(value))
    ahead = np.append(known, len(k))[np.searchsorted(known, np.arange(len(k)), side="right")]
    following = np.append(value, np.nan)[ahead]
    margin = value - following + np.append(se, 0.0)[ahead]
    return Curve(k, value, se, {"next": following, "margin": margin})


def _gap(sweep: Sweep, weighted: bool) -> Curve:
    power = sweep.spec["gap_power"]
    observed = np.log(observed_dispersions(sweep, power)[int(weighted)])
    null = np.log(null_dispersions(sweep, sweep.spec["gap_box"], power)[:, int(weighted)])
    # An algorithm may miss a k on some references; half of them must have it.
    fitted = ~np.isnan(null)
    count = fitted.sum(axis=0)
    count = np.where(count >= max(2, len(null) / 2), count, np.nan)
    if np.isnan(count[1:]).all():
        raise NotApplicable(f"{sweep.algorithm.label} partitions too few of the reference sets.")
    expected = null.sum(axis=0, where=fitted) / count
    variance = np.sum((null - expected) ** 2, axis=0, where=fitted) / (count - 1)
    se = np.sqrt(variance * (1 + 1 / count))
    curve = gap_curve(np.arange(1, len(observed) + 1), expected - observed, se)
    curve.details.update(observed=observed, expected=expected)
    return curve


def stops_at_one(sweep: Sweep) -> bool:
    """By Tibshirani's rule."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return bool(_gap(sweep, weighted=False).details["margin"][0] >= 0)


@criterion(
    label="Gap statistic",
    family="Variance",
    formula="Gap(k) = mean ln W*_k − ln W_k, with W* from uniform references; s_k = sd·√(1 + 1/B)",
    reading="The first k with Gap(k) ≥ Gap(k+1) − s(k+1); four other rules on request.",
    misleads="Stops at 1 when the curve is flat before it peaks; takes skew for clusters.",
    cite="Tibshirani, Walther & Hastie (2001)",
    doi="10.1111/1467-9868.00293",
    reading_under=lambda spec: _READINGS[spec["gap_rule"]],
    rule=read_gap,
    answers_one=True,
    versus_r="clusGap defaults to unsquared distances and firstSEmax, and answers the largest k "
    "where kdash abstains. On references k-means makes ten trials for each k, not ninety.",
    checked="R cluster::clusGap",
    refits=True,
    options=options_named("gap_rule", "gap_box", "gap_power"),
)
def gap(sweep: Sweep) -> Curve:
    return _gap(sweep, weighted=False)


@criterion(
    label="Weighted gap",
    family="Variance",
    formula="The gap statistic with Σ SS_r / (n_r − 1) in place of W_k",
    reading="As the gap statistic.",
    misleads="The weighted dispersion need not fall with k; tends to overcount.",
    cite="Yan & Ye (2007)",
    doi="10.1111/j.1541-0420.2007.00784.x",
    reading_under=lambda spec: _READINGS[spec["gap_rule"]],
    rule=read_gap,
    answers_one=True,
    checked="R seasonality",
    refits=True,
    options=options_named("gap_rule", "gap_box", "gap_power"),
)
def weighted_gap(sweep: Sweep) -> Curve:
    return _gap(sweep, weighted=True)


@criterion(
    label="DD-weighted gap",
    family="Variance",
    formula="2G(k) − G(k−1) − G(k+1), with G the weighted gap",
    reading="The maximum. Rule out k = 1 with the weighted gap first.",
    misleads="Prefers the coarsest level of nested clusters.",
    cite="Yan & Ye (2007)",
    doi="10.1111/j.1541-0420.2007.00784.x",
    rule=highest,
    checked="R seasonality",
    refits=True,
    options=options_named("gap_box", "gap_power"),
)
def dd_weighted_gap(sweep: Sweep) -> Curve:
    curve = _gap(sweep, weighted=True)
    before = np.append(np.nan, curve.value[:-1])
    return Curve(curve.k, 2 * curve.value - before - curve.details["next"])
