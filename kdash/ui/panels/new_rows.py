"""Labelling an upload of new rows, by the clusters on screen or by a saved model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import param

from kdash.assignment.classifier import Batch, Classifier, classifier_of
from kdash.core.text import counted, named, percent, quoted, sentences, shorten
from kdash.data import Upload
from kdash.data.export import labels_file, text_format
from kdash.data.limits import MAX_UPLOAD_BYTES
from kdash.engine.analysis import Analysis
from kdash.engine.partition import Partition
from kdash.errors import NotApplicable
from kdash.export.archive import from_bytes
from kdash.plots.theme import cluster_colour
from kdash.ui.components.base import column
from kdash.ui.components.fields import Field, alert, button, numeral, text, upload
from kdash.ui.components.forms import Form, Saver, Sheet, file_name
from kdash.ui.panels.base import Panel
from kdash.ui.state import State


@dataclass(frozen=True)
class _Labelled:
    batch: Batch
    name: str
    content: bytes
    changes: list[str]


class NewRowsView(Panel[_Labelled]):
    title = "Label new rows"
    hint = "They are prepared as the fitted rows were. One that is unlike any of those gets −1."
    needs = ("labels", "named")
    savable = False

    rows: Upload | None = param.Parameter()
    model: Upload | None = param.Parameter(doc="A saved one, in place of the clusters on screen.")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.sheet, self.form, self.saver = Sheet(), Form(), Saver()
        self._drawing = column(self.sheet, self.form, self.saver)

    def show_status(self) -> None:
        super().show_status()

        def taking(name: str, label: str, look: str = "") -> Field:
            return upload(label, partial(self._take, name), self.fail, MAX_UPLOAD_BYTES, look=look)

        self.card.show(
            taking("model", "Use a saved model")
            if self.model is None
            else button(f"{shorten(self.model.name)} ✕", partial(setattr, self, "model", None)),
            taking("rows", "Upload new rows", "outlined"),
        )

    def compute(self, shown: Partition) -> _Labelled:
        if self.rows is None and self.model is None:
            raise NotApplicable(_asking(shown.analysis.dataset.inputs))
        classifier = self._classifier(shown)
        if self.rows is None:
            raise NotApplicable(_asking(classifier.intake.inputs))
        batch = classifier.assign(self.rows)
        changes = list(batch.source.notes)
        kind, columns = (
            text_format(batch.source),
            (batch.table["cluster"], batch.table["confidence"]),
        )
        content = labels_file(batch.source, *columns, kind, classifier.label_names, changes.append)
        return _Labelled(batch, file_name(self.rows.name, f"clusters.{kind}"), content, changes)

    def draw(self, found: _Labelled) -> None:
        batch = found.batch
        lines: list[list[Field | str]] = [
            [
                text(name, "unbroken", colour=cluster_colour(cluster)),
                *map(numeral, (f"{rows:,}", percent(share), percent(before))),
                "",
            ]
            for cluster, name, rows, share, before in batch.sizes.itertuples()
            if rows or before
        ]
        self.sheet.fill(["", "New rows", "Share", "Share before", ""], lines)
        drift = sentences("These rows have drifted from the fitted ones.", *batch.drift)
        download = partial(self.saver.hand_over, found.name, found.content)
        self.form.show(
            alert(drift)
            if batch.drift
            else text("No drift from the fitted rows was found.", "whole"),
            button("Download with labels", download, "filled"),
            text(
                sentences(
                    f"{counted(len(batch.table), 'row')} of {quoted(batch.source.name)}.",
                    *found.changes,
                ),
                "quiet",
            ),
        )
        self.put(self._drawing)

    def _take(self, name: str, file: Upload) -> None:
        self.jobs.keep_private()
        self.forget()  # or the same file, chosen again after a refusal, would change nothing
        self.param.update(**{name: file})
        self.redraw(set())

    def _classifier(self, shown: Partition) -> Classifier:
        if self.model is None:
            return classifier_of(shown)
        saved = from_bytes(self.model.content, self.model.name)
        if isinstance(saved, Analysis):
            return classifier_of(Partition.of(saved.using(shown.analysis.tasks)))
        return saved


def _asking(columns: Iterable[object]) -> str:
    return f"Upload a table with the columns {named(columns)}. Any others are carried along."
