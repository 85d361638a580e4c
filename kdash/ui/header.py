"""The top of the dashboard: the answer in words, the k in focus, progress and problems."""

from functools import partial

import numpy as np
import panel as pn
import panel_material_ui as pmui
from param.parameterized import Event

from kdash.core.records import NOISE
from kdash.core.text import cluster_name, counted, escape, shorten
from kdash.engine.analysis import Analysis
from kdash.plots.live.base import NO_ROWS
from kdash.plots.shapes import whole_ticks
from kdash.plots.theme import cluster_colour
from kdash.ui.components.page import column, html
from kdash.ui.components.widgets import ClusterKey
from kdash.ui.state import State
from kdash.ui.view import View
from kdash.verdict.records import Answer

_CSS = """
h2 { display: inline; margin-right: 10px; font-size: 24px; line-height: 32px; }
.pill { padding: 3px 10px; margin-right: 8px; border-radius: 12px; font-size: 12px;
        white-space: nowrap; vertical-align: 3px; }
.high { background: #009e7333; } .medium { background: #e69f0038; } .low { background: #d55e0033; }
.about { vertical-align: 3px; font-size: 12px; }
p { margin: 2px 0 0; font-size: 13.5px; }
"""
_SPELLED_OUT = 6  # more clusters than this go by their bare numbers
_RECOMMENDED = "recommended"
_PROGRESS_CSS = """
label { display: flex; justify-content: end; align-items: center; gap: 10px; height: 30px;
        white-space: nowrap; }
progress { width: 140px; flex: none; accent-color: var(--mui-palette-primary-main); }
"""


class VerdictView(View):
    """The headline and its reason, a button for each defensible answer, and the notes."""

    follows = ("analysis", "problem", "labels")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._words = html(css=_CSS)
        self._notes = html(visible=False)
        self._answers: list[tuple[Answer, pmui.Chip]] = []
        self._show_notes = pmui.Button(variant="text", size="small", margin=0, on_click=self._fold)
        self._buttons = pn.Row(
            styles={"gap": "6px", "flex-wrap": "wrap"}, sizing_mode="stretch_width"
        )
        self.layout = column(self._words, self._buttons, self._notes, gap=6)

    def refresh(self, changed: set[str]) -> None:
        result = self.state.result
        self._buttons.visible = result is not None
        if result is None:
            waiting = "No answer yet" if self.state.problem else "Looking for clusters…"
            self._words.object = f"<h2 class='muted'>{waiting}</h2>{self._about()}"
            self._notes.visible = False
            return
        if "analysis" in changed:
            self._offer(result)
        verdict, labels = result.verdict, self.state.labels
        shown = next((a for a, _ in self._answers if np.array_equal(a.labels, labels)), None)
        for answer, button in self._answers:
            button.variant = "filled" if answer is shown else "outlined"
        reason = escape(verdict.answer.reason)
        if shown is not None and shown.k != verdict.answer.k:
            reason = f"<b>The alternative on screen:</b> {escape(shown.reason)}"
        pill = f"<span class='pill {verdict.confidence}'>{verdict.confidence} confidence</span>"
        headline = f"<h2>{escape(verdict.headline)}</h2>"
        self._words.object = (
            f"<div role='status'>{headline}{pill}{self._about()}<p>{reason}</p></div>"
        )

    def _about(self) -> str:
        if self.state.analysis is None:
            return ""
        dataset = self.state.analysis.dataset
        size = f"{counted(len(dataset.table), 'row')}, {counted(len(dataset.columns), 'column')}"
        return f"<span class='about muted'>{escape(shorten(dataset.name, 40))} · {size}</span>"

    def _offer(self, result: Analysis) -> None:
        best = result.verdict.answer
        self._answers = []
        for answer in (best, *result.verdict.alternatives):
            label = _label(answer, best)
            button = pmui.Chip(
                label=label, size="small", color="primary", sx={"lineHeight": 1}, margin=(3, 0)
            )
            button.on_click(partial(self._choose, answer))
            self._answers.append((answer, button))
        notes = result.notes
        self._notes.object = f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>"
        self._show_notes.param.update(
            label=f"{counted(len(notes), 'note')} on this analysis", visible=bool(notes)
        )
        self._buttons.objects = [*(button for _, button in self._answers), self._show_notes]

    def _choose(self, answer: Answer, event: Event) -> None:
        self.state.choose(answer)

    def _fold(self, event: Event) -> None:
        self._notes.visible = not self._notes.visible


def _label(answer: Answer, best: Answer) -> str:
    noun = "groups" if answer.kind == "overlapping" else "clusters"
    count = "no clusters" if answer.k == 1 else f"{answer.k} {noun}"
    if answer.kind == "convenience":
        return f"If you must split: {answer.k}"
    if answer is best:
        return f"Answer: {count}"
    return f"Or {count}"


