"""The first screen: figures that are built once, so that a new k only swaps their data."""

from collections.abc import Callable
from typing import ClassVar

import panel as pn

from kdash.core.records import Score
from kdash.core.registry import CRITERIA
from kdash.core.text import sentences
from kdash.diagnostics import clusters
from kdash.diagnostics.clusters import Dendrogram, Heatmaps, Widths
from kdash.diagnostics.criteria import MARGIN, Trace, trace
from kdash.diagnostics.evidence import other_groups
from kdash.engine.partition import Partition
from kdash.plots.live.curve import CurveFigure
from kdash.plots.live.structure import ConsensusFigure, SilhouetteFigure, TreeFigure
from kdash.plots.shapes import Tree, blades, tree_of
from kdash.ui.components.page import grid
from kdash.ui.panels.base import Panel
from kdash.ui.panels.scatter import ScatterView
from kdash.ui.panels.tables import RowsView
from kdash.ui.state import State
from kdash.ui.view import View


class CurveView(Panel[tuple[Score, Trace]]):
    """A criterion's curve for the algorithm on screen. It appears as soon as it is known."""

    criterion: ClassVar[str]
    margin: ClassVar[bool] = False
    needs = ("shown_algorithm",)

    def __init__(self, state: State) -> None:
        self.plot = CurveFigure(self.set_k, margin=self.margin)
        super().__init__(state, self.plot.figure)

    def inputs(self) -> tuple[object, ...] | None:
        analysis = self.state.analysis
        score = analysis and analysis.known_score(self.criterion, self.state.shown_algorithm)
        return (score,) if score and score.curve else super().inputs()

    def compute(self, shown: Partition) -> tuple[Score, Trace]:
        score = shown.analysis.score(self.criterion, shown.algorithm)
        return score, trace(score)

    def draw(self, value: tuple[Score, Trace]) -> None:
        score, line = value
        self.plot.show(line)
        title = f"{self.title} · {self.analysis.label(score.algorithm)}"
        self.card.title, self._score = title, score

    def focus(self, changed: set[str]) -> None:
        if "labels" in changed:
            self.plot.focus(self.state.k)
        other = other_groups(self.analysis, self._score.algorithm, self.state.labels)
        self.card.caption = sentences(other, self._score.pick.reason)


class ElbowView(CurveView):
    criterion, title = "elbow", "Elbow"
    hint = f"{CRITERIA['elbow'].reading} {CRITERIA['elbow'].misleads} Click to move k."


class GapView(CurveView):
    criterion, title, margin = "gap", "Gap statistic", True
    hint = (
        "How much tighter the clusters are than those of random data. The margin is "
        f"{MARGIN}; the usual rule stops where it first reaches zero. Click to move k."
    )


class SilhouetteView(Panel[dict[int, Widths]]):
    title = "Silhouette"
    needs = ("partitions",)
    hint = (
        "Near 1, a row lies deep in its cluster; near 0, on a border; below 0, nearer to another. "
        "The dashed line is the mean. Drag up or down to select rows."
    )

    def __init__(self, state: State) -> None:
        self.plot = SilhouetteFigure(self.select)
        super().__init__(state, self.plot.figure)

    def compute(self, shown: Partition) -> dict[int, Widths]:
        return clusters.all_widths(shown.analysis, self.state.partitions)

    def draw(self, widths: dict[int, Widths]) -> None:
        self._widths = widths

    def focus(self, changed: set[str]) -> None:
        state = self.state
        if state.k not in self._widths:
            self.card.message = clusters.NO_SILHOUETTE
            return
        widths = self._widths[state.k]
        self.plot.show(blades(widths), state.labels, state.selection)
        caption = sentences(widths.summary, self.analysis.sample_note())
        self.card.param.update(message="", caption=caption)


class TreeView(Panel[tuple[Dendrogram, Tree]]):
    title = "Dendrogram"
    hint = (
        "Rows merge from the bottom up, and long stems mark distinct groups. The band below shows "
        "the clusters on screen. Drag the cut to move k; click a branch to select its rows."
    )

    def __init__(self, state: State) -> None:
        self.plot = TreeFigure(self.set_k, self.select)
        super().__init__(state, self.plot.figure)

    def inputs(self) -> tuple[object, ...] | None:
        result, chosen = self.state.result, self.state.shown_algorithm
        return None if result is None else (result, clusters.tree_algorithm(result, chosen))

    def compute(self, shown: Partition) -> tuple[Dendrogram, Tree]:
        found = clusters.dendrogram_of(shown.analysis, shown.algorithm)
        return found, tree_of(found)

    def draw(self, value: tuple[Dendrogram, Tree]) -> None:
        self._found, tree = value
        self.plot.show(tree)
        self.card.title = f"{self.title} · {self._found.label}"

    def focus(self, changed: set[str]) -> None:
        state = self.state
        k = min(state.k, max(self._found.cuts))
        self.plot.cut(k, self._found.cuts[k], state.labels, state.selection)
        differ = self._found.disagreement(k, state.labels)
        versus = f"It differs from the clusters shown in {differ:.1%} of rows." if differ else ""
        self.card.caption = f"Drag the cut to move k. {versus} {self.plot.tree.note}"


class ConsensusView(Panel[Heatmaps]):
    title = "Consensus"
    needs = ("shown_algorithm",)
    hint = (
        "How often two rows share a cluster when subsamples are clustered. Crisp blocks, and a "
        "distribution function that is flat in the middle, mean a stable k. Drag to select rows."
    )

    def __init__(self, state: State) -> None:
        self.plot = ConsensusFigure(self.select)
        super().__init__(state, self.plot.figure)

    def compute(self, shown: Partition) -> Heatmaps:
        return clusters.heatmaps_of(shown.analysis, shown.algorithm)

    def draw(self, maps: Heatmaps) -> None:
        self._maps = maps
        self.plot.show_cdfs(maps.pac)
        self.card.title = f"{self.title} · {maps.label}"

    def focus(self, changed: set[str]) -> None:
        k = self.state.k
        if k not in self._maps.by_k:
            self.card.message = clusters.NO_CONSENSUS if k == 1 else f"No consensus at k = {k}."
            return
        if "labels" in changed:
            self.plot.show(k, self._maps.by_k[k])
        self.plot.colour(self.state.labels, self.state.selection)
        algorithm = clusters.resampled_algorithm(self.analysis, self.state.shown_algorithm)
        other = other_groups(self.analysis, algorithm, self.state.labels)
        self.card.param.update(message="", caption=sentences(other, self._maps.summary(k)))


FIGURES: dict[str, Callable[[State], View]] = {
    "scatter": ScatterView,
    "elbow": ElbowView,
    "gap": GapView,
    "silhouette": SilhouetteView,
    "dendrogram": TreeView,
    "consensus": ConsensusView,
}


class Overview(View):
    """The six figures, and below them the table of any selected rows."""

    follows = ("selection",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        cards = [self.part(figure(state)).layout for figure in FIGURES.values()]
        self._below = pn.Column(sizing_mode="stretch_width", margin=(12, 0, 0, 0), visible=False)
        self._rows: RowsView | None = None
        self.layout = pn.Column(grid(*cards), self._below, sizing_mode="stretch_width")

    def refresh(self, changed: set[str]) -> None:
        wanted = len(self.state.selection) > 0
        if wanted and self._rows is None:
            self._rows = self.part(RowsView(self.state))
            self._below.objects = [self._rows.layout]
        if self._rows is not None:
            self._rows.shown = self._below.visible = wanted
