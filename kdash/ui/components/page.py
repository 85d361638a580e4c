"""The look of a page in light and dark, its frame, and what a notebook needs to show it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.custom import JSComponent
from panel.viewable import Viewable

from kdash.plots.theme import FONT

_SHARED = {
    "typography": {"fontFamily": FONT, "fontSize": 13, "button": {"textTransform": "none"}},
    "shape": {"borderRadius": 6},
    "components": {"MuiButton": {"defaultProps": {"disableElevation": True}}},
}
THEME = {
    "light": {**_SHARED, "palette": {"primary": {"main": "#4f46c8"}}},
    "dark": {**_SHARED, "palette": {"primary": {"main": "#a9a4f7"}}},
}

# A drop-down small enough for a card's header. Its label is for screen readers only.
COMPACT: dict[str, Any] = {
    "variant": "standard",
    "size": "small",
    "margin": 0,
    "sx": {
        "fontSize": 12,
        "marginTop": "3px !important",
        "& .MuiSelect-select": {"py": "4px"},
        "&::before": {"border": 0},
    },
    "stylesheets": ["label { opacity: 0; pointer-events: none; }"],
}

# The theme's variables reach into every component, and switch with it.
TEXT_CSS = f"""
:host > div {{ font: 13px/1.45 {FONT}; color: var(--mui-palette-text-primary, inherit);
        overflow-wrap: anywhere; }}
h2, h3, p, ul {{ margin: 0 0 4px; }}
small {{ display: block; font-size: 11.5px; line-height: 1.35; }}
h3 {{ font-size: 14px; }}
ul {{ padding-left: 18px; }}
.muted {{ color: var(--mui-palette-text-secondary, gray); }}
.swatch {{ display: inline-block; width: 10px; height: 10px; border-radius: 50%;
          margin-right: 5px; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: 4px 10px; text-align: left; border-bottom: 1px solid #8883; }}
"""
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


def html(markup: str = "", css: str = "", **params: object) -> pn.pane.HTML:
    """A pane of our own markup, in which users' text has been through `escape`."""
    params = {"sizing_mode": "stretch_width", "margin": 0, **params}
    return pn.pane.HTML(markup, disable_math=True, stylesheets=[TEXT_CSS + css], **params)


def grid(*items: Viewable, min_width: int = 290, **params: object) -> pn.Row:
    """Up to three equal columns, as many as fit at `min_width` pixels each."""
    narrowest = f"max(min({min_width}px, 100%), 26%)"
    styles = {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax({narrowest}, 1fr))",
        "gap": "12px",
    }
    return pn.Row(*items, styles=styles, sizing_mode="stretch_width", **params)


def column(*objects: Viewable, gap: int = 10, **params: object) -> pn.Column:
    styles = {"gap": f"{gap}px", "min-width": "0"}
    return pn.Column(*objects, sizing_mode="stretch_width", styles=styles, **params)


def wrapping(*objects: Viewable, gap: int = 12) -> pn.Row:
    styles = {"gap": f"{gap}px", "flex-wrap": "wrap"}
    return pn.Row(*objects, sizing_mode="stretch_width", styles=styles)


def icon(path: str) -> str:
    """An icon from the outline of a 24 × 24 SVG path. Named icons would need a font."""
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{path}"/></svg>'


def page(
    main: Sequence[Viewable],
    sidebar: Sequence[Viewable] = (),
    header: Sequence[Viewable] = (),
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

    def _handle_msg(self, message: object) -> None:
        self._callback()


def framed(*objects: Viewable, on_arrival: Callable[[], None] | None = None) -> pmui.Paper:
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
