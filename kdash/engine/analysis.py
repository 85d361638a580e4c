"""What a run has computed, and further evidence on the same rows as it is asked for."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.labels import chained
from kdash.core.records import Fit, Pick, Score
from kdash.core.registry import CRITERIA
from kdash.core.space import Space
from kdash.core.study import Spec, Study, Sweep
from kdash.data.preparation.dataset import Dataset
from kdash.engine.census import Census
from kdash.engine.names import NamedRows
from kdash.engine.options import joined_options
from kdash.engine.placement import Placement
from kdash.engine.plan import score_sweep, try_fit, usual_algorithm
from kdash.engine.runner import Runner
from kdash.engine.sampling import RARE_SHARE, Sample, bound
from kdash.errors import NotApplicable, unknown_name
from kdash.verdict.records import Verdict


@dataclass(frozen=True, eq=False)
class Analysis:
    """Labels in `fits` and the verdict follow the rows of `space`, the sample that was studied."""

    dataset: Dataset
    spec: Spec
    sample: Sample
    space: Space
    k_max: int
    fits: dict[str, Fit] = field(default_factory=dict)
    scores: tuple[Score, ...] = ()
    decided: Verdict | None = None  # until the run has finished
    # How the verdict's partitions reach the rows outside the sample, if there are any.
    placement: Placement | None = None
    named: NamedRows = field(default_factory=NamedRows)
    census: Census | None = None  # if the dataset is only a sample of the table
    tasks: Runner = field(default_factory=Runner)  # for all further work
    unjudged: bool = False  # whether the criteria that only stand beside the verdict are to come

    @property
    def verdict(self) -> Verdict:
        assert self.decided is not None, "the run has not finished"
        return self.decided

    @property
    def is_sampled(self) -> bool:
        return self.space.n < self.dataset.space.n

    @property
    def table_rows(self) -> np.ndarray:
        """The position in `dataset.table` of each row of `space`."""
        return self.dataset.rows[self.sample.rows]

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `analyze` behind it, other than defaults."""
        return joined_options(self.dataset.options, self.spec)

    @property
    def notes(self) -> list[str]:
        """Everything that was dropped, filled, scaled, sampled or capped."""
        notes = list(self.dataset.notes)
        if self.is_sampled:
            screened = self.placement is not None and self.placement.strays is not None
            notes.append(
                f"Methods ran on a sample of {self.space.n:,} of the {self.dataset.space.n:,} "
                f"{'sampled rows' if self.dataset.source.sampled_from else 'rows'}; "
                "every other row takes the cluster of its nearest sampled row"
                + (", unless it is far from all of them." if screened else ".")
            )
        if self.sample.topped_up:
            notes.append(
                f"Small separate groups ({self.sample.topped_up}) got more than their share of the "
                f"sample, up to {RARE_SHARE:.0%} each, so that they are not missed."
            )
        if self.spec.k_max is not None and self.k_max < self.spec.k_max:
            notes.append(
                f"k was capped at {self.k_max}: {self.space.distinct:,} of the "
                f"{self.space.n:,} rows are distinct."
            )
        for name, fit in self.fits.items():
            notes += [f"{name}: {note}" for note in fit.notes]
            for why in dict.fromkeys(fit.holes.values()):
                ks = [str(k) for k in sorted(fit.holes) if fit.holes[k] == why and k <= self.k_max]
                if ks:
                    notes.append(f"{name} has no partition at k = {', '.join(ks)}: {why}")
        return [*notes, *self.verdict.notes, *(self.census.notes if self.census else ())]

    @property
    def algorithms(self) -> dict[str, Algorithm]:
        """The registered ones and the user's own."""
        return {**ALGORITHMS, **{own.name: own for own in self.spec.algorithms or ()}}

    @property
    def study(self) -> Study:
        rows, truth, annotations = self.sample.rows, self.dataset.truth, self.dataset.annotations
        guide = None
        if self.dataset.options.annotation is not None and annotations is not None:
            guide = annotations.iloc[:, 0].map(str, na_action="ignore").factorize()[0][rows]
        return Study(
            self.space,
            self.spec,
            self.k_max,
            self.tasks,
            None if truth is None else truth[rows],
            None if annotations is None else annotations.iloc[rows],
            self.space.n / self.dataset.space.n,
            partial(bound, dataset=self.dataset, sample=self.sample),
            self.dataset.axis_owners,
            guide,
        )

    def using(self, tasks: Runner) -> Analysis:
        return replace(self, tasks=tasks)

    def label(self, algorithm: str) -> str:
        known = self.algorithms.get(algorithm)
        return algorithm if known is None else known.label

    def sample_note(self, count: int | None = None) -> str:
        """A sentence that says so if `count` rows, by default the studied ones, are not all."""
        count, total = (
            count or self.space.n,
            self.dataset.source.sampled_from or self.dataset.space.n,
        )
        return f"Shows {count:,} of {total:,} rows." if count < total else ""

    def sweep(self, algorithm: str) -> Sweep:
        """Any algorithm over these rows and this range of k."""
        if (known := self.algorithms.get(algorithm)) is None:
            raise unknown_name("algorithm", algorithm, self.algorithms)
        if known.quadratic:
            self.require_few_rows(known.label)
        return self.study.sweep(known)

    def fit(self, algorithm: str) -> Fit:
        """An algorithm's partitions, numbered like the verdict's."""
        if (fit := self.fits.get(algorithm)) is not None and fit.labels:
            return fit
        if isinstance(outcome := try_fit(self.sweep(algorithm)), Pick):
            raise NotApplicable(f"{self.label(algorithm)}: {outcome.reason}")
        guide = None if self.decided is None else self.decided.partitions
        return replace(outcome, labels=chained(outcome.labels, guide))

    def known_score(self, criterion: str, algorithm: str | None = None) -> Score | None:
        """The criterion's score on that algorithm, or on the first one it was applied to."""
        found = (s for s in self.scores if s.criterion == criterion)
        return next((s for s in found if algorithm in (None, s.algorithm)), None)

    def score(self, criterion: str, algorithm: str | None = None) -> Score:
        """Any criterion on any algorithm; by default on the usual one."""
        if criterion not in CRITERIA:
            raise unknown_name("criterion", criterion, CRITERIA)
        algorithm = algorithm or self.usual_algorithm(criterion)
        if (score := self.known_score(criterion, algorithm)) is not None:
            return score
        if CRITERIA[criterion].quadratic:
            self.require_few_rows(CRITERIA[criterion].label)
        return score_sweep(self.sweep(algorithm), CRITERIA[criterion])

    def usual_algorithm(self, criterion: str) -> str:
        """The one that a criterion has judged, or else would judge by default."""
        judged = (s for s in self.scores if s.criterion == criterion and s.curve is not None)
        default = usual_algorithm(CRITERIA[criterion], self.space)
        return next((score.algorithm for score in judged), default)

    def require_few_rows(self, method: str) -> None:
        if self.space.n > self.spec.max_rows:
            raise NotApplicable(
                f"{method} compares all pairs of rows, and these {self.space.n:,} were not "
                "sampled. Name it among the algorithms or criteria to run it on a sample."
            )


class _Result(Protocol):
    @property
    def _analysis(self) -> Analysis: ...


# A `kdash.Result` writes reports, and so stands above the plots that take one.
ResultLike = _Result | Analysis


def analysis_of(result: ResultLike) -> Analysis:
    return result if isinstance(result, Analysis) else result._analysis
