"""What is on screen. Views read it, watch it and set it; they never talk to each other."""

import secrets
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import param
from param.parameterized import Event

from kdash.core.labels import Partitions, one_cluster
from kdash.core.records import Fit
from kdash.data.examples import EXAMPLES
from kdash.data.readers.source import Data
from kdash.engine.analysis import Analysis, analysis_of
from kdash.engine.names import NamedRows
from kdash.engine.options import DATA_OPTIONS, RUN_OPTIONS, split_options
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.plots.live.base import NO_ROWS
from kdash.result import LargeResult, Result
from kdash.ui.jobs import STOPPED, Jobs
from kdash.ui.request import Opened, Request, example_request, first_request
from kdash.verdict.records import Answer


class State(param.Parameterized):
    """One analysis and the user's place in it.

    `labels` follow the rows that were studied, whose positions in the table are
    `analysis.table_rows`. Set the parameters from `k` to `axes`; only read the rest.
    """

    request: Request = param.Parameter(doc="The data and options last asked for.")
    analysis: Analysis | None = param.Parameter(doc="What is computed so far.")
    result: Analysis | None = param.Parameter(doc="The same, once it is complete.")
    problem: str = param.String("", doc="Why the last request was not carried out.")
    refused: Request | None = param.Parameter(doc="That request, if it was for a new upload.")

    k: int = param.Integer(1, doc="The k in focus. It moves to the nearest of `ks`.")
    algorithm: str | None = param.Parameter(doc="Whose partitions to show, if not the verdict's.")
    selection: np.ndarray = param.Array(NO_ROWS, doc="Positions in the table of chosen rows.")
    tab: str = param.String("", doc="Its title; by default the first.")
    projection: str | None = param.Parameter(doc="That of the scatter, if not the usual one.")
    axes: tuple[str, ...] = param.Parameter((), doc="The scatter's columns, if not the first two.")

    fits: dict[str, Fit] = param.Dict({}, doc="Its fits, and those of algorithms chosen since.")
    partitions: Partitions = param.Dict({}, doc="The labels that each k in range would show.")
    labels: np.ndarray = param.Array(NO_ROWS, doc="The partition on screen.")
    named: NamedRows = param.Parameter(NamedRows(), doc="The names given in this table.")

    def __init__(self, data: Opened = None, **options: object) -> None:
        super().__init__()
        running = split_options(options)[2]
        data = data.sample if isinstance(data, LargeResult) else data
        self.jobs = Jobs(
            analysis_of(data).tasks
            if isinstance(data, Result) and not running
            else Runner(**running)
        )
        self.dial = secrets.token_hex(6)  # links the views of this k in the browser
        self.own: Request | None = None  # the user's latest table, kept while examples are tried
        self._names: dict[tuple[Hashable, ...], NamedRows] = {}  # by `Request.table`
        self._shown: Request | None = None  # the request behind `analysis`
        self._settled: tuple[Request, Analysis] | None = None  # the last that finished
        self._fallback: Request | None = None
        self._wanted_k: int | None = None
        self._applied: tuple[int, str | None] = (1, None)  # the k and algorithm of `labels`
        self.param.watch(self._on_choice, ["k", "algorithm"])
        request = first_request(data, options)
        if isinstance(data, Result):
            self._names[request.table] = analysis_of(data).named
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
        return self.at(self.k)

    def at(self, k: int) -> Partition:
        """What would be on screen at one of `ks`."""
        assert self.analysis is not None
        labels = self.labels if k == self.k else self.partitions[k]
        return Partition(replace(self.analysis, named=self.named), labels, self.shown_algorithm)

    @property
    def marked(self) -> np.ndarray:
        """The positions of the selected rows among the studied ones, which figures show."""
        return np.flatnonzero(np.isin(self.partition.analysis.table_rows, self.selection))

    def mark(self, studied: np.ndarray) -> None:
        self.toggle(np.sort(self.partition.analysis.table_rows[studied]))

    def toggle(self, rows: np.ndarray) -> None:
        """Select these rows of the table; if they are the selection already, clear it."""
        self.selection = NO_ROWS if np.array_equal(rows, self.selection) else rows

    def rename(self, cluster: int, name: str) -> None:
        assert self._shown is not None
        named = self.named.giving(
            name.strip(), cluster, self.labels, self.partition.analysis.table_rows
        )
        self.named = self._names[self._shown.table] = named

    def choose(self, answer: Answer) -> None:
        """Show the verdict's answer or one of its alternatives."""
        if self.jobs.running("analysis"):
            self._wanted_k = answer.k
        self._update(k=answer.k, algorithm=None)

    def change(self, **options: object) -> None:
        """Analyse the same data under other keywords of `analyze`. None restores a default.

        A k that the user chose stays, unless the data is prepared anew.
        """
        kept = self._chosen_k if options.keys().isdisjoint(DATA_OPTIONS) else None
        self.submit(self.request.changed(options), kept)

    def segment(self, wanted: bool) -> None:
        """Make usable segments of the same data, or go back to finding its clusters."""
        self.algorithm = None
        dropped = {"algorithms": None, "k": None} if wanted else {}
        self.submit(self.request.changed({"segments": wanted or None, **dropped}))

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
        self.param.update(request=request, problem="", refused=None)

    def inherit(self, earlier: State, resume: bool) -> None:
        """Take over the upload and the names of the page that this one reloads.

        With `resume` the upload is shown, as it was there.
        """
        self._names = dict(earlier._names)
        if earlier.own is not None and earlier.own.uploaded:
            self.jobs.keep_private()
            self.own = earlier.own
        if resume and earlier.request.uploaded:
            place = {name: getattr(earlier, name) for name in ("algorithm", "projection", "axes")}
            if earlier._settled is not None and earlier._settled[0] is earlier.request:
                self.jobs.cancel("analysis")
                self._wanted_k = earlier._chosen_k
                self._show(earlier._settled)
            else:
                self.submit(earlier.request, earlier._chosen_k)
            self.param.update(**place)
        elif self._shown is not None:
            self.named = self._names.get(self._shown.table, NamedRows())

    def complain(self, problem: str) -> None:
        """Show this in place of any other problem; "" dismisses that."""
        self.param.update(problem=problem, refused=None)

    def wait(self) -> None:
        """Block until the result, and the chosen algorithm's partitions, are there."""
        self.jobs.wait("analysis", "algorithm")

    def close(self) -> None:
        """Stop all work and let go of the data."""
        self.jobs.close()
        self.own = self._shown = self._settled = self._fallback = None
        self._names = {}
        with param.discard_events(self):
            self.param.update(dict.fromkeys(["request", "analysis", "result", "refused"]))
            self.param.update(fits={}, partitions={}, named=NamedRows(), axes=(), problem="")

    @property
    def _chosen_k(self) -> int | None:
        """The k in focus, if it is the user's choice and not the verdict's."""
        if self.result is None or self.jobs.running("analysis"):
            return self._wanted_k
        return None if self.k == self.result.verdict.answer.k else self.k

    def _show(self, step: tuple[Request, Analysis]) -> None:
        request, analysis = step
        result = None if analysis.decided is None or analysis.unjudged else analysis
        changes: dict[str, object] = {"analysis": analysis, "result": result, "request": request}
        before, self._shown = self._shown, request
        if before is not None and self.analysis is not None:
            if before.table != request.table:
                changes.update(selection=NO_ROWS, projection=None, axes=())
            elif len(analysis.dataset.table) != len(self.analysis.dataset.table):
                changes.update(selection=NO_ROWS)
        if result is not None:
            self._settle(request, result)
        if analysis.decided is not None:
            changes["k"] = analysis.decided.answer.k
        if self._wanted_k is not None:
            changes["k"] = self._wanted_k
        self.jobs.cancel("algorithm")
        named = self._names.get(request.table, self.param.named.default)
        self._update(**changes, fits=analysis.fits, named=named)

    def _settle(self, request: Request, result: Analysis) -> None:
        self._settled = request, result
        if request.example is None:
            self.own = request
            # An earlier table of the user's cannot be returned to.
            kept = {*EXAMPLES, request.table[0]}
            self._names = {table: n for table, n in self._names.items() if table[0] in kept}

    def _fall_back(self, problem: str) -> None:
        """Return to the last finished analysis, so that a failure loses nothing."""
        failed = self.request
        if self._settled is not None:
            request, result = self._settled
            if self.result is not result:
                self._wanted_k = None
                self._show(self._settled)
            self.request = request
        elif self._fallback is not None and problem != STOPPED:
            self.submit(self._fallback)
        new = failed.uploaded and (self.own is None or failed.data is not self.own.data)
        self.param.update(problem=problem, refused=failed if new and problem != STOPPED else None)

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
        self._applied = k, algorithm
        self.param.update({**changes, "k": k, "partitions": partitions, "labels": partitions[k]})
        if algorithm is not None and algorithm not in self.fits and self.result is not None:
            self._fit(algorithm)

    def _fit(self, algorithm: str) -> None:
        analysis = self.partition.analysis

        def work(tasks: Runner) -> Fit:
            return analysis.using(tasks).fit(algorithm)

        def add(fit: Fit) -> None:
            self._update(fits={**self.fits, algorithm: fit})

        def give_up(problem: str) -> None:
            self.param.update(algorithm=None, problem=problem, refused=None)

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
