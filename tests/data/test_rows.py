"""Totals are skipped by their values, and no row of data by its words."""

import numpy as np
import pandas as pd
import pytest

from tests.data.saving import opened, saved

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.lognormal([3, 6, 1], 0.4, (30, 3)).round(2), columns=["a", "b", "c"])
NAMED = TABLE.set_axis(pd.Index([f"shop {i}" for i in range(30)], name="name"))


def with_rows(**rows):
    return pd.concat([NAMED, pd.DataFrame(rows).T.rename_axis("name")]).round(2)


def names_read(table):
    return opened(table.to_csv()).table["name"].tolist()


SUMMED = {
    "sum": with_rows(Total=NAMED.sum()),
    "rounded": with_rows(**{"Grand total:": NAMED.sum().round()}),
    "in any language": with_rows(Yhteensä=NAMED.sum()),
    "unnamed": with_rows(**{"": NAMED.sum()}),
    "sums and a mean": with_rows(Total=NAMED.agg({"a": "sum", "b": "mean"})),
    "statistics": with_rows(Mean=NAMED.mean(), SD=NAMED.std(), Median=NAMED.median()),
    "describe": with_rows(Sum=NAMED.sum(), Min=NAMED.min(), Max=NAMED.max(), N=NAMED.count()),
    "on top": with_rows(Total=NAMED.sum()).iloc[[30, *range(30)]],
    "subtotals": with_rows(
        **{"East total": NAMED[:12].sum(), "West total": NAMED[12:].sum(), "Total": NAMED.sum()}
    ).iloc[[*range(12), 30, *range(12, 30), 31, 32]],
}


@pytest.mark.parametrize("form", SUMMED)
def test_rows_whose_values_are_totals_are_skipped_and_said(form):
    source = opened(SUMMED[form].to_csv())
    assert source.table["name"].tolist() == list(NAMED.index)
    assert source.table[["a", "b", "c"]].equals(TABLE)
    assert any("sum up the others" in note for note in source.notes)


def test_a_sum_below_bare_numbers_in_a_workbook():
    table = pd.concat([TABLE, TABLE.sum().to_frame().T])
    assert opened(saved(table.to_excel, index=False, engine="xlsxwriter")).table.equals(TABLE)


@pytest.mark.parametrize("word", ["Total", "Average", "SD", "Mean", "Sum", "Max", "All", "N", "A:"])
@pytest.mark.parametrize("count", [1, 20])
def test_the_word_alone_makes_no_total(word, count):
    names = [*NAMED.index[:-count], *[word] * count]
    assert names_read(NAMED.set_axis(pd.Index(names, name="name"))) == names


def test_a_row_at_the_mean_stays_if_its_word_is_a_category():
    table = pd.DataFrame({"rating": ["Poor", "Average", "Good", "Average"], "x": [1, 3, 5, 3]})
    assert len(opened(table.to_csv(index=False)).table) == 4


@pytest.mark.parametrize(
    "last", ["Juan de la Cruz,,,", "# 7,1.5,2.5,3.5", "Bo,refused,refused,refused", ":,1.5,2,3"]
)
def test_odd_last_rows_are_records(last):
    assert len(opened(f"{NAMED.to_csv()}{last}\n").table) == 31


@pytest.mark.parametrize(
    "below", ["Source: our survey,,,", ",,,\nProvisional,,,", "* estimated,,,", "Rows:,30,,", "End"]
)
def test_footnotes_are_not(below):
    assert len(opened(f"{NAMED.to_csv()}{below}\n").table) == 30


def test_a_row_may_equal_a_header_of_numbers():
    rows = "".join(f"{a},{b},{c}\n" for a, b, c in RANDOM.integers(0, 3, (200, 3)))
    assert len(opened(f"0,1,2\n{rows}", header=True).table) == 200


def test_a_first_respondent_without_a_number_is_no_header():
    answers = pd.DataFrame(RANDOM.choice(["Yes", "No"], (40, 5))).add_prefix("Q")
    table = answers.assign(age=["rather not say", *RANDOM.integers(18, 70, 39)])
    read = opened(table.to_csv(index=False)).table
    assert list(read.columns) == list(table.columns) and len(read) == 40
