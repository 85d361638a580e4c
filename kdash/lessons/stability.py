"""Stability: consensus matrices, one subsample at a time."""

from dataclasses import dataclass

import numpy as np
from panel.viewable import Viewable

from kdash.core.labels import by_size, matched
from kdash.core.records import Curve, Tasks
from kdash.diagnostics.clusters import Heatmap, heatmap
from kdash.evidence.consensus import Consensus, consensus_matrix, subsamples, summarise
from kdash.lessons.base import Played
from kdash.lessons.layout import Plane, card, choice, control, row
from kdash.lessons.shared import clusters, even_square, study_of
from kdash.plots.live.base import apply
from kdash.plots.live.structure import ConsensusFigure
from kdash.ui.components.fields import Field

GROUPS, K_MAX = 3, 6
NOISES = {"round": "One round cloud", "square": "An even square", "strip": "An even strip"}
SUBSAMPLES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)  # seen after each step
_ROWS = 120
_STABLE = 0.1  # a PAC below this counts as stable
_WRONG = {k: f"k = {k}" for k in range(2, K_MAX + 1) if k != GROUPS}


@dataclass(frozen=True, eq=False)
class Tally:
    """One data set at one k. `latest` labels the last subsample; rows left out are negative."""

    X: np.ndarray
    k: int
    latest: np.ndarray
    matrix: Heatmap
    consensus: Consensus


@dataclass(frozen=True, eq=False)
class Tallies:
    right: Tally
    wrong: Tally
    noise: Tally
    count: int

    @property
    def finished(self) -> bool:
        return self.count == SUBSAMPLES[-1]

    @property
    def notice(self) -> str:
        if self.count == 1:
            return (
                "After one subsample every matrix is crisp, even on noise. A pair is either "
                "together (dark) or apart, and the blank stripes are points that were left out. "
                "Only repetition can tell the three apart: press Play."
            )
        right, wrong, noise = (t.consensus.pac for t in (self.right, self.wrong, self.noise))
        k = self.wrong.k
        steady = [f"the wrong k = {k}"] * (wrong < _STABLE) + ["noise"] * (noise < _STABLE)
        if steady:
            moral = f"Stable is not the same as right: under {_STABLE:.0%} is also reached by "
            moral += f"{' and by '.join(steady)}."
        else:
            moral = (
                "Where k-means has no gaps to follow, or a choice of them, its cuts keep moving."
            )
        return (
            f"After {self.count} subsamples, {right:.1%} of pairs are ambiguous at the right k, "
            f"{wrong:.1%} at k = {k} and {noise:.1%} on noise. A pair is ambiguous if it is "
            f"together more than 10% and at most 90% of the time. {moral}"
        )


def scene(tasks: Tasks, wrong_k: int, noise: str, step: int) -> Tallies:
    count = SUBSAMPLES[min(step, len(SUBSAMPLES) - 1)]
    X = clusters(_ROWS, GROUPS)[0]
    cases = (X, GROUPS), (X, wrong_k), (_noise(noise), wrong_k)
    right, wrong, null = (_tally(points, k, count, tasks) for points, k in cases)
    return Tallies(right, wrong, null, count)


def _noise(kind: str) -> np.ndarray:
    if kind == "round":
        return clusters(_ROWS, 1)[0]
    return even_square(_ROWS) * (4 if kind == "strip" else 1, 1)


def _tally(X: np.ndarray, k: int, count: int, tasks: Tasks) -> Tally:
    sweep = study_of(X, tasks, K_MAX, resamples=SUBSAMPLES[-1]).sweep("kmeans")
    resamples = subsamples(sweep)
    labels = resamples.labels[k - 1]
    # Rows stand in their final order from the start, so that only the shading changes.
    order = tasks.call("Ordering", heatmap, resamples.rows, labels).order
    together = np.nan_to_num(consensus_matrix(labels[:count, order]))
    matrix = Heatmap(order, (255 * together).round().astype(np.uint8))
    latest = matched(labels[count - 1], by_size(sweep.fit.labels[k]))
    return Tally(X, k, latest, matrix, summarise(labels[:count]))


class Stability(Played[Tallies]):
    slug = "stability"
    title = "Stability"
    question = "Would you get the same clusters from another sample?"
    idea = (
        "Cluster a random 80% of the points, again and again. The consensus matrix has a cell for "
        "each pair of points: the share of the times both were drawn in which they were together."
    )
    tries = (
        "Step a few times, and watch the colours above each matrix. Then play.",
        "Compare k = 2 with k = 5. Too few clusters and too many blur in different ways.",
        "Make the noise an even strip, at k = 2. Does a crisp matrix prove there are clusters?",
    )
    teaches = ("pac",)
    compute = staticmethod(scene)
    pause = 0.35

    wrong_k = choice("The wrong k", _WRONG)
    noise = choice("The noise", NOISES)

    def controls(self) -> list[Field]:
        return [control(self.param.wrong_k), control(self.param.noise), *self.player()]

    def pictures(self) -> Viewable:
        self._figures = [(Plane(150), ConsensusFigure(height=290)) for _ in range(3)]
        self.plane = self._figures[0][0]
        self._cards = [card("Consensus", *figures, caption=" ") for figures in self._figures]
        return row(*self._cards)

    def draw(self, scene: Tallies) -> None:
        cases = {
            "Clusters at the right": scene.right,
            "Clusters at a wrong": scene.wrong,
            "Noise at": scene.noise,
        }
        for (name, tally), (plane, matrix), frame in zip(
            cases.items(), self._figures, self._cards, strict=True
        ):
            plane.draw(tally.X, tally.latest)
            pac, cdf = np.array([tally.consensus.pac]), tally.consensus.cdf[None]
            matrix.show_cdfs(Curve(np.array([tally.k]), pac, details={"cdf": cdf}))
            apply(matrix.showing(tally.k, tally.matrix, tally.latest))
            frame.title = f"{name} k = {tally.k}"
            ambiguous = f"Ambiguous pairs (PAC): {pac[0]:.1%}."
            frame.caption = f"Subsample {scene.count} left out each ×. {ambiguous}"
