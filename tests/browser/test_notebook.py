"""Explorers, lessons and plots inline: in JupyterLab, in Notebook 7, and inside ipywidgets."""

import json
import re
import shutil
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from kdash.ui.dashboard import TABS
from tests.browser.driving import ROOT, jupyter, write_notebook

EXPLORE = """
import kdash
app = kdash.explore(kdash.example("faithful"), k_max=5, references=2, resamples=4)
app
"""
AS_WIDGET = "import os; os.environ['VSCODE_PID'] = '1'"  # by which Panel knows VS Code
LIMIT = 1.5e6  # bytes that a view may add to a saved notebook


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebooks")


@pytest.fixture(scope="module")
def server(folder):
    with jupyter(folder) as url:
        yield url


@pytest.fixture
def open_notebook(server, folder, visit, request):
    """Opens a notebook of these cells, or a shipped one, in a workspace and a kernel of its own."""

    @contextmanager
    def opened(cells, app="lab", height=1300):
        name = re.sub(r"\W", "", request.node.name)
        path = folder / f"{name}.ipynb"
        shutil.copy(ROOT / cells, path) if isinstance(cells, str) else write_notebook(path, cells)
        place = f"/lab/workspaces/{name}/tree/" if app == "lab" else "/notebooks/"
        visitor = visit(server.replace("/lab/tree/try", place + name), width=1400, height=height)
        visitor.await_kernel()
        visitor.problems.clear()  # Jupyter's own, as no cell has run
        yield visitor, path
        visitor.page.close()

    return opened


def saved(visitor, path):
    visitor.command("docmanager:save")
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def end_kernel(visitor):
    visitor.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")


@pytest.mark.parametrize(
    "app, before",
    [("lab", ""), ("notebook", ""), ("lab", AS_WIDGET)],
    ids=["lab", "notebook7", "ipywidgets"],
)
def test_every_tab_works_inline(open_notebook, app, before):
    cells = [before + EXPLORE, "import panel; print(app.result.names, app.k, panel.config.comms)"]
    with open_notebook(cells, app) as (visitor, path):
        page = visitor.page
        visitor.run_cell(0)
        visitor.settle()
        visitor.expect_k(2)
        for title in TABS if app == "lab" else ():  # Notebook 7 has the same means of sending
            visitor.open_tab(title)
            visitor.settle()
            expect(page.locator("section:visible").first).to_be_visible()
            expect(
                page.get_by_text(re.compile("failed|Computing…")).locator("visible=true")
            ).to_have_count(0)

        visitor.open_tab("Profiles")
        visitor.fill("Name of cluster 1", "a short one")  # a, s and o are Jupyter's shortcuts
        visitor.open_tab("Compare")
        visitor.card("At the k in focus").get_by_role("button", name="Pin Ward").click()
        expect(visitor.card("Side by side").locator("canvas").first).to_be_visible()
        visitor.open_tab("Take away")
        table = visitor.download(visitor.card("Files").get_by_role("button", name="CSV"))
        assert b"a short one" in table
        visitor.open_tab("Overview")
        for k, x in [(5, 0.95), (1, 0.25), (5, 0.95)]:
            visitor.drag(visitor.card("Elbow · k-means"), (x, 0.4))
            visitor.expect_k(k)
        page.get_by_role("button", name="Data and settings").click()
        visitor.fill("Largest k", "4")
        visitor.expect_k(4)

        visitor.run_cell(1)
        expect(
            page.get_by_text(f"{{1: 'a short one'}} 4 {'vscode' if before else 'default'}")
        ).to_be_visible()
        assert 0 < visitor.sent < 1e6
        assert len(json.dumps(saved(visitor, path))) < LIMIT
        end_kernel(visitor)


def test_views_of_one_explorer_are_linked_and_two_are_independent(open_notebook):
    cells = [
        EXPLORE,
        'import panel as pn\npn.Column(app.view("elbow"), app.view("verdict"))',
        'other = kdash.explore(kdash.example("faithful"), k_max=5)\nother.view("consensus")',
        'print("on screen:", app.labels.nunique(), other.labels.nunique(), len(app.selection) > 0)',
    ]
    with open_notebook(cells) as (visitor, _):
        for cell in range(3):
            visitor.run_cell(cell)
        outputs = visitor.page.locator(".jp-Cell-outputArea")
        expect(outputs.nth(2)).to_contain_text("ambiguous")
        visitor.settle()
        visitor.drag(outputs.nth(1), (0.95, 0.4))
        visitor.expect_k(5)
        visitor.drag(visitor.card("Silhouette"), (0.5, 0.1), (0.5, 0.3))
        expect(visitor.page.get_by_role("button", name=re.compile("selected"))).to_be_visible()
        visitor.run_cell(3)
        expect(outputs.nth(3)).to_contain_text("on screen: 5 2 True")
        end_kernel(visitor)
    # The user's own Column may ask Panel's CDN for its stylesheets, and does without them.
    visitor.problems[:] = [p for p in visitor.problems if not re.search(r"/panel/.*\.css", p)]


def test_a_notebook_survives_a_rerun_a_reload_and_the_end_of_its_kernel(open_notebook):
    cells = ["from kdash import lessons\nlessons.KMeansSteps()", "lessons.Elbow()", EXPLORE]
    with open_notebook(cells, height=2300) as (visitor, path):
        page = visitor.page
        for cell in (0, 1, 2, 0):
            visitor.run_cell(cell)
        visitor.settle()
        page.get_by_role("slider", name="Number of clusters").press("ArrowRight")
        expect(page.get_by_text("Shown at k = 3, which is not the answer")).to_be_attached()
        assert all(len(json.dumps(cell)) < LIMIT for cell in saved(visitor, path))

        page.reload()
        visitor.settle()
        visitor.expect_k(3)
        page.get_by_role("button", name="Step").click()
        expect(page.locator("p[role=status]", has_text="Every point joins")).to_be_visible()
        expect(visitor.card("Pure noise").locator("canvas").first).to_be_visible()
        expect(page.get_by_text("Run this cell").locator("visible=true")).to_have_count(0)

        end_kernel(visitor)
        page.reload()
        expect(page.get_by_text("2 clusters", exact=True)).to_be_visible()
        expect(page.get_by_text("the elbow finds 4 clusters in pure noise")).to_be_visible()
        expect(page.get_by_alt_text("coloured by cluster").locator("visible=true")).to_have_count(3)


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem)
def test_a_shipped_notebook_draws_in_every_plot_cell(open_notebook, path):
    with open_notebook(f"notebooks/{path.name}", height=1200) as (visitor, copy):
        cells = nbformat.read(path, 4).cells
        plotting = re.compile(r"kdash\.(plots|explore)|lessons\.(?!Approaches)[A-Z]")
        for index, cell in enumerate(cells):
            if cell.cell_type == "code":
                visitor.run_cell(index)
            if cell.cell_type == "code" and plotting.search(cell.source):
                shown = visitor.page.locator(f".jp-Cell[data-windowed-list-index='{index}']")
                shown.scroll_into_view_if_needed()
                visitor.expect_drawn(shown)
        for cell in saved(visitor, copy):
            assert len(json.dumps(cell)) < LIMIT
            assert [out for out in cell.outputs if out.output_type == "error"] == []
            streams = "".join(out.text for out in cell.outputs if out.get("name") == "stderr")
            assert "Traceback" not in streams and "Warning" not in streams
        end_kernel(visitor)
