"""Three or nine: three groups of three."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import param
from panel.viewable import Viewable

from kdash.core.labels import chained
from kdash.core.records import Score
from kdash.core.registry import CRITERIA
from kdash.core.text import sentences
from kdash.datasets import nested
from kdash.diagnostics.criteria import trace
from kdash.engine.analysis import Analysis
from kdash.engine.runner import Runner
from kdash.lessons import shared
from kdash.lessons.base import Lesson
from kdash.lessons.layout import Plane, card, control, overlap_setting, row
from kdash.plots.live.base import apply
from kdash.plots.live.curve import CurveFigure
from kdash.ui.components.base import column
from kdash.ui.components.fields import Field

JUDGES = ("silhouette", "calinski_harabasz", "gap", "bic")
K_MAX = 12


@dataclass(frozen=True, eq=False)
class Levels:
    X: np.ndarray
    k: int
    labels: np.ndarray  # of k-means at that k
    scores: dict[str, Score]
    result: Analysis | None = None  # it comes last

    @property
    def picks(self) -> dict[str, int | None]:
        return {name: self.scores[name].pick.k for name in JUDGES}

    @property
    def notice(self) -> str:
        picks = list(self.picks.values())
        coarse, fine = picks.count(3), picks.count(9)
        if coarse and fine:
            headline = "The criteria disagree, and both 3 and 9 are right."
        elif coarse or fine:
            found, missed = ("3 groups", "9 subgroups") if coarse else ("9 subgroups", "3 groups")
            votes = f"{coarse + fine} of the {len(picks)} votes"
            headline = f"The {found} get {votes}, and the {missed} get none."
        else:
            headline = "No criterion picks either level."
        verdict = "" if self.result is None else shared.verdict_in_words(self.result)
        return sentences(headline, shared.picks_in_words(self.picks), verdict)


def scene(tasks: Runner, ratio: float, overlap: float, k: int) -> Iterator[Levels]:
    X = nested(270, overlap=max(overlap, shared.APART), ratio=ratio, seed=1)[0]
    # Round components, as the subgroups are: 30 points are few for a covariance of their own.
    study = shared.study_of(X, tasks, K_MAX, criteria=JUDGES, covariance="spherical")
    scores = {score.criterion: score for score in shared.scores_of(study)}
    levels = Levels(X, k, chained(study.sweep("kmeans").fit.labels)[k], scores)
    yield levels
    yield replace(levels, result=shared.verdict_on(X, tasks))


class ThreeOrNine(Lesson[Levels]):
    slug = "nested"
    title = "Three or nine?"
    question = "Can two different answers both be right?"
    idea = (
        "Here are three groups, each made of three subgroups, as genera are made of species. "
        "A criterion must name one k, but its curve can show both levels."
    )
    tries = (
        "Slide the groups together. Where does the silhouette change its mind, and where do you?",
        "Look for a bump or a bend at the level that each curve did not pick.",
        "Raise the overlap until the subgroups melt. Which criterion holds on to 9 longest?",
    )
    teaches = ("calinski_harabasz",)
    compute = staticmethod(scene)

    ratio = param.Number(
        3.0, bounds=(1.5, 8), step=0.25, label="Distance between groups, in widths"
    )
    overlap = overlap_setting(0.0, "Overlap of subgroups")
    k = param.Integer(3, bounds=(1, K_MAX), label="Clusters shown, k")

    def controls(self) -> list[Field]:
        overlap = control(self.param.overlap, percent=True)
        return [control(self.param.ratio), overlap, control(self.param.k)]

    def pictures(self) -> Viewable:
        self.plane = Plane(440)
        self._curves = {name: CurveFigure(self._set_k, 202) for name in JUDGES}
        self._cards = {name: card(name, curve) for name, curve in self._curves.items()}
        cards = list(self._cards.values())
        return row(
            card("k-means at the k shown", self.plane, caption="Click a curve to choose a k."),
            column(*cards[::2]),
            column(*cards[1::2]),
            shares=(1.5, 1, 1),
        )

    def draw(self, scene: Levels) -> None:
        self.plane.draw(scene.X, scene.labels)
        for name, curve in self._curves.items():
            curve.show(trace(scene.scores[name]))
            curve.figure.yaxis.axis_label = None  # the title has it
            apply(curve.focusing(scene.k))
            pick = scene.picks[name] or "nothing"
            self._cards[name].title = f"{CRITERIA[name].label} says {pick}"
