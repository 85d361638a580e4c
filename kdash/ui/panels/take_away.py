"""Take away: files, code and words for the partition on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from kdash.assignment.classifier import classifier_of
from kdash.core.text import escape
from kdash.data import Upload
from kdash.data.export import labelled_h5ad, labels_file, text_format
from kdash.data.readers.single_cells import HDF5
from kdash.engine.partition import Partition
from kdash.export.archive import to_bytes
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from kdash.export.report import report_html
from kdash.ui.components.base import column, grid
from kdash.ui.components.fields import (
    Field,
    alert,
    button,
    markup,
    switch,
)
from kdash.ui.components.forms import Card, Copyable, Form, Saver, file_name
from kdash.ui.panels.base import Panel, Rows
from kdash.ui.panels.new_rows import NewRowsView
from kdash.ui.state import State
from kdash.ui.view import View


@dataclass(frozen=True)
class Download:
    ending: str  # of the file's name
    content: bytes
    changes: Sequence[str] = ()  # what differs from the user's own table


_ALL_ZERO = "At k = 1 every cluster is 0. For labels that you can use, move k or make segments."
Maker = Callable[[Partition], Download]


def _table(kind: str | None, shown: Partition) -> Download:
    """Without a `kind`, text with the separator of the user's own file."""
    dataset = shown.analysis.dataset
    kind, changes = kind or text_format(dataset.source), list[str]()
    content = labels_file(
        dataset,
        shown.label_series(),
        shown.confidence_series(),
        kind,
        shown.label_names,
        changes.append,
        shown.flags,
    )
    if shown.k == 1:
        changes.append(_ALL_ZERO)
    return Download(f"clusters.{kind}", content, changes)


def _h5ad(content: bytes, shown: Partition) -> Download:
    columns = shown.label_series(), shown.confidence_series(), shown.label_names
    made = labelled_h5ad(content, shown.analysis.dataset, *columns)
    return Download("clusters.h5ad", made, [_ALL_ZERO] * (shown.k == 1))


def _report(with_rows: bool, shown: Partition) -> Download:
    return Download("report.html", report_html(shown, with_rows).encode(errors="replace"))


def _saved(shown: Partition) -> Download:
    return Download("result.kdash", to_bytes(shown.analysis))


def _model(shown: Partition) -> Download:
    return Download("model.kdash", to_bytes(classifier_of(shown)))


class FilesView(View):
    follows = ("result", "labels", "named", "algorithm", "fits")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.saver = Saver()
        self._with_rows = False
        self._what, self.status = Form(), Form()
        self.offers = [Form() for _ in range(3)]
        self.layout = self.card = Card(
            column(self._what, grid(*self.offers, min_width=240), self.status, gap=10),
            self.saver,
            title="Files",
            caption="For a figure, use PNG or SVG in the corner of its card.",
            savable=False,
        )

    def refresh(self, changed: set[str]) -> None:
        self.card.busy = not self._ready
        if changed:
            self.status.show()
        self._what.show(markup(self._description() if self._ready else "Waiting for the analysis…"))
        table, report, saved = self.offers
        table.show(
            _about(
                "Your table, with labels",
                "Every row as you gave it, with its cluster, the name you gave that, and how "
                "surely it belongs there (0 to 1). Cluster −1 is an outlier or an unusable row.",
            ),
            self._button("Download CSV", partial(_table, None), "filled"),
            self._button("Download Excel", partial(_table, "xlsx")),
            self._button("Download .h5ad", partial(_h5ad, given.content))
            if isinstance(given := self.state.request.data, Upload)
            and given.content.startswith(HDF5)
            else None,
        )
        report.show(
            _about(
                "Report",
                "One HTML page that opens offline, with the answer, a card for each cluster, "
                "and the evidence. It holds none of your rows unless you ask.",
            ),
            self._button("Download report", partial(_report, self._with_rows)),
            switch("Include the rows", self._with_rows, self._include_rows),
        )
        saved.show(
            _about(
                "Saved result, or model",
                "For <code>kdash.load</code>. The result has your whole table, and opens at the "
                "verdict's k. The model has no row, and only labels new ones.",
            ),
            self._button("Save result", _saved),
            self._button("Save model", _model),
        )

    @property
    def _ready(self) -> bool:
        return self.state.result is not None and self.state.algorithm == self.state.shown_algorithm

    def _description(self) -> str:
        shown = self.state.partition
        by = f" by {shown.analysis.label(shown.algorithm)}" if shown.algorithm else ""
        verdict = shown.analysis.verdict.headline.lower()
        standing = "which is the verdict" if shown.is_verdict else f"not the verdict ({verdict})"
        return f"You take what is on screen: <b>k = {shown.k}{escape(by)}</b>, {standing}."

    def _include_rows(self, wanted: bool) -> None:
        self._with_rows = wanted
        self.redraw(set())

    def _button(self, label: str, make: Maker, look: str = "outlined") -> Field:
        waiting = not self._ready or self.jobs.running((self, label))
        return button(label, partial(self._download, label, make), look, disabled=waiting)

    def _download(self, label: str, make: Maker) -> None:
        shown = self.state.partition

        def tell(status: Field | None) -> None:
            self.redraw(set())
            self.status.show(status)

        def hand_over(file: Download) -> None:
            self.saver.hand_over(file_name(shown.analysis.dataset.name, file.ending), file.content)
            changes = f"<p role='status'><b>In the file:</b> {escape(' '.join(file.changes))}</p>"
            tell(markup(changes) if file.changes else None)

        def complain(problem: str) -> None:
            tell(alert(f"No file was made. {problem}"))

        self.jobs.start(
            (self, label),
            lambda tasks: make(shown.using(tasks)),
            hand_over,
            complain,
            "Writing the file",
            host=self.host,
        )
        tell(None)


def _about(title: str, words: str) -> Field:
    return markup(f"<h3>{title}</h3><p class='muted'>{words}</p>", "whole")


class CodeView(Panel[str]):
    title = "Python code for these labels"
    needs = ("shown_algorithm", "labels", "named")
    savable = False

    def compute(self, shown: Partition) -> str:
        return python_code(shown)

    def draw(self, code: str) -> None:
        self.put(Copyable(text=code, code=True))


class ParagraphView(Panel[str]):
    title = "Methods paragraph"
    needs = ("shown_algorithm", "labels", "named")
    savable = False

    def compute(self, shown: Partition) -> str:
        return methods_paragraph(shown)

    def draw(self, paragraph: str) -> None:
        self.put(Copyable(text=paragraph))


class TakeAwayTab(Rows):
    def __init__(self, state: State) -> None:
        self.files, self.code = FilesView(state), CodeView(state)
        self.paragraph = ParagraphView(state)
        self.new_rows = NewRowsView(state)
        super().__init__(state, self.files, self.new_rows, (self.code, self.paragraph))
