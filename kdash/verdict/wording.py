"""The sentences of a verdict."""

from collections.abc import Sequence

import numpy as np

from kdash.algorithms.valley import Finding, Rival
from kdash.algorithms.valley.calibration import CALIBRATION as C
from kdash.algorithms.valley.merging import Separated
from kdash.algorithms.valley.representations import Representation
from kdash.core.labels import contingency, count_clusters
from kdash.core.records import Score
from kdash.core.registry import CRITERIA
from kdash.core.text import counted, listed
from kdash.verdict.records import Answer

RIVALS: dict[Rival, str] = {
    "nested": "A coarser level: the clusters lie in larger groups.",
    "separated": "Only these are separated by clear gaps; the others overlap.",
    "overlapping": "Overlapping groups: bell-shaped groups fit well, but no gap separates them.",
    "faint": "A finer split, with dips between the groups that chance might also have left.",
}
NO_VALLEYS = "In no partition from the chosen algorithms do rows thin out between all clusters."
GUIDED = "Of the defensible answers, this agrees best with your annotation."
CONVENIENCE = "The most stable way to cut these rows. It is a convenience, not a finding."


def headline(k: int, at_least: bool) -> str:
    if k == 1:
        return "No distinct clusters"
    return f"At least {k} clusters" if at_least else f"{k} clusters"


def of_finding(found: Finding) -> str:
    k = count_clusters(found.labels)
    if found.outcome == "overlapping":
        return overlapping(k, found.valleys.k if found.valleys else 1)
    if found.valleys is not None:
        come = "come" if found.stable else "do not always come"
        return f"{apart(found.valleys)} They {come} back when rows are left out."
    return {
        "one population": no_clusters(found.examined < C.few_rows, bool(found.rivals)),
        "repeated rows": f"The table holds just {k} different rows, each repeated many times.",
        "unrelated categories": "The categories combine as if at random: no column says anything "
        "about another.",
        "equal rows": "All rows are equal.",
        "too few rows": too_few(len(found.labels)),
    }[found.outcome]


def of_representation(shown: Representation) -> tuple[str, ...]:
    where = {
        "leading": f"on the first {shown.kept} principal components",
        "z-scored": "on z-scored columns",
        "unscaled": "on unscaled columns",
        "decorrelated": "with the correlations removed",
        "informative": f"on {shown.kept} of the columns",
    }
    return () if shown.is_primary else (f"The clusters show best {where[shown.kind]}.",)


def too_small(found: int, left: int) -> str:
    return (
        f"There are {found} groups, but some have fewer rows than the smallest cluster you allow. "
        f"Without those as clusters of their own, {left} {'remain' if left > 1 else 'remains'}."
    )


def too_few(n: int) -> str:
    return f"With {counted(n, 'row')}, no gap can be told from chance."


def no_clusters(few_rows: bool, hinted: bool) -> str:
    found = "However the rows are split, they thin out between the parts no more than by chance"
    if hinted:
        return f"{found}, though there are signs of groups that overlap."
    if few_rows:
        return f"{found}, though with so few rows only a wide gap would show."
    return f"{found}: they look like one population."


def apart(valleys: Separated) -> str:
    clear = valleys.weakest > C.clear_z
    groups = f"{valleys.k} groups" + ("" if valleys.convex.all() else ", not all of them round,")
    floor = valleys.floor[np.unravel_index(valleys.z.argmin(), valleys.z.shape)]
    where = "between them" if valleys.k == 2 else "between the closest two"
    empty = "there are almost no rows" if clear else "there is only a narrow gap"
    depth = empty if floor < 0.05 else f"rows thin out by {1 - floor:.0%}"
    how = "clearly apart" if clear else "apart, though not beyond doubt"
    return f"The {groups} are {how}: {where} {depth}."


def overlapping(k: int, apart: int) -> str:
    gaps = "no clear gap separates them" if apart == 1 else f"clear gaps separate only {apart}"
    return (
        f"{k} bell-shaped groups fit the rows better than fewer groups of any shape, but {gaps}. "
        "Rows near a boundary could belong to either side."
    )


def beyond(k: int, k_max: int) -> str:
    return (
        f"There seem to be {k} groups, more than the {k_max} that the range allows, "
        "so the nearest ones were joined. Raise k_max, or leave it out."
    )


def below(k: int, k_min: int, instead: Answer) -> str:
    found = "no distinct clusters" if k == 1 else f"only {k} clusters"
    reason = instead.reason or "Splitting them further is a convenience, not a finding."
    return f"There are {found}, but you asked for at least {k_min}. {reason}"


def coarser(fine: np.ndarray, coarse: np.ndarray) -> str:
    joined = [np.flatnonzero(column) for column in contingency(fine, coarse).T]
    joined = [clusters for clusters in joined if len(clusters) > 1]
    if len(joined) == 1:
        return f"clusters {listed(map(str, joined[0]))} are close"
    return f"the clusters lie in {counted(coarse.max() + 1, 'larger group')}"


def dissent(k: int, scores: Sequence[Score], because: dict[int, str]) -> str:
    """Who agrees and who does not. Criteria that cannot answer 1 do not dissent from it."""
    picks = {s.criterion: s.pick.k for s in reversed(scores) if s.pick.k is not None}
    picks = {name: pick for name, pick in picks.items() if CRITERIA[name].judges_by != "truth"}
    heard = {name: pick for name, pick in picks.items() if k > 1 or CRITERIA[name].answers_one}
    if not heard:
        return ""
    others = [name for name in heard if heard[name] != k]
    pool = "criteria" if k > 1 else "criteria that can say so"
    if not others:
        return (
            f"{CRITERIA[next(iter(heard))].label} agrees."
            if len(heard) == 1
            else f"All {len(heard)} {pool} agree."
        )
    name = min(
        others, key=lambda name: (heard[name] not in because, name not in ("silhouette", "gap"))
    )
    why = f", as {because[heard[name]]}" if heard[name] in because else ""
    view = f"{CRITERIA[name].label} prefers {heard[name]}{why}"
    agreeing = len(heard) - len(others)
    if len(heard) == 1:
        return f"{view}."
    verb = "agree" if agreeing > 1 else "agrees"
    with_k = f" with {k}" if k > 1 else ""
    return f"{view}; {agreeing or 'none'} of the {len(heard)} {pool} {verb}{with_k}."
