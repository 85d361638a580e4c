"""The elbow lies: the elbow of W_k on clusters and on noise, as the range of k widens."""

from dataclasses import dataclass

import numpy as np
import param
from panel.viewable import Viewable

from kdash.core.labels import chained
from kdash.core.records import Curve, Tasks
from kdash.criteria.rules import chord
from kdash.diagnostics.criteria import Trace
from kdash.lessons.base import Lesson
from kdash.lessons.layout import Curves, Plane, card, control, overlap_setting, row
from kdash.lessons.shared import APART, clusters, even_square, scores_of, study_of
from kdash.plots import theme
from kdash.plots.live.base import source
from kdash.plots.live.curve import CurveFigure
from kdash.ui.components.fields import Field

GROUPS = 3
NARROWEST, WIDEST = 5, 40
_ROWS = 240


@dataclass(frozen=True, eq=False)
class Bend:
    """One data set: its curve over the chosen range, and its knee for each range up to that."""

    X: np.ndarray
    labels: np.ndarray  # at the knee
    curve: Curve
    knees: dict[int, int]  # by the range's largest k

    @property
    def knee(self) -> int:
        return self.knees[int(self.curve.k[-1])]

    @property
    def history(self) -> str:
        low, high = min(self.knees.values()), max(self.knees.values())
        return f"stayed at {low}" if low == high else f"wandered between {low} and {high}"


@dataclass(frozen=True, eq=False)
class Elbows:
    clusters: Bend
    noise: Bend

    @property
    def notice(self) -> str:
        k_max, knee = self.noise.curve.k[-1], self.clusters.knee
        judged = "which is right" if knee == GROUPS else "which is wrong"
        if knee == self.noise.knee:
            judged += ", and the same answer as on noise"
        widening = (
            f"As the range grew from {NARROWEST} to {k_max}, the knee {self.noise.history} on "
            f"noise, and {self.clusters.history} on the clusters."
            if k_max > NARROWEST
            else "Now widen the range."
        )
        return (
            f"With k up to {k_max}, the elbow finds {self.noise.knee} clusters in pure noise. "
            f"On the {GROUPS} real ones it finds {knee}, {judged}. {widening}"
        )


def scene(tasks: Tasks, k_max: int, overlap: float) -> Elbows:
    X = clusters(_ROWS, GROUPS, overlap=max(overlap, APART))[0]
    return Elbows(_bend(X, tasks, k_max), _bend(even_square(_ROWS), tasks, k_max))


def _bend(X: np.ndarray, tasks: Tasks, k_max: int) -> Bend:
    study = study_of(X, tasks, WIDEST, criteria="elbow")
    whole = next(scores_of(study)).curve
    assert whole is not None
    picks = {
        end: chord(whole.where(whole.k <= end), study.spec) for end in range(NARROWEST, k_max + 1)
    }
    knees = {end: pick.k for end, pick in picks.items() if pick.k}
    labels = study.sweep("kmeans").fit.labels
    numbered = chained({k: labels[k] for k in range(1, knees[k_max] + 1)})
    return Bend(X, numbered[knees[k_max]], whole.where(whole.k <= k_max), knees)


class Elbow(Lesson[Elbows]):
    slug = "elbow"
    title = "The elbow lies"
    question = "If the curve has an elbow, are there clusters?"
    idea = (
        "The scatter left within k clusters, W, falls as k grows, whatever the data. The elbow "
        "method takes the knee: the k that lies farthest below the line between the curve's ends."
    )
    tries = (
        "Cover the points. Could you tell from the curves which data set is noise?",
        "Widen the range to 40. The data have not changed: why does the knee?",
        "Raise the overlap, and widen the range again. When does it fail on real clusters?",
    )
    teaches = ("elbow",)
    compute = staticmethod(scene)

    k_max = param.Integer(10, bounds=(NARROWEST, WIDEST), label="Largest k tried")
    overlap = overlap_setting(0.02)

    def controls(self) -> list[Field]:
        return [control(self.param.k_max), control(self.param.overlap, percent=True)]

    def pictures(self) -> Viewable:
        self._sides = [(Plane(190), _Knee()) for _ in range(2)]
        self.plane = self._sides[1][0]
        colours = {"On noise": theme.PICK, "On the clusters": theme.PALETTE[0]}
        self._knees = Curves(colours, height=440)
        self._knees.figure.xaxis.axis_label = "Largest k tried"
        self._knees.figure.y_range.update(start=0.5, end=9.5)
        self._knees.figure.yaxis.ticker = list(range(1, 10))
        coloured = "The points are coloured by k-means at the knee."
        return row(
            card(f"{GROUPS} real clusters", *self._sides[0], caption=coloured),
            card("Pure noise", *self._sides[1], caption=coloured),
            card("Where the knee falls", self._knees, caption="A true answer would be level."),
        )

    def draw(self, scene: Elbows) -> None:
        for (plane, knee), bend in zip(self._sides, (scene.clusters, scene.noise), strict=True):
            plane.draw(bend.X, bend.labels)
            knee.draw(bend)
        self._knees.show_all("k at the knee", _history(scene.noise), _history(scene.clusters))


def _history(bend: Bend) -> Trace:
    ends = np.arange(NARROWEST, WIDEST + 1)
    return Trace(
        ends, np.array([bend.knees.get(end, np.nan) for end in ends.tolist()]), pick=max(bend.knees)
    )


class _Knee(CurveFigure):
    """W as a share of its start, with the line between its ends and the drop to the knee."""

    def __init__(self) -> None:
        super().__init__(height=250)
        self._lines = source("xs", "ys", "colour")
        self.figure.multi_line(
            color="colour", line_dash="dashed", line_width=1.5, source=self._lines
        )
        self.figure.y_range.update(start=-0.04, end=1.06)

    def draw(self, bend: Bend) -> None:
        k, share = bend.curve.k, bend.curve.value / bend.curve.value[0]
        self.show(Trace(k, share, pick=bend.knee, axis="Share of W left"))
        ends, heights = k[[0, -1]], share[[0, -1]]
        drop = [np.interp(bend.knee, ends, heights), share[bend.knee - 1]]
        self._lines.data = {
            "xs": [ends, [bend.knee] * 2],
            "ys": [heights, drop],
            "colour": [theme.MUTED, theme.PICK],
        }
