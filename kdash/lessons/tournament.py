"""The tournament: how often each criterion finds the true k."""

from dataclasses import dataclass

import numpy as np
import param
from bokeh import models
from bokeh.layouts import row as bokeh_row
from bokeh.palettes import interp_palette
from bokeh.transform import linear_cmap
from panel.viewable import Viewable
from scipy.stats import binomtest

from kdash.core.registry import CRITERIA
from kdash.core.text import counted, listed
from kdash.datasets import SHAPES, make_clusters
from kdash.engine.runner import Runner
from kdash.lessons.base import Played
from kdash.lessons.layout import LABEL, Plane, card, choice, control, overlap_setting, row
from kdash.lessons.shared import VERDICT, WELL_KNOWN, scores_of, study_of, verdict_on
from kdash.plots import theme
from kdash.plots.live.base import canvas, source

CONTESTANTS = (*(CRITERIA[name].label for name in WELL_KNOWN), VERDICT)
ROWS, K_MAX, TRIALS = 150, 8, 50
NO_ANSWER = 0
_HEIGHT = 440
_SHAPES = {shape: shape.replace("_", "-").capitalize() for shape in SHAPES}


@dataclass(frozen=True, eq=False)
class Standings:
    """`answers[t, c]` is the k that contestant c gave in trial t. `X` is the latest trial's."""

    shape: str
    overlap: float
    true_k: int
    answers: np.ndarray
    X: np.ndarray
    truth: np.ndarray

    @property
    def trials(self) -> int:
        return len(self.answers)

    @property
    def finished(self) -> bool:
        return self.trials == TRIALS

    @property
    def wins(self) -> dict[str, int]:
        """Right answers by contestant, the most first."""
        right = np.sum(self.answers == self.true_k, axis=0).tolist()
        return dict(sorted(zip(CONTESTANTS, right, strict=True), key=lambda pair: -pair[1]))

    def tally(self, contestant: str) -> np.ndarray:
        """How often it gave each answer, from NO_ANSWER to K_MAX."""
        return np.bincount(self.answers[:, CONTESTANTS.index(contestant)], minlength=K_MAX + 1)

    def interval(self, contestant: str) -> tuple[float, float]:
        """Wilson's 95% interval for its share of right answers."""
        return binomtest(self.wins[contestant], self.trials).proportion_ci(method="wilson")

    @property
    def notice(self) -> str:
        wins = self.wins
        most, fewest = max(wins.values()), min(wins.values())
        leaders = [name for name in wins if wins[name] == most]
        after = f"After {counted(self.trials, 'trial')}"
        if most == 0:
            return f"{after}, no contestant has found k = {self.true_k}."
        who = listed(leaders) if len(leaders) <= 3 else f"{len(leaders)} contestants"
        leads = "leads" if len(leaders) == 1 else "share the lead"
        floor = self.interval(leaders[0])[0]
        beaten = sum(self.interval(name)[1] < floor for name in wins)
        doubt = (
            f"The leader's 95% interval lies wholly above that of {counted(beaten, 'contestant')}."
            if beaten
            else "All 95% intervals overlap, so do not read much into the order."
        )
        return (
            f"{after}, {who} {leads} with {counted(most, 'right answer')}. "
            f"The verdict of kdash has {wins[VERDICT]}, and last place has {fewest}. {doubt}"
        )


def scene(
    tasks: Runner, shape: str, overlap: float, true_k: int, step: int, earlier: Standings | None
) -> Standings:
    """The standings after `step` + 1 trials. Those of `earlier` are kept if they still apply."""
    trials, setup = min(step + 1, TRIALS), (shape, overlap, true_k)
    answers = []
    if earlier is not None and (earlier.shape, earlier.overlap, earlier.true_k) == setup:
        answers = earlier.answers[:trials].tolist()

    def points(trial: int) -> tuple[np.ndarray, np.ndarray]:
        return make_clusters(ROWS, true_k, shape=shape, overlap=overlap, seed=trial)

    answers += [_answers(points(trial)[0], tasks) for trial in range(len(answers), trials)]
    return Standings(*setup, np.array(answers), *points(trials - 1))


def _answers(X: np.ndarray, tasks: Runner) -> list[int]:
    study = study_of(X, tasks, K_MAX, criteria=WELL_KNOWN)
    picks = {score.criterion: score.pick.k or NO_ANSWER for score in scores_of(study)}
    return [
        *(picks[name] for name in WELL_KNOWN),
        verdict_on(X, tasks, k_max=K_MAX).verdict.answer.k,
    ]


