"""kdash's own widgets, whose scripts and styles lie beside this file, and those for users' text."""

import base64
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

import pandas as pd
import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import Children, JSComponent
from panel.viewable import Viewable
from param.parameterized import Event

from kdash.core.text import cluster_name, escape, shorten
from kdash.data.readers.source import Upload
from kdash.plots.theme import cluster_colour

MAX_OPTIONS = 300
TABLE_CSS = """
.tabulator { font-size: 12px !important; font-variant-numeric: tabular-nums; }
.tabulator .tabulator-row { min-height: 0 !important; }
.tabulator .tabulator-row .tabulator-cell { padding: 5px 12px !important; }
.tabulator .tabulator-header .tabulator-col .tabulator-col-content { padding: 6px 12px !important; }
.tabulator .tabulator-col-title { font-weight: 700; }
"""


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Card(JSComponent):
    """A title, figures that can be saved as PNG or SVG, and a caption. Its text needs no escape."""

    objects = Children(doc="The content. Set it before the card is shown; swap inside a layout.")
    controls = Children(doc="Small widgets beside the title.")
    title = param.String("")
    hint = param.String("", doc="How to read the figure, shown on hovering over the title.")
    caption = param.String("")
    caption_lines = param.Integer(0, doc="A fixed height for the caption; 0 fits its text.")
    message = param.String("", doc="Shown in place of the content: why there is none.")
    busy = param.Boolean(False, doc="Whether the content is about to be replaced.")
    savable = param.Boolean(True)

    _esm = _asset("card.js")
    _stylesheets: ClassVar[list[str]] = [_asset("card.css")]

    def __init__(self, *objects: Viewable, **params: object) -> None:
        params = {"sizing_mode": "stretch_width", "margin": 0, **params}
        super().__init__(objects=list(objects), **params)


@dataclass(frozen=True)
class Cell:
    """`kind` is "text", "number", "button" or "field". `action` gets a field's new text."""

    text: str = ""
    kind: str = "text"
    strong: bool = False
    colour: str = ""  # of a dot before the text
    label: str = ""  # what a button or field is for
    action: Callable[..., None] | None = None


class Sheet(JSComponent):
    """A small table whose cells can be buttons or text fields. Its text needs no escape."""

    content = param.List([], doc="Rows of cells, the headings first.")

    _esm = _asset("sheet.js")
    _stylesheets: ClassVar[list[str]] = [_asset("sheet.css")]

    def __init__(self) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0)
        self.cells: list[list[Cell]] = []

    def show(self, headings: Sequence[Cell | str], rows: Sequence[Sequence[Cell | str]]) -> "Sheet":
        self.cells = [
            [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
            for row in (headings, *rows)
        ]
        self.content = [[{**vars(cell), "action": None} for cell in row] for row in self.cells]
        return self

    def _handle_msg(self, message: tuple[int, int, *tuple[str, ...]]) -> None:
        row, place, *typed = message
        # The table may have changed while the message was on its way.
        for cell in (self.cells[row] if row < len(self.cells) else [])[place : place + 1]:
            if cell.action is not None:
                cell.action(*typed)


def numeral(text: str, strong: bool = False) -> Cell:
    return Cell(text, "number", bool(strong))


def cluster_cell(names: Mapping[int, str], cluster: int) -> Cell:
    return Cell(cluster_name(int(cluster), names), colour=cluster_colour(cluster))


class Saver(JSComponent):
    """Starts a download. Panel's own button would make the file on the event loop."""

    _esm = _asset("saver.js")

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)

    def hand_over(self, name: str, content: bytes) -> None:
        self._send_msg({"name": name, "content": base64.b64encode(content).decode()})


class Copyable(JSComponent):
    """Text with a button that copies it. It needs no escape."""

    text = param.String("")
    code = param.Boolean(False)

    _esm = _asset("copyable.js")
    _stylesheets: ClassVar[list[str]] = [_asset("copyable.css")]


class ClusterKey(JSComponent):
    """The legend. The theme would take a class whose name ends in that word for Bokeh's own."""

    entries = param.List([])
    selected = param.String("")

    _esm = _asset("legend.js")
    _stylesheets: ClassVar[list[str]] = [_asset("legend.css")]

    def __init__(self, on_click: Callable[[int | str], None]) -> None:
        super().__init__(sizing_mode="stretch_width", height=44, margin=0)
        self._on_click = on_click

    def _handle_msg(self, message: int | str) -> None:
        self._on_click(message)


def upload_button(label: str, receive: Callable[[Upload], None], **look: object) -> pmui.FileInput:
    """It keeps no file, so that the same one can be chosen again."""
    button = pmui.FileInput(label=label, uploaded_label=label, size="small", **look)
    statuses: list[str] = []

    def on_file(event: Event) -> None:
        if event.new is not None:
            upload = Upload(button.filename, event.new)
            button.clear()
            receive(upload)

    def on_message(event: Event) -> None:
        """A file is sent in chunks, so of an empty one only the start and the end arrive."""
        statuses[:] = [*statuses[-1:], event.data["status"]]
        if statuses == ["initializing", "finished"]:
            receive(Upload("The file", b""))

    button.param.watch(on_file, "value")
    button.on_msg(on_message)
    return button


def column_options(columns: Iterable[Hashable]) -> dict[str, Hashable]:
    """Options of a drop-down for the first MAX_OPTIONS columns."""
    return {escape(column, html=False): column for column in islice(columns, MAX_OPTIONS)}


def table(**params: object) -> pn.widgets.Tabulator:
    """An empty table that sends the browser one page at a time. Fill it with `fill`."""
    defaults = {
        "disabled": True,
        "show_index": False,
        "selectable": False,
        "pagination": "remote",
        "page_size": 15,
        "layout": "fit_data_stretch",
        "sizing_mode": "stretch_width",
        "margin": 0,
        "stylesheets": [TABLE_CSS],
    }
    return pn.widgets.Tabulator(pd.DataFrame(), **{**defaults, **params})


def fill(widget: pn.widgets.Tabulator, columns: Sequence[tuple[Hashable, pd.Series]]) -> None:
    """Show (heading, values) pairs. Headings run as HTML, so the fields are c0, c1, …"""
    fields = {f"c{i}": _cells(values) for i, (_, values) in enumerate(columns)}
    titles = {f"c{i}": escape(shorten(heading, 40)) for i, (heading, _) in enumerate(columns)}
    # The default number format rounds small values to 0.0 and writes years as 2,007.
    formatters = {field: {"type": "plaintext"} for field in fields}
    widget.param.update(value=pd.DataFrame(fields), titles=titles, formatters=formatters, page=1)


def _cells(values: pd.Series) -> pd.Series:
    values = values.reset_index(drop=True)
    whole = pd.api.types.is_integer_dtype(values.dtype)
    # JavaScript would round longer whole numbers, so those are sent as text.
    if pd.api.types.is_float_dtype(values.dtype) or (whole and not (values.abs() > 2**53).any()):
        return values.astype(float)
    return values.astype(object).map(lambda cell: shorten(cell, 80), na_action="ignore").fillna("")
