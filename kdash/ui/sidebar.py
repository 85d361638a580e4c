"""Choosing the data and the settings."""

import panel as pn
import panel_material_ui as pmui
from param.parameterized import Event

from kdash.core.options import options_named
from kdash.core.text import escape, shorten
from kdash.data.examples import EXAMPLES
from kdash.data.limits import MAX_UPLOAD_BYTES
from kdash.ui.components.page import column, html, icon
from kdash.ui.components.widgets import upload_button
from kdash.ui.controls import SIDEBAR, Controls, method_options
from kdash.ui.state import State
from kdash.ui.view import Folded, View

# A notebook's connection does not carry large files; there, pass a path or a table instead.
_MAX_NOTEBOOK_BYTES = 8 * 2**20


class DataChooser(View):
    """The examples, the user's own table, and the upload."""

    follows = ("request", "analysis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        look = {"margin": 0, "sizing_mode": "stretch_width"}
        limit = MAX_UPLOAD_BYTES if self.host.document else _MAX_NOTEBOOK_BYTES
        self.choice = pmui.Select(label="Data", size="small", **look)
        arrow = icon("M9 16h6v-6h4l-7-7-7 7h4zm-4 2h14v2H5z")
        self.upload = upload_button(
            "Upload a table",
            state.load,
            icon=arrow,
            variant="contained",
            max_file_size=limit,
            **look,
        )
        formats = f"CSV, Excel, Parquet and more; up to {limit // 2**20} MB"
        self._about = html()
        self.choice.param.watch(self._on_choice, "value")
        self.layout = column(
            self.choice,
            self._about,
            self.upload,
            html(f"<small class='muted'>{formats}</small>"),
            gap=6,
            margin=(8, 0, 4, 0),
        )

    def refresh(self, changed: set[str]) -> None:
        request, own = self.state.request, self.state.own
        options = {example.title: name for name, example in EXAMPLES.items()}
        mine = ""
        if own is not None and own.source is not None:
            mine = f"Your table: {escape(shorten(own.source.name), html=False)}"
            options = {mine: mine, **options}
        if request.example is not None or request.source is not None:
            with self.writing():
                self.choice.param.update(options=options, value=request.example or mine)
        example = EXAMPLES.get(request.example or "")
        self._about.visible = example is not None
        if example is not None:
            text = f"<span title='{escape(example.credit)}'>{escape(example.description)}</span>"
            self._about.object = f"<small class='muted'>{text}</small>"

    def _on_choice(self, event: Event) -> None:
        if self.by_user and event.new in EXAMPLES:
            self.state.load(example=event.new)
        elif self.by_user and self.state.own is not None:
            self.state.submit(self.state.own)


class Sidebar(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        options = Folded(state, "Method options", lambda: Controls(state, method_options(), False))
        sections = [DataChooser(state), Controls(state, options_named(*SIDEBAR)), options]
        layouts = [self.part(section).layout for section in sections]
        self.layout = pn.Column(*layouts, sizing_mode="stretch_width", margin=(6, 14))
