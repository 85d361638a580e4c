"""Inside the gap statistic."""

from dataclasses import dataclass

import numpy as np
import param
from panel.viewable import Viewable

from kdash.core.algorithm import Algorithm
from kdash.core.keys import derive_seed, generator
from kdash.core.labels import by_size
from kdash.core.options import OPTIONS
from kdash.core.pca import principal_axes
from kdash.core.records import Curve, Score, Tasks
from kdash.diagnostics.criteria import MARGIN, Trace, trace
from kdash.evidence.references import for_references, null_dispersions, reference_space
from kdash.lessons.base import Lesson
from kdash.lessons.layout import LABEL, Curves, Plane, card, choice, control, row
from kdash.lessons.shared import clusters, even_square, scores_of, study_of
from kdash.plots import theme
from kdash.plots.live.base import source
from kdash.plots.live.curve import CurveFigure
from kdash.ui.components.base import column
from kdash.ui.components.fields import Field, button

DATA = {
    "three": "Three round clusters",
    "none": "No clusters: an even square",
    "strip": "No clusters: a diagonal strip",
    "grid": "Nine clusters in a grid",
}
K_MAX = 10
_HEIGHT = 428
_BOXES = {"pca": "Along the principal axes", "uniform": "Along the columns"}


@dataclass(frozen=True, eq=False)
class Gap:
    """The data and one reference, both partitioned at `k`, and what all references gave."""

    X: np.ndarray
    labels: np.ndarray
    true_k: int
    corners: np.ndarray  # of the box
    reference: np.ndarray
    reference_labels: np.ndarray
    number: int  # of that reference, from 0
    null: np.ndarray  # log W of each reference at each k
    score: Score
    k: int  # the pick, or the last k if there is none

    @property
    def curve(self) -> Curve:
        assert self.score.curve is not None
        return self.score.curve

    @property
    def notice(self) -> str:
        pick, gap = self.score.pick, self.curve.at(self.k)
        if pick.k is None:
            answer = f"The rule gives no answer, and the truth is {self.true_k}."
        else:
            judged = (
                "which is right" if pick.k == self.true_k else f"but the truth is {self.true_k}"
            )
            answer = f"The gap statistic answers k = {pick.k}, {judged}."
        return (
            f"{answer} At k = {self.k} the data's log W lies {abs(gap):.2f} "
            f"{'below' if gap > 0 else 'above'} the references' mean, so the data's W is "
            f"{np.exp(-gap):.0%} of a typical reference's. {pick.reason}"
        )


def scene(tasks: Tasks, data: str, box: str, rule: str, draw_number: int) -> Gap:
    X, true_k = points(data)
    study = study_of(X, tasks, K_MAX, criteria="gap", gap_box=box, gap_rule=rule)
    score, sweep, seed = next(scores_of(study)), study.sweep("kmeans"), study.spec.seed
    k, number = score.pick.k or K_MAX, draw_number % study.spec.references
    axes = principal_axes(X - X.mean(axis=0))[1].T if box == "pca" else np.eye(2)
    low, sides = (X @ axes.T).min(axis=0), np.ptp(X @ axes.T, axis=0)
    reference = reference_space(sides, len(X), seed, number)
    algorithm = for_references(sweep.algorithm)
    fitting = algorithm, reference, k, derive_seed(seed, "reference fit", number)
    return Gap(
        X,
        by_size(sweep.fit.labels[k]),
        true_k,
        (low + sides * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) @ axes,
        (low + reference.X) @ axes,
        by_size(tasks.call("k-means", Algorithm.fit, *fitting).labels[k]),
        number,
        np.log(null_dispersions(sweep, box, study.spec["gap_power"])[:, 0, :K_MAX]),
        score,
        k,
    )


def points(data: str) -> tuple[np.ndarray, int]:
    """One of DATA, and its true k."""
    random = generator(1, "lesson gap")
    if data == "three":
        return clusters(150)[0], 3
    if data == "none":
        return even_square(150), 1
    if data == "strip":
        return random.random((150, 2)) @ np.array([(10, 10), (-0.6, 0.6)]), 1
    cells = np.arange(180) % 9
    return 7 * np.column_stack(np.divmod(cells, 3)) + random.normal(size=(180, 2)), 9


