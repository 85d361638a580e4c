"""What changes with k: each criterion's curve and pick, and the cluster of each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from kdash.core.labels import contingency
from kdash.core.records import NOISE, Score
from kdash.core.registry import CRITERIA
from kdash.diagnostics.tables import noted, pick_table
from kdash.engine.analysis import Analysis, ResultLike, analysis_of
from kdash.engine.plan import abstention, obstacle
from kdash.errors import NotApplicable, unknown_name

_AXES = {"elbow": "Within-cluster scatter", "gap": "Gap"}
MARGIN = "Gap(k) − Gap(k+1) + s(k+1)"
_MAX_STEPS = 15
SCOPES = {"analysis": "From the analysis", "quick": "All quick criteria", "all": "All criteria"}
Pair = tuple[str, str]  # a criterion, and the algorithm it judges


@dataclass(frozen=True, eq=False)
class Trace:
    """Values that cannot be drawn are NaN. `margin` is there for the gap statistics."""

    k: np.ndarray
    value: np.ndarray
    se: np.ndarray | None = None
    pick: int | None = None
    axis: str = ""
    margin: np.ndarray | None = None

    @property
    def picked(self) -> tuple[np.ndarray, np.ndarray]:
        """The point to mark: none or one."""
        chosen = self.k == self.pick
        return self.k[chosen], self.value[chosen]

    def table(self) -> pd.DataFrame:
        series = {"k": self.k, "value": self.value, "se": self.se, "margin": self.margin}
        table = pd.DataFrame(
            {name: values for name, values in series.items() if values is not None}
        )
        return table.assign(picked=self.k == self.pick)


def curve(result: ResultLike, criterion: str, algorithm: str | None = None) -> pd.DataFrame:
    """For each k: a criterion's value, its standard error if any, and whether it is picked."""
    score = analysis_of(result).score(criterion, algorithm)
    return noted(trace(score).table(), score.pick.reason, algorithm=score.algorithm)


def elbow(result: ResultLike, algorithm: str | None = None) -> pd.DataFrame:
    """The `curve` of the within-cluster scatter."""
    return curve(result, "elbow", algorithm)


def gap(result: ResultLike, algorithm: str | None = None) -> pd.DataFrame:
    """The `curve` of the gap statistic, with the margin Gap(k) − Gap(k+1) + s(k+1)."""
    return curve(result, "gap", algorithm)


def picks(
    result: ResultLike, algorithm: str | None = None, scope: str = "analysis"
) -> pd.DataFrame:
    """For each criterion and algorithm: the k that it picks, its status and its reason.

    `scope` is "analysis" for those the result holds, "quick", or "all".
    """
    *_, scores = growing_scores(analysis_of(result), scope, algorithm)
    return pick_table(filter(None, scores.values()))


def flow(result: ResultLike, k: int | None = None, algorithm: str | None = None) -> pd.DataFrame:
    """How many rows go from each cluster (source) at k to each (target) at next_k.

    Of a long range, only the steps around `k` are given.
    """
    analysis = analysis_of(result)
    offered = analysis.verdict.partitions if algorithm is None else analysis.fit(algorithm).labels
    partitions = {own: labels for own, labels in offered.items() if own <= analysis.k_max}
    return noted(moves(partitions, k or analysis.verdict.answer.k), analysis.sample_note())


def moves(partitions: dict[int, np.ndarray], around: int) -> pd.DataFrame:
    ks = sorted(sorted(partitions, key=lambda k: abs(k - around))[:_MAX_STEPS])
    if len(ks) < 2:
        raise NotApplicable("There is only one partition, so nothing splits.")
    steps = []
    for k, following in pairwise(ks):
        counts = contingency(partitions[k] - NOISE, partitions[following] - NOISE)
        source, target = cells = np.nonzero(counts)
        step = {"k": k, "next_k": following, "source": source + NOISE, "target": target + NOISE}
        steps.append(pd.DataFrame({**step, "rows": counts[cells]}))
    return pd.concat(steps, ignore_index=True)


def is_nested(moves: pd.DataFrame) -> bool:
    """Whether every cluster comes whole from one of the partition before."""
    return not moves.duplicated(["next_k", "target"]).any()


def reshuffled(moves: pd.DataFrame, k: int) -> float:
    """The share of rows at k that come from another cluster than most of their own did."""
    into = moves[moves["next_k"] == k]
    return float(1 - into.groupby("target")["rows"].max().sum() / into["rows"].sum())


def trace(score: Score) -> Trace:
    if (curve := score.curve) is None:
        raise NotApplicable(score.pick.reason)
    se = None if curve.se is None else _finite(curve.se)
    margin = _finite(curve.details["margin"]) if "margin" in curve.details else None
    axis = _AXES.get(score.criterion, CRITERIA[score.criterion].label)
    return Trace(curve.k, _finite(curve.value), se, score.pick.k, axis, margin)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def judged_algorithm(analysis: Analysis, criterion: str, preferred: str | None) -> str:
    """The preferred algorithm if the criterion can judge it, and otherwise its usual one."""
    known = analysis.algorithms
    if preferred is not None and preferred not in known:
        raise unknown_name("algorithm", preferred, known)
    if preferred is None or obstacle(known[preferred], CRITERIA[criterion]):
        return analysis.usual_algorithm(criterion)
    return preferred


def score_or_abstention(analysis: Analysis, criterion: str, algorithm: str) -> Score:
    try:
        return analysis.score(criterion, algorithm)
    except NotApplicable as error:
        return Score(algorithm, criterion, None, abstention(error))


def growing_scores(
    analysis: Analysis, scope: str, algorithm: str | None = None
) -> Iterator[dict[Pair, Score | None]]:
    """The scores that are known already, and again after each further criterion."""
    pairs = _pairs(analysis, scope, algorithm)
    scores = {pair: analysis.known_score(*pair) for pair in pairs}
    yield dict(scores)
    for pair in sorted((pair for pair in pairs if scores[pair] is None), key=_cost):
        scores[pair] = score_or_abstention(analysis, *pair)
        yield dict(scores)


def _pairs(analysis: Analysis, scope: str, algorithm: str | None) -> list[Pair]:
    if scope not in SCOPES:
        raise unknown_name("scope", scope, SCOPES)
    pairs = []
    for name, criterion in CRITERIA.items():
        used = [(name, score.algorithm) for score in analysis.scores if score.criterion == name]
        in_scope = scope == "all" or (scope == "quick" and not criterion.refits)
        idle = criterion.judges_by == "truth" and analysis.dataset.truth is None
        if used and algorithm is None:
            pairs += used
        elif used or (in_scope and not idle):
            pairs.append((name, judged_algorithm(analysis, name, algorithm)))
    return pairs


def _cost(pair: Pair) -> tuple[bool, bool, bool]:
    criterion = CRITERIA[pair[0]]
    return criterion.refits, criterion.needs == "likelihood", criterion.quadratic
