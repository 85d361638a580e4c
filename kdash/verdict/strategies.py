"""The ways to choose among partitions. The user's options say which one applies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdash.algorithms.valley import Finding, Outcome, Rival, ValleyFit
from kdash.algorithms.valley.calibration import CALIBRATION as C
from kdash.algorithms.valley.cleaning import are_stacks, spread_ties
from kdash.algorithms.valley.merging import as_it_is
from kdash.algorithms.valley.pieces import neighbours_of
from kdash.algorithms.valley.representations import components
from kdash.core.labels import count_clusters, one_cluster
from kdash.core.records import Fit, Score
from kdash.core.registry import CRITERIA
from kdash.core.study import Spec, Study
from kdash.core.text import listed
from kdash.verdict import wording
from kdash.verdict.limits import MAX_ALTERNATIVES, large_enough
from kdash.verdict.records import Answer, Confidence, Kind, Proposal, Strategy

DEFAULT_ALGORITHM = "valley_merge"
_AGREED = 0.7  # the share of the families' votes that gives medium confidence
_RIVAL_KINDS: dict[Rival, Kind] = {
    "nested": "nested",
    "separated": "coarser",
    "overlapping": "overlapping",
    "faint": "finer",
}
_WITHOUT_A_TEST: dict[Outcome, Confidence] = {
    "repeated rows": "high",
    "equal rows": "high",
    "unrelated categories": "medium",
    "too few rows": "low",
}


def strategy_for(spec: Spec) -> Strategy:
    if spec.criteria is not None:
        return "criteria"
    names = [each.name for each in spec.algorithms or ()]
    return "valley_merge" if names in ([], [DEFAULT_ALGORITHM]) else "valley_test"


def by_valley_merging(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    """What the algorithm settles on by itself."""
    fit = fits[DEFAULT_ALGORITHM]
    assert isinstance(fit, ValleyFit)
    found = fit.finding

    def answer(labels: np.ndarray, reason: str, kind: Kind) -> Answer:
        return Answer(count_clusters(labels), labels, DEFAULT_ALGORITHM, reason, kind)

    kind: Kind = "overlapping" if found.outcome == "overlapping" else "distinct"
    answers = [answer(found.labels, wording.of_finding(found), kind)]
    answers += [answer(labels, wording.RIVALS[r], _RIVAL_KINDS[r]) for r, labels in found.rivals]
    return Proposal(
        answers,
        _WITHOUT_A_TEST.get(found.outcome) or _confidence(found),
        found.representation.X,
        {k: labels for k, labels in fit.labels.items() if k <= study.k_max},
        wording.of_representation(found.representation),
        found.outcome not in _WITHOUT_A_TEST,
        found.projection,
        found.far,
    )


def _confidence(found: Finding) -> Confidence:
    levels: tuple[Confidence, ...] = ("low", "medium", "high")
    if found.outcome == "overlapping":
        return levels[found.log_odds > C.good_log_odds]
    if found.valleys is not None:
        return levels[(found.valleys.weakest > C.clear_z) + found.stable]
    doubts = max(len(found.rivals), found.examined < C.few_rows)
    return levels[max(0, 2 - doubts)]


def by_criteria(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    """The k with most support. Criteria of one family read the same evidence, and share a vote."""
    picked = [s for s in scores if s.pick.k == 1 or s.pick.k in fits[s.algorithm].labels]
    picked = [s for s in picked if CRITERIA[s.criterion].judges_by != "truth"] or picked
    picked = [
        s
        for s in picked
        if s.pick.k == 1 or large_enough(fits[s.algorithm].labels[s.pick.k or 1], study.min_size)
    ]
    if not picked:
        return _undecided(study, fits, "None of the chosen criteria picked a usable k.")
    picked = [score for score in picked if not _outdone(score, picked)]
    families = Counter(CRITERIA[s.criterion].family for s in picked)
    backers: dict[int, list[Score]] = defaultdict(list)
    for score in picked:
        backers[score.pick.k or 1].append(score)
    # A criterion that must answer 2 or more is no evidence that there are clusters.
    sceptics = [s.pick.k for s in picked if CRITERIA[s.criterion].answers_one]
    no_clusters = 2 * sceptics.count(1) > len(sceptics)

    def support(k: int) -> tuple[bool, float, int]:
        votes = sum(1 / families[CRITERIA[s.criterion].family] for s in backers[k])
        return k == 1 and no_clusters, round(votes, 9), -k

    def answer(k: int) -> Answer:
        lead = backers[k][0]
        labels = fits[lead.algorithm].labels[k] if k > 1 else one_cluster(study.space.n)
        names = dict.fromkeys(CRITERIA[s.criterion].label for s in backers[k])
        why = f" {lead.pick.reason}" if len(backers[k]) == 1 else ""
        return Answer(k, labels, lead.algorithm, f"Picked by {listed(names)}.{why}", "picked")

    first, *others = map(answer, sorted(backers, key=support, reverse=True))
    agreed = len(families) > 1 and support(first.k)[1] > _AGREED * len(families)
    answers, partitions = [first, *others[:MAX_ALTERNATIVES]], fits[first.algorithm].labels
    return Proposal(answers, "medium" if agreed else "low", study.space.X, partitions)


def by_valley_test(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    """The best of the algorithms' own partitions in which valleys separate all clusters."""
    if study.space.n < C.fewest_rows or study.space.distinct == 1:
        return replace(_undecided(study, fits, wording.too_few(study.space.distinct)), tested=False)
    X, core = study.tasks.call("Neighbours", _unrounded, study.space.X, study.spec.seed)
    offered = [
        (name, labels)
        for name, fit in fits.items()
        for k, labels in fit.labels.items()
        if max(2, study.spec.k_min) <= k and large_enough(labels, study.min_size)
    ]
    tested = study.tasks.map("Valleys", as_it_is, [(X, core, labels) for _, labels in offered])
    bar = C.further_valley_z - C.single_look_z
    passed = [(name, labels, v) for (name, labels), v in zip(offered, tested, strict=True) if v]
    passed.sort(key=lambda entry: -entry[2].support(bar))
    sound = [e for e in passed if e[2].weakest > bar and e[2].clearest > C.first_valley_z]
    if not sound:
        none = _undecided(study, fits, wording.NO_VALLEYS)
        faint = [
            Answer(v.k, labels, name, wording.RIVALS["faint"], "finer")
            for name, labels, v in passed
        ]
        return replace(none, answers=none.answers + faint[:1], X=X)
    answers = [Answer(v.k, labels, name, wording.apart(v)) for name, labels, v in sound]
    confidence: Confidence = "medium" if sound[0][2].weakest > C.further_valley_z else "low"
    return Proposal(answers, confidence, X, fits[answers[0].algorithm].labels)


def _unrounded(X: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    X = components(X if are_stacks(X) else spread_ties(X, seed))[0]
    return X, neighbours_of(X).core_distance


def _outdone(score: Score, scores: list[Score]) -> bool:
    """Whether its criterion can rank algorithms, and rates another one's pick higher."""
    best = CRITERIA[score.criterion].best

    def rating(of: Score) -> float:
        return (1 if best == "high" else -1) * (of.curve.at(of.pick.k or 1) if of.curve else np.nan)

    rivals = (other for other in scores if other.criterion == score.criterion)
    return best is not None and any(rating(rival) > rating(score) for rival in rivals)


def _undecided(study: Study, fits: dict[str, Fit], reason: str) -> Proposal:
    name = next(name for name, fit in fits.items() if fit.labels)
    whole = Answer(1, one_cluster(study.space.n), name, reason)
    return Proposal([whole], "low", study.space.X, fits[name].labels)


STRATEGIES = {
    "valley_merge": by_valley_merging,
    "valley_test": by_valley_test,
    "criteria": by_criteria,
}
