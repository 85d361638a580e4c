"""What breaks k-means: spoilt clusters, or points that a student has drawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import param
from bokeh import models
from panel.viewable import Viewable
from scipy.spatial.distance import cdist

from kdash.core.keys import generator
from kdash.core.labels import count_clusters, matched
from kdash.core.pca import principal_scores
from kdash.core.records import NOISE, Pick
from kdash.core.registry import CRITERIA
from kdash.core.text import counted, escape, listed
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.lessons import shared
from kdash.lessons.base import Lesson
from kdash.lessons.layout import CSS, Plane, card, choice, control, row
from kdash.plots import theme
from kdash.plots.live.base import on_gesture, source
from kdash.ui.components.base import column
from kdash.ui.components.fields import Field, button, markup
from kdash.ui.components.forms import Card, Form

OWN = "own"
K_MAX = 8
FEWEST, MOST = 20, 600  # points in a drawing
PAD = np.array([(0, 0), (16, 0), (16, 10), (0, 10)])
_PUFF, _SPREAD, _SPACING = 20, 0.3, 0.12  # of the spray
ROWS = 150
_TRUTH = np.arange(ROWS) % 3
_CENTRES = np.array([(0, 0), (0, 7), (6, 3.5)]) - (2, 3.5)
_OUTLIERS = 2
_MOST_COLUMNS = 60
_HEIGHT = 250
_BLANK = np.empty((0, 2))
_INKING = {
    "pan": "ink.data.x.push(cb_obj.x); ink.data.y.push(cb_obj.y); ink.change.emit()",
    "panend": "ink.setv({data: {x: [], y: []}}, {sync: false})",
}


@dataclass(frozen=True, eq=False)
class Spoilt:
    """The points, and what the remedy clusters in their place, with which algorithm."""

    X: np.ndarray
    truth: np.ndarray
    harm: str  # completes "With …"
    remedy: str  # the subject of "… misplaces"
    mended: np.ndarray
    algorithm: str = "kmeans"
    reshaped: bool = False  # whether `mended` is worth a picture of its own


def _noise(columns: int = 2) -> np.ndarray:
    return generator(0, "lesson troubles", columns).normal(size=(ROWS, columns))


def _easy() -> np.ndarray:
    return _CENTRES[_TRUTH] + _noise()


def _scaling(amount: float) -> Spoilt:
    factor = round(1 + 8 * amount, 1)
    X = _easy() * (factor, 1)
    harm = f"the horizontal column multiplied by {factor:g}"
    return Spoilt(X, _TRUTH, harm, "k-means on z-scores", X / X.std(axis=0), reshaped=True)


def _correlation(amount: float) -> Spoilt:
    stretch = 1 + 8 * amount
    X = _easy() @ np.array([(stretch, stretch), (-1, 1)])
    scores, scatter = principal_scores(X)
    whitened = scores / np.sqrt(scatter)
    harm = f"a correlation of {np.corrcoef(X.T)[0, 1]:z.2f} between the columns"
    return Spoilt(X, _TRUTH, harm, "k-means on whitened columns", whitened, reshaped=True)


def _outliers(amount: float) -> Spoilt:
    distance = round(10 + 60 * amount)
    X = np.vstack([_easy(), distance * np.array([(1, 0), (0.96, 0.28)])])
    harm = f"{_OUTLIERS} outliers {distance} standard deviations away"
    return Spoilt(X, np.append(_TRUTH, [NOISE] * _OUTLIERS), harm, "PAM (k-medoids)", X, "pam")


def _overlap(amount: float) -> Spoilt:
    share = 1 - 0.8 * amount
    X = share * _CENTRES[_TRUTH] + _noise()
    harm = f"centres {7 * share:.1f} standard deviations apart"
    # No method can expect to beat moving each point to its nearest true centre.
    nearest = _CENTRES[cdist(X, share * _CENTRES).argmin(axis=1)]
    return Spoilt(X, _TRUTH, harm, "Even the nearest true centre", nearest)


def _irrelevance(amount: float) -> Spoilt:
    count = round(_MOST_COLUMNS * amount)
    X = np.hstack([_easy(), 3 * _noise(_MOST_COLUMNS)[:, :count]])
    harm = f"{counted(count, 'further column')} of noise as wide as the two shown"
    return Spoilt(X, _TRUTH, harm, "k-means without those columns", _easy())


def _rings(amount: float) -> Spoilt:
    degrees = round(360 * amount)
    angles = np.radians(degrees) * (np.arange(ROWS) / ROWS - 0.5)
    inner = np.arange(ROWS) % 3 == 0
    X = 10 * ~inner[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + 0.7 * _noise()
    harm = f"one cluster bent {degrees}° around the other"
    return Spoilt(X, inner.astype(int), harm, "Single linkage", X, "single")


TROUBLES: dict[str, tuple[str, Callable[[float], Spoilt]]] = {
    "scaling": ("Unequal scales", _scaling),
    "correlation": ("Correlated columns", _correlation),
    "outliers": ("Outliers", _outliers),
    "overlap": ("Overlap", _overlap),
    "irrelevance": ("Irrelevant columns", _irrelevance),
    "rings": ("Rings", _rings),
}


@dataclass(frozen=True, eq=False)
class Damage:
    """k-means and the remedy, both told the true k."""

    spoilt: Spoilt
    kmeans: np.ndarray
    remedied: np.ndarray

    @property
    def true_k(self) -> int:
        return count_clusters(self.spoilt.truth)

    @property
    def misplaced_by_remedy(self) -> int:
        return self._misplaced(self.remedied)

    def _misplaced(self, labels: np.ndarray) -> int:
        """Points outside their true group. Outliers have none, and do not count."""
        return int(np.sum((labels != self.spoilt.truth) & (self.spoilt.truth != NOISE)))

    @property
    def notice(self) -> str:
        spoilt, grouped = self.spoilt, np.sum(self.spoilt.truth != NOISE)
        return (
            f"With {spoilt.harm}, k-means misplaces {self._misplaced(self.kmeans)} of {grouped} "
            f"points when told that k = {self.true_k}. "
            f"{spoilt.remedy} misplaces {self.misplaced_by_remedy}."
        )


@dataclass(frozen=True, eq=False)
class Responses:
    """A drawing has no `damage`. The picks arrive one by one, and the verdict after them."""

    X: np.ndarray
    damage: Damage | None = None
    picks: dict[str, Pick] = field(default_factory=dict)
    result: Analysis | None = None
    kmeans: np.ndarray | None = None  # at the verdict's k

    @property
    def notice(self) -> str:
        if len(self.X) < FEWEST:
            return (
                f"Draw at least {FEWEST} points. Click in the left picture for a round cluster, "
                "or drag for a line or a ring."
            )
        votes = Counter(pick.k for pick in self.picks.values() if pick.k)
        if self.damage is not None:
            sentences, named = [self.damage.notice], [self.damage.true_k]
        else:
            given = {*votes, *([] if self.result is None else [self.result.verdict.answer.k])}
            answers = counted(len(given), "distinct answer") if given else "no answer yet"
            full = ", all that the pad holds," * (len(self.X) >= MOST)
            sentences = [f"Your {len(self.X)} points{full} get {answers}."]
            named = [k for k in sorted(votes) if votes[k] == max(votes.values())]
        if votes:
            count, ks = votes[named[0]], listed(f"k = {k}" for k in named)
            each = " each" * (len(named) > 1)
            verb = "answers" if count == 1 else "answer"
            sentences.append(f"Of {len(self.picks)} criteria, {count}{each} {verb} {ks}.")
        if self.result is not None:
            sentences.append(shared.verdict_in_words(self.result))
        return " ".join(sentences)


def scene(
    tasks: Runner, trouble: str, amount: float, everyone: bool, points: np.ndarray
) -> Iterator[Responses]:
    if trouble == OWN:
        responses = Responses(np.asarray(points, dtype=float))
    else:
        spoilt = TROUBLES[trouble][1](amount)
        kmeans = _told_k(spoilt.X, "kmeans", spoilt.truth, tasks)
        remedied = _told_k(spoilt.mended, spoilt.algorithm, spoilt.truth, tasks)
        responses = Responses(spoilt.X, Damage(spoilt, kmeans, remedied))
    yield responses
    if len(responses.X) < FEWEST:
        return
    X, result = responses.X, None
    for names in [shared.WELL_KNOWN, *[_unaided()] * everyone]:
        for score in shared.scores_of(shared.study_of(X, tasks, K_MAX, criteria=names)):
            responses = replace(responses, picks={**responses.picks, score.criterion: score.pick})
            yield responses
        if result is None:
            result = shared.verdict_on(X, tasks)
            kmeans = _told_k(X, "kmeans", Partition.of(result).on_table, tasks)
            responses = replace(responses, result=result, kmeans=kmeans)
            yield responses


def _unaided() -> list[str]:
    """The criteria that need nothing but the points."""
    return [name for name, each in CRITERIA.items() if each.judges_by not in ("truth", "user")]


def _told_k(X: np.ndarray, algorithm: str, truth: np.ndarray, tasks: Runner) -> np.ndarray:
    """A partition with as many clusters as `truth`, and numbered like it."""
    k = count_clusters(truth)
    return matched(shared.study_of(X, tasks, max(2, k)).sweep(algorithm).fit.labels[k], truth)


def sprayed(points: np.ndarray, path: np.ndarray) -> np.ndarray:
    """The points, and new ones scattered evenly along a path, or in a puff if it is short."""
    path = np.clip(path, PAD.min(axis=0), PAD.max(axis=0))
    travelled = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    stops = np.linspace(0, travelled[-1], max(_PUFF, int(travelled[-1] / _SPACING)))
    along = np.column_stack([np.interp(stops, travelled, column) for column in path.T])
    scatter = generator(0, "lesson spray", len(points)).normal(0, _SPREAD, along.shape)
    return np.vstack([points, along + scatter])[:MOST]


class WhatBreaksKMeans(Lesson[Responses]):
    slug = "breaking"
    title = "What breaks k-means"
    question = "What does k-means assume, and what if it is not so?"
    idea = (
        "k-means looks for round clusters of similar spread, in the units it is given. Most "
        "criteria judge its partitions, so what fools it fools them."
    )
    tries = (
        "Slide each trouble up from 0%. Does k-means fail slowly or at once?",
        "Which troubles does preparing the data cure, which another algorithm, and which nothing?",
        "Draw your own points. Can you make every criterion agree? Can you fool kdash?",
    )
    teaches = ("pam",)
    compute = staticmethod(scene)

    trouble = choice(
        "Trouble",
        {**{name: label for name, (label, _) in TROUBLES.items()}, OWN: "Draw your own points"},
    )
    amount = param.Number(0.6, bounds=(0, 1), step=0.05, label="How much")
    everyone = param.Boolean(False, label="Ask every criterion")
    points = param.Parameter(_BLANK, doc='The drawing, (n, 2), for trouble="own".')

    def controls(self) -> list[Field]:
        clear = button("Clear", lambda: self.param.update(points=_BLANK), "outlined")
        second = clear if self.trouble == OWN else control(self.param.amount, percent=True)
        return [control(self.param.trouble), second, control(self.param.everyone)]

    def pictures(self) -> Viewable:
        self._planes = [Plane(_HEIGHT) for _ in range(3)]
        self._cards = [card("Points", plane) for plane in self._planes]
        self._pad = source("x", "y")
        for plane in self._planes:
            border = {"fill_color": None, "line_color": theme.MUTED, "line_dash": "dashed"}
            plane.keep_in_view(plane.figure.patch("x", "y", **border, source=self._pad))
        self.plane, plot = self._planes[1], self._planes[0].figure
        # A lasso reports a stroke once, whole, and keeps nothing that could be reported again.
        self._pen = models.LassoSelectTool()
        self._pen.overlay.update(fill_alpha=0, line_alpha=0)
        on_gesture(
            plot, self._pen, lambda path: self._spray(np.column_stack([path["x"], path["y"]]))
        )
        ink = source("x", "y")
        self._ink = plot.line(color=theme.FOCUS, line_width=10, alpha=0.4, source=ink)
        for name, code in _INKING.items():
            plot.js_on_event(name, models.CustomJS(args={"ink": ink}, code=code))
        plot.on_event("tap", lambda event: self._spray(np.array([[event.x, event.y]])))
        self._answers = Form(stylesheets=[CSS])
        return column(row(*self._cards), Card(self._answers, title="Who says what", savable=False))

    def draw(self, scene: Responses) -> None:
        self._answers.show(markup(_answers_by_k(scene), "whole"))
        drawing = scene.damage is None
        self._ink.visible = drawing
        self._planes[0].figure.toolbar.active_drag = self._pen if drawing else None
        self._pad.data = dict(zip("xy", (PAD if drawing else _BLANK).T, strict=True))
        for plane, frame, (title, X, labels) in zip(
            self._planes, self._cards, _partitions(scene), strict=True
        ):
            plane.draw(X, labels)
            frame.title = title

    def _spray(self, path: np.ndarray) -> None:
        if self.trouble == OWN:
            self.points = sprayed(self.points, path)


def _partitions(scene: Responses) -> list[tuple[str, np.ndarray, np.ndarray | None]]:
    """The title, the points and the labels of each picture."""
    X = scene.X
    if (damage := scene.damage) is not None:
        spoilt = damage.spoilt
        return [
            ("The true groups", X, spoilt.truth),
            (f"k-means, told that k = {damage.true_k}", X, damage.kmeans),
            (spoilt.remedy, spoilt.mended if spoilt.reshaped else X, damage.remedied),
        ]
    found = None if scene.result is None else Partition.of(scene.result).on_table
    return [
        ("Click or drag here", X, None),
        ("k-means at the verdict's k", X, scene.kmeans),
        (shared.VERDICT, X, found),
    ]


def _answers_by_k(scene: Responses) -> str:
    """A group of names for each k that was answered, as wide as its support."""
    chips: dict[float, list[str]] = defaultdict(list)
    if scene.result is not None:
        answer = scene.result.verdict.answer
        chips[answer.k].append(_chip(shared.VERDICT, answer.reason, "verdict"))
    for name, pick in scene.picks.items():
        chips[pick.k or np.inf].append(_chip(CRITERIA[name].label, pick.reason))
    true_k = None if scene.damage is None else scene.damage.true_k
    groups = []
    for k in sorted({*chips, *filter(None, [true_k])}):
        title = "No answer" if k == np.inf else f"k = {k}{', the truth' * (k == true_k)}"
        look = f'class="{"right" * (k == true_k)}" style="flex: {len(chips[k]) + 1} 1 0"'
        groups.append(f"<div {look}><h4>{title}</h4>{' '.join(chips[k])}</div>")
    crowded = " crowded" * (len(scene.picks) > len(shared.WELL_KNOWN))
    return f'<div class="answers{crowded}">{"".join(groups)}</div>'


def _chip(label: str, reason: str, kind: str = "") -> str:
    return f'<span class="chip {kind}" title="{escape(reason)}">{escape(label)}</span>'
