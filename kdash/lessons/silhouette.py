"""Reading a silhouette: one point's silhouette width."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import param
from bokeh.events import Tap
from panel.viewable import Viewable

from kdash.core.labels import chained
from kdash.core.records import Score, Tasks
from kdash.core.text import counted
from kdash.diagnostics.clusters import Widths
from kdash.diagnostics.criteria import trace
from kdash.evidence.distance_sums import silhouette_widths
from kdash.lessons.base import Lesson
from kdash.lessons.layout import LABEL, Plane, Spokes, card, control, overlap_setting, row
from kdash.lessons.shared import APART, clusters, scores_of, study_of
from kdash.plots import theme
from kdash.plots.live.base import apply, lift, source
from kdash.plots.live.curve import CurveFigure
from kdash.plots.live.structure import SilhouetteFigure
from kdash.plots.shapes import blades
from kdash.ui.components.fields import Field, button

ROWS, K_MAX = 90, 7
_BORDER, _FIRM = 0.25, 0.5
_HEIGHT = 440


@dataclass(frozen=True, eq=False)
class Width:
    """`a` is the point's mean distance to its own cluster, and `b` to the cluster `neighbour`."""

    X: np.ndarray
    labels: np.ndarray
    widths: np.ndarray
    score: Score
    point: int
    a: float
    b: float
    neighbour: int

    @property
    def notice(self) -> str:
        width, k = self.widths[self.point], self.labels.max() + 1
        if np.isnan(self.a):
            own = "This point is alone in its cluster, so its width is 0 by convention."
        else:
            own = (
                f"This point's width is (b − a) / max(a, b) = ({self.b:.2f} − {self.a:.2f}) / "
                f"{max(self.a, self.b):.2f} = {width:.2f}. {_reading(width)}".replace("-", "−")
            )
        best = self.score.pick.k
        ranking = "the highest of any k" if best == k else f"while k = {best} does best"
        astray = int(np.sum(self.widths < 0))
        negative = counted(astray, "negative width") if astray else "no negative width"
        return (
            f"{own} The mean over all points at k = {k} is {self.widths.mean():.2f}, {ranking}; "
            f"it includes {negative}."
        )


def _reading(width: float) -> str:
    if width < 0:
        return "On average it is nearer to the next cluster than to its own."
    if width < _BORDER:
        return "It lies near the border: the next cluster is almost as close as its own."
    if width < _FIRM:
        return "The next cluster is farther than its own, but not twice as far."
    return "It sits firmly: the next cluster is at least twice as far as its own."


def scene(tasks: Tasks, k: int, overlap: float, point: int) -> Width:
    X = clusters(ROWS, overlap=max(overlap, APART))[0]
    study = study_of(X, tasks, K_MAX, criteria="silhouette")
    sweep = study.sweep("kmeans")
    labels = chained(sweep.fit.labels)[k]
    others = np.arange(ROWS) != point
    distances = study.space.distances(np.array([point]))[0]
    with np.errstate(invalid="ignore"):
        means = np.bincount(labels, distances) / np.bincount(labels, others)
    own = labels[point]
    neighbour = int(np.where(np.arange(k) == own, np.inf, means).argmin())
    widths, score = silhouette_widths(sweep)[k], next(scores_of(study))
    return Width(X, labels, widths, score, point, means[own], means[neighbour], neighbour)


