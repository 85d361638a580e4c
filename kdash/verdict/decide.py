"""From a strategy's proposal to a verdict: within the user's limits, numbered, and explained."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.latent_class import MOST_LEVELS, is_categorical
from kdash.algorithms.valley import ValleyFit
from kdash.algorithms.valley.membership import confidence_in, own_share
from kdash.algorithms.valley.representations import (
    explained,
    informative,
    ranks_of,
    sharpest_projection,
)
from kdash.algorithms.valley.separation import shuffled
from kdash.core.labels import adjusted_rand, chained, count_clusters, one_cluster
from kdash.core.records import NOISE, Fit, Score
from kdash.core.study import Study
from kdash.core.text import named, sentences
from kdash.criteria.gap import stops_at_one
from kdash.errors import DataError
from kdash.verdict import wording
from kdash.verdict.boundaries import structure_in
from kdash.verdict.limits import guided, large_enough, with_min_size, within_range
from kdash.verdict.records import (
    ENSEMBLE,
    LATENT,
    SCREENING,
    VALLEYS,
    Answer,
    Confidence,
    Proposal,
    Strategy,
    Structure,
    Verdict,
)
from kdash.verdict.searches import by_latent_classes, by_own_k, by_valley_merging
from kdash.verdict.strategies import by_criteria, by_valley_test
from kdash.verdict.weighing import by_weighing, stands_alone

# Some criteria always pick the end of the range, so it widens for them only this far.
_WIDEST_FOR_PICKS = 40
_STRATEGIES = {
    "weighing": by_weighing,
    "valley_merge": by_valley_merging,
    "latent_class": by_latent_classes,
    "own_k": by_own_k,
    "valley_test": by_valley_test,
    "criteria": by_criteria,
}
_OWN_K: dict[frozenset[str], Strategy] = {
    frozenset([VALLEYS]): "valley_merge",
    frozenset([LATENT]): "latent_class",
    frozenset([ENSEMBLE]): "weighing",
    **{frozenset([name]): "own_k" for name in wording.OWN_K},
}


def searched(study: Study, fits: dict[str, Fit]) -> tuple[Strategy, dict[str, Fit]]:
    """The strategy that the options and the table call for, and the fits with all that it needs."""
    spec = study.spec
    if spec.criteria is not None:
        return "criteria", fits
    if spec.algorithms is not None:
        names = frozenset(each.identity or each.name for each in spec.algorithms)
        usable = all(fit.labels for fit in fits.values())
        if not usable or names != {VALLEYS, ENSEMBLE}:
            return _OWN_K.get(names, "valley_test") if usable else "valley_test", fits
    elif is_categorical(study.space):
        return "latent_class", {**fits, LATENT: study.sweep(LATENT).fit}
    merged = study.sweep(VALLEYS).fit
    assert isinstance(merged, ValleyFit)
    if stands_alone(merged.finding):
        return "valley_merge", {**fits, VALLEYS: merged}
    return "weighing", {**fits, VALLEYS: merged, ENSEMBLE: study.sweep(ENSEMBLE).fit}


def decide(
    study: Study, strategy: Strategy, fits: dict[str, Fit], scores: Sequence[Score]
) -> Verdict:
    """The answer, with its reasons and alternatives, within the study's range of k."""
    spec = study.spec
    if not any(fit.labels for fit in fits.values()):
        # That no algorithm could run is no evidence of a single cluster.
        causes = {name: fit.notes or list(fit.holes.values())[:1] for name, fit in fits.items()}
        why = (f"{name}: {sentences(*notes)}" for name, notes in causes.items())
        raise DataError(sentences("No algorithm gave a partition.", *why))
    proposal = _STRATEGIES[strategy](study, fits, scores)
    answers = proposal.answers
    if study.min_size:  # the algorithms that find their own k do not look at it
        answers = [
            with_min_size(each, proposal.X, study.min_size)
            for each in answers
            if each.kind != "convenience" or large_enough(each.labels, study.min_size)
        ]
    if study.guide is not None:
        answers = guided(answers, study.guide)
    # Rows that must be kept apart rule out one cluster.
    k_min = spec.k_min if 1 in proposal.partitions else max(2, spec.k_min)
    answer, *others = within_range(proposal, answers, k_min, study)

    beyond = answers[0].k > study.k_max
    at_edge = strategy == "criteria" and answer.k == study.k_max < study.space.distinct
    at_least = beyond or (at_edge and (spec.k_max is not None or answer.k < _WIDEST_FOR_PICKS))
    at_least |= proposal.cut_short and proposal.structure == "distinct"
    chosen = {each.k: each.labels for each in (*others, answer)}
    partitions = chained({**proposal.partitions, **chosen, 1: one_cluster(study.space.n)})
    answer, *others = (replace(each, labels=partitions[each.k]) for each in (answer, *others))
    structure = _structure(study, proposal, answers[0], answer)
    if structure != "undecided":
        others = [_as_level(other, answer) for other in others]
    headline = wording.headline(structure, answer.k, at_least)
    if strategy in ("criteria", "own_k") and structure == "overlapping" and not at_least:
        headline = wording.as_picked(answer.k)
    verdict = Verdict(
        strategy,
        answer,
        structure,
        (answer.k == 1 and proposal.headline) or headline,
        _confidence(proposal, answer, at_least),
        _row_confidence(study, strategy, proposal, answer),
        partitions,
        tuple(others),
        at_least,
        proposal.notes,
        answers[0].k if beyond else 0,
        proposal.tested,
        projection=proposal.projection,
        far=proposal.far,
    )
    return _with_columns(verdict, study)


