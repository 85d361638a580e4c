"""The default: valley merging's answer, weighed against the partitions that methods agree on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.ensemble import Ensemble, EnsembleFit, stability
from kdash.algorithms.ensemble.null import Test, before_the_null, tested
from kdash.algorithms.valley import Finding, ValleyFit
from kdash.algorithms.valley.representations import explained
from kdash.core.labels import adjusted_rand, count_clusters, one_cluster
from kdash.core.records import Fit, Score
from kdash.core.study import Study
from kdash.verdict import wording
from kdash.verdict.boundaries import structure_of, weakest_valley
from kdash.verdict.candidates import Candidate, candidates
from kdash.verdict.records import ENSEMBLE, VALLEYS, Answer, Confidence, Proposal, Structure
from kdash.verdict.searches import proposed


def stands_alone(found: Finding) -> bool:
    """Whether valley merging leaves nothing to weigh.

    That is so for a table that needs no test, and for clear and stable gaps: between normal
    clusters, in a drawing, or between more clusters than the ensemble makes.
    """
    if found.valleys is None:
        return found.outcome not in ("overlapping", "one population")
    drawn = found.representation.X.shape[1] <= C.drawn_axes and found.representation.is_primary
    clear = found.stable and found.valleys.weakest > C.clear_z
    return clear and (found.plain or drawn or found.valleys.k > C.pool_k)


def by_weighing(study: Study, fits: dict[str, Fit], scores: Sequence[Score]) -> Proposal:
    fit, merged = fits[ENSEMBLE], fits.get(VALLEYS)
    assert isinstance(fit, EnsembleFit)
    found = merged.finding if isinstance(merged, ValleyFit) else None
    by_valleys = proposed(study, merged) if isinstance(merged, ValleyFit) else None
    if fit.ensemble is None:
        return by_valleys or _too_plain(study, fit)
    ranked, test = _decided(study, fit, found)
    best = ranked[0]
    if best.algorithm == VALLEYS:
        assert by_valleys is not None and found is not None
        hinted = any(kind == "overlapping" for kind, _ in found.rivals)
        proposal, clear = by_valleys, by_valleys.confidence == "high" and not hinted
    elif test is not None and not test.passed:
        return _no_clusters(study, fit, ranked, test, by_valleys)
    else:
        X = fit.ensemble.coordinates(best.k)
        z = study.tasks.call("Valleys", weakest_valley, X, best.labels)
        proposal = _by_agreement(study, fit, best, structure_of(z), test)
        clear = z > C.clear_z and (
            stability(fit.ensemble, best.k, study.spec.seed, study.tasks) > C.stable_rand
        )
    confidence = _confidence(ranked, clear)
    others = [] if confidence == "high" else list(_alternatives(ranked, by_valleys))
    first, *rivals = proposal.answers
    levels = [each for each in rivals if each.kind in ("nested", "coarser")]
    answers = [first, *levels, *others, *(each for each in rivals if each not in levels)]
    notes = (
        proposal.notes + _notes(study, fit.ensemble) + _lone_note(study, fit.ensemble, best, found)
    )
    return replace(
        proposal, answers=answers, confidence=confidence, notes=tuple(dict.fromkeys(notes))
    )


def _decided(
    study: Study, fit: EnsembleFit, found: Finding | None
) -> tuple[list[Candidate], Test | None]:
    """The candidates with the winner first, and its test against the null if it needed one."""
    ensemble = fit.ensemble
    assert ensemble is not None

    def test_of(candidate: Candidate) -> Test:
        return tested(ensemble, candidate.pooled, study.spec.seed, study.tasks)

    if found is not None and _lone_axes(study, ensemble, found).any():
        # One odd column must not outvote what many share, and needs a valley to count at all.
        ranked = candidates(ensemble, fit.agreed, None)
        if (test := test_of(ranked[0])).passed or found.valleys is None:
            return ranked, test
    ranked = candidates(ensemble, fit.agreed, found)
    best, own = ranked[0], next((each for each in ranked if each.algorithm == VALLEYS), None)
    if own is None:
        return ranked, test_of(best)
    alike = adjusted_rand(best.pooled, own.pooled)
    # A rare cluster hardly shows in the pool's sample, and so must not be outweighed there.
    valleys = None if found is None or ensemble.n == ensemble.table.n else found.valleys
    unseen = valleys is not None and valleys.k > best.k and valleys.weakest > C.clear_z
    if (best.k != own.k and not unseen) or alike <= C.stable_rand:
        # Groups that valley merging has seen too need no second proof.
        if alike > 1 / 2:
            return ranked, None
        if (test := test_of(best)).passed:
            return ranked, test
    return [own, *(each for each in ranked if each is not own)], None


def _lone_axes(study: Study, ensemble: Ensemble, found: Finding) -> np.ndarray:
    """Those of lone columns that valley merging has cut in two."""
    if count_clusters(found.labels) == 1:
        return np.zeros(study.space.p, dtype=bool)
    return ensemble.lone & (explained(study.space.X, found.labels) > 1 / 2)


def _lone_note(
    study: Study, ensemble: Ensemble, best: Candidate, found: Finding | None
) -> tuple[str, ...]:
    if found is None or best.algorithm == VALLEYS:
        return ()
    lone = _lone_axes(study, ensemble, found) & (explained(study.space.X, best.labels) < 1 / 2)
    return (wording.lone(study.columns_of(lone)),) if lone.any() else ()


def _confidence(ranked: list[Candidate], clear: bool) -> Confidence:
    """`clear`: its valleys are, and it comes back in subsamples with other seeds."""
    best = ranked[0]
    likeness = sum(each.weight * adjusted_rand(each.pooled, best.pooled) for each in ranked)
    agreed = best.features.agreement > C.same_groups or best.features.drawn
    if not agreed or likeness < C.steady_rand:
        return "medium" if clear and not agreed else "low"
    disputed = any(each.algorithm == VALLEYS and each.k != best.k for each in ranked)
    sure = sum(each.weight for each in ranked if each.k == best.k) > 1 / 2 and not disputed
    return "high" if clear and sure else "medium"


def _by_agreement(
    study: Study, fit: EnsembleFit, best: Candidate, structure: Structure, test: Test | None
) -> Proposal:
    ensemble = fit.ensemble
    assert ensemble is not None
    X = ensemble.coordinates(best.k)
    reason = wording.agreed(best.k, structure, test or before_the_null(ensemble, best.pooled))
    answer = Answer(
        best.k,
        best.labels,
        ENSEMBLE,
        reason,
        "distinct" if structure == "distinct" else "overlapping",
    )
    notes = wording.of_member(ensemble, best.k)
    return Proposal(
        [answer], structure, "low", X, _within(study, fit), notes, far=ensemble.cleaned.place < 0
    )


def _no_clusters(
    study: Study, fit: EnsembleFit, ranked: list[Candidate], test: Test, by_valleys: Proposal | None
) -> Proposal:
    """High confidence needs enough rows to have seen clusters, and no sign of any."""
    ensemble = fit.ensemble
    assert ensemble is not None
    few, near = ensemble.table.n < C.few_rows, test.log_odds > C.real_log_odds - C.good_log_odds
    hints = [] if by_valleys is None else [each for each in by_valleys.answers if each.k > 1]
    whole = Answer(
        1, one_cluster(study.space.n), ENSEMBLE, wording.no_clusters(few, near or bool(hints))
    )
    split = Answer(ranked[0].k, ranked[0].labels, ENSEMBLE, wording.MOST_AGREED, "convenience")
    others = list(_alternatives(ranked, None)) if near else []
    confidence: Confidence = "low" if near else "medium" if few or hints else "high"
    X, far = ensemble.representations[0].X[ensemble.cleaned.place], ensemble.cleaned.place < 0
    answers = [whole, split, *hints, *others]
    return Proposal(
        answers, "none", confidence, X, _within(study, fit), _notes(study, ensemble), far=far
    )


def _too_plain(study: Study, fit: EnsembleFit) -> Proposal:
    reason = wording.too_few(study.space.distinct)
    whole = Answer(1, one_cluster(study.space.n), ENSEMBLE, reason)
    return Proposal([whole], "none", "low", study.space.X, _within(study, fit), tested=False)


def _alternatives(ranked: list[Candidate], by_valleys: Proposal | None) -> Iterator[Answer]:
    """The weightiest other candidates that are not just an offered one with a few rows moved."""
    offered = ranked[:1]
    for each in ranked[1:]:
        if any(
            each.k == other.k or adjusted_rand(each.pooled, other.pooled) > C.stable_rand
            for other in offered
        ):
            continue
        offered.append(each)
        if each.algorithm == VALLEYS and by_valleys is not None:
            yield by_valleys.answers[0]
        else:
            coarser = each.k < ranked[0].k
            reason = wording.also_agreed(coarser, each.features.agreement)
            yield Answer(each.k, each.labels, ENSEMBLE, reason, "coarser" if coarser else "finer")


def _notes(study: Study, ensemble: Ensemble) -> tuple[str, ...]:
    skewed = study.columns_of(np.isin(np.arange(study.space.p), ensemble.skewed))
    return wording.of_copies(ensemble.cleaned.copies) + wording.of_pool(ensemble, skewed)


def _within(study: Study, fit: Fit) -> dict[int, np.ndarray]:
    return {k: labels for k, labels in fit.labels.items() if k <= study.k_max}
