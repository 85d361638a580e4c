"""The served dashboard, used as a visitor would."""

import re
import signal
import subprocess
import sys

import pandas as pd
from playwright.sync_api import expect

from kdash.data.examples import EXAMPLES
from tests.browser.driving import listening, serving
from tests.support import b3

FIGURES = ("Clusters", "Elbow", "Gap statistic", "Silhouette", "Dendrogram", "Consensus")
MARKUP = "<img src=x onerror=\"console.error('ran')\"> **b** $$x$$"


def figure(visitor, title):
    return visitor.page.get_by_role("region", name=re.compile(f"^{title}")).first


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
    visitor.expect_k(3)
    expect(figure(visitor, "Silhouette")).not_to_contain_text("Mean width 0.74")
    visitor.drag(figure(visitor, "Elbow"), (0.95, 0.4))
    visitor.expect_k(10)
    expect(page).to_have_url(f"{served}/?example=faithful&k=10")
    visitor.drag(figure(visitor, "Dendrogram"), (0.5, 0.8), (0.5, 0.3))
    visitor.expect_k(2)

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

    visitor.fill("References", "9000")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("Stopped")
    expect(page.get_by_role("textbox", name="References")).to_have_value("20")
    visitor.expect_k(2)


def test_an_upload_stays_text_and_private_and_survives_a_bad_one(served, visit):
    visitor = visit(f"{served}/?example=noise&k_max=5&references=4&resamples=4")
    page = visitor.page
    visitor.settle()
    X, labels = b3()
    table = pd.DataFrame({MARKUP: X[:, 0], "y": X[:, 1], "kind": [f"{MARKUP}{c}" for c in labels]})
    visitor.upload("<b>mine.csv", table.to_csv(index=False).encode())
    expect(page.get_by_text("<b>mine.csv · 150 rows, 2 columns")).to_be_visible()
    expect(page.get_by_role("heading", name="3 clusters")).to_be_visible()
    expect(page).to_have_url(f"{served}/?k_max=5&references=4&resamples=4&table=uploaded")

    visitor.upload("empty.csv", b"")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    visitor.expect_k(3)

    visitor.open_tab("Data")
    expect(visitor.card("Preview").get_by_text(f"{MARKUP}0").first).to_be_visible()
    visitor.choose("Role of y", "Ignored")
    expect(page.get_by_text("150 rows, 1 column")).to_be_visible()
    visitor.open_tab("Overview")
    expect(figure(visitor, "Clusters")).to_contain_text("boundaries")

    other = visit(f"{served}/?k_max=4&references=2&resamples=4", width=900)
    other.settle()
    expect(other.page.get_by_text("Palmer penguins ·")).to_be_visible()
    expect(other.page.get_by_text("mine.csv")).to_have_count(0)
    box = figure(other, "Gap statistic").bounding_box()
    assert box["x"] + box["width"] <= 900


def test_the_browser_changes_k_by_itself_and_says_when_the_server_is_gone(visit):
    with serving() as (url, process):
        visitor = visit(f"{url}/?example=faithful&k_max=5&references=2&resamples=4")
        visitor.settle()
        process.send_signal(signal.SIGSTOP)
        try:
            visitor.page.get_by_role("slider").press("End")
            visitor.expect_k(5)
        finally:
            process.send_signal(signal.SIGCONT)
        expect(visitor.page).to_have_url(re.compile("k=5$"))
    expect(visitor.page.get_by_role("alertdialog")).to_contain_text("connection to kdash is lost")