def with_gap_heard(verdict: Verdict, study: Study) -> Verdict:
    """An answer of no clusters is a level less sure if the gap statistic does not stop at 1.

    That is the only pick that the default answer uses. It takes a sample, and no k beyond 2.
    """
    if verdict.answer.k > 1 or not verdict.tested or verdict.confidence == "low":
        return verdict
    space = study.space.take(np.sort(shuffled(study.space.n)[: C.pool_rows]))
    if space.distinct < 2 or stops_at_one(replace(study, space=space, k_max=1).sweep("kmeans")):
        return verdict
    return replace(verdict, confidence="medium" if verdict.confidence == "high" else "low")


def with_dissent(verdict: Verdict, scores: Sequence[Score], fits: dict[str, Fit]) -> Verdict:
    """The verdict with a sentence on which criteria agree, and which do not."""
    if verdict.unasked is not None:  # the criteria speak to kdash's own answer
        return replace(verdict, unasked=with_dissent(verdict.unasked, scores, fits))
    several = len({score.criterion for score in scores}) > 1
    if not several or verdict.structure == "undecided" or verdict.segment_kind is not None:
        return verdict
    answer = verdict.answer
    close = {
        other.k: wording.coarser(answer.labels, other.labels)
        for other in verdict.alternatives
        if _is_level(other, answer)
    }
    return replace(verdict, dissent=wording.dissent(answer, scores, fits, close))


def _is_level(other: Answer, answer: Answer) -> bool:
    return other.kind == "nested" and other.k < answer.k


def _as_level(other: Answer, answer: Answer) -> Answer:
    """Which clusters are close can be said only once they have their final numbers."""
    if not _is_level(other, answer):
        return other
    close = wording.coarser(answer.labels, other.labels)
    return replace(other, reason=f"A coarser level: {close}.")


def _structure(study: Study, proposal: Proposal, first: Answer, answer: Answer) -> Structure:
    """That of the answer given, which the user's limits may have made another than was found."""
    if proposal.structure == "undecided":
        return "undecided"
    if 1 in (answer.k, first.k):
        return "none"
    found = proposal.answers[0]
    if answer.k <= found.k and proposal.structure == "distinct":
        return "distinct"
    if answer.k == found.k:
        return proposal.structure
    return study.tasks.call("Valleys", structure_in, study.space, answer.labels, study.spec.seed)


def _confidence(proposal: Proposal, answer: Answer, at_least: bool) -> Confidence:
    if at_least or answer.kind == "convenience":
        return "low"
    steered = answer.k != proposal.answers[0].k
    return "medium" if steered and proposal.confidence == "high" else proposal.confidence


def _row_confidence(
    study: Study, strategy: Strategy, proposal: Proposal, answer: Answer
) -> np.ndarray:
    if (
        answer.k in proposal.certainty
        and adjusted_rand(answer.labels, proposal.partitions[answer.k]) == 1
    ):
        return np.where(answer.labels == NOISE, 0.0, proposal.certainty[answer.k])
    if strategy in SCREENING and answer.k > 1:
        return study.tasks.call("Membership", own_share, proposal.X, answer.labels)
    return study.tasks.call("Membership", confidence_in, study.space, answer.labels)


def _with_columns(verdict: Verdict, study: Study) -> Verdict:
    """Names the columns on which the clusters hardly differ, or the only one on which they do."""
    space, answer = study.space, verdict.answer
    if answer.k == 1 or not space.has_own_axes or verdict.strategy in ("criteria", "valley_test"):
        return verdict
    telling = study.tasks.call("Columns", _telling, space.X, answer.labels)
    differing = study.columns_of(telling)
    columns = tuple(name for name in study.columns_of(~telling) if name not in differing)
    if not columns or not differing:
        return verdict
    if len(differing) == 1:
        levels = len(np.unique(space.X[:, telling], axis=0)) <= MOST_LEVELS or telling.sum() > 1
        answer = replace(
            answer, reason=sentences(wording.one_column(differing[0], levels), answer.reason)
        )
    note = f"Uninformative, as the clusters hardly differ on them: {named(columns)}."
    sharpest = verdict.projection
    if verdict.screens_rows:
        sharpest = study.tasks.call(
            "Membership", sharpest_projection, space.X, answer.labels, sharpest, telling
        )
    notes = (*verdict.notes, note)
    return replace(verdict, answer=answer, uninformative=columns, notes=notes, projection=sharpest)


def _telling(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Beyond chance or by a fair share, in values or in ranks, which a long tail cannot mask."""
    telling = informative(X, labels)
    ranks, fair = ranks_of(X[:, ~telling]), C.lone_share + (count_clusters(labels) - 1) / len(X)
    telling[~telling] = informative(ranks, labels) | (explained(ranks, labels) > fair)
    return telling
