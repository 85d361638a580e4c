"""Factor analysis as a step of preparation."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.decomposition import FactorAnalysis

import kdash
from kdash.core.labels import adjusted_rand
from kdash.data.options import DataOptions
from kdash.data.preparation.factors import (
    fit_factors,
    fit_uniquenesses,
    most_factors,
    parallel_analysis,
)
from kdash.data.preparation.prepare import prepare
from kdash.engine.partition import Partition
from kdash.errors import DataError
from kdash.export.code import python_code
from kdash.export.paragraph import methods_paragraph
from tests.oracles.stored import cases
from tests.support import REFERENCE, b3

pytestmark = pytest.mark.filterwarnings("error")

TRAITS, GROUPS = b3()
NOISE = np.random.default_rng(1).normal(size=(150, 200))
# Four noisy measurements of each of two traits, in units of their own.
MEASURED = (np.repeat(TRAITS, 4, axis=1) + NOISE[:, :8]) * np.geomspace(1, 1e4, 8)
TABLE = pd.DataFrame(MEASURED, columns=list("abcdefgh"))


def factored(data, **options):
    return prepare(data, DataOptions(transform="factor", **options))


@pytest.mark.parametrize("case", cases("factors"), ids=lambda c: f"{c['data']}-{c['factors']}")
def test_against_factanal_and_psych(case):
    table = pd.read_csv(REFERENCE / f"{case['data']}.csv").drop(columns="class", errors="ignore")
    X, correlations = table.to_numpy(float, copy=True), table.corr().to_numpy()
    own = fit_uniquenesses(correlations, case["factors"])
    np.testing.assert_allclose(own, case["uniquenesses"], atol=1e-4)
    projection = fit_factors(X, DataOptions(components=case["factors"]))
    scores, expected = projection(X)[:5], np.array(case["first_scores"])
    np.testing.assert_allclose(scores * np.sign(scores[0] * expected[0]), expected, atol=1e-3)
    assert ("Heywood" in projection.note) == (min(case["uniquenesses"]) == 0.005)
    assert parallel_analysis(correlations, len(X)) == case["parallel"]


def test_ledermanns_bound_leaves_no_negative_degrees_of_freedom():
    for p in range(3, 200):
        assert most_factors(p) == max(q for q in range(p) if (p - q) ** 2 >= p + q)


def test_the_whole_way_from_a_table_to_new_rows(tmp_path):
    result = kdash.analyze(TABLE, transform="factor", criteria="silhouette", k_max=4)
    assert adjusted_rand(result.labels.to_numpy(), GROUPS) == 1
    assert result.dataset.axes == ["Factor 1", "Factor 2"]
    assert any("on 2 common factors" in note and "Parallel" in note for note in result.notes)
    assert "(Horn, 1965)" in methods_paragraph(Partition.of(result))
    assert "transform='factor'" in python_code(Partition.of(result))
    result.save(tmp_path / "model.kdash", data=False)
    predicted = kdash.load(tmp_path / "model.kdash").predict(TABLE[::10])["cluster"]
    assert predicted.tolist() == result.labels[::10].tolist()


def test_units_do_not_matter():
    scores = [np.abs(factored(TABLE, scale=scale).space.X) for scale in ("none", "zscore")]
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_wide_collinear_and_constant_columns_still_give_the_traits():
    wide = np.repeat(TRAITS, 100, axis=1) + NOISE
    for X in (wide, np.c_[MEASURED, MEASURED[:, :2].sum(axis=1), np.ones(150)]):
        scores = fit_factors(X, DataOptions())(X.copy())
        left = np.linalg.lstsq(np.c_[scores, np.ones(150)], TRAITS, rcond=None)[1]
        assert scores.shape == (150, 2)
        assert np.all(left < 0.1 * 150 * TRAITS.var(axis=0))


def test_the_default_stays_within_ledermanns_bound():
    note = factored(TABLE[list("abef")]).notes[-1]
    assert "Parallel analysis found 2, but 4 columns and 150 rows allow at most 1 factor." in note


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (TRAITS, {}, "at least 3 rows and 3 columns"),
        (TABLE, {"components": 5}, "at most 4 factors"),
        (NOISE[:, :6], {}, "finds no common factor"),
        (np.indices((3, 3, 3)).reshape(3, -1).T / 7, {"components": 1}, "uncorrelated"),
        (NOISE.reshape(20, -1), {}, "at most 1,000 columns"),
        (csr_array(NOISE * (NOISE > 1)), {}, "cannot take sparse data"),
        (TABLE, {"metric": "gower"}, "Common factors cannot be combined with Gower"),
        (TABLE, {"metric": "jaccard"}, "Common factors cannot be combined with the jaccard"),
        (cdist(TRAITS, TRAITS), {"metric": "precomputed"}, "cannot be scaled or transformed"),
    ],
)
def test_a_refusal_gives_its_reason(data, options, reason):
    with pytest.raises(DataError, match=reason):
        factored(data, **options)


def test_a_few_factors_of_many_columns_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2)) @ random.normal(size=(2, 120)) + random.normal(size=(400, 120))
    theirs = FactorAnalysis(2, tol=1e-6, svd_method="lapack").fit((X - X.mean(0)) / X.std(0))
    ours = fit_uniquenesses(np.corrcoef(X.T), 2)
    np.testing.assert_allclose(ours, theirs.noise_variance_, atol=1e-4)
