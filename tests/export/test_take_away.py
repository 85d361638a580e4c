import base64
import gzip
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import kdash
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import SHARED
from kdash.engine.names import NamedRows
from kdash.engine.partition import Partition
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from kdash.export.report import report_html
from kdash.result import Result
from tests.support import b3, blobs

X, GROUPS = b3()
MARKUP = "</script><img src=x onerror=alert(1)>'\"\nraise SystemExit"
TABLE = pd.DataFrame({"who": [f"patient{i}" for i in range(150)], MARKUP: X[:, 0], "y": X[:, 1]})


def run(code, **variables):
    exec(code, variables)
    return variables


def test_code_gives_the_chosen_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_parquet("it's.parquet")
    options = {"columns": [MARKUP, "y"], "scale": "range", "seed": 4, "gap_rule": "firstmax"}
    result = kdash.analyze(tmp_path / "it's.parquet", k_max=np.int64(6), **options)
    pam = Partition.of(result, 5, "pam").labels
    named = NamedRows().giving(MARKUP, 1, pam, np.arange(len(pam)))
    choices = [
        Partition.of(result),
        Partition.of(result, 5),
        Partition.of(result, 4, "ward"),
        Partition(replace(analysis_of(result), named=named), pam, "pam"),
    ]
    SHARED.clear()
    for choice in choices:
        assert str(tmp_path) not in python_code(choice)
        made = run(python_code(choice))
        np.testing.assert_array_equal(made["labels"], choice.labels)
    assert set(made["names"][pam == 1]) == {MARKUP}


def test_code_for_an_example_and_its_alternative():
    from kdash.data.examples import EXAMPLES

    result = kdash.analyze(EXAMPLES["nested"].load())
    other = analysis_of(result).verdict.alternatives[0]
    labels = run(python_code(Partition.of(result, other.k)))["labels"]
    np.testing.assert_array_equal(labels, other.labels)


def test_code_names_what_it_cannot_spell_out():
    given = {"algorithms": KMeans(n_init=1), "truth": list(GROUPS)}
    result = kdash.analyze(X, k_max=4, criteria="silhouette", **given)
    code = python_code(Partition.of(result))
    assert re.findall(r"Define `(\w+)`", code) == ["data", "truth", "algorithms"]
    assert run(code, data=X, **given)["labels"].equals(result.labels)


def test_the_paragraph_states_what_was_done_and_chosen():
    result = kdash.analyze(X, k_max=6, references=5, seed=2)
    text = methods_paragraph(Partition.of(result))
    for fact in ("150 rows", "seed 2", "from 1 to 6", "5 reference", "of 50, 50 and 50 rows"):
        assert fact in text
    assert "Gap statistic (Tibshirani, Walther & Hastie, 2001) gave k = 3" in text
    other = methods_paragraph(Partition.of(result, 2, "ward"))
    assert "instead to report 2 clusters from Ward" in other


def drawn_numbers(page):
    arrays = re.findall(r'"data": "([\w+/=]+)"}, "shape": \[\d+\], "dtype": "(float\d\d)"', page)
    unpacked = [(base64.b64decode(data), kind) for data, kind in arrays]
    return np.concatenate(
        [
            np.frombuffer(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data, kind)
            for data, kind in unpacked
        ]
    ).astype(np.float32)


def test_the_report_holds_rows_only_if_asked():
    choice = Partition.of(kdash.analyze(TABLE, resamples=5))
    plain, full = report_html(choice), report_html(choice, rows=True)
    assert "patient17" in full
    assert np.isin(X.astype(np.float32), drawn_numbers(full)).all()
    assert "patient17" not in plain
    assert not np.isin(X.astype(np.float32), drawn_numbers(plain)).any()
    for page in (plain, full, Result(choice.analysis)._repr_html_()):
        assert "<img src=x" not in page


@pytest.mark.parametrize(
    "data", [X[:, :1], np.ones((9, 2)), np.random.default_rng(0).random((80, 3)), X[:3]]
)
def test_a_report_can_be_written_on_any_result(data, tmp_path):
    kdash.analyze(data, resamples=5).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    items = json.loads(re.search(r"id='figures'>(.*?)</script>", page)[1])
    assert page.count("<figure>") == 7 == len(items) + page.count("<figcaption>There is no")


def test_the_report_leads_with_named_cards_and_tells_nothing_of_a_handful_of_rows():
    table = TABLE.assign(customer_id=[f"secret{i % 10}" for i in range(150)], kind="common")
    table.loc[:2, "kind"], table.loc[149, "y"] = "secret", 987.6
    page = report_html(Partition.of(kdash.analyze(table, resamples=5).rename({1: MARKUP})))
    first, rest = page.partition("<script")[0].split("</section>", 1)
    shown = re.search(r"<div data-k='3'>(.*?)<div data-k='4' hidden>", first, re.S)[1]
    assert re.findall("<h3>(.{9})", shown) == ["Cluster 0", "&#60;/scr", "Cluster 2", "No cluste"]
    assert "How far to trust it" in first and shown.count("class='chart'") == 3
    assert "secret" not in page and not re.search(
        r"\b98[78]\b", re.sub("<style.*</style>", "", first + rest, flags=re.S)
    )


def test_a_wide_table_is_cut_to_fit_the_page():
    X, _ = blobs(np.random.default_rng(0).normal(0, 3, (9, 70)), 6)
    result = kdash.analyze(X, k_min=8, k_max=9, references=2, resamples=3)
    page = report_html(Partition.of(result), rows=True).partition("<script")[0]
    assert max(head.count("<th>") for head in re.findall("<thead>(.*?)</thead>", page)) <= 10


def test_nor_do_its_notes_and_code_quote_a_cell(tmp_path):
    lines = [f"p{i},{x:.3f} €,{y:.3f}" for i, (x, y) in enumerate(X)]
    lines[7] = "p7,1.0 €,secret diagnosis"
    file = tmp_path / "table.csv"
    file.write_text("\n".join(["secret title", "who,x,y", *lines, "", "secret signature"]), "utf-8")
    result = kdash.analyze(file, resamples=5)
    assert {"title", "diagnosis", "signature"} == set(
        re.findall(r"secret (\w+)", str(result.notes))
    )
    result.save(tmp_path / "saved.kdash")
    for each in (result, kdash.load(tmp_path / "saved.kdash")):
        page = report_html(Partition.of(each))
        assert "secret" not in page and "€" not in page.partition("<script")[0]
        assert "Took 1 cell of" in page
    assert "secret diagnosis" in report_html(Partition.of(result), rows=True)

    pairs = {"must_link": [("patient3", "patient90")], "k_max": 3, "resamples": 5}
    assert "patient90" not in report_html(
        Partition.of(kdash.analyze(TABLE.set_index("who"), **pairs))
    )
