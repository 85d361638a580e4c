"""Choosing the data and the settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from kdash.core.options import OPTIONS, ReadingOptions, options_named
from kdash.core.text import escape, shorten
from kdash.data.examples import EXAMPLES
from kdash.data.limits import MAX_UPLOAD_BYTES
from kdash.data.readers.files import glimpse
from kdash.data.readers.source import Glimpse, Upload
from kdash.engine.options import split_options
from kdash.engine.runner import Runner
from kdash.ui.components.base import column
from kdash.ui.components.fields import alert, button, markup, menu, text, upload
from kdash.ui.components.forms import Form
from kdash.ui.controls import (
    SIDEBAR,
    Controls,
    control,
    in_screen_words,
    layer_menu,
    method_options,
    sheet_menu,
)
from kdash.ui.request import Request
from kdash.ui.state import State
from kdash.ui.view import Computed, Folded, View

_FORMATS = f"CSV, Excel, Parquet, .h5ad, SPSS and more; up to {MAX_UPLOAD_BYTES // 2**20} MB"
_PREVIEW_CSS = """
pre { margin: 0; padding: 6px 8px; overflow-x: auto; border-radius: 6px; background: #8882;
      font-size: 11px; scrollbar-width: thin; }
"""


class DataChooser(View):
    """The examples, the user's own table, and the upload."""

    follows = ("request", "analysis")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = self.form = Form(look="grid")

    def refresh(self, changed: set[str]) -> None:
        state, request = self.state, self.state.request
        labels: dict[str | None, str] = {name: each.title for name, each in EXAMPLES.items()}
        if (own := state.own if request.example else request) is not None:
            name = own.data.name if isinstance(own.data, Upload) else own.source and own.source.name
            labels = {None: f"Your table: {shorten(name or 'data')}", **labels}
        example = EXAMPLES.get(request.example or "")
        self.form.show(
            menu("Data", labels, request.example, self._choose),
            text(example.description, "quiet small", hint=example.credit) if example else None,
            sheet_menu(state),
            layer_menu(state),
            upload("Upload a table", state.load, state.complain, MAX_UPLOAD_BYTES, look="filled"),
            text(_FORMATS, "quiet small"),
        )

    def _choose(self, example: str | None) -> None:
        if example is not None:
            self.state.load(example=example)
        elif self.state.own is not None:
            self.state.submit(self.state.own)


class RefusalView(View, Computed[Glimpse]):
    """An upload that was refused: why, how the file starts, and other ways to read it."""

    title = "Reading the file"
    follows = ("refused",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = self.form = Form(look="grid", stylesheets=[_PREVIEW_CSS], visible=False)
        self._glimpse = Glimpse()

    def refresh(self, changed: set[str]) -> None:
        self._glimpse = Glimpse()
        self.recompute()

    def inputs(self) -> tuple[object, ...] | None:
        return None if self.state.refused is None else (self.state.refused,)

    def work(self) -> Callable[[Runner], Glimpse]:
        refused = self.state.refused
        assert refused is not None
        return lambda tasks: glimpse(cast(Upload, refused.data), split_options(refused.options)[0])

    def draw(self, found: Glimpse) -> None:
        self._glimpse = found
        self.show_status()

    def show_status(self) -> None:
        refused, found = self.state.refused, self._glimpse
        self.form.visible = refused is not None
        if refused is None:
            return self.form.show()
        given = {**refused.options, "sheet": found.sheet}
        questions = [
            control(
                OPTIONS[name], given.get(name), partial(self._reread, refused, name), found.sheets
            )
            for name in found.options
        ]
        start = "\n".join(escape(shorten(line, 200)) for line in found.lines)
        return self.form.show(
            alert(f"The file was not opened. {in_screen_words(self.state.problem)}"),
            markup(f"<pre aria-label='How the file starts'>{start}</pre>", "whole")
            if start
            else None,
            *questions,
            button(
                "Try again", partial(self._reread, refused, "sheet", found.sheet), "outlined half"
            )
            if questions
            else None,
            button("Dismiss", partial(self.state.complain, ""), "half"),
        )

    def _reread(self, refused: Request, name: str, value: object) -> None:
        """With the settings as they are now, which the user may have changed for this file."""
        reading = {n: v for n, v in refused.options.items() if n in ReadingOptions.__annotations__}
        again = replace(refused, options={**self.state.request.general_options, **reading})
        self.state.submit(again.changed({name: value}))


class Sidebar(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        sections = [
            DataChooser(state),
            RefusalView(state),
            Controls(state, options_named(*SIDEBAR)),
            Folded(state, "Method options", lambda: Controls(state, method_options(), True)),
        ]
        self.layout = column(*(self.part(section).layout for section in sections), gap=8)
