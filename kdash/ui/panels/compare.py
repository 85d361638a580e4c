"""Compare: algorithms against each other, against known classes, and against a pinned result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import panel as pn
import panel_material_ui as pmui
import param
from param.parameterized import Event

from kdash.algorithms.ready import from_table
from kdash.core.algorithm import Algorithm
from kdash.core.records import T
from kdash.core.registry import CRITERIA
from kdash.core.text import escape, number, sentences, shorten
from kdash.data import Upload
from kdash.data.limits import MAX_UPLOAD_BYTES
from kdash.data.readers.files import read
from kdash.data.readers.source import Source
from kdash.diagnostics import algorithms as contest
from kdash.diagnostics.algorithms import Contender, Overlap, Race, Standing, race, standing
from kdash.diagnostics.projections import Histogram, Points, picture
from kdash.diagnostics.tables import Grid
from kdash.engine.partition import Partition
from kdash.engine.runner import Runner
from kdash.errors import NotApplicable
from kdash.plots.algorithms import draw_race
from kdash.plots.clusters import draw_picture
from kdash.plots.parts import draw_grid
from kdash.ui.components.page import column, grid, html
from kdash.ui.components.widgets import Cell, Sheet, numeral, upload_button
from kdash.ui.panels.base import Panel, Rows
from kdash.ui.state import State
from kdash.ui.view import View

_TITLES = "Pinned", "On screen"
_Standings = tuple[list[str], list[Standing], list[Contender]]  # by criteria; placed and absent
_Classes = tuple[list[str], str, Grid, dict[str, float]]
_ALWAYS = ("silhouette", "calinski_harabasz", "davies_bouldin")
_WITH_TRUTH = ("adjusted_rand", "error_rate")


class Entrants(View):
    follows = ("result",)

    chosen: list[Algorithm] = param.List([])

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._uploaded: dict[str, Algorithm] = {}
        self._source: Source | None = None  # the table that the uploaded labels belong to
        self._usual: list[str] = []
        self._known: dict[str, Algorithm] = {}
        self.choice = pmui.MultiChoice(
            label="Algorithms to compare",
            solid=False,
            visual_size="small",
            margin=0,
            sizing_mode="stretch_width",
            styles={"min-width": "0"},
        )
        self.upload = upload_button(
            "Upload labels",
            self.enter,
            description="A table with a column of labels per solution, in the order of your rows "
            "or with their ID column.",
            variant="outlined",
            max_file_size=MAX_UPLOAD_BYTES,
            width=150,
            align="center",
            margin=(0, 0, 0, 12),
        )
        self.problem = html(visible=False, margin=(6, 0, 0, 0))
        self.choice.param.watch(lambda event: self._announce() if self.by_user else None, "value")
        bar = pn.Row(self.choice, self.upload, sizing_mode="stretch_width")
        self.layout = pn.Column(bar, self.problem, sizing_mode="stretch_width", margin=(8, 0, 0, 0))

    def refresh(self, changed: set[str]) -> None:
        result = self.state.result
        self.upload.disabled = result is None
        if result is None:
            return
        if result.dataset.source is not self._source:
            self._source, self._uploaded = result.dataset.source, {}
            self._complain("")
        usual, before = contest.usual_contenders(result), self._usual
        self._usual = usual
        self._offer(self.choice.value if usual == before else [*usual, *self._uploaded])

    def enter(self, upload: Upload) -> None:
        """Add the labels in a file to the comparison. They do not change the verdict."""
        dataset = self.state.partition.analysis.dataset

        def work(tasks: Runner) -> list[Algorithm]:
            found = from_table(read(upload).table, dataset)
            names = [f"{each.name} ({shorten(upload.name, 20)})" for each in found]
            return [replace(a, name=name, label=name) for a, name in zip(found, names, strict=True)]

        def add(algorithms: list[Algorithm]) -> None:
            if self.state.result is not None and dataset.source is self._source:
                self._uploaded |= {algorithm.name: algorithm for algorithm in algorithms}
                self._offer([*self.choice.value, *(algorithm.name for algorithm in algorithms)])

        self._complain("")
        self.state.jobs.keep_private()
        self.state.jobs.start(self, work, add, self._complain, "Reading labels")

    def _offer(self, wanted: list[str]) -> None:
        self._known = known = {**self.state.partition.analysis.algorithms, **self._uploaded}
        options = {escape(each.label, html=False): name for name, each in known.items()}
        with self.writing():
            kept = [name for name in dict.fromkeys(wanted) if name in known]
            self.choice.options = options  # first, or the browser may drop a value it does not know
            self.choice.value = kept
        self._announce()

    def _announce(self) -> None:
        chosen = [self._known[name] for name in self.choice.value if name in self._known]
        if chosen != self.chosen:
            self.chosen = chosen

    def _complain(self, problem: str) -> None:
        markup = f"<p role='alert'><b>The labels were not added.</b> {escape(problem)}</p>"
        self.problem.param.update(object=markup if problem else "", visible=bool(problem))


@dataclass(frozen=True, eq=False)
class _Pair:
    sides: tuple[Partition, Partition]
    pictures: list[Points | Histogram]
    shared: Overlap | str  # or why their rows cannot be matched


class PinnedView(Panel[_Pair]):
    title = "Side by side"
    needs = ("labels", "names")

    pinned: Partition | None = param.Parameter()

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.sheet = Sheet()
        look = {"variant": "text", "size": "small", "margin": 0}
        self._unpin = pmui.Button(label="Unpin", visible=False, on_click=self.unpin, **look)
        pin = pmui.Button(label="Pin what is on screen", on_click=self.pin, **look)
        self.card.controls = [self._unpin, pin]

    def pin(self, event: Event | None = None) -> None:
        if self.state.result is not None:
            self.pinned = self.state.partition

    def unpin(self, event: Event | None = None) -> None:
        self.pinned = None

    def recompute(self) -> None:
        self._unpin.visible = self.pinned is not None
        super().recompute()

    def compute(self, shown: Partition) -> _Pair:
        if self.pinned is None:
            raise NotApplicable(
                "Pin a result, then change the scaling, columns, algorithm or k to see both here."
            )
        sides = self.pinned.using(shown.analysis.tasks), shown
        pictures = [picture(side.analysis, side.labels) for side in sides]
        try:
            return _Pair(sides, pictures, contest.overlap(*sides))
        except NotApplicable as reason:
            return _Pair(sides, pictures, str(reason))

    def draw(self, pair: _Pair) -> None:
        parts = []
        for title, side, found in zip(_TITLES, pair.sides, pair.pictures, strict=True):
            chart = draw_picture(found, side.labels, "")
            figure = self.figure(chart.opts(height=280, show_legend=False, clone=False))
            parts.append(column(html(f"<b>{title}</b>"), figure, gap=0))
        before, now = map(contest.facts, pair.sides)
        lines: list[list[Cell | str]] = [
            [name, *(Cell(each[name], strong=before[name] != now[name]) for each in (before, now))]
            for name in before
        ]
        below = [self.sheet.show(["", *_TITLES], lines)]
        if isinstance(pair.shared, Overlap):
            chart = draw_grid(pair.shared.grid, "", pair.sides[1].names, _TITLES[0])
            below.append(self.figure(chart.opts(xlabel=_TITLES[1], clone=False)))
        self.card.caption = pair.shared if isinstance(pair.shared, str) else pair.shared.summary
        self.put(column(grid(*parts, min_width=260), grid(*below, min_width=260)))


class _Contest(Panel[T]):
    # By default one of each kind.
    algorithms: list[Algorithm] | None = param.List(None, allow_refs=True)

    def contenders(self, shown: Partition) -> list[Contender]:
        if self.algorithms is None:
            return contest.contenders(shown.analysis)
        if not self.algorithms:
            raise NotApplicable("Choose some algorithms to compare.")
        return [contest.contender(shown.analysis, each) for each in self.algorithms]


class RaceView(_Contest[Race]):
    title = "Algorithms across k"
    hint = "A ring marks each algorithm's pick, and the star the best of those. Click to move k."

    criterion: str = param.String("silhouette")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._select = self.chooser("criterion", "Index", 180)

    def refresh(self, changed: set[str]) -> None:
        if "analysis" in changed and self.state.result is not None:
            labels = {n: CRITERIA[n].label for n in contest.ranking_criteria(self.state.result)}
            if self.criterion not in labels:
                self.criterion = self.param.criterion.default
            by_label = dict(sorted(labels.items(), key=lambda item: item[1]))
            self.offer(self._select, by_label, self.criterion)
        super().refresh(changed)

    def compute(self, shown: Partition) -> Race:
        return race(self.contenders(shown), self.criterion)

    def draw(self, race: Race) -> None:
        self.card.caption = sentences(race.summary, "Beware:", CRITERIA[self.criterion].misleads)
        self.put(self.figure_over_k(draw_race(race, "", 300)))


class StandingsView(_Contest[_Standings]):
    title = "At the k in focus"
    hint = "The best of each column is bold, and the star is for the index chosen above."
    needs = ("labels", "shown_algorithm")
    savable = False

    criterion: str = param.String("silhouette", allow_refs=True)

    def __init__(self, state: State, pin: Callable[[Partition], None]) -> None:
        super().__init__(state)
        self._pin, self.sheet = pin, Sheet()

    def compute(self, shown: Partition) -> _Standings:
        external = _WITH_TRUTH if shown.analysis.dataset.truth is not None else ()
        criteria = list(dict.fromkeys([self.criterion, *_ALWAYS, *external]))
        entered, k = self.contenders(shown), shown.k
        if k < 2:
            raise NotApplicable("With one cluster there is nothing to rank. Move k to 2 or more.")
        placed = [standing(each, criteria, shown) for each in entered if each.partitions]
        return criteria, placed, [each for each in entered if not each.partitions]

    def draw(self, value: _Standings) -> None:
        criteria, placed, absent = value
        k = self.state.k
        leads = contest.leading(placed, criteria, k)
        rows = [
            [
                self._name(each, starred=lead[0]),
                *(numeral(number(v), best) for v, best in zip(each.values, lead, strict=True)),
                numeral(f"{each.smallest:.1%}"),
                numeral(f"{each.noise:.1%}" if each.noise else "–"),
                numeral(f"{each.match:.2f}"),
                *self._buttons(each),
            ]
            for each, lead in zip(placed, leads, strict=True)
        ]
        arrows = {"high": "↑", "low": "↓", None: ""}
        indices = [f"{CRITERIA[name].label} {arrows[CRITERIA[name].best]}" for name in criteria]
        headings = ["Algorithm", *indices, "Smallest cluster", "Noise", "Match", "", ""]
        self.card.caption = sentences(
            f"At k = {k}. “Match” is the adjusted Rand index with the clusters on screen.",
            "“Show” puts a partition in all tabs, and “Pin” keeps it at the foot of this one.",
            "Noise is not scored, which flatters." if any(each.noise for each in placed) else "",
        )
        failures = [[shorten(each.label, 48), each.problem] for each in absent]
        self.put(self.sheet.show(headings, [*rows, *failures]))

    def _name(self, standing: Standing, starred: bool) -> Cell:
        other = "" if standing.partition.k == self.state.k else f" (k = {standing.partition.k})"
        return Cell(shorten(standing.contender.label, 48) + other + " ★" * bool(starred))

    def _buttons(self, standing: Standing) -> list[Cell]:
        state, each = self.state, standing.contender
        pin = partial(self._pin, standing.partition)
        show = partial(state.param.update, algorithm=each.name, k=standing.partition.k)
        text = (
            "Shown" if (state.algorithm, state.k) == (each.name, standing.partition.k) else "Show"
        )
        return [
            # Uploaded labels are no part of the analysis, so they can only be pinned beside it.
            Cell() if each.guest else Cell(text, "button", label=f"Show {each.label}", action=show),
            Cell("Pin", "button", label=f"Pin {each.label}", action=pin),
        ]


class AgreementView(_Contest[Grid]):
    title = "Do the algorithms agree?"
    hint = "Clusters that different algorithms all find are unlikely to be an artefact of one."
    needs = ("labels",)

    def compute(self, shown: Partition) -> Grid:
        return contest.agreement_grid(self.contenders(shown), shown.k)

    def draw(self, grid: Grid) -> None:
        self.card.caption = (
            f"Adjusted Rand index at k = {self.state.k}: 1 is the same partition, 0 is chance."
        )
        self.put(self.figure(draw_grid(grid, "", {})))


class ClassesView(Panel[_Classes]):
    title = "Against known classes"
    hint = "Rows by class and by the cluster on screen. Any annotation can serve as the classes."
    needs = ("labels", "names")

    classes: str = param.String("", doc="An annotation; by default the known classes.")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._select = self.chooser("classes", "Classes")

    def compute(self, shown: Partition) -> _Classes:
        known = list(contest.known_classes(shown.analysis))
        return known, *contest.against_classes(
            shown, self.classes if self.classes in known else None
        )

    def draw(self, value: _Classes) -> None:
        known, name, grid, indices = value
        self.offer(self._select, {each: each for each in known}, name)
        cells = [
            numeral(f"{v:.1%}" if n == "error_rate" else f"{v:.3f}") for n, v in indices.items()
        ]
        sheet = Sheet().show([CRITERIA[index].label for index in indices], [cells])
        self.card.caption = sentences(
            "Rows without a class or a cluster are not scored.", self.analysis.sample_note()
        )
        self.put(column(self.figure(draw_grid(grid, "", self.state.names)), sheet, gap=0))


class CompareTab(Rows):
    def __init__(self, state: State) -> None:
        self.entrants, self.pinned = Entrants(state), PinnedView(state)
        self.race, self.agreement = RaceView(state), AgreementView(state)
        self.standings = StandingsView(state, partial(setattr, self.pinned, "pinned"))
        self.classes = ClassesView(state)
        for view in (self.race, self.standings, self.agreement):
            view.algorithms = self.entrants.param.chosen
        self.standings.criterion = self.race.param.criterion
        pair = self.agreement, self.classes
        super().__init__(state, self.entrants, self.race, self.standings, pair, self.pinned)
