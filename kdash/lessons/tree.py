"""Cutting a tree: four linkages, each cut by Mojena's rule."""

from dataclasses import dataclass

import numpy as np
import param
from panel.viewable import Viewable

from kdash.algorithms.linkage import build_tree, cut_tree
from kdash.core.algorithm import ALGORITHMS
from kdash.core.labels import by_size, count_clusters, error_rate
from kdash.core.records import Tasks
from kdash.core.space import Space
from kdash.core.text import listed
from kdash.criteria.mojena import mojena_threshold
from kdash.lessons.base import Lesson
from kdash.lessons.layout import Plane, card, choice, control, row
from kdash.lessons.shared import clusters, even_square
from kdash.plots.live.base import apply
from kdash.plots.live.structure import TreeFigure
from kdash.plots.shapes import outline
from kdash.ui.components.fields import Field

LINKAGES = {"single": "single", "complete": "complete", "average": "average", "ward": "Ward"}
DATA = {
    "touching": "Three clusters that touch",
    "round": "Three clusters far apart",
    "elongated": "Three long clusters",
    "rings": "Two rings",
    "none": "No clusters",
}
_TOLERATED = 0.1  # the share of misplaced points up to which the groups count as recovered
_MERGES = {
    "single": "Merges the clusters whose nearest points are closest.",
    "complete": "Merges those whose farthest points are closest.",
    "average": "Merges those with the least mean distance.",
    "ward": "Merges those whose union adds least to W.",
}


@dataclass(frozen=True, eq=False)
class Cut:
    tree: np.ndarray
    threshold: float
    k: int
    labels: np.ndarray
    misplaced: float  # the share of points off the best matching of clusters to true groups


@dataclass(frozen=True, eq=False)
class Cuts:
    X: np.ndarray
    true_k: int
    constant: float
    cuts: dict[str, Cut]

    @property
    def recovering(self) -> list[str]:
        """The linkages whose cut gives the true groups."""
        return [
            name
            for name, cut in self.cuts.items()
            if cut.k == self.true_k and cut.misplaced <= _TOLERATED
        ]

    @property
    def notice(self) -> str:
        counts = listed(f"{cut.k} ({LINKAGES[name]})" for name, cut in self.cuts.items())
        groups = f"the {self.true_k} groups (placing at least {1 - _TOLERATED:.0%} of points right)"
        truth = groups if self.true_k > 1 else "that there are no clusters"
        names = listed(LINKAGES[name] for name in self.recovering)
        outcome = {
            0: f"None of them finds {truth}.",
            1: f"Only {names} linkage finds {truth}.",
            len(self.cuts): f"All of them find {truth}.",
        }.get(len(self.recovering), f"Of these, {names} linkage find {truth}.")
        return (
            f"At c = {self.constant:g} the same {len(self.X)} points give k = {counts}. {outcome} "
            f"The rule undoes every merge above the mean height + {self.constant:g} × the "
            "standard deviation of the heights."
        )


def scene(tasks: Tasks, data: str, constant: float, rows: int) -> Cuts:
    X, truth = _points(data, rows)
    trees = tasks.map("Trees", build_tree, [(Space(X), name) for name in LINKAGES])
    cuts = {}
    for name, tree in zip(LINKAGES, trees, strict=True):
        threshold = mojena_threshold(tree[:, 2], constant)
        k = 1 + int(np.sum(tree[:, 2] > threshold))
        labels = by_size(cut_tree(tree, k)[k])
        cuts[name] = Cut(tree, threshold, k, labels, error_rate(labels, truth))
    return Cuts(X, count_clusters(truth), constant, cuts)


def _points(data: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    if data == "none":
        return even_square(rows), np.zeros(rows, dtype=int)
    if data == "touching":
        return clusters(rows, 3, overlap=0.03)
    return clusters(rows, 2 if data == "rings" else 3, shape=data, overlap=0)


class CuttingATree(Lesson[Cuts]):
    slug = "tree"
    title = "Cutting a tree"
    question = "A tree holds every k at once, so where do you cut?"
    idea = (
        "Start with every point alone, and keep merging the two closest clusters; the linkage says "
        "what closest means. Mojena's rule cuts through the merges that are unusually high."
    )
    tries = (
        "Slide c down to 1.25, a value often recommended. Is there one c that suits all four?",
        "Compare the rings with the clusters that touch. What is single linkage good at?",
        "Choose no clusters, and add points. The rule still cuts: what happens to k?",
    )
    teaches = ("mojena", *LINKAGES)
    compute = staticmethod(scene)

    data = choice("Data", DATA)
    constant = param.Number(3.0, bounds=(1, 10), step=0.25, label="Mojena's constant, c")
    rows = param.Integer(120, bounds=(30, 300), step=10, label="Points")

    def controls(self) -> list[Field]:
        return [control(self.param[name]) for name in ("data", "constant", "rows")]

    def pictures(self) -> Viewable:
        self._figures = {name: (_Tree(height=260), Plane(180)) for name in LINKAGES}
        self.plane = self._figures["ward"][1]
        self._cards = {n: card(n, *self._figures[n], caption=_MERGES[n]) for n in LINKAGES}
        return row(*self._cards.values())

    def draw(self, scene: Cuts) -> None:
        for name, cut in scene.cuts.items():
            tree, plane = self._figures[name]
            tree.show(outline(cut.tree, cut.threshold, limit=len(scene.X)))
            apply(tree.cutting(cut.k, cut.labels, cut.labels))
            plane.draw(scene.X, cut.labels)
            self._cards[name].title = f"{ALGORITHMS[name].label}: k = {cut.k}"


class _Tree(TreeFigure):
    """The dendrogram alone, and Mojena's line as its only cut."""

    def __init__(self, height: int) -> None:
        super().__init__(height=height)
        self.figure = plot = self._plot
        plot.renderers = [each for each in plot.renderers if each.data_source is not self._cut]
        plot.xaxis.axis_label = None
