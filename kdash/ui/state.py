"""What is on screen. Views read it, watch it and set it; they never talk to each other."""

from typing import Any

import numpy as np
import param

from kdash.core.records import Fit
from kdash.engine.findings import Findings
from kdash.engine.on_demand import fit_of
from kdash.engine.options import RUN_OPTIONS, split_options
from kdash.engine.result import Result
from kdash.plots.figures.base import NO_ROWS
from kdash.plots.text import cluster_name
from kdash.ui.jobs import STOPPED, Jobs
from kdash.ui.names import NamedRows
from kdash.ui.request import Request, example_request, first_request
from kdash.verdict import Answer


class State(param.Parameterized):
    """One analysis and the user's place in it.

    `labels` and `selection` follow the rows of `findings.space`, whose positions in the table
    are `findings.table_rows`. Set `k`, `algorithm` and `selection`; only read the rest.
    """

    request = param.ClassSelector(class_=Request, doc="The data and options last asked for.")
    findings = param.ClassSelector(class_=Findings, doc="What is computed so far, or None.")
    result = param.ClassSelector(class_=Result, doc="The same once finished; until then None.")
    problem = param.String("", doc="Why the last request was not carried out.")

    k = param.Integer(1, doc="The k in focus. It moves to the nearest of `ks`.")
    algorithm = param.Parameter(None, doc="Whose partitions to show; None for the verdict's.")
    selection = param.Array(NO_ROWS, doc="Positions of the highlighted rows.")

    fits = param.Dict({}, doc="The findings' fits, and those of algorithms chosen since.")
    partitions = param.Dict({}, doc="The labels that each k in range would show.")
    labels = param.Array(None, doc="The partition on screen; None until there are findings.")
    names = param.Dict({}, doc="The names given to clusters on screen, by number.")

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__()
        self.jobs = Jobs(**split_options(options)[2])
        self._named = NamedRows()
        self._shown: Request | None = None  # the request behind `findings`
        self._settled: tuple[Request, Result] | None = None  # the last that finished
        self._fallback: Request | None = None
        self.own: Request | None = None  # the user's latest table, kept while examples are tried
        self._answer: Answer | None = None
        self._wanted_k: int | None = None
        self._applied: tuple[int, str | None] = (1, None)  # the k and algorithm of `labels`
        self.param.watch(self._on_choice, ["k", "algorithm"])
        request = first_request(data, options)
        if isinstance(data, Result) and options.keys() <= set(RUN_OPTIONS):
            self._show((request, data))
        else:
            self.submit(request)

    @property
    def ks(self) -> list[int]:
        return sorted(self.partitions)

    @property
    def shown_algorithm(self) -> str | None:
        """Whose `labels` are: `algorithm`, but the verdict's (None) until that one is fitted."""
        fit = self.fits.get(self.algorithm)
        return self.algorithm if fit is not None and fit.labels else None

    def cluster_name(self, cluster: int) -> str:
        """What to call a cluster on screen. It may be a user's text: escape it."""
        return cluster_name(cluster, self.names)

    def rename(self, cluster: int, name: str) -> None:
        self._named.give(name.strip(), cluster, self.labels, self.findings.table_rows)
        self.names = self._named.among(self.labels, self.findings.table_rows)

    def toggle(self, rows: np.ndarray) -> None:
        """Select these rows; if they are the selection already, clear it."""
        self.selection = NO_ROWS if np.array_equal(rows, self.selection) else rows

    def choose(self, answer: Answer) -> None:
        """Show the verdict's answer or one of its alternatives."""
        self._answer = answer
        self._update(k=answer.k, algorithm=None, fits=self.fits)

    def change(self, **options: Any) -> None:
        """Analyse the same data under other keywords of `analyze`. None restores a default."""
        self.submit(self.request.changed(options))

    def load(self, data: Any = None, example: str | None = None) -> None:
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
        self.own = self._shown = self._settled = self._fallback = self._answer = None
        with param.discard_events(self):
            self.param.update(request=None, findings=None, result=None, fits={}, partitions={})

    def _show(self, step: tuple[Request, Findings]) -> None:
        request, findings = step
        result = findings if isinstance(findings, Result) else None
        changes: dict[str, Any] = {"findings": findings, "result": result, "request": request}
        if self._shown is None or self._shown.source is not request.source:
            self._named = NamedRows()
            # k waits for the verdict: Panel 1.9 can echo a passing value back as the user's choice.
            changes.update(selection=NO_ROWS)
        elif not np.array_equal(findings.table_rows, self.findings.table_rows):
            changes.update(selection=NO_ROWS)
        self._shown, self._answer = request, None
        if request.example is None:
            self.own = request
        if result is not None:
            self._settled = request, result
            changes["k"] = result.k
        if self._wanted_k is not None:
            changes["k"] = self._wanted_k
        self.jobs.cancel("algorithm")
        self._update(**changes, fits=findings.fits)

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

    def _on_choice(self, *events: Any) -> None:
        if (self.k, self.algorithm) != self._applied:
            if self.k != self._applied[0] and self.jobs.running("analysis"):
                self._wanted_k = self.k
            self._update()

    def _update(self, **changes: Any) -> None:
        """Apply the changes with all that follows from them, so views see one consistent step."""
        now = {**self.param.values(), **changes}
        findings, algorithm = now["findings"], now["algorithm"]
        if findings is None:
            self._applied = now["k"], algorithm
            return
        if "fits" in changes or algorithm != self._applied[1]:
            now["partitions"] = _partitions(findings, now["fits"], algorithm, self._answer)
        partitions = now["partitions"]
        k = min(partitions, key=lambda other: abs(other - now["k"]))
        names = self._named.among(partitions[k], findings.table_rows)
        self._applied = k, algorithm
        changes.update(k=k, partitions=partitions, labels=partitions[k])
        self.param.update(**changes, **({} if names == self.names else {"names": names}))
        if algorithm is not None and algorithm not in self.fits and self.result is not None:
            self._fit(algorithm)

    def _fit(self, algorithm: str) -> None:
        result = self.result

        def add(fit: Fit) -> None:
            self._update(fits={**self.fits, algorithm: fit})

        def give_up(problem: str) -> None:
            self.param.update(algorithm=None, problem=problem)

        self.jobs.start("algorithm", lambda tasks: fit_of(result, tasks, algorithm), add, give_up)


def _partitions(
    findings: Findings, fits: dict[str, Fit], algorithm: str | None, answer: Answer | None
) -> dict[int, np.ndarray]:
    if algorithm in fits and fits[algorithm].labels:
        offered = fits[algorithm].labels
    elif isinstance(findings, Result):
        offered = {**findings.verdict.ladder, **({answer.k: answer.labels} if answer else {})}
    else:
        offered = next((fit.labels for fit in fits.values() if fit.labels), {})
    in_range = {k: labels for k, labels in offered.items() if k <= findings.k_max}
    return in_range or {1: np.zeros(findings.space.n, dtype=np.int32)}
