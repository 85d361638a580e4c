"""Fit against complexity: likelihood against the number of parameters."""

from dataclasses import dataclass

import numpy as np
import param
from panel.viewable import Viewable

from kdash.algorithms.mixture_model import Mixture
from kdash.core.labels import chained, contingency
from kdash.core.records import Curve, Score, Tasks
from kdash.core.text import counted
from kdash.diagnostics.criteria import Trace, trace
from kdash.evidence.mixtures import model_curve
from kdash.lessons.base import Lesson
from kdash.lessons.layout import Curves, Plane, card, choice, control, row
from kdash.lessons.shared import clusters, picks_in_words, scores_of, study_of
from kdash.plots import theme
from kdash.plots.live.base import apply, source
from kdash.ui.components.fields import Field

DATA = {
    "normal": "Three normal clusters",
    "overlapping": "Three that overlap heavily",
    "skewed": "One skewed cloud",
    "moons": "Two moons",
}
_RECIPES: dict[str, tuple[int, str, float]] = {  # k, shape and overlap
    "normal": (3, "round", 0.01),
    "overlapping": (3, "round", 0.15),
    "skewed": (1, "skewed", 0.0),
    "moons": (2, "moons", 0.0),
}
K_MAX = 10
_HEIGHT = 440


@dataclass(frozen=True, eq=False)
class Fits:
    """The mixture of k components is in focus. EM can fail at a k, which `models` then lacks."""

    X: np.ndarray
    true_k: int
    normal: bool  # whether the true groups are
    k: int
    labels: np.ndarray | None
    ellipses: np.ndarray  # (components, points, 2), at two standard deviations
    models: dict[int, Mixture]
    misfit: Curve  # −2 log-likelihood
    scores: dict[str, Score]

    @property
    def picks(self) -> dict[str, int | None]:
        return {name: score.pick.k for name, score in self.scores.items()}

    @property
    def notice(self) -> str:
        picks = picks_in_words(self.picks).removesuffix(".")
        return f"{picks}; the truth is {self.true_k}. {self._bargain()} {self._moral()}"

    def _bargain(self) -> str:
        if self.k not in self.models:
            return f"EM found no sound mixture of {self.k} components in these points."
        model = self.models[self.k]
        if self.k == 1:
            return f"One component has {model.parameters} parameters: add another."
        simpler = self.models[max(k for k in self.models if k < self.k)]
        gain = 2 * (model.log_likelihood - simpler.log_likelihood)
        added = model.parameters - simpler.parameters
        return (
            f"Going from {simpler.k} to {model.k} components "
            f"{'lowers' if gain >= 0 else 'raises'} the misfit by {abs(gain):.1f}; for the {added} "
            f"extra parameters AIC charges {2 * added} and BIC {added * np.log(model.n):.1f}."
        )

    def _moral(self) -> str:
        bic = self.picks["bic"] or 0
        if bic < self.true_k:
            return "With so few points, BIC does not think all true groups worth their price."
        if bic > self.true_k and not self.normal:
            groups = counted(self.true_k, "group")
            return f"Components are not clusters: it takes {bic} ellipses to cover {groups}."
        return "BIC has the right count." if bic == self.true_k else "BIC is fitting chance here."


def scene(tasks: Tasks, data: str, rows: int, k: int) -> Fits:
    groups, shape, overlap = _RECIPES[data]
    X = clusters(rows, groups, shape, overlap)[0]
    study = study_of(X, tasks, K_MAX, criteria=("aic", "bic"), covariance="full")
    scores = {score.criterion: score for score in scores_of(study)}
    sweep = study.sweep("mixture")
    misfit = model_curve(sweep, lambda model: -2 * model.log_likelihood)
    labels, models = chained(sweep.fit.labels).get(k), sweep.fit.models
    ellipses = np.empty((0, 0, 2))
    if labels is not None:
        components = contingency(labels, sweep.fit.labels[k]).argmax(axis=1)
        ellipses = _ellipses(models[k])[components]
    return Fits(X, groups, shape == "round", k, labels, ellipses, models, misfit, scores)


def _ellipses(model: Mixture) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 60)
    circle = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return model.means[:, None] + circle @ np.linalg.cholesky(model.covariances).mT


class FitAgainstComplexity(Lesson[Fits]):
    slug = "mixtures"
    title = "Fit against complexity"
    question = "More components fit better, so when should you stop?"
    idea = (
        "A mixture describes points as k normal ellipses; its misfit is −2 × the log-likelihood. "
        "AIC adds a price of 2 for each parameter, BIC one of ln n, and the lowest total wins."
    )
    tries = (
        "Raise k one at a time. When does a component stop paying for itself?",
        "Choose the heavy overlap, and add points. How many does BIC need to see three?",
        "Choose the skewed cloud, and add points. Does more data bring BIC nearer to 1?",
    )
    teaches = ("mixture", "aic", "bic")
    compute = staticmethod(scene)

    data = choice("Data", DATA)
    rows = param.Integer(300, bounds=(100, 1000), step=100, label="Points, n")
    k = param.Integer(3, bounds=(1, K_MAX), label="Components, k")

    def controls(self) -> list[Field]:
        return [control(self.param[name]) for name in ("data", "rows", "k")]

    def pictures(self) -> Viewable:
        self.plane, self._outlines = Plane(_HEIGHT), source("xs", "ys", "colour")
        look = {"color": "colour", "fill_alpha": 0.08, "line_width": 2}
        self.plane.keep_in_view(self.plane.figure.patches(**look, source=self._outlines))
        colours = {"BIC": theme.PICK, "AIC": theme.PALETTE[0], "Misfit alone": theme.MUTED}
        self._curves = Curves(colours, on_k=self._set_k, height=_HEIGHT)
        return row(
            card(
                "The fitted mixture",
                self.plane,
                caption="Each ellipse reaches two standard deviations.",
            ),
            card(
                "Misfit and its two prices",
                self._curves,
                caption="Rings mark the lowest totals. Click to choose a k.",
            ),
        )

    def draw(self, scene: Fits) -> None:
        self.plane.draw(scene.X, scene.labels)
        xs, ys = scene.ellipses.transpose(2, 0, 1)
        colours = theme.cluster_colours(np.arange(len(xs)))
        self._outlines.data = {"xs": list(xs), "ys": list(ys), "colour": colours}
        misfit = Trace(scene.misfit.k, scene.misfit.value)
        totals = (trace(scene.scores[name]) for name in ("bic", "aic"))
        self._curves.show_all("Lower is better", *totals, misfit)
        apply(self._curves.focusing(scene.k))
