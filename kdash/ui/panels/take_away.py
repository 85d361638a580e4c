"""Take away: files, code and words for the partition on screen."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import panel_material_ui as pmui
from panel.viewable import Viewable

from kdash.core.text import escape
from kdash.data.export import labels_file, text_format
from kdash.engine.partition import Partition
from kdash.export.archive import to_bytes
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from kdash.export.report import report_html
from kdash.ui.components.page import column, grid, html, wrapping
from kdash.ui.components.widgets import Card, Copyable, Saver
from kdash.ui.panels.base import Panel, Rows
from kdash.ui.state import State
from kdash.ui.view import View


@dataclass(frozen=True)
class Download:
    ending: str  # of the file's name
    content: bytes
    changes: Sequence[str] = ()  # what differs from the user's own table


Maker = Callable[[Partition], Download]


def _table(kind: str | None, shown: Partition) -> Download:
    """Without a `kind`, text with the separator of the user's own file."""
    dataset = shown.analysis.dataset
    kind, changes = kind or text_format(dataset.source), list[str]()
    content = labels_file(
        dataset, shown.label_series(), shown.confidence_series(), kind, shown.names, changes.append
    )
    return Download(f"clusters.{kind}", content, changes)


def _saved(shown: Partition) -> Download:
    return Download("result.kdash", to_bytes(shown.analysis))


class FilesView(View):
    follows = ("result", "labels", "names", "algorithm", "fits")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.saver = Saver()
        self.buttons: dict[str, pmui.Button] = {}
        self.with_rows = pmui.Checkbox(label="Include the rows", size="small", margin=0)
        self._what, self._message = html(), html(visible=False)
        offers = grid(
            _offer(
                "Your table, with labels",
                "Every row as you gave it, with its cluster, the name you gave that, and how "
                "surely it belongs there (0 to 1). Cluster −1 is an outlier or an unusable row.",
                self._button("Download CSV", partial(_table, None), "contained"),
                self._button("Download Excel", partial(_table, "xlsx")),
            ),
            _offer(
                "Report",
                "One HTML page that opens offline, with the answer, the main figures and the "
                "methods. It holds none of your rows unless you ask.",
                self._button("Download report", self._report),
                self.with_rows,
            ),
            _offer(
                "Saved result",
                "The whole analysis and your table in one file, to open again with "
                "<code>kdash.load</code>. It holds the verdict, not the k or names chosen here.",
                self._button("Save result", _saved),
            ),
            min_width=240,
        )
        self.layout = self.card = Card(
            column(self._what, offers, self._message, gap=10),
            self.saver,
            title="Files",
            caption="For a figure, use PNG or SVG in the corner of its card.",
            savable=False,
        )

    def refresh(self, changed: set[str]) -> None:
        state = self.state
        ready = state.result is not None and state.algorithm == state.shown_algorithm
        for button in self.buttons.values():
            button.disabled = not ready
        self.card.busy, self._message.visible = not ready, False
        self._what.object = self._description() if ready else "Waiting for the analysis…"

    def close(self) -> None:
        super().close()
        for button in self.buttons.values():
            self.state.jobs.cancel(button)

    def _description(self) -> str:
        shown = self.state.partition
        by = f" by {shown.analysis.label(shown.algorithm)}" if shown.algorithm else ""
        verdict = shown.analysis.verdict.headline.lower()
        standing = "which is the verdict" if shown.is_verdict else f"not the verdict ({verdict})"
        return f"You take what is on screen: <b>k = {shown.k}{escape(by)}</b>, {standing}."

    def _report(self, shown: Partition) -> Download:
        page = report_html(shown, self.with_rows.value)
        return Download("report.html", page.encode(errors="replace"))

    def _button(self, label: str, make: Maker, variant: str = "outlined") -> pmui.Button:
        button = pmui.Button(label=label, variant=variant, size="small", margin=0)
        button.on_click(lambda event: self._download(button, make))
        self.buttons[label] = button
        return button

    def _download(self, button: pmui.Button, make: Maker) -> None:
        if button.disabled:  # a click can cross with a change of settings
            return
        shown = self.state.partition
        stem = re.sub(r"\W+", "-", PurePath(shown.analysis.dataset.name).stem)[:60].strip("-")

        def hand_over(file: Download) -> None:
            button.loading = False
            self.saver.hand_over(f"{stem or 'data'}-{file.ending}", file.content)
            if file.changes:
                markup = (
                    f"<p role='status'><b>In the file:</b> {escape(' '.join(file.changes))}</p>"
                )
                self._message.param.update(object=markup, visible=True)

        def complain(problem: str) -> None:
            button.loading = False
            markup = f"<p role='alert'><b>No file was made.</b> {escape(problem)}</p>"
            self._message.param.update(object=markup, visible=True)

        button.loading, self._message.visible = True, False
        self.state.jobs.start(
            button, lambda tasks: make(shown.using(tasks)), hand_over, complain, "Writing the file"
        )


def _offer(title: str, markup: str, *controls: Viewable) -> Viewable:
    words = html(f"<h3>{title}</h3><p class='muted'>{markup}</p>")
    return column(words, wrapping(*controls, gap=8), gap=4)


class CodeView(Panel[str]):
    title = "Python code for these labels"
    needs = ("shown_algorithm", "labels", "names")
    savable = False

    def compute(self, shown: Partition) -> str:
        return python_code(shown)

    def draw(self, code: str) -> None:
        self.put(Copyable(text=code, code=True, sizing_mode="stretch_width", margin=0))


class ParagraphView(Panel[str]):
    title = "Methods paragraph"
    needs = ("shown_algorithm", "labels", "names")
    savable = False

    def compute(self, shown: Partition) -> str:
        return methods_paragraph(shown)

    def draw(self, paragraph: str) -> None:
        self.put(Copyable(text=paragraph, sizing_mode="stretch_width", margin=0))


class TakeAwayTab(Rows):
    def __init__(self, state: State) -> None:
        self.files, self.code = FilesView(state), CodeView(state)
        self.paragraph = ParagraphView(state)
        super().__init__(state, self.files, (self.code, self.paragraph))
