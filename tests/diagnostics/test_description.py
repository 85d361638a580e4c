import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import mannwhitneyu

import kdash
from kdash.diagnostics.description import Description
from kdash.diagnostics.rules import roundest
from kdash.engine.analysis import analysis_of
from kdash.engine.partition import Partition
from tests.support import blobs

QUICK = {"references": 2}
X, GROUPS = blobs([(30, 20), (30, 80), (90, 20), (90, 80), (60, 50)], 60, sd=4)
TABLE = pd.DataFrame(X, [f"c{i}" for i in range(300)], ["income", "score"])
TABLE["plan"] = np.where(GROUPS == 3, "gold", "basic")
TABLE["town"] = np.random.default_rng(0).choice(["Ash", "Elm", "Oak"], 300)
TABLE.loc["far"], TABLE.loc["empty"] = (900, 50, "basic", "Ash"), (np.nan, np.nan, "basic", "Ash")


@cache
def result(**options):
    return kdash.analyze(TABLE, **QUICK, **options)


@pytest.mark.parametrize("options", [{}, {"max_rows": 150}])
def test_the_profile_is_what_pandas_gives_for_the_whole_table(options):
    profile, labels = result(**options).profile(), result(**options).labels
    assert list(profile.columns) == [0, 1, 2, 3, 4, -1, "all"]
    assert profile.loc["size", "rows"].to_dict() == {**labels.value_counts(), "all": 302}
    expected = {**TABLE["income"].groupby(labels).median(), "all": TABLE["income"].median()}
    assert profile.loc["income", "median"].to_dict() == pytest.approx(expected)
    gold = (TABLE["plan"] == "gold").groupby(labels).mean()
    assert profile.loc["plan", "share of gold"].drop("all").to_dict() == pytest.approx(dict(gold))
    assert list(profile.index.unique("column"))[3:] == ["plan", "town"]


def test_a_rule_has_the_precision_and_coverage_that_it_states():
    described, labels = result().describe(), result().labels
    for cluster, line in described.iterrows():
        query = re.sub(r"(\w+) (\w[\w ]+?) but", r"\1 \2 and \1", line["rule"])
        meets = TABLE.eval(query.replace("above", ">").replace("at most", "<="))
        assert (labels[meets] == cluster).mean() == pytest.approx(line["precision"])
        assert meets[labels == cluster].mean() == pytest.approx(line["coverage"])
        assert cluster == -1 or min(line["precision"], line["coverage"]) > 0.95


def test_a_sentence_names_what_sets_a_cluster_apart_and_no_chance_annotation():
    described, labels = result().describe(), result().labels
    rich = described.loc[labels["c180"]]
    assert sorted(re.findall(r"[Hh]igh (\w+)", rich["sentence"])) == ["income", "score"]
    assert re.fullmatch(r"(income|score) above \d\d? and (income|score) above \d\d?", rich["rule"])
    assert rich["annotations"] == "plan is gold (100%, overall 20%)."
    assert not described["annotations"].str.contains("town").any()
    assert (labels[rich["typical"]] == labels["c180"]).all()
    assert described.loc[labels["c240"], "sentence"].startswith("No column is much higher")
    assert described.loc[-1, "sentence"].startswith("1 row far from all clusters and 1 row without")
    assert all(sentence in repr(described) for sentence in described["sentence"])


def test_numbered_classes_are_categories_and_have_no_median():
    table = TABLE[:300].assign(label=3 * GROUPS + np.arange(300) % 3)
    profile = kdash.analyze(table, **QUICK).profile()
    assert (
        len(profile.loc["label"]) == 15 and profile.loc["label", "share of 14"]["all"] == 20 / 300
    )


def test_no_stability_is_claimed_for_a_cluster_that_the_rerun_algorithm_cannot_find():
    X, groups = blobs([(0, 0), (9, 0), (4, 30)], [200, 200, 12])
    analysis = analysis_of(kdash.analyze(X, resamples=4, **QUICK))
    labels = np.where((groups == 0) & (X[:, 0] < -1.5), 3, groups).astype(np.int32)
    verdict = replace(analysis.verdict, partitions={**analysis.verdict.partitions, 4: labels})
    described = Description(Partition.of(replace(analysis, decided=verdict), 4), resampled=True)
    assert described.portrait(2).stability > 0.9 and np.isnan(described.portrait(3).stability)


def test_an_effect_is_cliffs_delta():
    trait, inside = Description(Partition.of(result())).chart(0, 1)[0], result().labels == 0
    first, second = (TABLE[trait.column][rows].dropna() for rows in (inside, ~inside))
    wins = mannwhitneyu(first, second).statistic / len(first) / len(second)
    assert trait.effect == pytest.approx(2 * wins - 1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_among_thousands_of_columns_the_markers_are_found(form):
    groups, rates = np.arange(90) % 3, np.full((3, 2000), 0.2)
    for group in range(3):
        rates[group, 500 * group : 500 * group + 12] = 9
    found = kdash.analyze(form(np.random.default_rng(0).poisson(rates[groups])), **QUICK)
    for group in range(3):
        markers = found.describe().loc[found.labels[group], "markers"]
        assert len(markers) == 4 and all(0 <= int(m) - 500 * group < 12 for m in markers)
    assert len(found.profile()) < 100


def test_worded_answers_are_described_in_their_words():
    words, random = (
        np.array(["Never", "Rarely", "Sometimes", "Often", "Always"]),
        np.random.default_rng(0),
    )
    codes = random.integers(0, 2, (80, 5)) + 3 * (np.arange(80) % 2)[:, None]
    found = kdash.analyze(pd.DataFrame(words[codes]).add_prefix("Q"), k=2, **QUICK)
    keen = found.labels[1]
    assert re.fullmatch("Q. at least “Often”", found.describe().loc[keen, "rule"])
    assert found.profile().loc[("Q0", "share of Always"), keen] == np.mean(codes[1::2, 0] == 4)


def test_names_reach_the_tables_the_plots_and_the_display_as_text():
    named = result().rename({0: "<b>Thrifty"})
    assert named.names == {0: "<b>Thrifty"} and result().names == {}
    assert named.profile().columns[0] == named.describe()["name"][0] == "<b>Thrifty"
    for page in (named._repr_html_(), named.describe()._repr_html_()):
        assert "Thrifty" in page and "<b>Thrifty" not in page
    assert named._repr_html_().index("<article") < named._repr_html_().index("each criterion")
    for plot in ("scatter", "silhouette", "profile", "distribution"):
        assert "Thrifty" in str(getattr(kdash.plots, plot)(named).opts.get("plot").kwargs)
    with pytest.raises(kdash.DataError, match="Give 5 names"):
        result().rename(["one"])


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 1e9))
def test_a_round_threshold_stays_in_its_gap(low, width):
    assert low <= roundest(low, low + width) < low + width


def test_thresholds_are_as_round_as_their_gaps_allow():
    gaps = [(63.2, 78.9), (0.41, 0.47), (-3.0, 8.0), (1234.0, 1620.0)]
    assert [roundest(*gap) for gap in gaps] == [70, 0.45, 0, 1500]
