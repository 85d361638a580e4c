import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.spatial.distance import cdist

import kdash
from kdash.data import DataOptions, Upload, prepare, read
from kdash.data.export import labelled_table
from tests.fields.making import found, said

GROUPS = np.arange(150) % 3
DUTCH = {1: "Nooit", 2: "Zelden", 3: "Soms", 4: "Vaak", 5: "Altijd"}
QUESTIONS = [f"q{i}" for i in range(6)]


def answers():
    random = np.random.default_rng(0)
    means = np.array([[1, 1, 5, 5, 3, 3], [5, 5, 1, 1, 3, 3], [3, 3, 3, 3, 1, 5]])[GROUPS]
    table = pd.DataFrame(random.normal(means, 0.5).round().clip(1, 5), columns=QUESTIONS)
    return table.assign(region=random.integers(1, 4, 150), age=random.integers(18, 80, 150) * 1.0)


@pytest.fixture(params=["sav", "dta"])
def survey(request, tmp_path):
    table, path = answers(), tmp_path / f"survey.{request.param}"
    regions = {1: "North", 2: "South", 3: "West"}
    if request.param == "sav":
        table.loc[:3, ["q0", "age"]] = 6, 55.5
        labels = {q: {**DUTCH, 6: "Geen idee"} for q in QUESTIONS} | {"region": regions}
        missing = {"missing_ranges": {"q0": [6], "age": [55.5]}}
    else:
        table = table.astype({"q0": object, "age": object})
        table.loc[:3, ["q0", "age"]] = "a"
        labels = dict.fromkeys(QUESTIONS, DUTCH) | {"region": regions}
        missing = {"missing_user_values": {"q0": ["a"], "age": ["a"]}}
    getattr(pyreadstat, f"write_{request.param}")(
        table, path, variable_value_labels=labels, **missing
    )
    return path


def test_labels_become_answers_and_declared_codes_are_missing(survey):
    table = read(Upload("survey", survey.read_bytes())).table
    assert table[["q0", "age"]].isna().sum().tolist() == [4, 4]
    assert list(table["q1"].cat.categories) == list(DUTCH.values()) and table["q1"].cat.ordered
    result = kdash.analyze(survey, roles={"age": "annotation"}, references=2)
    assert found(result, GROUPS) and result.columns == QUESTIONS
    assert "as the file declares" in said(result) and "Altijd" in " ".join(
        result.describe()["sentence"]
    )
    assert set(result.dataset.annotations["region"]) == {"North", "South", "West"}
    given = labelled_table(result.dataset, result.labels)
    assert given["q0"][0] == {".sav": "Geen idee", ".dta": "a"}[survey.suffix]
    assert result.predict(survey)["cluster"].equals(result.labels)


def test_a_scale_with_labelled_ends_keeps_its_numbers(tmp_path):
    table = pd.DataFrame({"trust": [0, 3, 10, 7, 88.0]})
    labels = {"trust": {0: "None", 10: "Complete", 88: "Don't know"}}
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    np.testing.assert_array_equal(read(tmp_path / "a.sav").table["trust"], [0, 3, 10, 7, np.nan])


def test_sas_and_a_missing_extra(tmp_path, monkeypatch):
    pyreadstat.write_xport(answers(), path := tmp_path / "survey.xpt")
    np.testing.assert_array_equal(read(path).table, answers())
    with pytest.raises(kdash.DataError, match="damaged"):
        read(Upload("survey.xpt", path.read_bytes()[:100]))
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(
        kdash.DataError, match=r"a SAS file needs an extra: pip install 'kdash\[surveys"
    ):
        read(path)


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "braycurtis"])
def test_distances_are_scipys_and_give_the_communities(metric):
    rates = np.where(np.arange(45) // 15 == GROUPS[:, None], 1.5, 0.04)
    plots = np.random.default_rng(0).poisson(rates)
    result = kdash.analyze(plots, metric=metric, references=2)
    values = plots > 0 if metric == "jaccard" else plots
    np.testing.assert_allclose(
        result.dataset.space.distances(), cdist(values, values, metric), atol=1e-12
    )
    assert found(result, GROUPS)
    assert np.mean(result.predict(plots * 1.0)["cluster"] == result.labels) > 0.98


def test_bray_curtis_sees_totals_and_leaves_an_empty_plot_out():
    plots = np.random.default_rng(0).poisson(np.array([5, 100])[GROUPS % 2, None], (150, 8))
    result = kdash.analyze(
        np.vstack([plots, np.zeros(8)]), metric="braycurtis", k_max=2, references=2
    )
    assert result.labels.iloc[-1] == -1
    assert kdash.compare(result.labels.to_numpy()[:-1], GROUPS % 2)["adjusted_rand"] == 1


def test_values_that_a_distance_cannot_take_are_refused():
    measured = np.random.default_rng(0).normal(size=(80, 3))
    for metric, cause in (("hamming", "holds measurements"), ("braycurtis", "zero or more")):
        with pytest.raises(kdash.DataError, match=cause):
            prepare(measured, DataOptions(metric=metric))


@pytest.mark.parametrize("seed", range(3))
def test_spreading_ties_carries_no_row_into_another_category(seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(150, 2)), columns=["x", "y"])
    table["site"] = np.array(["a", "b", "c"])[GROUPS]
    result = kdash.analyze(table, columns=list(table), references=2)
    assert result.k > 1 and result.labels.groupby(GROUPS).nunique().max() == 1
