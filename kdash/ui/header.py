"""The top of the dashboard: the answer in words, the k in focus, progress and problems."""

from functools import partial

import numpy as np
from param.parameterized import Event

from kdash.core.records import NOISE
from kdash.core.text import counted, escape, sentences, shorten
from kdash.engine.partition import Partition
from kdash.kernels.ahead import first_use
from kdash.kernels.compiling import COMPILING
from kdash.plots.live.base import NO_ROWS
from kdash.plots.shapes import whole_ticks
from kdash.plots.theme import cluster_colour
from kdash.ui.components.base import column
from kdash.ui.components.fields import Field, alert, button, listing, markup, menu, slider
from kdash.ui.components.forms import Form, Legend
from kdash.ui.controls import in_screen_words
from kdash.ui.state import State
from kdash.ui.view import Pages, View
from kdash.verdict.records import Answer

_CSS = """
h2 { display: inline; margin-right: 10px; font-size: 24px; line-height: 32px; }
.pill { padding: 3px 10px; margin-right: 8px; border-radius: 12px; font-size: 12px;
        white-space: nowrap; vertical-align: 3px; }
.high { background: #009e7333; } .medium { background: #e69f0038; } .low { background: #d55e0033; }
.about { display: inline-block; vertical-align: 3px; font-size: 12px; }
/* All reasons share one cell, so that moving k moves nothing below them. */
.reasons { display: grid; }
.reasons p { grid-area: 1 / 1; margin: 2px 0 0; font-size: 13.5px; }
.unread { visibility: hidden; }
"""
_FOCUS_CSS = ".fields { flex-wrap: nowrap; align-items: start; gap: 18px; } .menu { width: 160px; }"
_SEGMENTS = "Three to six stable segments of a usable size, whether or not gaps exist"
_SPELLED_OUT = 6  # more clusters than this go by their bare numbers
_PROGRESS_CSS = """
.fields { flex-wrap: nowrap; justify-content: end; height: 30px; }
label { display: flex; justify-content: end; align-items: center; gap: 10px; overflow: hidden;
        white-space: nowrap; }
progress { width: min(140px, 18vw); flex: none; accent-color: var(--accent); }
"""


class VerdictView(View):
    """The headline and its reason, a button for each defensible answer, and the notes."""

    follows = ("analysis", "problem", "labels")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = self.form = Form(stylesheets=[_CSS])
        self._unfolded = False

    def refresh(self, changed: set[str]) -> None:
        if (result := self.state.analysis) is None or result.decided is None:
            waiting = "No answer yet" if self.state.problem else "Looking for clusters…"
            why = f"<p>{COMPILING}</p>" if first_use() and not self.state.problem else ""
            return self.form.show(markup(f"<h2 class='muted'>{waiting}</h2>{why}{self._about()}"))
        verdict, best, notes = result.verdict, result.verdict.answer, result.notes
        answers = best, *verdict.alternatives
        shown = next((a for a in answers if np.array_equal(a.labels, self.state.labels)), None)
        explained = best if shown is None or shown.k == best.k else shown
        reasons = "".join(
            f"<p{' class=unread' * (a is not explained)}>"
            f"{'<b>The alternative on screen:</b> ' * (a is not best)}"
            f"{escape(in_screen_words(verdict.reason if a is best else a.reason))}</p>"
            for a in answers
        )
        pill = f"<span class='pill {verdict.confidence}'>{verdict.confidence} confidence</span>"
        words = f"<h2>{escape(verdict.headline)}</h2>{pill}{self._about()}"
        listed = "".join(f"<li>{escape(in_screen_words(note))}</li>" for note in notes)
        return self.form.show(
            markup(f"<div role='status'>{words}<div class=reasons>{reasons}</div></div>", "whole"),
            *(
                button(
                    _label(a, best, result.spec.segments),
                    partial(self.state.choose, a),
                    "chip",
                    value=a is shown,
                )
                for a in answers
            ),
            button("Make segments", partial(self.state.segment, True), "chip", hint=_SEGMENTS)
            if verdict.found_none or (verdict.confidence == "low" and not result.spec.segments)
            else None,
            button(f"{counted(len(notes), 'note')} on this analysis", self._fold)
            if notes
            else None,
            markup(f"<ul>{listed}</ul>", "whole") if notes and self._unfolded else None,
        )

    def _about(self) -> str:
        if self.state.analysis is None:
            return ""
        dataset = self.state.analysis.dataset
        size = f"{dataset.size}, {counted(len(dataset.columns), 'column')}"
        return f"<span class='about muted'>{escape(shorten(dataset.name, 40))} · {size}</span>"

    def _fold(self) -> None:
        self._unfolded = not self._unfolded
        self.redraw(set())


