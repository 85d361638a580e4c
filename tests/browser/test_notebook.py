"""Explorers inline in JupyterLab."""

import re

import panel
from playwright.sync_api import expect

from tests.browser.driving import jupyter_lab

CELLS = [
    """
import kdash
from kdash.data.examples import EXAMPLES
app = kdash.explore(kdash.analyze(EXAMPLES["faithful"].table(), k_max=5))
app
""",
    'app.view("elbow")',
    """
other = kdash.explore(EXAMPLES["faithful"].table(), k_max=5)
other.view("silhouette")
""",
    'print("on screen:", app.labels.nunique(), other.labels.nunique(), len(app.selection) > 0)',
]


def test_views_of_one_explorer_are_linked_and_two_are_independent(visit, tmp_path):
    with jupyter_lab(tmp_path, CELLS) as url:
        visitor = visit(url, width=1400, height=2400)
        page = visitor.page
        for cell in range(3):
            visitor.run_cell(cell)
        outputs = page.locator(".jp-Cell-outputArea")
        expect(outputs.nth(0).get_by_role("heading", name="2 clusters")).to_be_visible()
        expect(outputs.nth(2)).to_contain_text("Mean width")
        visitor.settle()

        silhouette = visitor.card("Silhouette")
        at_two = silhouette.locator("canvas").last.screenshot()
        visitor.drag(outputs.nth(1), (0.95, 0.4))
        expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", "5")
        expect(outputs.nth(0).get_by_title("Select these rows")).to_have_count(5)
        assert silhouette.locator("canvas").last.screenshot() != at_two
        selected = page.get_by_role("button", name=re.compile("selected"))
        visitor.drag(silhouette, (0.5, 0.1), (0.5, 0.3))
        expect(selected).to_be_visible()

        visitor.run_cell(3)
        expect(outputs.nth(3)).to_contain_text("on screen: 5 2 True")
        page.close()
    if panel.__version__.startswith("1.9."):  # it asks for three stylesheets, and does without
        visitor.problems = [p for p in visitor.problems if not re.search(r"/1\.9\..*\.css", p)]
