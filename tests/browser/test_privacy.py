"""A live server keeps nothing of visitors who have left."""

import json
import time
from urllib.request import urlopen

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import PATIENCE_MS, listening
from tests.support import b3

MARK = "zqxj"  # what the census looks for
X, GROUPS = b3()
TABLE = pd.DataFrame({f"{MARK} x": X[:, 0], f"{MARK} y": X[:, 1]})
TABLE[f"{MARK} kind"] = [f"{MARK} {group}" for group in GROUPS]
LABELS = pd.DataFrame({f"{MARK} old": [f"{MARK} was {group}" for group in GROUPS]})
DOWNLOADS = ("CSV", "Excel", "report", "Save result", "Save model")


def census(url, what):
    with urlopen(f"{url}/census/{what}") as response:
        return json.load(response)


def upload_table(visitor):
    visitor.settle()
    visitor.upload(f"{MARK}.csv", TABLE.to_csv(index=False).encode())
    expect(visitor.page.get_by_text(f"{MARK}.csv · 150 rows")).to_be_visible()
    visitor.settle()


def test_nothing_outlives_its_visitor(visit):
    with listening(lambda port: ["-m", "tests.browser.census", str(port)]) as (url, _):
        student = visit(f"{url}/elbow")
        expect(student.page.locator("p[role=status]:has(b)")).to_be_visible()
        assert census(url, "objects")["Lesson"] == 1
        student.page.close()

        hasty = visit(f"{url}/app?references=2&resamples=4&k_max=4")
        upload_table(hasty)
        hasty.fill("References", "9000")  # and leaves while that runs
        expect(hasty.page.get_by_role("button", name="Cancel")).to_be_visible()
        hasty.page.close()

        visitor = visit(f"{url}/dashboard")
        page = visitor.page
        upload_table(visitor)
        visitor.upload(f"{MARK}.xlsx", f"PK\3\4{MARK} is no workbook".encode())
        expect(page.get_by_role("alert")).to_be_visible()
        visitor.open_tab("Compare")
        standings = visitor.card("At the k in focus")
        labels = {"name": f"{MARK} old.csv", "mimeType": "text/csv"}
        labels["buffer"] = LABELS.to_csv(index=False).encode()
        page.get_by_role("main").locator("input[type=file]").set_input_files(labels)
        standings.get_by_role("button", name=f"Pin {MARK}").click()
        expect(page.get_by_text("Adjusted Rand 1.00")).to_be_visible()
        visitor.open_tab("Take away")
        for name in DOWNLOADS:
            assert visitor.download(visitor.card("Files").get_by_role("button", name=name))
        assert census(url, "objects").keys() >= {"Upload", "Source", "Analysis", "View", "Template"}
        assert f"{MARK} x" in census(url, "texts")["texts"]
        page.close()

        deadline = time.monotonic() + PATIENCE_MS / 1000
        while held := census(url, "objects"):  # sessions end by the server's clock
            assert time.monotonic() < deadline, held
            time.sleep(0.5)
        assert census(url, "texts") == {"texts": []}
