"""What is on screen. Views read it, watch it and set it; they never talk to each other."""

from dataclasses import replace

import numpy as np
import param
from param.parameterized import Event

from kdash.core.labels import one_cluster
from kdash.core.records import Fit
from kdash.data.readers.source import Data
from kdash.engine.analysis import Analysis, analysis_of
from kdash.engine.names import NamedRows
from kdash.engine.options import RUN_OPTIONS, split_options
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.plots.live.base import NO_ROWS
from kdash.result import Result
from kdash.ui.jobs import STOPPED, Jobs
from kdash.ui.request import Opened, Request, example_request, first_request
from kdash.verdict.records import Answer, Partitions


class State(param.Parameterized):
    """One analysis and the user's place in it.

    `labels` and `selection` follow the rows of `analysis.space`, whose positions in the table
    are `analysis.table_rows`. Set `k`, `algorithm` and `selection`; only read the rest.
    """

    request: Request = param.Parameter(doc="The data and options last asked for.")
    analysis: Analysis | None = param.Parameter(doc="What is computed so far.")
    result: Analysis | None = param.Parameter(doc="The same, once it has its verdict.")
    problem: str = param.String("", doc="Why the last request was not carried out.")

    k: int = param.Integer(1, doc="The k in focus. It moves to the nearest of `ks`.")
    algorithm: str | None = param.Parameter(doc="Whose partitions to show, if not the verdict's.")
    selection: np.ndarray = param.Array(NO_ROWS, doc="Positions of the highlighted rows.")

    fits: dict[str, Fit] = param.Dict({}, doc="Its fits, and those of algorithms chosen since.")
    partitions: Partitions = param.Dict({}, doc="The labels that each k in range would show.")
    labels: np.ndarray = param.Array(NO_ROWS, doc="The partition on screen.")
    names: dict[int, str] = param.Dict({}, doc="Those given to clusters on screen, by number.")

    def __init__(self, data: Opened = None, **options: object) -> None:
        super().__init__()
        running = split_options(options)[2]
        self.jobs = Jobs(
            analysis_of(data).tasks
            if isinstance(data, Result) and not running
            else Runner(**running)
        )
        self._named = NamedRows()
        self._shown: Request | None = None  # the request behind `analysis`
        self._settled: tuple[Request, Analysis] | None = None  # the last that finished
        self._fallback: Request | None = None
        self.own: Request | None = None  # the user's latest table, kept while examples are tried
        self._wanted_k: int | None = None
        self._applied: tuple[int, str | None] = (1, None)  # the k and algorithm of `labels`
        self.param.watch(self._on_choice, ["k", "algorithm"])
        request = first_request(data, options)
        if isinstance(data, Result) and options.keys() <= set(RUN_OPTIONS):
            self._show((request, analysis_of(data)))
        else:
            self.submit(request)

    @property
    def ks(self) -> list[int]:
        return sorted(self.partitions)

    @property
    def shown_algorithm(self) -> str | None:
        """Whose `labels` are: `algorithm`, but the verdict's (None) until that one is fitted."""
        fit = self.fits.get(self.algorithm or "")
        return self.algorithm if fit is not None and fit.labels else None

    @property
    def partition(self) -> Partition:
        """What is on screen, once there is an analysis."""
        assert self.analysis is not None
        return Partition(
            replace(self.analysis, named=self._named), self.labels, self.shown_algorithm
        )

    def rename(self, cluster: int, name: str) -> None:
        rows = self.partition.analysis.table_rows
        self._named = self._named.giving(name.strip(), cluster, self.labels, rows)
        self.names = self._named.among(self.labels, rows)

    def toggle(self, rows: np.ndarray) -> None:
        """Select these rows; if they are the selection already, clear it."""
        self.selection = NO_ROWS if np.array_equal(rows, self.selection) else rows

    def choose(self, answer: Answer) -> None:
        """Show the verdict's answer or one of its alternatives."""
        self._update(k=answer.k, algorithm=None)

    def change(self, **options: object) -> None:
        """Analyse the same data under other keywords of `analyze`. None restores a default."""
        self.submit(self.request.changed(options))

    def load(self, data: Data | None = None, example: str | None = None) -> None:
        """Analyse other data, dropping the options that described the previous table."""
        kept = self.request.general_options
        self.submit(example_request(example, kept) if data is None else Request(data, kept))

    def submit(
        self, request: Request, k: int | None = None, fallback: Request | None = None
    ) -> None:
        """Start a run, which replaces any other. It ends at `k`, by default the verdict's.

        If it fails with nothing on screen to return to, `fallback` is run in its place.
        """
        self._wanted_k, self._fallback = k, fallback
        if request.uploaded:
            self.jobs.keep_private()
        public = not request.uploaded  # a run reads nothing but its request
        self.jobs.start("analysis", request.run, self._show, self._fall_back, "Analysing", public)
        self.param.update(request=request, problem="")

    def wait(self) -> None:
        """Block until the result, and the chosen algorithm's partitions, are there."""
        self.jobs.wait("analysis", "algorithm")

    def close(self) -> None:
        """Stop all work and let go of the data."""
        self.jobs.close()
        self.own = self._shown = self._settled = self._fallback = None
        with param.discard_events(self):
            self.param.update(request=None, analysis=None, result=None, fits={}, partitions={})

    def _show(self, step: tuple[Request, Analysis]) -> None:
        request, analysis = step
        result = None if analysis.decided is None else analysis
        changes: dict[str, object] = {"analysis": analysis, "result": result, "request": request}
        if self._shown is None or self._shown.source is not request.source:
            self._named = NamedRows()
            # k waits for the verdict: Panel 1.9 can echo a passing value back as the user's choice.
            changes.update(selection=NO_ROWS)
        elif not np.array_equal(analysis.table_rows, self.partition.analysis.table_rows):
            changes.update(selection=NO_ROWS)
        self._shown = request
        if request.example is None:
            self.own = request
        if result is not None:
            self._settled = request, result
            changes["k"] = result.verdict.answer.k
        if self._wanted_k is not None:
            changes["k"] = self._wanted_k
        self.jobs.cancel("algorithm")
        self._update(**changes, fits=analysis.fits)

    def _fall_back(self, problem: str) -> None:
        """Return to the last finished analysis, so that a failure loses nothing."""
        if self._settled is not None:
            request, result = self._settled
            if self.result is not result:
                self._wanted_k = None
                self._show(self._settled)
            self.request = request
        elif self._fallback is not None and problem != STOPPED:
            self.submit(self._fallback)
        self.problem = problem

    def _on_choice(self, *events: Event) -> None:
        if (self.k, self.algorithm) != self._applied:
            if self.k != self._applied[0] and self.jobs.running("analysis"):
                self._wanted_k = self.k
            self._update()

    def _update(self, **changes: object) -> None:
        """Apply the changes with all that follows from them, so views see one consistent step."""
        now = {**self.param.values(), **changes}
        analysis, algorithm = now["analysis"], now["algorithm"]
        if analysis is None:
            self._applied = now["k"], algorithm
            return
        if "fits" in changes or algorithm != self._applied[1]:
            now["partitions"] = _partitions(analysis, now["fits"], algorithm)
        partitions = now["partitions"]
        k = min(partitions, key=lambda other: abs(other - now["k"]))
        names = self._named.among(partitions[k], analysis.table_rows)
        self._applied = k, algorithm
        changes.update(k=k, partitions=partitions, labels=partitions[k])
        self.param.update(**changes, **({} if names == self.names else {"names": names}))
        if algorithm is not None and algorithm not in self.fits and self.result is not None:
            self._fit(algorithm)

    def _fit(self, algorithm: str) -> None:
        analysis = self.partition.analysis

        def work(tasks: Runner) -> Fit:
            return analysis.using(tasks).fit(algorithm)

        def add(fit: Fit) -> None:
            self._update(fits={**self.fits, algorithm: fit})

        def give_up(problem: str) -> None:
            self.param.update(algorithm=None, problem=problem)

        self.jobs.start("algorithm", work, add, give_up)


def _partitions(analysis: Analysis, fits: dict[str, Fit], algorithm: str | None) -> Partitions:
    if algorithm in fits and fits[algorithm].labels:
        offered = fits[algorithm].labels
    elif analysis.decided is not None:
        offered = analysis.decided.partitions
    else:
        offered = next((fit.labels for fit in fits.values() if fit.labels), {})
    in_range = {k: labels for k, labels in offered.items() if k <= analysis.k_max}
    return in_range or {1: one_cluster(analysis.space.n)}
