"""Signatures, docstrings, flags and controls all agree with the one table of options."""

import doctest
import inspect
import re
from dataclasses import fields
from pathlib import Path

import jedi
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.cluster import KMeans

import kdash
from kdash.cli.options import parameters
from kdash.core.algorithm import ALGORITHMS, Algorithm
from kdash.core.options import (
    MethodOptions,
    Options,
    SearchOptions,
    SegmentOptions,
    TableOptions,
    declared,
)
from kdash.core.registry import CRITERIA, Criterion, algorithm, criterion
from kdash.core.study import Spec
from kdash.data.options import DataOptions
from tests.support import b3

ALL = declared(Options)
DOORS = {"analyze": ALL, "explore": ALL, "AutoCluster": ALL, "score": declared(TableOptions)}
DOORS |= {"validate": ALL, "segment": declared(SegmentOptions)}


@pytest.mark.parametrize("door", DOORS)
def test_each_option_is_a_typed_and_documented_keyword(door):
    function = getattr(kdash, door)
    keywords = inspect.signature(function).parameters
    words = " ".join(function.__doc__.split())
    for name, option in DOORS[door].items():
        assert keywords[name].default == option.default
        assert keywords[name].annotation == option.annotation
        assert f"\n{name} : " in function.__doc__ and option.help in words
    assert all(each.kind is not each.VAR_KEYWORD for each in keywords.values())


@pytest.mark.parametrize("name", [*DOORS, "extend", "compare", "criterion"])
def test_a_docstring_has_parameters_and_an_example_that_runs(name):
    function = criterion if name == "criterion" else getattr(kdash, name)
    assert "Parameters\n" in function.__doc__
    names = dict(vars(inspect.getmodule(function)))
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed


def test_the_records_hold_the_options_of_their_groups():
    for record, group in ((DataOptions, TableOptions), (Spec, SearchOptions)):
        defaults = {each.name: each.default for each in fields(record) if each.name != "options"}
        assert defaults == {name: option.default for name, option in declared(group).items()}


def test_every_option_of_a_method_has_a_method_and_all_but_objects_a_flag():
    methods = [*ALGORITHMS.values(), *CRITERIA.values()]
    used = {option.name for method in methods for option in method.options}
    assert set(declared(MethodOptions)) <= used <= set(ALL)
    without_flag = set(ALL) - {flag.name for flag in parameters()}
    assert without_flag == {"roles", "cycles", "executor", "starts", "must_link", "cannot_link"}


def test_criterion_and_algorithm_take_every_field_of_their_record():
    for declare, record, others in (
        (criterion, Criterion, {"name", "curve"}),
        (algorithm, Algorithm, {"name", "function", "settings", "identity"}),
    ):
        keywords = inspect.signature(declare).parameters
        assert {*keywords, *others} == {each.name for each in fields(record)}
        for each in fields(record):
            if each.name in keywords and keywords[each.name].default is not inspect.Parameter.empty:
                assert keywords[each.name].default == each.default


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("kdash.analyze(X, k_m", "k_max="),
        ("kdash.explore(X, gap_r", "gap_rule="),
        ("kdash.AutoCluster(colu", "columns="),
        ("kdash.plots.silh", "silhouette"),
        ("kdash.diagnostics.jacc", "jaccard"),
    ],
)
def test_jupyter_completes(typed, expected):
    assert expected in [c.name for c in jedi.Interpreter(typed, [{"kdash": kdash}]).complete()]


def test_a_result_shows_what_the_manual_lists_and_no_more():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?) \|", manual.split("## Result")[1].split("\n#")[0], re.M)
    listed = {name for cell in cells for name in re.findall(r"(?:^| )`(\w+)", cell)}
    result = kdash.analyze(b3()[0], criteria="elbow")
    assert {name for name in dir(result) if not name.startswith("_")} == listed


def test_the_estimator_takes_any_keyword_and_stays_a_clusterer():
    X = b3()[0]
    options = {"transform": "pca", "components": 1, "gap_rule": "firstmax", "max_rows": 100}
    model = clone(kdash.AutoCluster(**options)).set_params(transform="whiten").fit(X)
    assert model.result_.options == {**options, "transform": "whiten"}
    assert is_clusterer(model) and not hasattr(model, "transform")
    nested = kdash.AutoCluster(algorithms=KMeans()).set_params(algorithms__n_init=2)
    assert nested.algorithms.n_init == 2
    with pytest.raises(kdash.DataError, match="Did you mean 'k_max'"):
        kdash.AutoCluster(kmax=3)
