"""What every declared method promises."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from kdash.core.algorithm import ALGORITHM_FAMILIES, ALGORITHMS
from kdash.core.labels import count_clusters
from kdash.core.options import OPTIONS
from kdash.core.records import NOISE
from kdash.core.registry import CRITERIA, FAMILIES
from kdash.core.space import Space
from kdash.engine.plan import make_plan, score_sweep
from kdash.errors import NotApplicable
from tests.support import blobs, study_of

pytestmark = pytest.mark.filterwarnings("error")

X, GROUPS = blobs([(0, 0, 0), (8, 0, 2), (3, 7, -2)], size=[25, 20, 15])
NOISE_ROWS = np.random.default_rng(1).normal(size=(12, 30))
DEGENERATE = {
    "equal rows": np.ones((20, 2)),
    "two rows": NOISE_ROWS[:2, :2],
    "three rows": NOISE_ROWS[:3, :2],
    "one column": X[:, :1],
    "repeated rows": np.repeat(NOISE_ROWS[:3, :2], 8, axis=0),
    "collinear columns": np.column_stack([X, X.sum(axis=1)]),
    "wide": NOISE_ROWS,
}


def judge(name, data=X, change=lambda algorithm: algorithm):
    known = GROUPS[: len(data)]
    if CRITERIA[name].tied_to == "dirichlet_mixture":
        data = softmax(data / 4, axis=1)
    study = study_of(
        data,
        k_max=min(4, max(2, len(data) - 1)),
        truth=known,
        annotations=pd.DataFrame({"group": known}),
        criteria=[name],
        references=3,
        resamples=3,
    )
    algorithm, criterion = make_plan(study.spec, study.space).steps[0]
    return score_sweep(study.sweep(change(algorithm)), criterion)


def renaming(algorithm):
    def fit(space, k_max, seed, **settings):
        found = algorithm.function(space, k_max, seed, **settings)
        return replace(found, labels={k: k - 1 - labels for k, labels in found.labels.items()})

    return replace(algorithm, function=fit)


@pytest.mark.parametrize("name", CRITERIA)
def test_a_seed_repeats_and_renaming_clusters_changes_nothing(name):
    first, again, renamed = judge(name), judge(name), judge(name, change=renaming)
    assert first.curve is not None, first.pick.reason
    assert first.pick.status != "failed", first.pick.reason
    assert first.pick.k in (None, 1, 2, 3, 4)
    np.testing.assert_array_equal(again.curve.value, first.curve.value)
    np.testing.assert_allclose(renamed.curve.value, first.curve.value, rtol=1e-6, atol=1e-9)
    assert first.pick == again.pick
    assert first.pick.k == renamed.pick.k


@pytest.mark.parametrize("name", CRITERIA)
def test_degenerate_input_is_answered_or_abstained_from(name):
    for kind, data in DEGENERATE.items():
        pick = judge(name, data).pick
        assert pick.status != "failed", (kind, pick.reason)
        assert pick.reason.endswith(".")
        assert "nan" not in pick.reason.replace("nant", "")
        assert kind != "equal rows" or pick.k is None


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_partition_at_k_has_k_clusters_and_repeats(name):
    algorithm = study_of(X).spec.configured(name)
    for data in (X, *DEGENERATE.values()):
        try:
            fit, again = (algorithm.fit(Space(data.copy()), 5, seed=3) for _ in range(2))
        except NotApplicable as reason:
            assert str(reason)
            continue
        for k, labels in fit.labels.items():
            assert len(labels) == len(data)
            assert count_clusters(labels) == len(set(labels) - {NOISE}) == k
            np.testing.assert_array_equal(again.labels[k], labels)


def test_every_method_is_documented():
    for criterion in CRITERIA.values():
        assert all([criterion.formula, criterion.reading, criterion.misleads, criterion.cite])
        assert criterion.tied_to in (None, *ALGORITHMS)
    for algorithm in ALGORITHMS.values():
        assert all([algorithm.summary, algorithm.misleads, algorithm.cite])


def test_methods_have_a_family_a_well_formed_doi_and_mostly_an_outside_check():
    assert {algorithm.family for algorithm in ALGORITHMS.values()} == set(ALGORITHM_FAMILIES)
    assert {criterion.family for criterion in CRITERIA.values()} == set(FAMILIES)
    methods = [*ALGORITHMS.values(), *CRITERIA.values()]
    assert all(re.fullmatch(r"(10\.\d{4,5}/\S+)?", method.doi) for method in methods)
    assert sum(not method.checked for method in methods) < len(methods) / 4


def test_an_option_name_means_one_thing():
    for method in [*ALGORITHMS.values(), *CRITERIA.values()]:
        assert all(OPTIONS[option.name] == option for option in method.options)


def test_criteria_that_sample_declare_it_and_say_so():
    data, known = blobs([(0, 0), (9, 0)], size=505)
    few = {"references": 2, "resamples": 2, "covariance": "full"}
    study = study_of(data, 3, known, criteria="all", **few)
    for algorithm, criterion in make_plan(study.spec, study.space).steps:
        said = "sample of" in score_sweep(study.sweep(algorithm), criterion).pick.reason
        assert said == (len(data) > (criterion.sample_rows or np.inf)), criterion.name
