import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

import kdash
from kdash.cli import run
from kdash.data import DataOptions, prepare
from kdash.data.export import labels_file
from kdash.engine.partition import Partition
from kdash.export.figures import figures
from kdash.plots.parts import bokeh_figure
from tests.fields.making import found, loads, said

WIDE, SHAPES, LEVELS = loads()
LONG = (
    WIDE.reset_index()
    .melt("meter", var_name="time", value_name="kw")
    .sample(frac=1, random_state=0)
)


@pytest.fixture(scope="module")
def by_shape():
    return kdash.analyze(WIDE, curves="shape", references=2)


def test_by_level_and_by_shape(by_shape):
    by_level = kdash.analyze(WIDE, k_max=2, references=2)
    assert found(by_level, LEVELS) and "by level" in said(by_level)
    assert found(by_shape, SHAPES)
    assert by_shape.describe()["sentence"][by_shape.labels.iloc[0]].startswith("High at 06:00")
    means = pd.DataFrame(zscore(WIDE, axis=1)).groupby(by_shape.labels.to_numpy()).mean()
    np.testing.assert_allclose(kdash.diagnostics.series(by_shape), means.T)
    assert len(bokeh_figure(kdash.plots.series(by_shape)).renderers) == 6  # rows and means


def test_a_long_table_is_its_series_and_comes_back_with_a_label_on_each_row(by_shape):
    given = LONG.assign(street=LONG["meter"].str[-1]).to_csv(index=False).encode()
    result = kdash.analyze(io.BytesIO(given), curves="shape", references=2)
    assert kdash.compare(result.labels, by_shape.labels)["adjusted_rand"] == 1
    assert list(result.dataset.annotations) == ["street"]
    written = pd.read_csv(io.BytesIO(labels_file(result.dataset, result.labels)))
    pd.testing.assert_frame_equal(written.drop(columns="cluster"), pd.read_csv(io.BytesIO(given)))
    assert written["cluster"].tolist() == result.labels[written["meter"]].tolist()
    assert result.predict(LONG)["cluster"].equals(result.labels)


def test_the_commands_label_long_rows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    LONG.set_axis(["a", "b", "c"], axis=1).to_csv("long.csv", index=False)
    flags = "--series a,b,c --curves shape --criteria silhouette --k-max 3 --save model"
    assert run(f"choose long.csv {flags} --labels first.csv".split()) == 0
    assert run(["assign", "model", "long.csv", "--labels", "again.csv"]) == 0
    first, again = (pd.read_csv(name)["cluster"] for name in ("first.csv", "again.csv"))
    assert len(first) == len(LONG) and first.equals(again)


def test_holes_and_odd_times_are_interpolated():
    lines = pd.DataFrame(np.outer(range(1, 13), [0, 1, 2, 4, 8, 9, 10, 11.0]))
    lines.columns = [f"day {day}" for day in (0, 1, 2, 4, 8, 9, 10, 11)]
    holed = lines.mask(np.eye(12, 8, 1, dtype=bool) & (np.arange(8) < 7))
    np.testing.assert_allclose(prepare(holed, DataOptions()).space.X, lines)

    times = np.c_[np.zeros(12), np.random.default_rng(0).uniform(0, 9, (12, 14)), np.full(12, 9)]
    ids = np.repeat(range(12), 16)
    long = pd.DataFrame({"id": ids, "t": times.ravel(), "y": (ids + 1) * times.ravel()})
    expected = np.outer(range(1, 13), np.linspace(0, 9, 16))
    np.testing.assert_allclose(prepare(long, DataOptions()).space.X, expected)
    long.loc[5, "y"] = -999
    np.testing.assert_allclose(prepare(long, DataOptions(curves="level")).space.X, expected)


@pytest.mark.parametrize(
    "headings",
    [
        pd.date_range("2024-01-01", periods=24),
        pd.date_range("2024-01-01", periods=24).strftime("%d/%m/%Y"),
        pd.period_range("2024-01", periods=24, freq="M").strftime("%b %Y"),
        range(2000, 2024),
        [f"week_{i}" for i in range(24)],
        range(24),
    ],
)
def test_headings_that_are_times(headings):
    table = loads(levels=(0, 0))[0].set_axis(headings, axis=1).assign(rooms=np.arange(90) / 7)
    dataset = prepare(table, DataOptions())
    assert dataset.recipe.curves is not None and len(dataset.columns) == 24
    assert prepare(table, DataOptions(curves="no")).recipe.curves is None


def test_numbered_columns_purchases_and_panels_are_no_curves():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 900, 400), "D")
    purchases = pd.DataFrame(
        {"customer": np.arange(400) % 20, "date": days, "paid": random.gamma(2, 9, 400)}
    )
    numbered = pd.DataFrame(random.normal(size=(50, 20))).add_prefix("x")
    minutes = random.gamma(2, 9, 400)
    visits = pd.DataFrame(
        {"age": np.arange(400) % 20 + 20, "time_on_site": minutes, "paid": 3 * minutes}
    )
    for table in (purchases, visits, numbered, LONG.assign(volts=random.normal(size=len(LONG)))):
        dataset = prepare(table, DataOptions())
        assert dataset.recipe.curves is None and len(dataset.table) == len(table)


def test_a_report_draws_the_means_and_no_row(by_shape):
    shown = Partition.of(by_shape)
    figure = figures(shown, {3: shown}, rows=False)["The rows"]()
    rows, means, _ = (each.data_source for each in figure.drawn.renderers)
    assert len(rows.data["ys"]) == 0 and len(figure.page(shown)[0][means]["ys"]) == 3


def test_shapes_are_compared_unasked_only_where_levels_hide_them():
    random = np.random.default_rng(0)
    scattered = loads(levels=(0, 0))[0].mul(random.lognormal(0, 0.7, 90), axis=0)
    scattered = scattered.add(random.normal(0, 3, 90), axis=0)
    assert found(kdash.analyze(scattered, references=2), SHAPES)
    walks = random.normal(size=(300, 24)).cumsum(axis=1)
    trends = np.outer(random.normal(size=300), range(24)) + random.normal(0, 30, (300, 1))
    for values in (walks, trends, WIDE.to_numpy()):
        table = pd.DataFrame(values, columns=WIDE.columns)
        assert not prepare(table, DataOptions()).recipe.curves.shape


def test_a_column_of_vectors_can_be_curves(by_shape):
    dataset = prepare({"load": list(WIDE.to_numpy())}, DataOptions(curves="shape"))
    np.testing.assert_allclose(dataset.space.X, by_shape.dataset.space.X)


def test_the_estimator_labels_each_row_of_a_long_table(by_shape):
    model = kdash.AutoCluster(curves="shape", criteria="silhouette", k_max=3).fit(LONG)
    assert kdash.compare(model.labels_, by_shape.labels[LONG["meter"]].to_numpy())["rand"] == 1
    np.testing.assert_array_equal(model.predict(LONG), model.labels_)
