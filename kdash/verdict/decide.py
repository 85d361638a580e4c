"""From a strategy's proposal to a verdict: within the user's limits, numbered, and explained."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdash.algorithms.valley.membership import confidence_in, own_share
from kdash.algorithms.valley.representations import informative, sharpest_projection
from kdash.core.labels import chained, one_cluster
from kdash.core.records import Fit, Score
from kdash.core.study import Study
from kdash.core.text import named, sentences
from kdash.errors import DataError
from kdash.verdict import wording
from kdash.verdict.limits import guided, with_min_size, within_range
from kdash.verdict.records import Answer, Confidence, Proposal, Strategy, Verdict
from kdash.verdict.strategies import STRATEGIES, strategy_for

# Some criteria always pick the end of the range, so it widens for them only this far.
_WIDEST_FOR_PICKS = 40


def decide(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Verdict:
    """The answer, with its reasons and alternatives, within the study's range of k."""
    spec, strategy = study.spec, strategy_for(study.spec)
    if not any(fit.labels for fit in fits.values()):
        # That no algorithm could run is no evidence of a single cluster.
        causes = {name: fit.notes or list(fit.holes.values())[:1] for name, fit in fits.items()}
        why = (f"{name}: {sentences(*notes)}" for name, notes in causes.items())
        raise DataError(sentences("No algorithm gave a partition.", *why))
    proposal = STRATEGIES[strategy](study, fits, scores)
    answers = proposal.answers
    if study.min_size:  # only valley merging proposes clusters that are too small
        answers = [with_min_size(each, proposal.X, study.min_size) for each in answers]
    if study.guide is not None:
        answers = guided(answers, study.guide)
    # Rows that must be kept apart rule out one cluster.
    k_min = spec.k_min if 1 in proposal.partitions else max(2, spec.k_min)
    answer, *others = within_range(answers, proposal.partitions, proposal.X, k_min, study)

    beyond = answers[0].k > study.k_max
    at_edge = strategy == "criteria" and answer.k == study.k_max < study.space.distinct
    at_least = beyond or (at_edge and (spec.k_max is not None or answer.k < _WIDEST_FOR_PICKS))
    chosen = {each.k: each.labels for each in (*others, answer)}
    partitions = chained({**proposal.partitions, **chosen, 1: one_cluster(study.space.n)})
    answer, *others = (replace(each, labels=partitions[each.k]) for each in (answer, *others))
    answer, others = _explained(answer, others, scores)
    verdict = Verdict(
        strategy,
        answer,
        wording.headline(answer.k, at_least),
        _confidence(proposal, answer, at_least),
        _row_confidence(study, strategy, proposal.X, answer),
        partitions,
        tuple(others),
        at_least,
        proposal.notes,
        answers[0].k if beyond else 0,
        proposal.tested,
        projection=proposal.projection,
        far=proposal.far,
    )
    return _with_uninformative(verdict, study) if strategy == "valley_merge" else verdict


def _explained(
    answer: Answer, others: list[Answer], scores: Sequence[Score]
) -> tuple[Answer, list[Answer]]:
    """Adds what needs the final numbering of the clusters: which are close, and who dissents."""
    close = {
        other.k: wording.coarser(answer.labels, other.labels)
        for other in others
        if other.kind == "nested" and other.k < answer.k
    }
    others = [
        replace(other, reason=f"A coarser level: {close[other.k]}.") if other.k in close else other
        for other in others
    ]
    reason = sentences(answer.reason, wording.dissent(answer.k, scores, close))
    return (replace(answer, reason=reason) if len(scores) > 1 else answer), others


def _confidence(proposal: Proposal, answer: Answer, at_least: bool) -> Confidence:
    if at_least or answer.kind == "convenience":
        return "low"
    steered = answer.k != proposal.answers[0].k
    return "medium" if steered and proposal.confidence == "high" else proposal.confidence


def _row_confidence(study: Study, strategy: Strategy, X: np.ndarray, answer: Answer) -> np.ndarray:
    if strategy == "valley_merge" and answer.k > 1:
        return study.tasks.call("Membership", own_share, X, answer.labels)
    return study.tasks.call("Membership", confidence_in, study.space, answer.labels)


def _with_uninformative(verdict: Verdict, study: Study) -> Verdict:
    X, labels = study.space.X, verdict.answer.labels
    if verdict.answer.k == 1 or study.space.axes == "derived":
        return verdict
    telling = informative(X, labels)
    if telling.all() or not telling.any():
        return verdict
    columns = tuple(np.array(study.axis_names)[~telling].tolist())
    note = f"Uninformative, as the clusters do not differ on them: {named(columns)}."
    sharpest = study.tasks.call(
        "Membership", sharpest_projection, X, labels, verdict.projection, telling
    )
    return replace(
        verdict, uninformative=columns, notes=(*verdict.notes, note), projection=sharpest
    )