class GapStatistic(Lesson[Gap]):
    slug = "gap"
    title = "Inside the gap statistic"
    question = "Are these clusters tighter than chance would make them?"
    idea = (
        "Fill a box around the data with uniform noise, many times, and cluster each such "
        "reference too. The gap is how far the data's log W lies below the references' mean."
    )
    tries = (
        "Choose the even square. This method can answer 1; does every rule?",
        "Choose the diagonal strip, and turn the box. Which reference is the fair one?",
        "Choose the grid. Why does the paper's rule stop early, and which rule does not?",
    )
    teaches = ("gap",)
    compute = staticmethod(scene)

    data = choice("Data", DATA)
    box = choice("Reference box", _BOXES)
    rule = choice("Rule", OPTIONS["gap_rule"].choices)
    draw_number = param.Integer(0, bounds=(0, None), doc="Which reference is shown.")

    def controls(self) -> list[Field]:
        return [
            control(self.param.data),
            control(self.param.box),
            control(self.param.rule),
            button(
                "Next reference",
                lambda: self.param.update(draw_number=self.draw_number + 1),
                "outlined",
            ),
        ]

    def pictures(self) -> Viewable:
        self._planes, self._box = (Plane(196), Plane(196)), source("x", "y")
        self.plane = self._planes[0]
        outline = {"fill_color": None, "line_color": theme.LINE, "line_dash": "dashed"}
        for plane in self._planes:
            plane.keep_in_view(plane.figure.patch("x", "y", **outline, source=self._box))
        colours = {"Mean of the references": theme.PALETTE[1], "The data": theme.PALETTE[0]}
        self._logs = Curves(colours, height=_HEIGHT)
        self._null, self._span = source("xs", "ys", "alpha"), source("x", "y0", "y1", "y", "text")
        plot = self._logs.figure
        plot.multi_line(color=theme.MUTED, alpha="alpha", level="underlay", source=self._null)
        plot.segment("x", "y0", "x", "y1", color=theme.PICK, line_width=3, source=self._span)
        name = {"text_color": theme.PICK, "anchor": "center_left", "x_offset": 8, **LABEL}
        plot.text(**name, source=self._span)
        self._gap = CurveFigure(height=_HEIGHT, margin=True)
        self._drawn = card("Reference", self._planes[1])
        return row(
            column(card("The data in its box", self._planes[0]), self._drawn),
            card(
                "Two log W curves",
                self._logs,
                caption="Each grey line is one reference. The red bar is the gap.",
            ),
            card(
                "Their difference: the gap",
                self._gap,
                caption=f"Whiskers are ± s, the references' spread. The margin is {MARGIN}.",
            ),
            shares=(1, 1.25, 1.25),
        )

    def draw(self, scene: Gap) -> None:
        self._planes[0].draw(scene.X, scene.labels)
        self._planes[1].draw(scene.reference, scene.reference_labels)
        self._box.data = dict(zip("xy", scene.corners.T, strict=True))
        count, ks = len(scene.null), scene.curve.k
        self._drawn.title = f"Reference {scene.number + 1} of {count}, at k = {scene.k}"
        expected, observed = (scene.curve.details[name] for name in ("expected", "observed"))
        self._logs.show_all("log W", Trace(ks, expected), Trace(ks, observed))
        alpha = [1.0 if b == scene.number else 0.25 for b in range(count)]
        self._null.data = {"xs": [ks] * count, "ys": list(scene.null), "alpha": alpha}
        ends = observed[scene.k - 1], expected[scene.k - 1]
        self._span.data = {
            "x": [scene.k],
            "y0": [ends[0]],
            "y1": [ends[1]],
            "y": [sum(ends) / 2],
            "text": [f"{scene.curve.at(scene.k):z.2f}"],
        }
        self._gap.show(trace(scene.score))