def test_a_reload_keeps_the_upload_the_names_and_the_place(served, visit):
    visitor = visit(f"{served}/?k_max=5&references=2&resamples=4")
    page = visitor.page
    visitor.settle()
    visitor.upload(
        "mine.csv", pd.DataFrame(b3()[0], columns=["x", "y"]).to_csv(index=False).encode()
    )
    expect(page.get_by_text("mine.csv · 150 rows")).to_be_visible()
    visitor.settle()
    visitor.choose("Projection", "Principal components")
    visitor.open_tab("Profiles")
    visitor.fill("Name of cluster 1", "North")
    page.get_by_role("button", name="Toggle theme").click()
    expect(page.get_by_role("group", name="Legend")).to_contain_text("North")

    page.reload()
    expect(page.get_by_role("textbox", name="Name of cluster 1")).to_have_value("North")
    expect(page.get_by_text("mine.csv · 150 rows")).to_be_visible()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    visitor.open_tab("Overview")
    expect(page.get_by_role("combobox", name="Projection")).to_have_value("Principal components")

    stranger = visit(page.url)
    expect(stranger.page.get_by_role("alert")).to_contain_text("Upload it again")
    stranger.settle()
    expect(stranger.page.get_by_text(re.compile("mine.csv|North"))).to_have_count(0)


def test_tables_are_switched_on_a_busy_machine(served, visit):
    visitor = visit(f"{served}/?k_max=4&references=2&resamples=4")
    page = visitor.page
    visitor.settle()
    mine = pd.DataFrame(b3()[0], columns=["x", "y"]).to_csv(index=False).encode()
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        for turn in range(3):
            visitor.choose("Data", EXAMPLES["noise"].title)  # left at once, half computed
            for name, k in [(f"mine {turn}.csv", 3), (EXAMPLES["faithful"].title, 2)]:
                visitor.upload(name, mine) if k == 3 else visitor.choose("Data", name)
                expect(page.get_by_text(f"{name} ·")).to_be_visible()
                visitor.settle()
                expect(page.get_by_role("heading", name=f"{k} clusters")).to_be_visible()
                expect(page.get_by_role("combobox", name="Algorithm", exact=True)).to_be_enabled()
                visitor.expect_k(k)
    finally:
        for process in spinning:
            process.kill()
            process.wait()


def test_a_refused_file_is_read_again_in_its_encoding_on_a_phone(served, visit):
    visitor = visit(f"{served}/?k_max=4&references=2&resamples=4", width=390, height=800)
    page = visitor.page
    visitor.settle()
    expect(page.get_by_role("heading", name="3 clusters")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Data and settings").click()
    expect(page.locator("aside")).to_be_in_viewport()
    table = pd.DataFrame(b3()[0], columns=["身長、ｃｍ", "体重、ｋｇ"])
    visitor.upload("mine.csv", table.to_csv(index=False).encode("cp932"))
    expect(page.get_by_role("alert")).to_contain_text("set “Encoding”")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    visitor.choose("Encoding", "Japanese")
    expect(page.get_by_role("button", name="Remove 体重、ｋｇ")).to_be_visible()


def test_two_windows_on_one_explorer_stay_in_step(visit):
    options = "k_max=5, references=2, resamples=4"
    program = f"import kdash; kdash.explore(kdash.example('faithful'), {options})"
    with listening(lambda port: ["-c", f"{program}.show(port={port}, open=False)"]) as (url, _):
        windows = visit(url), visit(url)
        windows[0].settle()
        windows[0].page.get_by_role("slider").press("End")
        windows[1].expect_k(5)
        windows[1].fill("Largest k", "3")
        for window in windows:
            window.expect_k(3)
            window.settle()
        for window in windows:
            window.page.close()


def test_panel_serve_runs_the_app(visit):
    command = ["-m", "panel", "serve", "apps/dashboard.py", "--address", "localhost", "--port"]
    with listening(lambda port: [*command, str(port)]) as (url, _):
        url = url.replace("127.0.0.1", "localhost")  # the only name that Tornado < 6.6 lets in
        visitor = visit(f"{url}/dashboard?example=faithful&k=4&show=ward&references=2&resamples=4")
        visitor.settle()
        visitor.expect_k(4)
        expect(visitor.card("Gap statistic · Ward")).to_be_visible()
        visitor.page.close()
