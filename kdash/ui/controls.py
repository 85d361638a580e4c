"""A widget for each option that has a control, kept in step with the State."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewable
from param.parameterized import Event

from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.options import Option, PreparationOptions
from kdash.core.registry import CRITERIA, Criterion
from kdash.core.text import escape
from kdash.data import Upload
from kdash.engine.options import split_options
from kdash.ui.components.widgets import column_options
from kdash.ui.state import State
from kdash.ui.view import View

SIDEBAR = (
    *("columns", "scale", "algorithms", "criteria"),
    *("k_min", "k_max", "references", "resamples", "seed"),
)
PREPARATION = ("sheet", "header", "decimal", *PreparationOptions.__annotations__)
_AUTO = "auto"
_SMALL_CHIPS = {
    "& .MuiChip-root": {"height": 22, "fontSize": 11.5},
    "& .MuiChip-deleteIcon": {"fontSize": 15},
}
_MAX_CHIPS = 30  # more clustered columns than this are managed on the Data tab


def method_options() -> list[Option]:
    """The options that methods declare and a control can set. Each one's help names its method."""
    found: dict[str, Option] = {}
    methods: list[Criterion | Algorithm] = [*CRITERIA.values(), *ALGORITHMS.values()]
    for method in methods:
        for option in method.options:
            if option.choices or option.bounds:
                found.setdefault(
                    option.name, replace(option, help=f"{method.label}: {option.help}")
                )
    return list(found.values())


class Controls(View):
    """Numbers take half a row, and the rest a whole one of at least 220 pixels."""

    follows = ("request",)

    def __init__(self, state: State, options: Iterable[Option], narrow: bool = True) -> None:
        super().__init__(state)
        self._shown_options = list(options)
        self.widgets = {each.name: _widget(each, narrow) for each in self._shown_options}
        for option in self._shown_options:
            self.widgets[option.name].param.watch(partial(self._on_edit, option), "value")
        styles = {
            "display": "grid",
            "grid-template-columns": "repeat(auto-fill, minmax(108px, 1fr))",
            "gap": "14px 8px",
            "align-items": "start",
        }
        self.layout = pn.Column(
            *self.widgets.values(), styles=styles, sizing_mode="stretch_width", margin=(8, 0)
        )

    def refresh(self, changed: set[str]) -> None:
        request = self.state.request
        with self.writing():
            for option in self._shown_options:
                widget = self.widgets[option.name]
                value = request.options.get(option.name, option.default)
                if option.name in ("header", "decimal"):
                    widget.visible = isinstance(request.data, Upload | str | PathLike)
                if option.name == "columns":
                    self._offer_columns(widget)
                elif option.name == "sheet":
                    self._offer_sheets(widget)
                elif option.entry == "names":
                    self._offer_methods(widget, option)
                elif option.bounds:
                    widget.value = _AUTO if value is None else str(value)
                else:
                    widget.value = value

    def _offer_columns(self, widget: pmui.Select) -> None:
        if (dataset := self.state.request.dataset) is None:
            return
        used = [column for column, role in dataset.roles.items() if role.role == "feature"]
        widget.visible = 0 < len(used) <= _MAX_CHIPS
        if widget.visible:
            offered = dict.fromkeys([*used, *dataset.roles])
            widget.param.update(options=column_options(offered), value=used)

    def _offer_sheets(self, widget: pmui.Select) -> None:
        if (source := self.state.request.source) is not None:
            widget.visible = len(source.sheets) > 1
            widget.param.update(options=column_options(source.sheets), value=source.sheet)

    def _offer_methods(self, widget: pmui.Select, option: Option) -> None:
        chosen = self._chosen_methods(option)
        own = {name: getattr(method, "label", name) for name, method in chosen.items()}
        known = ALGORITHMS if option.name == "algorithms" else CRITERIA
        labels = own | {name: method.label for name, method in known.items()}
        label = option.label if chosen else f"{option.label}: automatic"
        widget.param.update(options=_options(labels), value=list(chosen), label=label)

    def _chosen_methods(self, option: Option) -> dict[str, object]:
        """By name. The user's own algorithms exist only in the request."""
        given = {option.name: self.state.request.options.get(option.name)}
        chosen = getattr(split_options(given)[1], option.name) or ()
        return {getattr(method, "name", method): method for method in chosen}

    def _on_edit(self, option: Option, event: Event) -> None:
        if not self.by_user:
            return
        value = _number(event.new) if option.bounds else event.new
        options = self.state.request.options
        changes = {option.name: None if value in (option.default, []) else value}
        if option.name == "columns":
            roles = options.get("roles", {})
            agreeing = {
                c: role for c, role in roles.items() if (role == "feature") == (c in event.new)
            }
            changes["roles"] = agreeing or None
        elif option.name == "sheet":
            changes |= dict.fromkeys(["columns", "roles", "truth", "annotation"])
        elif option.name == "algorithms" and value:
            own = self._chosen_methods(option)
            changes["algorithms"] = [n if n in ALGORITHMS else own[n] for n in event.new]
        self.state.change(**changes)


def _options(choices: Mapping[Any, str]) -> dict[str, object]:
    return {escape(label, html=False): value for value, label in choices.items()}


def _widget(option: Option, narrow: bool) -> Viewable:
    halved = narrow and option.bounds
    look: dict[str, object] = {
        "label": option.label,
        "size": "small",
        "margin": 0,
        "sizing_mode": "stretch_width",
        "styles": {"grid-column": f"span {1 if halved else 2}", "min-width": "0"},
    }
    if not narrow:
        look["helper_text"] = option.help
    if option.entry == "switch":
        automatic = {None: "Automatic"} if option.default is None else {}
        return pmui.Select(options=_options({**automatic, True: "Yes", False: "No"}), **look)
    if option.choices or option.entry == "text":
        return pmui.Select(options=_options(option.choices), **look)
    if option.entry == "names":
        del look["size"]
        return pmui.MultiChoice(sx=_SMALL_CHIPS, solid=False, visual_size="small", **look)
    # A text field, because a number field cannot show that it is left to kdash.
    return pmui.TextInput(**look)


def _number(text: str) -> float | str | None:
    """None for "auto". Other text is passed on as it is, for the analysis to refuse by name."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return None if text.strip().lower() in ("", _AUTO) else text
