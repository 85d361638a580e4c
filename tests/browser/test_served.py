"""The served dashboard, used as a visitor would."""

import re
from io import BytesIO
from xml.etree import ElementTree

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import listening
from tests.support import b3

FIGURES = ("Clusters", "Elbow", "Gap statistic", "Silhouette", "Dendrogram", "Consensus")
MARKUP = "<img src=x onerror=\"console.error('ran')\"> **b** $$x$$"


def figure(visitor, title):
    return visitor.page.get_by_role("region", name=re.compile(f"^{title}")).first


def expect_k(visitor, k):
    expect(visitor.page.get_by_role("slider")).to_have_attribute("aria-valuenow", str(k))
    expect(visitor.page.get_by_title("Select these rows")).to_have_count(k)


def selected(visitor):
    return visitor.page.get_by_role("button", name=re.compile("selected"))


def test_one_k_and_one_selection_link_the_first_screen(served, visit):
    visitor = visit(f"{served}/?example=faithful")
    page = visitor.page
    visitor.settle()
    expect(page.get_by_role("heading", name="2 clusters")).to_be_visible()
    for title in FIGURES:
        box = figure(visitor, title).bounding_box()
        assert box["y"] + box["height"] <= 900, title

    expect(figure(visitor, "Silhouette")).to_contain_text("Mean width 0.74")
    page.get_by_role("slider").press("ArrowRight")
    expect_k(visitor, 3)
    expect(figure(visitor, "Silhouette")).not_to_contain_text("Mean width 0.74")
    visitor.drag(figure(visitor, "Elbow"), (0.95, 0.4))
    expect_k(visitor, 10)
    expect(page).to_have_url(f"{served}/?example=faithful&k=10")
    visitor.drag(figure(visitor, "Dendrogram"), (0.5, 0.8), (0.5, 0.3))
    expect_k(visitor, 2)

    gestures = {
        "Clusters": [(0.5, 0.3), (0.5, 0.85), (0.2, 0.85), (0.2, 0.3)],
        "Silhouette": [(0.5, 0.1), (0.5, 0.3)],
        "Dendrogram": [(0.3, 0.4)],
        "Consensus": [(0.2, 0.5), (0.4, 0.5)],
    }
    for title, points in gestures.items():
        visitor.drag(figure(visitor, title), *points)
        count = int(selected(visitor).inner_text().split()[0])
        assert 0 < count < 272, title
        expect(visitor.card("Rows")).to_contain_text(f"{count} rows selected")
        selected(visitor).click()
        expect(selected(visitor)).to_be_hidden()

    svg = visitor.download(figure(visitor, "Dendrogram").get_by_role("button", name="SVG"))
    assert "Merge height" in "".join(ElementTree.fromstring(svg).itertext())
    png = visitor.download(figure(visitor, "Clusters").get_by_role("button", name="PNG"))
    assert len(Image.open(BytesIO(png)).getcolors(2**24)) > 50

    visitor.fill("References", "9000")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("Stopped")
    expect(page.get_by_role("textbox", name="References")).to_have_value("20")
    expect_k(visitor, 2)


def test_an_upload_stays_text_and_private_and_survives_a_bad_one(served, visit):
    visitor = visit(f"{served}/?example=noise&k_max=5")
    page = visitor.page
    visitor.settle()
    X, labels = b3()
    table = pd.DataFrame({MARKUP: X[:, 0], "y": X[:, 1], "kind": [f"{MARKUP}{c}" for c in labels]})
    visitor.upload("<b>mine.csv", table.to_csv(index=False).encode())
    expect(page.get_by_text("<b>mine.csv · 150 rows, 2 columns")).to_be_visible()
    expect(page.get_by_role("heading", name="3 clusters")).to_be_visible()
    expect(page).to_have_url(f"{served}/?k_max=5")

    visitor.upload("empty.csv", b"")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    expect_k(visitor, 3)

    visitor.open_tab("Data")
    expect(visitor.card("Preview").get_by_text(f"{MARKUP}0").first).to_be_visible()
    visitor.card("Columns").get_by_text("Clustered").last.click()
    page.locator(".tabulator-edit-list-item", has_text="Ignored").click()
    expect(page.get_by_text("150 rows, 1 column")).to_be_visible()
    visitor.open_tab("Overview")
    expect(figure(visitor, "Clusters")).to_contain_text("boundaries")

    other = visit(served, width=900)
    other.settle()
    expect(other.page.get_by_text("Palmer penguins ·")).to_be_visible()
    expect(other.page.get_by_text("mine.csv")).to_have_count(0)
    box = figure(other, "Gap statistic").bounding_box()
    assert box["x"] + box["width"] <= 900


def test_panel_serve_runs_the_app(visit):
    command = ["-m", "panel", "serve", "apps/dashboard.py", "--address", "localhost", "--port"]
    with listening(lambda port: [*command, str(port)]) as (url, _):
        url = url.replace("127.0.0.1", "localhost")  # the only name that Tornado < 6.6 lets in
        visitor = visit(f"{url}/dashboard?example=faithful&k=4&show=ward")
        visitor.settle()
        expect_k(visitor, 4)
        expect(visitor.card("Gap statistic · Ward")).to_be_visible()
        visitor.page.close()