def _label(answer: Answer, best: Answer, segments: bool) -> str:
    if segments:
        return f"{'Answer:' if answer is best else 'Or'} {answer.k} segments"
    noun = "groups" if answer.kind == "overlapping" else "clusters"
    count = "no clusters" if answer.k == 1 else f"{answer.k} {noun}"
    if answer.kind == "convenience" and answer is not best:
        return f"If you must split: {answer.k}"
    if answer is best:
        return f"Answer: {count}"
    return f"Or {count}"


class FocusView(View):
    """The slider of k, the choice of algorithm, and the legend."""

    follows = ("result", "partitions", "algorithm", "labels", "selection", "named")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.form = Form(stylesheets=[_FOCUS_CSS])
        self.legend = Legend(dial=state.dial, height=44)
        self._pages = Pages(state, self._entries, self.legend)
        self.layout = column(self.form, self.legend, gap=2)

    def refresh(self, changed: set[str]) -> None:
        state, ks = self.state, self.state.ks or [1]
        known = {} if state.analysis is None else state.analysis.algorithms
        labels, headings = listing(known.values())
        choose = partial(setattr, state, "algorithm")
        self.form.show(
            slider(
                "Number of clusters, k",
                state.k,
                self._slide,
                (ks[0], max(ks[-1], ks[0] + 1)),
                "growing",
                disabled=len(ks) < 2,
                ticks=whole_ticks(np.array(ks)),
                dial=state.dial,
            ),
            menu(
                "Algorithm",
                {None: "Recommended", **labels},
                state.algorithm,
                choose,
                headings=headings,
                disabled=state.result is None,
            ),
        )
        if state.analysis is not None:
            self._pages.turn(anew=not changed <= {"labels", "selection"})
        selected = f"{counted(len(state.selection), 'row')} selected ✕"
        clear = button(selected, partial(state.toggle, NO_ROWS), "clear")
        self.legend.show(clear if len(state.selection) else None)

    def _slide(self, k: int) -> None:
        """Past any k without a partition, or the arrow keys would stop there."""
        ks = self.state.ks
        onward = [each for each in ks if each >= k] if k > self.state.k else []
        self.state.k = min(onward or [max((each for each in ks if each <= k), default=k)])

    def _entries(self, shown: Partition) -> list[Field]:
        sizes = np.bincount(shown.on_table + 1)

        def name(cluster: int) -> object:
            crowded = shown.k > _SPELLED_OUT and cluster != NOISE
            return shown.names.get(cluster, cluster) if crowded else shown.name(cluster)

        return [
            button(
                shorten(name(cluster), 24),
                partial(self._select, cluster),
                hint="Select these rows",
                colour=cluster_colour(cluster),
                details={"aside": f"({sizes[cluster + 1]:,})", "key": f"cluster {cluster}"},
            )
            for cluster in (*range(len(sizes) - 1), NOISE)
            if sizes[cluster + 1]
        ]

    def _select(self, cluster: int) -> None:
        self.state.toggle(np.flatnonzero(self.state.partition.on_table == cluster))


class ProgressView(View):
    """A bar for the work under way, and Cancel. It keeps its place when idle."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = self.form = Form(stylesheets=[_PROGRESS_CSS])
        self.param.watch(self._on_progress, "shown")
        self._progress_watcher = state.jobs.param.watch(self._on_progress, "progress")

    def close(self) -> None:
        super().close()
        self.state.jobs.param.unwatch(self._progress_watcher)

    def refresh(self, changed: set[str]) -> None:
        if (progress := self.jobs.progress if self.shown else None) is None:
            return self.form.show()
        # Without a value the bar only shows that something is going on.
        value = f"value={progress.done} max={progress.total}" if progress.total > 1 else ""
        bar = f"<label class='muted'>{escape(progress.label)}<progress {value}></progress></label>"
        return self.form.show(markup(bar, "growing"), button("Cancel", self.jobs.stop, "chip"))

    def _on_progress(self, event: Event) -> None:
        self.redraw(set())


class ProblemView(View):
    """Why the last request was not carried out. That of a refused file stands by the upload."""

    follows = ("problem", "refused", "result")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        css = ".fields { border-radius: 8px; background: var(--warning); padding-right: 6px; }"
        # It stays in view, however far the page is scrolled.
        styles = {"position": "sticky", "top": "52px", "z-index": "900"}
        self.layout = self.form = Form(
            stylesheets=[css], styles=styles, margin=(0, 0, 10, 0), visible=False
        )

    def refresh(self, changed: set[str]) -> None:
        state = self.state
        self.form.visible = bool(state.problem) and state.refused is None
        if not self.form.visible:
            return self.form.show()
        kept = "" if state.result is None else "The last finished analysis is still shown."
        return self.form.show(
            alert(sentences(in_screen_words(state.problem), kept), "growing"),
            button("Dismiss", partial(setattr, state, "problem", ""))
            if kept
            else button("Run again", lambda: state.submit(state.request)),
        )
