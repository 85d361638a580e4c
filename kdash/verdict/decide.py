"""From a finding to a verdict: the levels around it, the user's limits, and the words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdash.core.numbering import chained, count_clusters
from kdash.core.records import NOISE, Fit, Score
from kdash.core.study import Study
from kdash.data.wording import named
from kdash.errors import DataError
from kdash.evidence.scatter import cluster_sizes
from kdash.verdict import wording
from kdash.verdict.discovery import discover
from kdash.verdict.ladder import coarser_levels, finer_levels, most_stable
from kdash.verdict.lens import sharpest_lens
from kdash.verdict.limits import guided, with_min_size
from kdash.verdict.membership import confidence_in, distances_to_clusters, gaps_between, own_share
from kdash.verdict.named import by_picks, by_valleys
from kdash.verdict.records import Answer, Confidence, Finding, Verdict
from kdash.verdict.views import informative

Ladder = dict[int, np.ndarray]

_MAX_ALTERNATIVES = 3
# Some criteria always pick the end of the range, so it widens for them only this far.
_WIDEST_FOR_PICKS = 40


def decide(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Verdict:
    """The answer, with its reasons and alternatives, within the study's range of k."""
    spec = study.spec
    searched = spec.searches
    if searched:
        finding = discover(study)
        ladder, nested = _levels_around(finding, study)
    else:
        if not any(fit.labels for fit in fits.values()):
            causes = (why for fit in fits.values() for why in (*fit.notes, *fit.holes.values()))
            raise DataError(f"No algorithm gave a partition. {next(causes, '')}".strip())
        finding = by_picks(study, fits, scores) if spec.criteria else by_valleys(study, fits)
        ladder, nested = dict(fits[finding.answer.algorithm].labels), []
    found = finding.answer
    answers = [found, *nested, *finding.alternatives]
    if searched and study.min_size:
        answers = [with_min_size(answer, finding.X, study.min_size) for answer in answers]
    if study.guide is not None:
        answers = guided(answers, study.guide)
    # Rows that must be kept apart rule out one cluster.
    k_min = spec.k_min if searched or 1 in ladder else max(2, spec.k_min)
    answer, *others = _within_range(answers, ladder, finding.X, k_min, study)

    beyond = answers[0].k > study.k_max
    at_edge = spec.criteria is not None and answer.k == study.k_max < study.space.distinct
    at_least = beyond or (at_edge and (spec.k_max is not None or answer.k < _WIDEST_FOR_PICKS))
    whole = np.zeros(study.space.n, dtype=np.int32)
    ladder = chained({**ladder, **{a.k: a.labels for a in (*others, answer)}, 1: whole})
    answer, *others = (replace(a, labels=ladder[a.k]) for a in (answer, *others))
    answer, others = _explained(answer, others, {a.k for a in nested}, scores)
    uninformative, lens = _uninformative(study, answer) if searched else (), finding.lens
    if uninformative:
        telling = ~np.isin(study.axes, uninformative)
        lens = study.tasks.call(
            "Membership", sharpest_lens, study.space.X, answer.labels, lens, telling
        )
    return Verdict(
        answer,
        wording.headline(answer.k, at_least),
        _confidence(finding, answer, at_least),
        _row_confidence(study, finding, answer, searched),
        ladder,
        tuple(others),
        at_least,
        (*finding.notes, *_notes(uninformative)),
        answers[0].k if beyond else 0,
        uninformative,
        lens,
        finding.far,
    )


def _levels_around(finding: Finding, study: Study) -> tuple[Ladder, list[Answer]]:
    """A partition at every k, and the coarser ones that are answers in their own right."""
    answer, X, tasks = finding.answer, finding.X, study.tasks
    labels = answer.labels if finding.far is None else np.where(finding.far, NOISE, answer.labels)
    ladder = dict(tasks.call("Levels", finer_levels, X, labels, study.k_max, study.spec.seed))
    if answer.k == 1:
        return ladder, []
    distances = tasks.call("Membership", distances_to_clusters, X, labels)
    coarser, natural = coarser_levels(gaps_between(distances, labels), labels)
    nested = [Answer(k, coarser[k], answer.algorithm, wording.NESTED, "coarser") for k in natural]
    return {**coarser, **ladder}, nested[:2]


def _within_range(
    answers: list[Answer], ladder: Ladder, X: np.ndarray, k_min: int, study: Study
) -> list[Answer]:
    """The answer and its alternatives, one for each k, all within the range of k."""
    found, k_max = answers[0], study.k_max
    inside = [answer for answer in answers if max(k_min, 2) <= answer.k <= k_max]
    allowed = {
        k: labels
        for k, labels in ladder.items()
        if max(k_min, 2) <= k <= k_max and cluster_sizes(labels).min() >= (study.min_size or 1)
    }
    if found.k == 1 and allowed and found.kind != "picked":
        k = study.tasks.call("Stable splits", most_stable, X, allowed, study.spec.seed)
        inside.append(Answer(k, allowed[k], found.algorithm, wording.CONVENIENCE, "convenience"))
    if found.k > k_max:
        labels = ladder.get(k_max, found.labels)
        reason = wording.beyond(found.k, k_max)
        first = replace(found, k=count_clusters(labels), labels=labels, reason=reason)
    elif found.k < k_min and (inside or allowed):
        k = min(allowed, default=0)
        first = inside[0] if inside else Answer(k, allowed[k], found.algorithm, "", "convenience")
        first = replace(first, reason=wording.below(found.k, k_min, first))
    else:
        first = found
    by_k = {first.k: first}
    for answer in inside:
        by_k.setdefault(answer.k, answer)
    return list(by_k.values())[: 1 + _MAX_ALTERNATIVES]


def _explained(
    answer: Answer, others: list[Answer], nested: set[int], scores: Sequence[Score]
) -> tuple[Answer, list[Answer]]:
    """Adds what needs the final numbering of the clusters: which are close, and who dissents."""
    close = {
        other.k: wording.coarser(answer.labels, other.labels)
        for other in others
        if other.k in nested and other.k < answer.k
    }
    others = [
        replace(other, reason=f"A coarser level: {close[other.k]}.") if other.k in close else other
        for other in others
    ]
    reason = f"{answer.reason} {wording.dissent(answer.k, scores, close)}"
    return (replace(answer, reason=reason.strip()) if len(scores) > 1 else answer), others


def _confidence(finding: Finding, answer: Answer, at_least: bool) -> Confidence:
    if at_least or answer.kind == "convenience":
        return "low"
    steered = answer.k != finding.answer.k
    return "medium" if steered and finding.confidence == "high" else finding.confidence


def _row_confidence(study: Study, finding: Finding, answer: Answer, searched: bool) -> np.ndarray:
    if not searched or answer.k == 1:
        return study.tasks.call("Membership", confidence_in, study.space, answer.labels)
    distances = study.tasks.call("Membership", distances_to_clusters, finding.X, answer.labels)
    return own_share(distances, answer.labels, finding.X.shape[1])


def _uninformative(study: Study, answer: Answer) -> tuple[str, ...]:
    if answer.k == 1 or not study.axes:
        return ()
    telling = informative(study.space.X, answer.labels)
    return tuple(np.array(study.axes)[~telling].tolist()) if telling.any() else ()


def _notes(uninformative: tuple[str, ...]) -> list[str]:
    note = f"Uninformative, as the clusters do not differ on them: {named(uninformative)}."
    return [note] if uninformative else []
