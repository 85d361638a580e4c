"""Panel's layouts and components, with one-way data and no stylesheet to fetch."""

from pathlib import Path
from typing import Any, ClassVar
from zlib import crc32

import panel as pn
from bokeh.document import Document
from panel.custom import JSComponent
from panel.models.esm import ESMEvent
from panel.viewable import Viewable


def asset(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


class _OneWay(pn.reactive.Reactive):
    css: ClassVar[str] = ""
    _linked_properties = ()  # those that Panel would copy from the browser

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        properties = super()._process_param_change(params)
        if "stylesheets" in properties:  # Panel's own are unused here, and may come from a CDN
            properties["stylesheets"] = list(filter(None, [self.css, *self.stylesheets]))
        return properties


class Component(_OneWay, JSComponent):
    def __init__(self, **params: object) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "margin": 0, **params})

    def _get_properties(self, doc: Document | None) -> dict[str, Any]:
        """As a bundle, the script is not transpiled again for each instance."""
        return {**super()._get_properties(doc), "bundle": f"kdash {crc32(self._esm.encode())}"}

    def _send_msg(self, data: object) -> None:
        """Within a batch. In an ipywidget, Panel would send it to a document that is not shown."""
        for model, _ in self._models.values():
            if model.document is not None:
                model.document.callbacks.send_event(ESMEvent(model=model, data=data))

    @classmethod
    def _patch_datamodel_ref(cls, *given: object, **named: object) -> None:
        """For links that are not used here, Panel would search every figure at every change."""


class Column(_OneWay, pn.Column):
    pass


class Row(_OneWay, pn.Row):
    pass


class Html(_OneWay, pn.pane.HTML):
    css = asset("text.css")
    priority = False  # or Panel would choose it for any text of its user's


def html(markup: str = "", css: str = "", **params: object) -> Html:
    """A pane of our own markup, in which users' text has been through `escape`."""
    params = {"sizing_mode": "stretch_width", "margin": 0, **params}
    return Html(markup, disable_math=True, stylesheets=[css], **params)


def column(*objects: Viewable, gap: int = 10, **params: object) -> Column:
    styles = {"gap": f"{gap}px", "min-width": "0"}
    return Column(*objects, sizing_mode="stretch_width", styles=styles, **params)


def wrapping(*objects: Viewable, gap: int = 12) -> Row:
    styles = {"gap": f"{gap}px", "flex-wrap": "wrap"}
    return Row(*objects, sizing_mode="stretch_width", styles=styles)


def grid(*items: Viewable, min_width: int = 290) -> Row:
    """Up to three equal columns, as many as fit at `min_width` pixels each."""
    narrowest = f"max(min({min_width}px, 100%), 26%)"
    styles = {
        "display": "grid",
        "grid-template-columns": f"repeat(auto-fit, minmax({narrowest}, 1fr))",
        "gap": "12px",
    }
    return Row(*items, styles=styles, sizing_mode="stretch_width")
