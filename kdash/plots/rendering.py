"""From a HoloViews chart to a Bokeh figure."""

from typing import Any

import holoviews as hv
from bokeh.document import Document


def bokeh_figure(chart: Any) -> Any:
    """Like `hv.render`, but nothing global keeps the chart's data.

    HoloViews' renderer remembers its last plot, and ties each plot for good to the current
    document, which on a thread is the process's or another visitor's. Only a renderer in server
    mode takes the document that it is given.
    """
    renderer = hv.renderer("bokeh").instance(mode="server")
    return renderer.get_plot(chart, doc=Document()).state
