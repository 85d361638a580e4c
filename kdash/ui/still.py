"""What a saved notebook keeps of an explorer: the answer, and a picture of the clusters."""

from collections.abc import Callable

import numpy as np

from kdash.core.text import escape, sentences
from kdash.diagnostics.projections import picture
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.plots.sketch import sketch
from kdash.plots.theme import cluster_colour
from kdash.ui.components.frames import Still
from kdash.ui.state import State
from kdash.ui.view import Computed, View


class StillView(View, Computed[str]):
    title = "Drawing"
    follows = ("result", "labels", "named", "problem")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.still = Still(self._start)

    def refresh(self, changed: set[str]) -> None:
        self.recompute()

    def inputs(self) -> tuple[object, ...] | None:
        state = self.state
        return None if state.result is None else (state.result, state.labels, state.named)

    def work(self) -> Callable[[Runner], str]:
        shown = self.state.partition
        return lambda tasks: _words(shown) + _picture(shown.using(tasks))

    def draw(self, markup: str) -> None:
        self.still.show(markup)

    def show_status(self) -> None:
        if self.state.result is None:
            self.still.show(f"<p>{escape(self.state.problem or 'Looking for clusters…')}</p>")
        elif self.problem:
            self.still.show(_words(self.state.partition))

    def _start(self, seconds: float) -> None:
        self.shown = True
        self.jobs.wait("analysis", self, seconds=seconds)


def _words(shown: Partition) -> str:
    verdict, name = shown.analysis.verdict, shown.analysis.dataset.name
    about = f"{verdict.confidence} confidence · {escape(name)}"
    return f"<p><b>{escape(verdict.headline)}</b> ({about})</p><p>{escape(verdict.reason)}</p>"


def _picture(shown: Partition) -> str:
    by = f" by {shown.analysis.label(shown.algorithm)}" if shown.algorithm else ""
    other = (
        "" if shown.is_verdict else f"Shown at k = {shown.k}{escape(by)}, which is not the answer:"
    )
    key = (
        f'<span style="color: {cluster_colour(cluster)}">●</span> {escape(shown.name(cluster))}'
        for cluster in np.unique(shown.labels).tolist()
    )
    image = sketch(picture(shown.analysis, shown.labels), shown.labels)
    return f"{image}<p>{sentences(other, *key)}</p>"
