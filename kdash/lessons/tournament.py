"""The tournament: how often each criterion finds the true k."""

from dataclasses import dataclass

import numpy as np
import param
from panel.viewable import Viewable
from scipy.stats import binomtest

from kdash.core.registry import CRITERIA
from kdash.core.text import counted, listed
from kdash.datasets import SHAPES, make_clusters
from kdash.engine.runner import Runner
from kdash.lessons.base import Played
from kdash.lessons.layout import CSS, Plane, card, choice, control, overlap_setting, row
from kdash.lessons.shared import VERDICT, WELL_KNOWN, scores_of, study_of, verdict_on
from kdash.ui.components.fields import Field, markup
from kdash.ui.components.forms import Card, Form

CONTESTANTS = (*(CRITERIA[name].label for name in WELL_KNOWN), VERDICT)
K_MAX, TRIALS = 8, 50
_ROWS = 150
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


def rows_of(shape: str, k: int) -> int:
    """Enough that a curve has no holes as wide as the gaps between curves.

    The outermost of k rings is k times as long as the innermost, and has as many points.
    """
    return max(_ROWS, {"rings": 50 * k * k, "moons": 100 * k}.get(shape, 0))


def scene(
    tasks: Runner, shape: str, overlap: float, true_k: int, step: int, earlier: Standings | None
) -> Standings:
    """The standings after `step` + 1 trials. Those of `earlier` are kept if they still apply."""
    trials, setup = min(step + 1, TRIALS), (shape, overlap, true_k)
    answers = []
    if earlier is not None and (earlier.shape, earlier.overlap, earlier.true_k) == setup:
        answers = earlier.answers[:trials].tolist()

    def points(trial: int) -> tuple[np.ndarray, np.ndarray]:
        return make_clusters(
            rows_of(shape, true_k), true_k, shape=shape, overlap=overlap, seed=trial
        )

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
        "Each trial draws new points with a known k. Ten criteria and kdash's "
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

    @param.depends("shape", watch=True)
    def _part_the_curves(self) -> None:
        """Curves that overlap at all run together along their whole length."""
        if self.shape in ("rings", "moons"):
            self.overlap = 0

    def controls(self) -> list[Field]:
        return [
            control(self.param.shape),
            control(self.param.overlap, percent=True),
            control(self.param.true_k),
            *self.player(),
        ]

    def pictures(self) -> Viewable:
        self.plane, self._table = Plane(_HEIGHT), Form(stylesheets=[CSS])
        self._trial = card("Trial", self.plane, caption=" ")
        caption = "Cells count trials, and the true k is framed. Whiskers are 95% intervals."
        standings = Card(self._table, title="Standings", caption=caption, savable=False)
        return row(self._trial, standings, shares=(1, 2.4))

    def draw(self, scene: Standings) -> None:
        self.plane.draw(scene.X, scene.truth)
        title = f"Trial {scene.trials} of {TRIALS}"
        self._trial.param.update(
            title=title, caption=f"{SHAPES[scene.shape]}: {len(scene.X):,} points."
        )
        self._table.show(markup(_league(scene), "whole"))


def _league(standings: Standings) -> str:
    """A row per contestant, the best first: its answers, and its share of right ones."""
    answers = range(K_MAX + 1)
    framed = {standings.true_k: ' class="truth"'}
    headings = "".join(f"<th{framed.get(k, '')}>{k or 'none'}</th>" for k in answers)
    lines = [f'<tr><th>Answer</th>{headings}<th colspan="2">Right</th></tr>']
    for name, wins in standings.wins.items():
        cells = "".join(
            f'<td{framed.get(k, "")} style="--share: {count / standings.trials:.2f}">'
            f"{count or ''}</td>"
            for k, count in enumerate(standings.tally(name))
        )
        share, (low, high) = wins / standings.trials, standings.interval(name)
        bar = f'<td class="bar" style="--won: {share:.1%}; --low: {low:.1%}; --high: {high:.1%}">'
        kind = ' class="own"' * (name == VERDICT)
        lines.append(f"<tr{kind}><th>{name}</th>{cells}{bar}</td><td>{share:.0%}</td></tr>")
    return f'<table class="league">{"".join(lines)}</table>'
