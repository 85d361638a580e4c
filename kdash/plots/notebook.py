"""The scripts that a notebook needs to draw."""

import base64
import gzip
import secrets
import sys
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any

import bokeh
import panel as pn
from panel.io.notebook import load_notebook
from panel.io.resources import Resources, bundle_resources, set_resource_mode

_PACKED_FROM = 100_000  # characters
_UNPACKING = """
window.kdashScripts ??= window.Bokeh?.Panel && Bokeh.version === "%s" || (async () => {
  const bytes = Uint8Array.from(atob("%s"), (letter) => letter.charCodeAt(0))
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))
  ;(0, eval)(await new Response(text).text())
})()
"""
_AT_ONCE = """
if (!window.Bokeh?.Panel) (function () {
  window.esmsInitOptions = {shimMode: true}
  ;%s
}).call(window)
"""
_last_cell: dict[Hashable, int] = {}


def shell() -> Any:
    """IPython's, if this is a notebook's kernel."""
    found = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return found if hasattr(found, "kernel") else None


def first_in_cell(what: Hashable) -> bool:
    before, _last_cell[what] = _last_cell.get(what), shell().execution_count
    return before != _last_cell[what]


@cache
def scripts() -> str:
    """Prepares Panel for a notebook, and gives its loader as HTML, with the libraries compressed.

    Panel's smaller loaders turn to a CDN in some hosts, Notebook 7 among them.
    """
    from IPython.utils.capture import capture_output

    with capture_output(stdout=False, stderr=False):
        pn.extension()
    with capture_output(stdout=False, stderr=False) as loader:
        load_notebook(inline=True)
    return "".join(
        output.data.get("text/html") or _script(output.data["application/javascript"])
        for output in loader.outputs
    )


def _script(code: str) -> str:
    if len(code) > _PACKED_FROM:
        code = _UNPACKING % (
            bokeh.__version__,
            base64.b64encode(gzip.compress(code.encode())).decode(),
        )
    return f"<script>{code}</script>"


def publish_scripts() -> None:
    """Each cell that draws gets them, so that none depends on another's output being kept."""
    if first_in_cell("scripts"):
        shell().display_pub.publish({"text/html": scripts()})


def lend_scripts() -> Callable[[], None]:
    """For an ipywidget, which cannot wait for the libraries to be unpacked.

    They are sent as they are, at three times the size. The function returned takes them back out
    of the notebook, once the browser has run them.
    """
    with set_resource_mode("inline"):
        libraries = "\n".join(bundle_resources(None, Resources(mode="inline")).js_raw)
    publish = partial(shell().display_pub.publish, transient={"display_id": secrets.token_hex()})
    publish({"application/javascript": _AT_ONCE % libraries})
    return partial(publish, {"text/html": ""}, update=True)