class FocusView(View):
    follows = ("result", "partitions", "algorithm", "labels", "selection", "names")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.slider = pmui.IntSlider(
            label="Number of clusters, k",
            start=1,
            end=10,
            size="small",
            sizing_mode="stretch_width",
            margin=(0, 18, 0, 0),
            sx={"& *": {"transition": "none !important"}},  # it would compete with the figures
        )
        self.algorithm = pmui.Select(label="Algorithm", size="small", width=170, margin=(10, 0))
        self._legend = ClusterKey(self._select)
        self.slider.param.watch(self._on_slider, "value")
        self.algorithm.param.watch(self._on_algorithm, "value")
        self.layout = pn.Column(
            pn.Row(self.slider, self.algorithm, sizing_mode="stretch_width"),
            self._legend,
            sizing_mode="stretch_width",
        )

    def refresh(self, changed: set[str]) -> None:
        state = self.state
        self.slider.disabled = len(state.ks) < 2
        self.algorithm.disabled = state.result is None
        if state.analysis is None:
            return
        with self.writing():
            if "partitions" in changed:
                ks = state.ks
                marks = [{"value": k, "label": str(k)} for k in whole_ticks(np.array(ks))]
                self.slider.param.update(
                    start=ks[0], end=max(ks[-1], ks[0] + 1), marks=marks, value=state.k
                )
            self.slider.value = state.k
            if changed & {"result", "algorithm"}:
                self._offer_algorithms()
        if changed & {"labels", "names"}:
            self._legend.entries = self._entries()
        self._legend.selected = counted(len(state.selection), "row") if len(state.selection) else ""

    def _offer_algorithms(self) -> None:
        analysis = self.state.partition.analysis
        names = analysis.algorithms
        options = {escape(analysis.label(name), html=False): name for name in names}
        value = self.state.algorithm or _RECOMMENDED
        self.algorithm.param.update(options={"Recommended": _RECOMMENDED, **options}, value=value)

    def _entries(self) -> list[dict[str, object]]:
        state = self.state
        sizes = np.bincount(state.partition.on_table + 1)

        def name(cluster: int) -> object:
            crowded = state.k > _SPELLED_OUT and cluster != NOISE
            return (
                state.names.get(cluster, cluster) if crowded else cluster_name(cluster, state.names)
            )

        return [
            {
                "cluster": cluster,
                "name": shorten(name(cluster), 24),
                "size": f"({sizes[cluster + 1]:,})",
                "colour": cluster_colour(cluster),
            }
            for cluster in (*range(len(sizes) - 1), NOISE)
            if sizes[cluster + 1]
        ]

    def _select(self, cluster: int | str) -> None:
        rows = NO_ROWS if cluster == "clear" else np.flatnonzero(self.state.labels == cluster)
        self.state.toggle(rows)

    def _on_slider(self, event: Event) -> None:
        if self.by_user:
            self.state.k = event.new

    def _on_algorithm(self, event: Event) -> None:
        if self.by_user:
            self.state.algorithm = None if event.new == _RECOMMENDED else event.new


class ProgressView(View):
    """A bar for the work under way, and Cancel. It keeps its place when idle."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._bar = html(css=_PROGRESS_CSS, height=30)
        self._cancel = pmui.Button(
            label="Cancel",
            variant="outlined",
            size="small",
            margin=(0, 0, 0, 10),
            visible=False,
            on_click=lambda event: state.jobs.stop(),
        )
        self.layout = pn.Row(
            self._bar, self._cancel, sizing_mode="stretch_width", height=30, align="center"
        )
        self.param.watch(self._on_progress, "shown")
        self._progress_watcher = state.jobs.param.watch(self._on_progress, "progress")

    def close(self) -> None:
        super().close()
        self.state.jobs.param.unwatch(self._progress_watcher)

    def _on_progress(self, event: Event) -> None:
        progress = self.state.jobs.progress if self.shown else None
        self._cancel.visible = progress is not None
        if progress is None:
            self._bar.object = ""
            return
        # Without a value the bar only shows that something is going on.
        value = f"value={progress.done} max={progress.total}" if progress.total > 1 else ""
        step = escape(progress.label)
        self._bar.object = f"<label class='muted'>{step}<progress {value}></progress></label>"


class ProblemView(View):
    """Why the last request was not carried out."""

    follows = ("problem",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._text = html(align="center")
        self._button = pmui.Button(variant="text", size="small", margin=0, on_click=self._on_click)
        styles = {"background": "#d55e0022", "border-radius": "8px", "padding": "6px 12px"}
        self.layout = pn.Row(
            self._text,
            self._button,
            styles=styles,
            margin=(0, 0, 10, 0),
            sizing_mode="stretch_width",
            visible=False,
        )

    def refresh(self, changed: set[str]) -> None:
        problem, kept = self.state.problem, self.state.result is not None
        after = " <span class='muted'>The last finished analysis is still shown.</span>"
        self._text.object = f"<div role='alert'>{escape(problem)}{after if kept else ''}</div>"
        self._button.label = "Dismiss" if kept else "Run again"
        self.layout.visible = bool(problem)

    def _on_click(self, event: Event) -> None:
        if self.state.result is None:
            self.state.submit(self.state.request)
        else:
            self.state.problem = ""
