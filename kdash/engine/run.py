"""One analysis from a Dataset to a verdict, as a stream of ever fuller stages."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kdash.algorithms.calibration import CALIBRATION as C
from kdash.algorithms.segmentation import least_share
from kdash.core.algorithm import Algorithm
from kdash.core.labels import Partitions, chained
from kdash.core.options import MAX_K
from kdash.core.records import Fit, Pick, Score, Tasks
from kdash.core.space import Space
from kdash.core.study import Spec, Sweep
from kdash.core.text import counted
from kdash.data import Dataset
from kdash.data.preparation.counts import Expression
from kdash.data.preparation.prepare import for_segments
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.engine.placement import Placement, place
from kdash.engine.plan import Plan, make_plan, score_sweep, try_fit
from kdash.engine.runner import Runner
from kdash.engine.sampling import Sample, draw_sample, faithful, whole
from kdash.errors import DataError
from kdash.verdict.asked import at_k
from kdash.verdict.decide import decide, searched, with_dissent, with_gap_heard
from kdash.verdict.records import SEGMENTS, Verdict
from kdash.verdict.segments import as_natural, has_groups, most_reproducible, natural, wanted_ks

FIRST_K_MAX = 10


def run(dataset: Dataset, spec: Spec, runner: Runner) -> Analysis:
    """The analysis as soon as it has its verdict. `judged` adds the criteria beside that.

    On a cluster they run now, since it may be closed by the time they are asked for.
    """
    analysis = _last(_answering(dataset, spec, runner))
    return (analysis if runner.cluster is None else judged(analysis)).using(runner.successor())


def judged(analysis: Analysis) -> Analysis:
    return _last(_judging(analysis)) if analysis.unjudged else analysis


def stream(dataset: Dataset, spec: Spec, runner: Runner) -> Iterator[Analysis]:
    """Yield the analysis at each step to its verdict, and then after each criterion beside it."""
    for analysis in _answering(dataset, spec, runner):
        yield analysis.using(runner.successor())
    if analysis.unjudged:
        yield from (each.using(runner.successor()) for each in _judging(analysis))


def _last(stages: Iterator[Analysis]) -> Analysis:
    return deque(stages, maxlen=1).pop()


def _plan(dataset: Dataset, spec: Spec) -> Plan:
    cells = bool(dataset.source.layers) or isinstance(dataset.form, Expression)
    return make_plan(spec, dataset.space, cells)


def _answering(dataset: Dataset, spec: Spec, runner: Runner) -> Iterator[Analysis]:
    stages = _segments if spec.segments else _clusters
    for analysis in stages(dataset, spec, runner, _plan(dataset, spec)):
        if analysis.decided is not None:
            analysis = _annotated(analysis)
            analysis = analysis if spec.k is None else moved_to(analysis, spec.k)
            if spec.criteria is not None:
                analysis = _with_dissent(analysis)
        yield analysis


def _judging(analysis: Analysis) -> Iterator[Analysis]:
    for analysis in _gather(analysis, _plan(analysis.dataset, analysis.spec)):  # noqa: B020
        yield analysis
    yield _with_dissent(analysis)


def _with_dissent(analysis: Analysis) -> Analysis:
    verdict = with_dissent(analysis.verdict, analysis.scores, analysis.fits)
    return replace(analysis, decided=verdict, unjudged=False)


def moved_to(analysis: Analysis, k: int) -> Analysis:
    """The finished analysis with its partition into k as the answer."""
    own = analysis.verdict.unasked or analysis.verdict
    if k == own.answer.k:
        return replace(analysis, decided=own)
    return _annotated(replace(analysis, decided=at_k(own, analysis.study, analysis.fits, k)))


def _studied(dataset: Dataset, spec: Spec, plan: Plan, tasks: Runner) -> tuple[Sample, Space]:
    if not plan.sampled or dataset.space.n <= spec.max_rows:
        return whole(dataset.space), dataset.space
    sample = draw_sample(dataset.space, spec.max_rows, spec.seed, tasks)
    sample = faithful(sample, plan.algorithms, dataset)
    return sample, dataset.space.take(sample.rows)


def _clusters(dataset: Dataset, spec: Spec, tasks: Runner, plan: Plan) -> Iterator[Analysis]:
    sample, space = _studied(dataset, spec, plan, tasks)
    # With every row alone no criterion is defined, but repeated rows can each be a cluster.
    ceiling = max(1, min(space.distinct, space.n - 1, spec.k_max or MAX_K))
    for name, k in (("k_min", spec.k_min), ("k", spec.k or 1)):
        if k > ceiling:
            raise DataError(f"{name} is {k}, but these rows allow at most k = {ceiling}.")
    k_max = min(ceiling, spec.k_max or max(FIRST_K_MAX, 2 * spec.k_min, spec.k or 1))
    while True:
        start = analysis = Analysis(dataset, spec, sample, space, k_max, tasks=tasks)
        for analysis in _needed(start, plan):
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
    if plan.steps and spec.criteria is None and spec.algorithms is None:
        verdict = with_gap_heard(verdict, study)
    yield _conclude(replace(analysis, fits=fits), verdict)


def _segments(dataset: Dataset, spec: Spec, tasks: Runner, plan: Plan) -> Iterator[Analysis]:
    """Asks first for natural clusters, as `analyze` would, and else goes by ranks."""
    ks, least = wanted_ks(spec), least_share(spec.min_size, dataset.space.n)
    if ks[0] * least > 1:
        raise DataError(f"{ks[0]} segments cannot each hold {least:.0%}. Lower `k` or min_size.")
    unbound = Spec(seed=spec.seed, max_rows=spec.max_rows)
    *_, found = _clusters(dataset, unbound, tasks, Plan((), (), sampled=True))
    own = natural(found.study, found.verdict, ks, least, Partition.of(found).placement.nearest)
    sample, space = found.sample, found.space
    if own is None and (scale := _scale_for_segments(dataset, found.verdict)):
        dataset = for_segments(dataset, scale)
        plan = replace(make_plan(spec, dataset.space), sampled=True)  # the metric may have changed
        sample, space = _studied(dataset, spec, plan, tasks)
    # A single k is swept a little further, to see which segments persist.
    k_max = max(1, min(space.distinct, space.n - 1, MAX_K, ks[-1] + 2 * (len(ks) == 1)))
    start = analysis = Analysis(dataset, spec, sample, space, k_max, tasks=tasks)
    for analysis in _needed(start, plan):
        yield analysis
    fit = analysis.study.sweep(SEGMENTS).fit
    fits, placement = {**analysis.fits, SEGMENTS: fit}, None
    if own is None:
        verdict = most_reproducible(analysis.study, fit, ks, found.verdict)
    else:
        verdict = as_natural(found.verdict, *own, fit, k_max)
        answer, source = verdict.answer, found.fits[verdict.answer.algorithm]
        fits[answer.algorithm] = replace(source, labels={**source.labels, answer.k: answer.labels})
        placement = found.placement and Placement(found.placement.nearest)
    yield _conclude(replace(analysis, fits=fits, placement=placement), verdict)


def _scale_for_segments(dataset: Dataset, found: Verdict) -> str | None:
    """None if the user chose a preparation, or single columns do not matter."""
    options, recipe = dataset.options, dataset.recipe
    if dataset.space.axes == "fixed":  # as are places, which ranks would only bend
        return None
    chosen = options.scale != "auto" or options.log or dataset.space.axes == "derived"
    if recipe is None or recipe.encoding is None or len(dataset.columns) > C.wide:
        return None
    if recipe.metric == "gower":
        return "rank" if options.scale == "auto" and not options.log else None
    # Ranks would close the gaps between distinct clusters.
    gaps = has_groups(found) and found.structure == "distinct"
    return None if chosen else "power" if gaps else "rank"


def _needed(analysis: Analysis, plan: Plan) -> Iterator[Analysis]:
    """What the verdict rests on: the criteria or the algorithms that the user named, if any."""
    if analysis.spec.criteria is not None:
        yield from _gather(analysis, plan)
        return
    yield (analysis := replace(analysis, unjudged=True))
    if analysis.spec.algorithms is not None:
        sweeps = list(map(analysis.study.sweep, plan.algorithms))
        _fit_together(sweeps, analysis.tasks)
        yield replace(analysis, fits={s.algorithm.name: _shown(try_fit(s)) for s in sweeps})


def _gather(analysis: Analysis, plan: Plan) -> Iterator[Analysis]:
    """Yield the analysis after each criterion, the cheap ones first."""
    guide = None if analysis.decided is None else analysis.decided.partitions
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
            if name not in analysis.fits:
                fits = {**analysis.fits, name: _shown(outcomes[name], guide)}
                analysis = replace(analysis, fits=fits)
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


def _shown(outcome: Fit | Pick, guide: Partitions | None = None) -> Fit:
    if isinstance(outcome, Pick):
        return Fit({}, notes=(outcome.reason,))
    return replace(outcome, labels=chained(outcome.labels, guide))


def _conclude(analysis: Analysis, verdict: Verdict) -> Analysis:
    fits = {
        name: replace(fit, labels=chained(fit.labels, verdict.partitions))
        for name, fit in analysis.fits.items()
    }
    sample, placement = analysis.sample, analysis.placement
    if analysis.is_sampled and verdict.screens_rows:
        X = analysis.dataset.space.X
        placement = place(X, analysis.space.X, sample.nearest, verdict, analysis.tasks)
        placement.nearest[sample.rows] = np.arange(len(sample.rows))
    return replace(analysis, fits=fits, decided=verdict, placement=placement)


def _annotated(analysis: Analysis) -> Analysis:
    """With what only the whole table can tell of the answer."""
    verdict = _with_caveat(analysis.verdict, analysis.dataset.caveat)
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
    if analysis.dataset.source.sampled_from:  # its census tells
        return ()
    answer = Partition.of(analysis)
    if analysis.verdict.segment_kind is not None:
        extreme = counted(count := answer.extreme.sum(), "row")
        return (f"Flagged as extreme, and kept in the nearest segment: {extreme}.",) * bool(count)
    if outliers := answer.outliers:
        return (f"Set apart as outliers, with the label -1: {counted(outliers, 'row')}.",)
    if analysis.verdict.far is None:
        return ()
    far, strays = analysis.verdict.far[analysis.sample.nearest], answer.placement.strays
    far[[] if strays is None else strays] = True
    return (f"Far from all other rows: {counted(far.sum(), 'row')}.",) if far.any() else ()
