"""k-means step by step: Lloyd's iteration, half a step at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import param
from bokeh import models
from bokeh.core.properties import value
from bokeh.events import PanEnd, PanStart
from panel.viewable import Viewable
from scipy.spatial.distance import cdist

from kdash.core.keys import generator
from kdash.core.records import Tasks
from kdash.core.text import counted
from kdash.datasets import make_clusters
from kdash.errors import DataError
from kdash.kernels.kmeans import kmeans_at
from kdash.lessons.base import Played
from kdash.lessons.layout import LABEL, Plane, Spokes, card, control, row
from kdash.plots import theme
from kdash.plots.live.base import canvas, source
from kdash.ui.components.fields import Field, button

_SEARCH_STARTS = 200
_SAME = 1e-9
_HEIGHT = 440
# The centre follows the pointer in the browser; Python hears of it on release.
_GRAB = """
const away = Array.from(centres.data.x, (x, i) =>
  Math.hypot(x - cb_obj.x, centres.data.y[i] - cb_obj.y))
centres.held = away.indexOf(Math.min(...away))
"""
_FOLLOW = """
centres.data.x[centres.held] = cb_obj.x
centres.data.y[centres.held] = cb_obj.y
centres.change.emit()
"""


@dataclass(frozen=True, eq=False)
class Frame:
    """The centres, and once they have been assigned, the points' labels and W."""

    centres: np.ndarray
    labels: np.ndarray | None = None
    within: float = np.nan


@dataclass(frozen=True, eq=False)
class Run:
    """Frame 0 is the start. Odd frames assign the points, and even ones move the centres."""

    X: np.ndarray
    frames: list[Frame]
    finished: bool
    best: float  # the lowest W known at this k, or NaN while the search for it goes on

    @property
    def now(self) -> Frame:
        return self.frames[-1]

    @property
    def stuck(self) -> bool:
        """Whether it has settled in a worse partition than the best known."""
        return self.finished and self.now.within > self.best * (1 + _SAME)

    @property
    def notice(self) -> str:
        now, step = self.now, len(self.frames) - 1
        if step == 0:
            return (
                f"The {len(now.centres)} centres are placed, and no point belongs to one yet. "
                "Drag them wherever you like, then step or play."
            )
        if self.finished:
            return self._outcome()
        if step == 1:
            return (
                f"Every point joins its nearest centre, which gives W = {now.within:,.1f}. "
                "W is the sum of the squared lengths of the thin lines."
            )
        before = self.frames[-2]
        change = f"W goes from {before.within:,.1f} to {now.within:,.1f}."
        switched = int(np.sum(now.labels != before.labels))
        if step % 2:
            return f"The nearest centre has changed for {counted(switched, 'point')}. {change}"
        rescue = " A centre without points took over the worst served one." if switched else ""
        return f"Each centre moves to the mean of its points. {change}{rescue}"

    def _outcome(self) -> str:
        within = self.now.within
        if np.isnan(self.best):
            return f"Settled at W = {within:,.1f}. Other starts are being tried…"
        if not self.stuck:
            return (
                f"Settled at W = {within:,.1f}, the lowest known for k = {len(self.now.centres)}. "
                "No point changes sides any more. Does every start end here?"
            )
        excess = within / self.best - 1
        by = f"{excess:.1%}" if excess >= 0.001 else "less than 0.1%"
        return (
            f"Stuck in a local optimum: W = {within:,.1f} is {by} above the best known, "
            f"{self.best:,.1f}. No point changes sides, so more steps cannot help. "
            "Another start can, which is why k-means is always restarted."
        )


def scene(
    tasks: Tasks, k: int, draw_number: int, starts: np.ndarray | None, step: int
) -> Iterator[Run]:
    """The run up to `step`, from the given `starts` or else from k random points.

    It comes first without the best W, which alone needs kernels that may not be compiled yet.
    """
    X = make_clusters(160, 4, overlap=0.0002, seed=3)[0]
    if starts is None:
        starts = X[generator(0, "lesson starts", draw_number).choice(len(X), k, replace=False)]
    if np.shape(starts) != (k, 2):
        raise DataError(f"starts must be {k} pairs of coordinates, one for each of the k centres.")
    frames = descent(X, np.asarray(starts, dtype=float))
    so_far = X, frames[: step + 1], step + 1 >= len(frames)
    yield Run(*so_far, np.nan)
    best = tasks.call("k-means", kmeans_at, X, k, 0, _SEARCH_STARTS).within
    yield Run(*so_far, min(best, frames[-1].within))


def descent(X: np.ndarray, centres: np.ndarray) -> list[Frame]:
    """Every frame, up to the first assignment that lowers W no further."""
    frames = [Frame(centres)]
    while True:
        last = frames[-1]
        squares = cdist(X, last.centres, "sqeuclidean")
        frames.append(Frame(last.centres, squares.argmin(axis=1), squares.min(axis=1).sum()))
        if frames[-1].within >= last.within * (1 - _SAME):
            return frames
        frames.append(_moved(X, squares))


