"""The dashboard as Chromium sees it, on loopback: `python -m benchmarks.dashboard [PART]`.

The parts are `first_screen`, `changes`, `tabs` and `a_class`; by default all.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.speed.measuring import clusters, seconds, table
from kdash.ui.dashboard import TABS
from tests.browser.driving import Visitor, jupyter, launch, listening, serving

CLASS = 20
_LOADS = 5
_LEAVING = 60  # seconds, within which the server drops closed sessions

# Six scatters of 300 points.
_BARE = """
import sys
import numpy as np, panel as pn
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure
if material := sys.argv[2] == "material":
    import panel_material_ui as pmui

def page():
    points = ColumnDataSource(dict(zip("xy", np.random.rand(2, 300))))
    look = dict(height=236, sizing_mode="stretch_width", toolbar_location=None)
    plots = [figure(**look) for _ in range(6)]
    for plot in plots:
        plot.scatter("x", "y", source=points)
    body = pn.Column(pn.Row(*plots[:3]), pn.Row(*plots[3:]), sizing_mode="stretch_width")
    return pmui.Page(main=[body]) if material else body

pn.serve(page, port=int(sys.argv[1]), address="127.0.0.1", show=False, verbose=False)
"""

_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_PLOTS = "[...Bokeh.index.all_views()].filter((view) => view.canvas_view && view.is_displayed)"
_DRAWN = f"""() => window.Bokeh?.documents[0]?.is_idle && {_PLOTS}.length >= 6
    && {_PLOTS}.every((plot) => plot.has_finished())"""
# From moving the slider to the end of the frame in which the last figure is painted anew.
_STEP = f"""async ([slider, step]) => {{
    let last = 0
    const stamp = () => setTimeout(() => (last = performance.now()))
    const plots = {_PLOTS}
    for (const plot of plots) plot.repainted.connect(stamp)
    const start = performance.now()
    slider.stepUp(step)
    slider.dispatchEvent(new Event("input"))
    await new Promise((done) => setTimeout(done, 600))
    for (const plot of plots) plot.repainted.disconnect(stamp)
    return last - start
}}"""
# From the click to the first frame in which no card is busy and every figure is painted.
_OPEN = f"""async (tab) => {{
    const start = performance.now()
    const busy = (view) => view.model.data?.busy && view.el.checkVisibility()
    tab.click()
    do await {_PAINTED}
    while (tab.ariaSelected !== "true" || [...Bokeh.index.all_views()].some(busy)
           || ![...Bokeh.index.roots].every((root) => root.has_finished()))
    return performance.now() - start
}}"""


def load_time(browser, url, cards=0):
    """In a new window with an empty cache, until every figure is painted with its data."""
    start = time.perf_counter()
    visitor = Visitor(browser, url)
    visitor.page.wait_for_function(_DRAWN)
    expect(visitor.page.locator("section[aria-busy=false]")).to_have_count(cards)
    visitor.page.evaluate(_PAINTED)
    elapsed = time.perf_counter() - start
    visitor.page.context.close()
    return elapsed


def first_screen(browser):
    """The three servers take turns, after one visit each."""
    with (
        listening(lambda port: ["-c", _BARE, str(port), "material"]) as (material, _),
        listening(lambda port: ["-c", _BARE, str(port), "plain"]) as (plain, _),
        serving() as (own, _),
    ):
        pages = {
            "Six figures in Panel's `Page`": (material, 0),
            "Six figures without a template": (plain, 0),
            "kdash on the penguins": (own, 6),
        }
        rounds = [[load_time(browser, *page) for page in pages.values()] for _ in range(1 + _LOADS)]
    times = np.median(rounds[1:], axis=0)
    for name, elapsed in zip(pages, times, strict=True):
        yield {"Page": name, "Load": seconds(elapsed), "Ratio": f"{elapsed / times[0]:.2f}"}


def change_of_k(visitor):
    slider = visitor.page.get_by_role("slider").element_handle()
    times = [visitor.page.evaluate(_STEP, [slider, step]) for step in 3 * [1, 1, -1, -1]]
    return f"{np.median(times):.0f} ms"


def changes(browser):
    for rows in (300, 2_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.npy")
            np.save(path, clusters(rows, 20)[0])
            with serving(f"data={str(path)!r}") as (url, _):
                visitor = _visited(browser, url)
                served = change_of_k(visitor)
                visitor.page.context.close()
            with jupyter(Path(folder), ["import kdash; kdash.explore('rows.npy')"]) as url:
                visitor = Visitor(browser, url, height=1200)
                visitor.run_cell(0)
                visitor.settle()
                inline = change_of_k(visitor)
                visitor.page.context.close()
        yield {"Table": f"{rows:,} × 20", "Served": served, "In JupyterLab": inline}


def tabs(browser):
    """For a visitor who comes after another, so that the numbers are known."""
    with serving() as (url, _):
        for _ in range(2):
            visitor, times = _visited(browser, url), {}
            for title in [*TABS, *TABS][1:]:
                tab = visitor.page.get_by_role("tab", name=title)
                times.setdefault(title, []).append(seconds(tab.evaluate(_OPEN) / 1000))
            visitor.page.context.close()
    for title, (*first, again) in times.items():
        yield {"Tab": title, "First opened": "".join(first), "Opened again": again}


def a_class(browser):
    with serving() as (url, process):
        server = psutil.Process(process.pid)

        def moment(name, visitor=None):
            return {
                "Moment": name,
                "Server's CPU so far": seconds(sum(server.cpu_times()[:2])),
                "Its memory": f"{server.memory_info().rss / 2**20:.0f} MiB",
                "Change of k": change_of_k(visitor) if visitor else "",
            }

        first = _visited(browser, f"{url}/?example=faithful")
        yield moment("One visitor", first)
        others = [Visitor(browser, url) for _ in range(CLASS)]
        for visitor in others:
            visitor.settle()
        yield moment(f"{CLASS} more have opened another example", first)
        others.append(Visitor(browser, f"{url}/?criteria=all&references=500&resamples=500"))
        expect(others[-1].page.get_by_role("button", name="Cancel")).to_be_visible()
        yield moment("One more runs every criterion", first)
        for visitor in others:
            visitor.page.context.close()
        first.page.wait_for_timeout(1000 * _LEAVING)
        yield moment("A minute after all but one have left", first)


def _visited(browser, url):
    visitor = Visitor(browser, url)
    visitor.settle()
    return visitor


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        for part in (first_screen, changes, tabs, a_class):
            if sys.argv[1:] in ([], [part.__name__]):
                print(table(list(part(chromium))), end="\n\n", flush=True)
