"""What the tabs share: cards that are computed on demand, and rows of them."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import panel as pn
import panel_material_ui as pmui
from bokeh.models import BoxAnnotation

from kdash.plots import theme
from kdash.plots.rendering import bokeh_figure
from kdash.plots.text import escape, shorten
from kdash.ui.state import State
from kdash.ui.theme import COMPACT
from kdash.ui.view import Computed, View
from kdash.ui.widgets import MAX_OPTIONS

_SHARING = {"flex": "1 1 430px", "min-width": "0", "align-self": "stretch"}


class Exhibit(Computed):
    """A card of a tab. If it follows "k", that moves a band on its figure and computes nothing."""

    hint: ClassVar[str] = ""
    savable: ClassVar[bool] = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.card.param.update(hint=self.hint, savable=self.savable)
        self._band: Any = None

    def refresh(self, changed: set[str]) -> None:
        if changed != {"k"}:
            self.recompute()
        self._place_band()

    def figure(self, chart: Any, on_tap: Callable[[Any], None] | None = None) -> Any:
        """A HoloViews chart as wide as the card, whose title and buttons replace its own."""
        plot = bokeh_figure(chart)
        cursor = "pointer" if on_tap else "default"
        plot.update(
            sizing_mode="stretch_width",
            width=None,
            output_backend="canvas",  # with WebGL, a figure that replaces another can stay blank
            title=None,
            toolbar_location=None,
            stylesheets=[f":host {{ font-size: 11px; --font-size: 11px; cursor: {cursor}; }}"],
        )
        for legend in plot.legend:
            legend.update(label_text_font_size="11px", location="top_left")
        plot.toolbar.update(active_drag=None, active_scroll=None)
        if on_tap is not None:
            plot.on_event("tap", on_tap)
        return pn.pane.Bokeh(plot, sizing_mode="stretch_width", margin=0)

    def figure_over_k(self, chart: Any, on_tap: Callable[[Any], None] | None = None) -> Any:
        """The same with a band at the k in focus, which by default a click moves."""
        pane = self.figure(chart, on_tap or self._move_k)
        self._band = BoxAnnotation(
            fill_color=theme.FOCUS, fill_alpha=0.14, line_alpha=0, level="underlay"
        )
        pane.object.add_layout(self._band)
        self._place_band()
        return pane

    def chooser(self, name: str, label: str, width: int = 170) -> pmui.Select:
        """A drop-down in the card's header for one of the view's parameters."""
        look = {**COMPACT, "sx": {**COMPACT["sx"], "textAlign": "right"}}
        select = pmui.Select(label=label, width=width, visible=False, **look)
        select.param.watch(
            lambda event: setattr(self, name, event.new) if self.by_user else None, "value"
        )
        self.card.controls = [*self.card.controls, select]
        return select

    def offer(self, select: pmui.Select, labels: Mapping[Any, Any], value: Any) -> None:
        """Fill a chooser with values and their labels, which may be users' text."""
        options: dict[str, Any] = {}
        for each in dict.fromkeys([*list(labels)[:MAX_OPTIONS], value]):
            label = escape(shorten(labels[each], 60), html=False)
            options[f"{label} ({len(options)})" if label in options else label] = each
        with self.writing():
            select.param.update(options=options, value=value, visible=True)

    def _move_k(self, tap: Any) -> None:
        self.state.k = round(tap.x)

    def _place_band(self) -> None:
        if self._band is not None:
            self._band.update(left=self.state.k - 0.4, right=self.state.k + 0.4)

    def _on_shown(self, event: Any) -> None:
        if not self.shown and self.state.jobs.running(self):
            self.recompute()  # stops it; finished tasks are cached for when it is opened again
        super()._on_shown(event)


class Rows(View):
    """Rows of views. Those in a tuple share a row for as long as each has room."""

    def __init__(self, state: State, *rows: View | tuple[View, ...]) -> None:
        super().__init__(state)
        self.layout = column(
            *(self._row(*row if isinstance(row, tuple) else [row]) for row in rows)
        )

    def _row(self, *views: View) -> Any:
        for view in views:
            self.part(view).layout.styles = _SHARING
        return wrapping(*(view.layout for view in views))


def column(*objects: Any, gap: int = 12) -> pn.Column:
    return pn.Column(*objects, sizing_mode="stretch_width", styles={"gap": f"{gap}px"})


def wrapping(*objects: Any, gap: int = 12) -> pn.Row:
    styles = {"gap": f"{gap}px", "flex-wrap": "wrap"}
    return pn.Row(*objects, sizing_mode="stretch_width", styles=styles)


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
