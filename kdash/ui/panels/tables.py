"""The table itself: its rows, and what each column is used for."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import param

from kdash.core.options import ROLES, options_named
from kdash.core.text import counted, escape, sentences, shorten
from kdash.engine.partition import Partition
from kdash.ui.components.base import column, grid, html
from kdash.ui.components.fields import Field, button, cluster_cell, menu, numeral, text
from kdash.ui.components.forms import Card, Sheet
from kdash.ui.controls import PREPARATION, Controls, in_screen_words
from kdash.ui.panels.base import Panel
from kdash.ui.state import State
from kdash.ui.view import View

MAX_COLUMNS = 40
_ROWS_A_PAGE, _ROLES_A_PAGE, _PREVIEW_ROWS = 15, 10, 8
_OWN_HEADINGS = "Row", "Cluster"


def _cell(value: object) -> Field:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return text("")
    if isinstance(value, float | np.floating):
        return numeral(f"{value:.12g}" if isinstance(value, float) else str(value))
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return numeral(str(value)) if whole else text(shorten(value, 80), "unbroken")


def _lines(table: pd.DataFrame) -> list[list[Field]]:
    return [list(map(_cell, row)) for row in table.iloc[:, :MAX_COLUMNS].itertuples(index=False)]


def _columns_note(table: pd.DataFrame) -> str:
    count = table.shape[1]
    return f"The first {MAX_COLUMNS} of {count:,} columns." if count > MAX_COLUMNS else ""


def _pager(start: int, step: int, count: int, go: Callable[[int], None]) -> list[Field]:
    if count <= step:
        return []
    last = (count - 1) // step * step

    def to(label: str, name: str, place: int) -> Field:
        return button(label, partial(go, place), name=name, disabled=place == start)

    return [
        to("«", "First page", 0),
        to("‹", "Previous page", max(0, start - step)),
        text(f"{start + 1:,}–{min(start + step, count):,} of {count:,}", "quiet unbroken"),
        to("›", "Next page", min(last, start + step)),
        to("»", "Last page", last),
    ]


class RowsView(Panel[tuple[Partition, np.ndarray]]):
    """The selected rows with their clusters, or all while none is; unusable ones too."""

    title = "Rows"
    needs = ("labels", "selection", "named")
    savable = False

    order: tuple[int, bool] | None = param.Parameter(doc="The sorted column, and if it descends.")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.sheet = Sheet(look="paged")
        self._table: pd.DataFrame | None = None
        self._listed, self._start = np.empty(0, dtype=int), 0

    def inputs(self) -> tuple[object, ...] | None:
        if self.state.analysis is not None and self.state.analysis.dataset.table is not self._table:
            self._table = self.state.analysis.dataset.table
            with param.discard_events(self):
                self.order = None
        return super().inputs()

    def compute(self, shown: Partition) -> tuple[Partition, np.ndarray]:
        table, selection, order = shown.analysis.dataset.table, self.state.selection, self.order
        rows = selection if len(selection) else np.arange(len(table))
        own = table.index.to_flat_index(), shown.on_table
        if order is None:
            return shown, rows
        place, descending = order
        values = pd.Series(
            own[place] if place < len(own) else table.iloc[:, place - len(own)].array
        )
        values = values.set_axis(range(len(table))).iloc[rows]
        if "mixed" in pd.api.types.infer_dtype(values):
            values = values.map(str, na_action="ignore")
        return shown, values.sort_values(ascending=not descending, kind="stable").index.to_numpy()

    def draw(self, value: tuple[Partition, np.ndarray]) -> None:
        self._shown, listed = value
        start = self._start if np.array_equal(listed, self._listed) else 0
        self._listed, selected = listed, len(self.state.selection)
        self.card.caption = sentences(
            f"{counted(selected, 'row')} selected." if selected else "",
            "Click a heading to sort, or a cluster in the legend to list its rows.",
            _columns_note(self.analysis.dataset.table),
        )
        self._list(start)
        self.put(self.sheet)

    def _list(self, start: int) -> None:
        self._start, shown = start, self._shown
        rows = self._listed[start : start + _ROWS_A_PAGE]
        table = shown.analysis.dataset.table.iloc[rows]
        clusters = [cluster_cell(shown.titles, cluster) for cluster in shown.on_table[rows]]
        lines = zip(table.index, clusters, _lines(table) or [[]] * len(rows), strict=True)
        self.sheet.fill(
            self._headings([*_OWN_HEADINGS, *table.columns[:MAX_COLUMNS]]),
            [[_cell(name), cluster, *cells] for name, cluster, cells in lines],
        )
        self.card.show(*_pager(start, _ROWS_A_PAGE, len(self._listed), self._list))

    def _headings(self, names: Sequence[Hashable]) -> list[Field]:
        arrows = {self.order[0]: " ↓" if self.order[1] else " ↑"} if self.order else {}
        return [
            button(
                shorten(name, 40) + arrows.get(place, ""),
                partial(setattr, self, "order", (place, self.order == (place, False))),
                "heading",
                details={"key": f"column {place}"},
            )
            for place, name in enumerate(names)
        ]


class DataView(View):
    follows = ("request", "analysis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.roles, self.preview = Sheet(look="paged"), Sheet()
        self._start, self._columns = 0, list[Hashable]()
        self._notes = html(margin=(8, 0, 0, 0))
        self._roles_card = Card(self.roles, title="Columns", savable=False)
        self._preview_card = Card(self.preview, title="Preview", savable=False)
        controls = self.part(Controls(state, options_named(*PREPARATION)))
        preparing = Card(controls.layout, self._notes, title="Preparation", savable=False)
        self.layout = column(
            grid(self._roles_card, preparing, min_width=420), self._preview_card, gap=12
        )

    def set_role(self, column: Hashable, role: str) -> None:
        options = self.state.request.options
        # Only one column can be the known class, and the options that name one yield to a role.
        roles = {c: r for c, r in options.get("roles", {}).items() if not r == role == "truth"}
        named = [n for n in ("truth", "annotation") if _is(options.get(n), column)]
        cleared = dict.fromkeys([*named, "truth"] if role == "truth" else named)
        self.state.change(roles={**roles, column: role}, **cleared)

    def refresh(self, changed: set[str]) -> None:
        if self.state.analysis is None:
            return
        dataset = self.state.analysis.dataset
        before, self._columns, table = self._columns, list(dataset.roles), dataset.table
        self._list(self._start if before == self._columns else 0)
        self._roles_card.message = (
            "" if dataset.roles else "Every column of a sparse matrix is clustered."
        )
        headings = [shorten(name, 40) for name in table.columns[:MAX_COLUMNS]]
        self.preview.fill(headings, _lines(table.iloc[:_PREVIEW_ROWS]))
        size = f"{counted(len(table), 'row')} in all."
        self._preview_card.caption = f"{dataset.name}: {size} {_columns_note(table)}"
        notes = "".join(f"<li>{escape(in_screen_words(note))}</li>" for note in dataset.notes)
        done = f"<ul>{notes}</ul>" if notes else "<p class='muted'>The table is used as it is.</p>"
        self._notes.object = f"<h3>What was done</h3>{done}"

    def _list(self, start: int) -> None:
        self._start, roles = start, self.state.partition.analysis.dataset.roles
        asked = self.state.request.options.get("roles", {})  # while they are being tried
        lines: list[list[Field | str]] = []
        for name in self._columns[start : start + _ROLES_A_PAGE]:
            role, change = asked.get(name, roles[name].role), partial(self.set_role, name)
            chooser = menu(f"Role of {name}", ROLES, role, change, look="bare")
            lines.append([shorten(name, 60), chooser, roles[name].reason])
        self.roles.fill(["Column", "Role", "Why"], lines)
        self._roles_card.show(*_pager(start, _ROLES_A_PAGE, len(self._columns), self._list))


def _is(option: object, column: Hashable) -> bool:
    return option is not None and pd.api.types.is_scalar(option) and str(option) == str(column)
