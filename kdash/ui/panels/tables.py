"""The table itself: its rows, and what each column is used for."""

from collections.abc import Hashable
from itertools import islice

import numpy as np
import pandas as pd

from kdash.core.options import ROLES, options_named
from kdash.core.text import cluster_name, counted, escape
from kdash.data.preparation.dataset import Dataset
from kdash.ui.components.page import column, grid, html
from kdash.ui.components.widgets import TABLE_CSS, Card, fill, table
from kdash.ui.controls import PREPARATION, Controls
from kdash.ui.state import State
from kdash.ui.view import View

MAX_COLUMNS = 40
_MAX_ROLES = 2_000
_PREVIEW_ROWS = 8
_EDITABLE = """
.tabulator-cell[tabulator-field="c1"] { color: var(--mui-palette-primary-main); font-weight: 700; }
.tabulator-cell[tabulator-field="c1"]:not(.tabulator-editing)::after { content: "\u00a0▾"; }
"""


class RowsView(View):
    """The selected rows with their clusters; all rows while none is selected."""

    follows = ("labels", "selection", "names")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table = table()
        self.layout = self.card = Card(self.table, title="Rows", savable=False)

    def refresh(self, changed: set[str]) -> None:
        state, analysis = self.state, self.state.analysis
        self.card.message = "Computing…" if analysis is None else ""
        if analysis is None:
            return
        chosen = state.selection if len(state.selection) else np.arange(analysis.space.n)
        rows, whole = analysis.table_rows[chosen], analysis.dataset.table
        cells = whole.iloc[rows, :MAX_COLUMNS]
        clusters = pd.Series(state.labels[chosen])
        names = {cluster: cluster_name(cluster, state.names) for cluster in clusters.unique()}
        fill(
            self.table,
            [("Row", cells.index.to_series()), ("Cluster", clusters.map(names)), *cells.items()],
        )
        notes = [
            f"{counted(len(rows), 'row')} selected." if len(state.selection) else "",
            "From the sample that was studied." if analysis.is_sampled else "",
            columns_note(whole),
        ]
        self.card.caption = " ".join(notes).strip()


def columns_note(whole: pd.DataFrame) -> str:
    count = whole.shape[1]
    return f"The first {MAX_COLUMNS} of {count:,} columns." if count > MAX_COLUMNS else ""


class DataView(View):
    follows = ("request", "analysis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        chooser = {"type": "list", "values": list(ROLES.values())}
        self.roles = table(
            disabled=False,
            editors={"c0": None, "c1": chooser, "c2": None},
            widths={"c1": 130},
            page_size=10,
            sortable=False,
            stylesheets=[TABLE_CSS + _EDITABLE],
        )
        self.roles.on_edit(lambda edit: self.set_role(self._columns[edit.row], edit.value))
        self._columns: list[Hashable] = []
        self._dataset: Dataset | None = None
        self._preview = table(pagination=None)
        self._notes = html(margin=(8, 0, 0, 0))
        self._roles_card = Card(self.roles, title="Columns", savable=False)
        self._preview_card = Card(self._preview, title="Preview", savable=False)
        controls = self.part(Controls(state, options_named(*PREPARATION)))
        preparing = Card(controls.layout, self._notes, title="Preparation", savable=False)
        self.layout = column(
            grid(self._roles_card, preparing, min_width=420), self._preview_card, gap=12
        )

    def set_role(self, column: Hashable, label: str) -> None:
        role = next(name for name, shown in ROLES.items() if shown == label)
        options = self.state.request.options
        # Only one column can be the known class, and the options that name one yield to a role.
        roles = {c: r for c, r in options.get("roles", {}).items() if not r == role == "truth"}
        named = [n for n in ("truth", "annotation") if _is(options.get(n), column)]
        cleared = dict.fromkeys([*named, "truth"] if role == "truth" else named)
        self._dataset = None  # if the role is refused, the table is to show the old one again
        self.state.change(roles={**roles, column: role}, **cleared)

    def refresh(self, changed: set[str]) -> None:
        analysis = self.state.analysis
        if analysis is None or self.state.request.dataset is not analysis.dataset:
            return
        dataset = analysis.dataset
        if dataset is self._dataset:
            return
        self._dataset, whole = dataset, dataset.table
        roles = dict(islice(dataset.roles.items(), _MAX_ROLES))
        self._columns = list(roles)
        page = self.roles.page
        fill(
            self.roles,
            [
                ("Column", pd.Series(list(map(str, roles)), dtype=object)),
                ("Role", pd.Series([ROLES[role.role] for role in roles.values()], dtype=object)),
                ("Why", pd.Series([role.reason for role in roles.values()], dtype=object)),
            ],
        )
        self.roles.page = page if (page - 1) * self.roles.page_size < len(roles) else 1
        capped = f" These are the first {_MAX_ROLES:,}." if len(dataset.roles) > _MAX_ROLES else ""
        self._roles_card.param.update(
            caption=f"Click a role to change it.{capped}",
            message="" if roles else "Every column of a sparse matrix is clustered.",
        )
        fill(self._preview, list(whole.iloc[:_PREVIEW_ROWS, :MAX_COLUMNS].items()))
        size = f"{counted(len(whole), 'row')} in all."
        self._preview_card.caption = f"{dataset.name}: {size} {columns_note(whole)}"
        notes = "".join(f"<li>{escape(note)}</li>" for note in dataset.notes)
        done = f"<ul>{notes}</ul>" if notes else "<p class='muted'>The table is used as it is.</p>"
        self._notes.object = f"<h3>What was done</h3>{done}"


def _is(option: object, column: Hashable) -> bool:
    return option is not None and pd.api.types.is_scalar(option) and str(option) == str(column)
