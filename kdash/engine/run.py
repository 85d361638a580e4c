"""One analysis from a Dataset to a verdict, as a stream of ever fuller stages."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kdash.core.algorithm import Algorithm
from kdash.core.labels import chained
from kdash.core.options import MAX_K
from kdash.core.records import Fit, Pick, Score, Tasks
from kdash.core.study import Spec, Sweep
from kdash.core.text import counted
from kdash.data import Dataset
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.engine.placement import place
from kdash.engine.plan import Plan, make_plan, score_sweep, try_fit
from kdash.engine.runner import Runner
from kdash.engine.sampling import draw_sample, faithful, whole
from kdash.errors import DataError
from kdash.verdict.decide import decide, searched
from kdash.verdict.records import Verdict

FIRST_K_MAX = 10


def stream(dataset: Dataset, spec: Spec, runner: Runner) -> Iterator[Analysis]:
    """Yield the analysis after each criterion, the cheap ones first, and then with its verdict."""
    for analysis in _stages(dataset, spec, runner):
        yield analysis.using(runner.successor())


def run(dataset: Dataset, spec: Spec, runner: Runner) -> Analysis:
    return deque(stream(dataset, spec, runner), maxlen=1).pop()


def _stages(dataset: Dataset, spec: Spec, tasks: Runner) -> Iterator[Analysis]:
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
        start = analysis = Analysis(dataset, spec, sample, space, k_max, tasks=tasks)
        for analysis in _gather(start, plan):
            yield analysis
        own_k = min(ceiling, max((fit.own_k for fit in analysis.fits.values()), default=0))
        if own_k > k_max:
            k_max = own_k
            continue
        study = analysis.study
        strategy, fits = searched(study, analysis.fits)
        verdict = decide(study, strategy, fits, analysis.scores)
        if not verdict.at_least or k_max == ceiling:
            break
        k_max = min(ceiling, verdict.k_seen + 3 if verdict.k_seen else 2 * k_max)
    yield _conclude(replace(analysis, fits=fits), verdict)


def _gather(analysis: Analysis, plan: Plan) -> Iterator[Analysis]:
    study = analysis.study
    sweeps = {algorithm.name: study.sweep(algorithm) for algorithm in plan.algorithms}
    outcomes: dict[str, Fit | Pick] = {}
    for algorithm, criterion in plan.steps:
        name = algorithm.name
        if name not in outcomes:
            if len(outcomes) == 1:  # the first algorithm went alone, so that its curves show early
                rest = [sweep for other, sweep in sweeps.items() if other not in outcomes]
                _fit_together(rest, study.tasks)
            outcomes[name] = try_fit(sweeps[name])
            analysis = replace(analysis, fits={**analysis.fits, name: _shown(outcomes[name])})
        outcome = outcomes[name]
        if isinstance(outcome, Pick):
            score = Score(name, criterion.name, None, outcome)
        else:
            score = score_sweep(sweeps[name], criterion)
        analysis = replace(analysis, scores=(*analysis.scores, score))
        yield analysis


def _fit_together(sweeps: list[Sweep], tasks: Tasks) -> None:
    """Fill the cache from all cores or workers. A failure is met again, and reported, in turn."""
    single = [sweep for sweep in sweeps if not sweep.algorithm.takes_tasks]
    calls = [(s.algorithm, s.space, s.k_fitted, s.spec.seed) for s in single]
    if len(calls) > 1:
        with suppress(Exception):
            tasks.map("Algorithms", Algorithm.fit, calls)


def _shown(outcome: Fit | Pick) -> Fit:
    if isinstance(outcome, Pick):
        return Fit({}, notes=(outcome.reason,))
    return replace(outcome, labels=chained(outcome.labels))


def _conclude(analysis: Analysis, verdict: Verdict) -> Analysis:
    fits = {
        name: replace(fit, labels=chained(fit.labels, verdict.partitions))
        for name, fit in analysis.fits.items()
    }
    verdict = _with_caveat(verdict, analysis.dataset.caveat)
    sample, placement = analysis.sample, None
    if analysis.is_sampled and verdict.screens_rows:
        X = analysis.dataset.space.X
        placement = place(X, analysis.space.X, sample.nearest, verdict, analysis.tasks)
        placement.nearest[sample.rows] = np.arange(len(sample.rows))
    analysis = replace(analysis, fits=fits, decided=verdict, placement=placement)
    notes = verdict.notes + _outlier_notes(analysis)
    return replace(analysis, decided=replace(verdict, notes=notes))


def _with_caveat(verdict: Verdict, caveat: str) -> Verdict:
    if not caveat:
        return verdict
    answer = replace(verdict.answer, reason=f"{caveat} {verdict.answer.reason}")
    confidence = "medium" if verdict.confidence == "high" else verdict.confidence
    return replace(verdict, answer=answer, confidence=confidence)


def _outlier_notes(analysis: Analysis) -> tuple[str, ...]:
    """Counted over the whole table, whatever was sampled."""
    answer = Partition.of(analysis)
    if outliers := answer.outliers:
        return (f"Set apart as outliers, with the label -1: {counted(outliers, 'row')}.",)
    if analysis.verdict.far is None:
        return ()
    far, strays = analysis.verdict.far[analysis.sample.nearest], answer.placement.strays
    far[[] if strays is None else strays] = True
    return (f"Far from all other rows: {counted(far.sum(), 'row')}.",) if far.any() else ()