def _moved(X: np.ndarray, squares: np.ndarray) -> Frame:
    """Each centre at the mean of its points. One that has none takes the worst served."""
    labels, clusters = squares.argmin(axis=1), range(squares.shape[1])
    for empty in np.setdiff1d(clusters, labels):
        shared = np.bincount(labels)[labels] > 1
        labels[np.where(shared, squares.min(axis=1), -1).argmax()] = empty
    centres = np.array([X[labels == cluster].mean(axis=0) for cluster in clusters])
    return Frame(centres, labels, np.sum((X - centres[labels]) ** 2))


class KMeansSteps(Played[Run]):
    slug = "kmeans"
    title = "k-means step by step"
    question = "Does k-means always find the same clusters?"
    idea = (
        "k-means alternates two moves: each point joins its nearest centre, then each centre moves "
        "to the mean of its points. Neither can raise W, the sum of squared distances to centres."
    )
    tries = (
        "Step until nothing changes, and watch W fall at every move.",
        "Drag two centres into one cloud, and a third between two clouds. Can they get out?",
        "Take several new starts at k = 4, then at k = 6. How often is the best found?",
    )
    teaches = ("kmeans", "kmeans_given")
    compute = staticmethod(scene)
    pause = 0.55

    k = param.Integer(4, bounds=(2, 8), label="Centres, k")
    draw_number = param.Integer(3, bounds=(0, None), doc="Which random start.")
    starts = param.Parameter(None, doc="Starting centres, (k, 2), in place of random ones.")

    def controls(self) -> list[Field]:
        return [
            control(self.param.k),
            *self.player(),
            button("New start", self._restart, "outlined"),
        ]

    def pictures(self) -> Viewable:
        self.plane = Plane(_HEIGHT, "grab")
        self._spokes, self._descent = Spokes(self.plane), _Descent()
        self._trails, self._centres = source("xs", "ys"), source("x", "y", "colour")
        plot = self.plane.figure
        plot.multi_line(color=theme.LINE, line_width=2, line_dash="dotted", source=self._trails)
        rim = {"line_color": "#202124", "line_width": 2}
        plot.scatter(marker="diamond", size=30, fill_color="colour", **rim, source=self._centres)
        for name, code in (("panstart", _GRAB), ("pan", _FOLLOW)):
            plot.js_on_event(name, models.CustomJS(args={"centres": self._centres}, code=code))
        plot.on_event("panstart", self._grab)
        plot.on_event("panend", self._release)
        return row(
            card("Points and centres", self.plane, caption="Drag a diamond to start from there."),
            card(
                "W after each move",
                self._descent,
                caption="Hollow: points join. Filled: centres move.",
            ),
            shares=(3, 2),
        )

    def draw(self, scene: Run) -> None:
        centres, labels = scene.now.centres, scene.now.labels
        self.plane.draw(scene.X, labels)
        joined = np.empty(0, dtype=int) if labels is None else labels
        self._spokes.show(scene.X[: len(joined)], centres[joined], joined)
        xs, ys = np.array([frame.centres for frame in scene.frames]).T
        self._trails.data = {"xs": list(xs), "ys": list(ys)}
        colours = theme.cluster_colours(np.arange(len(centres)))
        self._centres.data = {"x": centres[:, 0], "y": centres[:, 1], "colour": colours}
        self._descent.show(scene)

    @param.depends("k", watch=True)
    def _drop_other_starts(self) -> None:
        if self.starts is not None and len(self.starts) != self.k:
            self.starts = None

    def _restart(self) -> None:
        self.param.update(starts=None, draw_number=self.draw_number + 1)

    def _grab(self, event: PanStart) -> None:
        self._grabbed = event.x, event.y

    def _release(self, event: PanEnd) -> None:
        if self._scene is None:
            return
        X, starts = self._scene.X, self._scene.now.centres.copy()
        held = np.linalg.norm(starts - self._grabbed, axis=1).argmin()
        # A centre released far from the points would shrink them to a speck.
        starts[held] = np.clip((event.x, event.y), X.min(axis=0), X.max(axis=0))
        self._set_playing(False)
        self.starts = starts


class _Descent:
    """W against the step, above the best W known."""

    def __init__(self) -> None:
        self._line, self._best = source("x", "y", "fill"), source("x", "y")
        labels = {"x_axis_label": "Move", "y_axis_label": "W"}
        self.figure = plot = canvas(_HEIGHT, x_range=(0, 1), y_range=(0, 1), **labels)
        plot.xaxis.ticker.min_interval = 1
        plot.hspan(color=theme.PICK, line_dash="dashed", line_width=1.5, source=self._best)
        name = {"text_color": theme.PICK, "anchor": "top_right", "y_offset": 5, **LABEL}
        plot.text(text=value("Best known"), **name, source=self._best)
        plot.line(color=theme.LINE, line_width=2, source=self._line)
        plot.scatter(size=9, color=theme.LINE, fill_alpha="fill", line_width=2, source=self._line)

    def show(self, run: Run) -> None:
        within = np.array([frame.within for frame in run.frames[1:]])
        moves, end = np.arange(1, len(within) + 1), max(8, len(within)) + 0.5
        self._line.data = {"x": moves, "y": within, "fill": 1.0 - moves % 2}
        known = [] if np.isnan(run.best) else [run.best]
        self._best.data = {"x": [end] * len(known), "y": known}
        self.figure.x_range.update(start=0.5, end=end)
        self.figure.y_range.end = 1.08 * within.max(initial=2 * max(known, default=1))