class Tournament(Played[Standings]):
    slug = "tournament"
    title = "The tournament"
    question = "Which criterion finds the true k most often?"
    idea = (
        f"Each trial draws {ROWS} new points with a known k. Ten criteria and kdash's "
        f"own verdict see the same points and may answer up to {K_MAX}. "
        f"Play runs {TRIALS} trials."
    )
    tries = (
        "Play on round clusters, then raise the overlap. Who errs low, and who errs high?",
        "Set the true k to 1. Which contestants could never have been right?",
        "Change the generator to skewed, then to rings. Does the winner keep winning?",
    )
    teaches = ("jump", "krzanowski_lai", "davies_bouldin", "prediction_strength")
    compute = staticmethod(scene)

    shape = choice("Generator", _SHAPES)
    overlap = overlap_setting(0.02)
    true_k = param.Integer(5, bounds=(1, 6), label="True k")

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "earlier": self._scene}

    def controls(self) -> list[Viewable]:
        return [
            control(self.param.shape, width=170),
            control(self.param.overlap, format="0%"),
            control(self.param.true_k, width=180),
            *self.player(),
        ]

    def pictures(self) -> Viewable:
        self._plane, self._table = Plane(_HEIGHT), _League()
        self._trial = card("Trial", self._plane, caption=" ")
        caption = "Cells count trials, and the true k is framed. Whiskers are 95% intervals."
        return row(self._trial, card("Standings", self._table, caption=caption), shares=(1, 2.4))

    def draw(self, scene: Standings) -> None:
        self._plane.draw(scene.X, scene.truth)
        title = f"Trial {scene.trials} of {TRIALS}"
        self._trial.param.update(title=title, caption=f"{SHAPES[scene.shape]}.")
        self._table.show(scene)


class _League:
    """A row per contestant, the best first: its answers, and its share of right ones."""

    def __init__(self) -> None:
        self._cells = source("x", "y", "text", "share", "ink")
        self._bars = source("y", "share", "low", "high", "colour", "text")
        self._truth = source("x")
        count, last = len(CONTESTANTS), K_MAX
        ranks = models.Range1d(count - 0.4, -0.6)
        self._grid = grid = canvas(
            _HEIGHT, x_range=(-0.6, last + 0.6), y_range=ranks, x_axis_label="Answer"
        )
        grid.xaxis.update(ticker=list(range(last + 1)), major_label_overrides={NO_ANSWER: "none"})
        grid.yaxis.ticker = list(range(count))
        grid.min_border_left = 140
        shades = linear_cmap("share", interp_palette(["#e8eefa", theme.HEAT], 64), 0, 1)
        grid.rect("x", "y", 0.94, 0.88, fill_color=shades, line_width=0, source=self._cells)
        grid.text(text_color="ink", anchor="center", **LABEL, source=self._cells)
        frame = {"fill_color": None, "line_color": theme.PICK, "line_width": 2}
        grid.rect("x", (count - 1) / 2, 1, count, **frame, source=self._truth)

        bars = canvas(
            _HEIGHT, width=290, x_range=(0, 1.2), y_range=ranks, x_axis_label="Right answers"
        )
        bars.xaxis.update(ticker=[0, 0.5, 1], formatter=models.NumeralTickFormatter(format="0%"))
        bars.update(min_border_left=14)
        bars.hbar(
            "y", 0.7, "share", color="colour", fill_alpha=0.55, line_width=0, source=self._bars
        )
        bars.segment("low", "y", "high", "y", color="colour", line_width=2, source=self._bars)
        number = {"text_color": "colour", "text_font_size": "13px", "anchor": "center_right"}
        bars.text(1.2, "y", **number, source=self._bars)
        bars.yaxis.visible = bars.grid.visible = grid.grid.visible = False
        self.figure = bokeh_row(grid, bars, sizing_mode="stretch_width")

    def show(self, standings: Standings) -> None:
        names = list(standings.wins)
        counts = np.array([standings.tally(name) for name in names])
        y, x = np.nonzero(counts)
        cells = counts[y, x] / standings.trials
        ink = np.where(cells > 0.6, "white", "#202124").tolist()
        text = [str(count) for count in counts[y, x]]
        self._cells.data = {"x": x, "y": y, "text": text, "share": cells, "ink": ink}
        self._truth.data = {"x": [standings.true_k]}
        self._grid.yaxis.major_label_overrides = dict(enumerate(names))
        shares = counts[:, standings.true_k] / standings.trials
        low, high = np.array([standings.interval(name) for name in names]).T
        self._bars.data = {
            "y": np.arange(len(names)),
            "share": shares,
            "low": low,
            "high": high,
            "colour": [theme.FOCUS if name == VERDICT else theme.LINE for name in names],
            "text": [f"{share:.0%}" for share in shares],
        }
