"""One analysis from a Dataset to a verdict, as a stream of ever fuller findings."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kdash.core.numbering import chained
from kdash.core.records import NOISE, Fit, Pick, Score
from kdash.core.registry import Algorithm
from kdash.core.space import Space
from kdash.core.spec import MAX_K, Spec
from kdash.core.study import Sweep, Tasks
from kdash.data import Dataset
from kdash.data.wording import counted
from kdash.engine.binding import faithful
from kdash.engine.findings import Findings
from kdash.engine.newcomers import strays, through_lens
from kdash.engine.plan import Plan, make_plan
from kdash.engine.result import Result
from kdash.engine.sampling import draw_sample, stand_ins, whole
from kdash.engine.scoring import score_sweep, try_fit
from kdash.errors import DataError
from kdash.verdict import Verdict, decide

FIRST_K_MAX = 10


def stream(dataset: Dataset, spec: Spec, tasks: Tasks) -> Iterator[Findings]:
    """Yield findings after each criterion, the cheap ones first, and at last a Result."""
    plan = make_plan(spec, dataset.space)
    sample, space = whole(dataset.space), dataset.space
    if plan.sampled and space.n > spec.max_rows:
        sample = draw_sample(space, spec.max_rows, spec.seed, tasks)
        sample = faithful(sample, plan.algorithms, dataset)
        space = space.take(sample.rows)
    # With every row alone no criterion is defined, but repeated rows can each be a cluster.
    ceiling = max(1, min(space.distinct, space.n - 1, spec.k_max or MAX_K))
    if spec.k_min > ceiling:
        raise DataError(f"k_min is {spec.k_min}, but these rows allow at most k = {ceiling}.")
    k_max = min(ceiling, spec.k_max or max(FIRST_K_MAX, 2 * spec.k_min))
    while True:
        start = Findings(dataset, spec, sample, space, k_max, {}, ())
        for findings in _gather(start, plan, tasks):
            yield findings
        _require_partitions(findings)
        reach = min(ceiling, max((fit.reach for fit in findings.fits.values()), default=0))
        if reach > k_max:
            k_max = reach
            continue
        verdict = decide(findings.study(tasks), findings.fits, findings.scores)
        if not verdict.at_least or k_max == ceiling:
            break
        k_max = min(ceiling, max(2 * k_max, verdict.k_seen + 5))
    yield _conclude(findings, verdict, tasks)


def run(dataset: Dataset, spec: Spec, tasks: Tasks) -> Result:
    for findings in stream(dataset, spec, tasks):
        if isinstance(findings, Result):
            return findings
    raise AssertionError("the stream ends with a Result")


def _gather(findings: Findings, plan: Plan, tasks: Tasks) -> Iterator[Findings]:
    study = findings.study(tasks)
    sweeps = {algorithm.name: study.sweep(algorithm) for algorithm in plan.algorithms}
    outcomes: dict[str, Fit | Pick] = {}
    for algorithm, criterion in plan.steps:
        name = algorithm.name
        if name not in outcomes:
            if len(outcomes) == 1:  # the first algorithm went alone, so that its curves show early
                _fit_together([s for other, s in sweeps.items() if other not in outcomes], tasks)
            outcomes[name] = try_fit(sweeps[name])
            findings = replace(findings, fits={**findings.fits, name: _shown(outcomes[name])})
        outcome = outcomes[name]
        if isinstance(outcome, Pick):
            score = Score(name, criterion.name, None, outcome)
        else:
            score = score_sweep(sweeps[name], criterion)
        findings = replace(findings, scores=(*findings.scores, score))
        yield findings


def _fit_together(sweeps: list[Sweep], tasks: Tasks) -> None:
    """Fill the cache from all cores or workers. A failure is met again, and reported, in turn."""
    calls = [(s.algorithm, s.space, s.k_fitted, s.spec.seed) for s in sweeps]
    if len(calls) > 1:
        with suppress(Exception):
            tasks.map("Algorithms", Algorithm.fit, calls)


def _require_partitions(findings: Findings) -> None:
    """That no algorithm could run is no evidence of a single cluster."""
    fits = findings.fits
    if fits and findings.space.distinct > 1 and not any(fit.labels for fit in fits.values()):
        reasons = (f"{name}: {' '.join(fit.notes)}" for name, fit in fits.items())
        raise DataError(f"No algorithm gave a partition. {' '.join(reasons)}")


def _shown(outcome: Fit | Pick) -> Fit:
    if isinstance(outcome, Pick):
        return Fit({}, notes=(outcome.reason,))
    return replace(outcome, labels=chained(outcome.labels))


def _conclude(findings: Findings, verdict: Verdict, tasks: Tasks) -> Result:
    fits = {
        name: replace(fit, labels=chained(fit.labels, verdict.ladder))
        for name, fit in findings.fits.items()
    }
    verdict = _with_caveat(verdict, findings.dataset.caveat)
    result = Result(**{**vars(findings), "fits": fits}, verdict=verdict)
    if findings.space.n < findings.dataset.space.n:
        result = _beyond_sample(result, tasks)
    notes = (*result.verdict.notes, *_outlier_notes(result))
    return replace(result, verdict=replace(result.verdict, notes=notes))


def _with_caveat(verdict: Verdict, caveat: str) -> Verdict:
    if not caveat:
        return verdict
    answer = replace(verdict.answer, reason=f"{caveat} {verdict.answer.reason}")
    confidence = "medium" if verdict.confidence == "high" else verdict.confidence
    return replace(verdict, answer=answer, confidence=confidence)


def _beyond_sample(result: Result, tasks: Tasks) -> Result:
    """Settles how the rows that were not sampled get their labels."""
    X, verdict, nearest = result.dataset.space.X, result.verdict, result.sample.nearest
    if verdict.lens is not None:
        seen, rows = Space(X @ verdict.lens), result.sample.rows
        in_lens = through_lens(nearest, verdict, lambda among: stand_ins(seen, rows[among], tasks))
        result = replace(result, nearest_in_lens=in_lens)
    if not result.spec.searches:  # a named algorithm's partition is reported as it is
        return result
    far = strays(X, result.space.X, nearest, result.nearest_in_lens, verdict, tasks)
    return replace(result, strays=np.flatnonzero(far))


def _outlier_notes(result: Result) -> list[str]:
    """Counted over the whole table, whatever was sampled."""
    labels = result.on_table(result.verdict.answer.labels, NOISE)[result.dataset.rows]
    if outliers := int(np.sum(labels == NOISE)):
        return [f"Set apart as outliers, with the label -1: {counted(outliers, 'row')}."]
    if result.verdict.far is None:
        return []
    far = result.verdict.far[result.sample.nearest]
    far[[] if result.strays is None else result.strays] = True
    return [f"Far from all other rows: {counted(far.sum(), 'row')}."] if far.any() else []
