"""Choosing among the partitions of the algorithms, or by the criteria, that the user named."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.valley.merging import as_it_is
from kdash.algorithms.valley.pieces import neighbours_of
from kdash.core.labels import one_cluster
from kdash.core.records import Fit, Score
from kdash.core.registry import CRITERIA
from kdash.core.study import Study
from kdash.core.text import listed, sentences
from kdash.verdict import wording
from kdash.verdict.boundaries import structure_in, unrounded
from kdash.verdict.limits import MAX_ALTERNATIVES, convenience, large_enough
from kdash.verdict.records import Answer, Confidence, Proposal

_AGREED = 0.7  # the share of the families' votes that gives medium confidence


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
        return _undecided(study, fits, scores)
    picked = [score for score in picked if not _outdone(score, picked)]
    picked = [score for score in picked if wording.is_witness(score)] or picked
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
    alike = [s for s in backers[first.k] if wording.same_groups(s, first.labels, fits)]
    votes = sum(1 / families[CRITERIA[s.criterion].family] for s in alike)
    agreed = len(families) > 1 and votes > _AGREED * len(families)
    structure = study.tasks.call(
        "Valleys", structure_in, study.space, first.labels, study.spec.seed
    )
    answers, partitions = [first, *others[:MAX_ALTERNATIVES]], fits[first.algorithm].labels
    return Proposal(answers, structure, "medium" if agreed else "low", study.space.X, partitions)


def by_valley_test(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    """The best of the algorithms' own partitions in which valleys separate all clusters."""
    if study.space.n < C.fewest_rows or study.space.distinct == 1:
        return replace(_whole(study, fits, wording.too_few(study.space.distinct)), tested=False)
    X = study.tasks.call("Ties and outliers", unrounded, study.space.X, study.spec.seed)
    core = study.tasks.call("Neighbours", neighbours_of, X).core_distance
    offered = [
        (name, labels)
        for name, fit in fits.items()
        for k, labels in fit.labels.items()
        if max(2, study.spec.k_min) <= k and large_enough(labels, study.min_size)
    ]
    tested = study.tasks.map("Valleys", as_it_is, [(X, core, labels) for _, labels in offered])
    bar = C.first_valley_z - C.single_look_z
    passed = [(name, labels, v) for (name, labels), v in zip(offered, tested, strict=True) if v]
    passed.sort(key=lambda entry: -entry[2].support(bar))
    sound = [e for e in passed if e[2].weakest > bar and e[2].clearest > C.first_valley_z]
    if not sound:
        none = _whole(study, fits, wording.NO_VALLEYS)
        faint = [
            Answer(v.k, labels, name, wording.RIVALS["faint"], "finer")
            for name, labels, v in passed
        ]
        return _of_ready_labels(study, replace(none, answers=none.answers + faint[:1], X=X))
    answers = [Answer(v.k, labels, name, wording.apart(v)) for name, labels, v in sound]
    confidence: Confidence = "medium" if sound[0][2].weakest > C.first_valley_z else "low"
    return Proposal(answers, "distinct", confidence, X, fits[answers[0].algorithm].labels)


def _of_ready_labels(study: Study, none: Proposal) -> Proposal:
    """That a user's clusters are not all apart says nothing of any one of them."""
    if any(each.refits or not each.identity for each in study.spec.algorithms or ()):
        return none
    whole, *others = none.answers
    answers = [replace(whole, reason=sentences(whole.reason, wording.VALIDATE)), *others]
    return replace(none, answers=answers, headline=wording.NOT_ALL_APART)


def _outdone(score: Score, scores: list[Score]) -> bool:
    """Whether its criterion can rank algorithms, and rates another one's pick higher."""
    best = CRITERIA[score.criterion].best

    def rating(of: Score) -> float:
        return (1 if best == "high" else -1) * (of.curve.at(of.pick.k or 1) if of.curve else np.nan)

    rivals = (other for other in scores if other.criterion == score.criterion)
    return best is not None and any(rating(rival) > rating(score) for rival in rivals)


def _whole(study: Study, fits: dict[str, Fit], reason: str) -> Proposal:
    name = next(name for name, fit in fits.items() if fit.labels)
    whole = Answer(1, one_cluster(study.space.n), name, reason)
    return Proposal([whole], "none", "low", study.space.X, fits[name].labels)


def _undecided(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    """No pick is no evidence of one cluster, so the labels are those of a convenient split."""
    proposal = _whole(study, fits, wording.abstained(scores))
    if study.space.distinct == 1:
        return proposal
    whole = proposal.answers[0]
    split = convenience(study, whole.algorithm, proposal.partitions, proposal.X) or whole
    answer = replace(split, reason=sentences(whole.reason, wording.MEANWHILE * (split.k > 1)))
    return replace(proposal, answers=[answer], structure="undecided")
