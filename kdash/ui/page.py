"""The frame around a served page, and what a notebook needs before it can show widgets."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.custom import JSComponent

from kdash.ui.theme import THEME

_BAR = {
    # The pair of colours that tells Page not to invert the palette of its header.
    ".MuiAppBar-root": {"bgcolor": "primary.contrastText", "color": "primary.main"},
    "& .MuiAppBar-root": {
        "bgcolor": "background.paper",
        "backgroundImage": "none",
        "boxShadow": "none",
        "borderBottom": 1,
        "borderColor": "divider",
    },
    "& .MuiAppBar-root .title": {"color": "primary.main", "fontSize": 20},
    "& .MuiToolbar-root": {"minHeight": "48px", "height": "48px"},
}


def page(
    main: Sequence[Any],
    sidebar: Sequence[Any] = (),
    header: Sequence[Any] = (),
    title: str = "kdash",
) -> pmui.Page:
    """A whole browser window in kdash's theme, with a switch between light and dark."""
    window = pmui.Page(
        main=list(main),
        sidebar=list(sidebar),
        header=list(header),
        title=title,
        theme_config=THEME,
        sx=_BAR,
        sidebar_width=264,
        sidebar_resizable=False,
        busy_indicator=None,
        main_width=1900,
    )
    # Older Pages watch the global `pn.state.busy`, which would keep them alive for ever.
    # Overwriting `window.busy` would not do: param 2.3.0 leaves the watcher in place.
    for watcher in list(pn.state.param.watchers.get("busy", {}).get("value", ())):
        if getattr(getattr(watcher.fn, "__self__", None), "self", None) is window:
            pn.state.param.unwatch(watcher)
    return window


class Arrival(JSComponent):
    """Calls back once the browser has drawn the output that it is part of."""

    _esm = """
    export function render({model, view}) {
      const timer = setInterval(() => {
        if (view.root.model.id in Bokeh.index) {
          clearInterval(timer)
          model.send_msg("drawn")
        }
      }, 50)
      model.on("remove", () => clearInterval(timer))
    }
    """

    def __init__(self, callback: Callable[[], None]) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._callback = callback

    def _handle_msg(self, message: Any) -> None:
        self._callback()


def framed(*objects: Any, on_arrival: Callable[[], None] | None = None) -> pmui.Paper:
    """Objects in kdash's theme, for a notebook cell or a part of someone else's page.

    A notebook drops the updates that reach it while it is still drawing an output, so anything
    that changes by itself should start from `on_arrival`.
    """
    unseen = [] if on_arrival is None else [Arrival(on_arrival)]
    look = {"theme_config": THEME, "elevation": 0, "sizing_mode": "stretch_width", "margin": 0}
    return pmui.Paper(*objects, *unseen, **look)


def load_extension() -> None:
    """Load Panel's scripts. A notebook gets its own copy unless its server has them to offer."""
    in_notebook = "ipykernel" in sys.modules and pn.state.curdoc is None
    offered = getattr(pn.io.resources, "jupyter_endpoint_available", lambda: False)()
    pn.extension("tabulator", **({"inline": True} if in_notebook and not offered else {}))