class Silhouette(Lesson[Width]):
    slug = "silhouette"
    title = "Reading a silhouette"
    question = "How well does this one point fit its cluster?"
    idea = (
        "Let a be a point's mean distance to the rest of its own cluster, and b its mean distance "
        "to the nearest other cluster. Its width compares the two, on a scale from −1 to 1."
    )
    tries = (
        "Click a point in the middle of a cloud, then one between two. What happens to b?",
        "Set k = 4. Which blades shrink, and which do not notice?",
        "Raise the overlap to 50%. The clusters have gone: how low does the mean get?",
    )
    teaches = ("silhouette",)
    compute = staticmethod(scene)

    k = param.Integer(3, bounds=(2, K_MAX), label="Clusters, k")
    overlap = overlap_setting(0.02)
    point = param.Integer(0, bounds=(0, ROWS - 1))

    def controls(self) -> list[Field]:
        worst = button(
            "Worst placed point", lambda: self._choose(lambda scene: scene.widths), "outlined"
        )
        return [control(self.param.k), control(self.param.overlap, percent=True), worst]

    def pictures(self) -> Viewable:
        self.plane = Plane(_HEIGHT, "pointer")
        self._spokes = Spokes(self.plane)
        self._blades = SilhouetteFigure(height=_HEIGHT)
        self._curve = CurveFigure(self._set_k, _HEIGHT)
        self._circles = source("x", "y", "radius", "colour")
        self._tags = source("x", "y", "text", "colour")
        self._point, self._bar = source("x", "y"), source("x", "y")
        plot, ring = self.plane.figure, {"fill_color": None, "line_width": 2}
        plot.circle("x", "y", "radius", line_color="colour", **ring, source=self._circles)
        plate = {"background_fill_color": "colour", "padding": (6, 2), "border_radius": 9}
        plot.text(text_color="white", anchor="center", **plate, **LABEL, source=self._tags)
        plot.scatter(size=16, line_color=theme.PICK, **ring, source=self._point)
        plot.on_event("tap", self._on_point)
        plot = self._blades.figure
        plot.yaxis.axis_label = "Points, by cluster"
        bar = plot.segment(0, "y", "x", "y", color=theme.PICK, line_width=2, source=self._bar)
        lift(bar, plot.scatter(size=12, line_color=theme.PICK, **ring, source=self._bar))
        plot.on_event("tap", self._on_bar)
        return row(
            card(
                "Click a point",
                self.plane,
                caption="Each circle's radius is the mean length of the lines of its colour.",
            ),
            card(
                "Every point's width",
                self._blades,
                caption="Sorted within clusters. Dashed: the mean.",
            ),
            card("The mean width at each k", self._curve, caption="Click to choose a k."),
            shares=(2, 1.15, 1),
        )

    def draw(self, scene: Width) -> None:
        X, labels, here = scene.X, scene.labels, scene.X[scene.point]
        clusters = np.array([labels[scene.point], scene.neighbour])
        reached = np.isin(labels, clusters)
        self.plane.draw(X, labels)
        self._spokes.show(here, X[reached], labels[reached])
        self._point.data = {"x": here[:1], "y": here[1:]}
        radii, colours = np.array([scene.a, scene.b]), theme.cluster_colours(clusters)
        x, y = np.tile(here, (2, 1)).T
        self._circles.data = {"x": x, "y": y, "radius": radii, "colour": colours}
        # Each name stands where its circle heads for its cluster, and so is always in view.
        ways = np.array([X[labels == cluster].mean(axis=0) - here for cluster in clusters])
        angles = np.arctan2(ways[:, 1], ways[:, 0])
        self._tags.data = {
            "x": x + radii * np.cos(angles),
            "y": y + radii * np.sin(angles),
            "text": [f"a = {scene.a:.2f}", f"b = {scene.b:.2f}"],
            "colour": colours,
        }
        shapes = blades(Widths(scene.widths, labels))
        self._blades.blades = shapes
        apply(self._blades.showing(shapes, labels))
        self._bar.data = {"x": [scene.widths[scene.point]], "y": [shapes.places[scene.point] + 0.5]}
        self._curve.show(trace(scene.score))
        apply(self._curve.focusing(self.k))

    def _choose(self, cost: Callable[[Width], np.ndarray]) -> None:
        """Move to the point of least cost, once there are points."""
        if self._scene is not None:
            self.point = int(cost(self._scene).argmin())

    def _on_point(self, event: Tap) -> None:
        self._choose(lambda scene: np.linalg.norm(scene.X - (event.x, event.y), axis=1))

    def _on_bar(self, event: Tap) -> None:
        self._choose(lambda scene: np.abs(self._blades.blades.places + 0.5 - event.y))
