import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import haversine_distances

import kdash
from kdash.cli import run
from kdash.data import DataOptions, prepare
from kdash.data.preparation.cycles import fit_cycle
from kdash.data.preparation.places import EARTH_KM
from kdash.plots.parts import bokeh_figure
from tests.fields.making import found, places, said

PACIFIC = [(-17, 180), (-25, 172), (-14, -171)]


def analysed(table, **options):
    return kdash.analyze(table, references=2, **options)


def shifts(period, centres=(0, 0.5), spread=0.06, seed=0):
    random, groups = np.random.default_rng(seed), np.arange(240) % len(centres)
    return (np.array(centres)[groups] + random.normal(0, spread, 240)) % 1 * period, groups


def test_a_town_on_the_date_line_stays_whole_and_is_drawn_so():
    table, towns = places(PACIFIC)
    result = analysed(table)
    assert found(result, towns) and "globe" in said(result)
    assert abs(result.profile().loc[("lon", "median"), result.labels[0]]) > 179
    assert np.ptp(kdash.diagnostics.scatter(result)["x"]) < 25
    figure = bokeh_figure(kdash.plots.scatter(result))
    assert figure.match_aspect and figure.aspect_scale == pytest.approx(
        np.cos(np.radians(19.5)), 0.01
    )
    new = pd.DataFrame({"lon": [179.9, -179.9, 180.1, 0], "lat": -17})
    assert result.predict(new)["cluster"].tolist() == [*[result.labels[0]] * 3, -1]
    assert not found(analysed(table, wrap=False), towns)


@pytest.mark.parametrize("towns", [PACIFIC, [(88, 0), (80, 170)], [(60, 10), (-30, 150), (0, -80)]])
def test_distances_are_those_on_the_globe(towns):
    table = places(towns, size=15)[0]
    arcs = haversine_distances(np.radians(table))
    space = prepare(table, DataOptions()).space
    expected = EARTH_KM * (arcs if space.p == 2 else 2 * np.sin(arcs / 2))
    np.testing.assert_allclose(space.distances(), expected, rtol=0.01, atol=1e-6)


@pytest.mark.parametrize("scale", ["auto", "zscore", "range", "rank", "power"])
def test_a_map_keeps_its_shape_beside_other_columns(scale):
    table = places([(60, 10), (60, 20)])[0]
    alone = prepare(table, DataOptions()).space.X
    beside = prepare(table.assign(price=np.arange(100) ** 2 / 7), DataOptions(scale=scale)).space.X
    ratios = beside[:, 1:].std(axis=0) / alone.std(axis=0)
    assert (
        ratios[0] == pytest.approx(ratios[1]) and 0.2 < beside[:, 2].std() / beside[:, 0].std() < 5
    )


@pytest.mark.parametrize(
    ("name", "period", "start"),
    [
        ("hour_of_day", 24, 0),
        ("WindDirection", 360, 0),
        ("phi", 360, -180),
        ("angle", 2 * np.pi, 0),
    ],
)
def test_a_group_across_the_end_of_a_cycle_is_one(name, period, start):
    values, groups = shifts(period)
    result = analysed(pd.DataFrame({name: values + start}))
    assert found(result, groups) and "wrap" in said(result)
    median = result.profile().loc[(name, "median"), result.labels[0]] - start
    assert min(median, period - median) < 0.02 * period


def test_the_night_is_described_and_assigned_as_such():
    values, _ = shifts(24)
    result = analysed(pd.DataFrame({"hour": values.round(1)}))
    night = result.describe().loc[result.labels[0]]
    first, last = map(float, night["rule"].removeprefix("hour from ").split(" to "))
    assert first > 18 and last < 6 and night["precision"] == night["coverage"] == 1
    assert set(result.predict(pd.DataFrame({"hour": [23.9, 0.1, 24]}))["cluster"]) == {night.name}


def test_groups_all_around_the_clock_lose_no_tail():
    values, groups = shifts(24, (0, 0.25, 0.5, 0.75), spread=0.09)
    spend = 20 * groups + np.random.default_rng(1).normal(0, 2, 240)
    table = pd.DataFrame({"hour": values, "spend": spend})
    opened = prepare(table, DataOptions(scale="none")).space.X[:, 0]
    assert pd.Series(opened).groupby(groups).agg(np.ptp).max() < 15
    assert found(analysed(table), groups)


def test_even_hours_are_no_clusters():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"hour": random.integers(0, 24, 300), "spend": random.normal(20, 3, 300)})
    assert analysed(table).k == 1


def test_sunday_is_beside_monday_and_a_period_can_be_given():
    days = pd.DataFrame({"day": ["Sun", "Mon", "Thu"] * 9})
    assert prepare(days, DataOptions(columns="day")).space.distances()[0, 1] == 1
    values, groups = shifts(28)
    assert found(analysed(pd.DataFrame({"x": values}), cycles={"x": 28}), groups)


@pytest.mark.parametrize("name", ["hours", "cost_per_hour", "x"])
def test_other_names_do_not_wrap(name):
    assert not prepare(pd.DataFrame({name: shifts(24)[0]}), DataOptions()).cycles


@given(st.floats(0, 24))
def test_the_cut_turns_with_the_clock(turn):
    values = shifts(24, (0, 0.3))[0]
    turned = (values + turn) % 24
    opened = (fit_cycle("hour", x, 24).opened(x) for x in (values, turned))
    assert np.ptp(np.subtract(*opened)) < 1e-9


def test_clock_times_wrap_and_are_written_as_such():
    minutes, groups = shifts(1_440)
    table = pd.DataFrame(
        {"time of day": [f"{m // 60:02}:{m % 60:02}" for m in minutes.astype(int)]}
    )
    result = analysed(table)
    assert found(result, groups) and result.predict(table)["cluster"].equals(result.labels)
    assert result.describe()["sentence"][result.labels[1]][:21] in (
        "time of day around 11",
        "time of day around 12",
    )


def test_the_flags(tmp_path, capsys):
    pd.DataFrame({"hour": shifts(24)[0], "x": shifts(28)[0]}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    assert run(["choose", str(path), "--no-wrap", "--cycle", "x=28", "--criteria", "elbow"]) == 0
    printed = capsys.readouterr().out
    assert "'x' wrap around after 28" in printed and "'hour' wrap" not in printed
