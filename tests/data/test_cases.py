"""Tables that trip other tools, from the input to the verdict."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from scipy.cluster.hierarchy import ward
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

from kdash import DataError, analyze
from kdash.data import DataOptions, prepare
from kdash.data.examples import EXAMPLES
from kdash.engine.analysis import analysis_of
from tests.support import b3

X, GROUPS = b3()
TABLE = pd.DataFrame(X, columns=["x", "y"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def said(result, *words):
    return any(all(word in note for word in words) for note in result.notes)


def test_an_id_and_a_saved_index_become_row_names(random, tmp_path):
    TABLE.assign(tag=random.permutation(150) + 1000).to_csv(tmp_path / "b3.csv")
    result = analyze(tmp_path / "b3.csv")
    assert result.k == 3 and result.columns == ["x", "y"]
    assert said(result, "'tag'", "row names") and said(result, "saved index")


def test_a_constant_column_and_a_sum_of_columns():
    assert analyze(TABLE.assign(c=5.0)).k == analyze(TABLE.assign(c=X.sum(axis=1))).k == 3


def test_a_code_makes_no_clusters(random):
    noise = pd.DataFrame(random.normal(size=(200, 2))).assign(site=random.integers(0, 3, 200) * 10)
    assert analyze(noise).k == 1


def test_holes_lose_no_rows_and_form_no_cluster(random):
    table = TABLE.mask(random.random(X.shape) < 0.05)
    table.iloc[7], table.iloc[8] = np.nan, (np.inf, 0.0)
    table.index = [f"r{i}" for i in random.permutation(150)]
    result = analyze(table)
    assert result.k == 3 and result.labels.index.equals(table.index)
    holes = ~np.isfinite(table)
    usable, complete = ~holes.all(axis=1), ~holes.any(axis=1)
    assert (result.labels >= 0).equals(usable)
    assert adjusted_rand_score(GROUPS[complete], result.labels[complete]) == 1
    assert said(result, *(f"{n} in {name!r}" for name, n in holes[usable].sum().items()))


def test_stray_words_leave_a_column_numeric():
    table = TABLE.astype(object)
    table.iloc[:4, 1] = ["n/a", "-", "?", "#DIV/0!"]
    result = analyze(table)
    assert result.k == 3 and result.columns == ["x", "y"] and said(result, "4 in 'y'")


@pytest.mark.parametrize(
    "points", [[(0, 0), (1, 7), (9, 2), (5, 5)], [(0.3, 1), (0.3, 7), (9.1, 2), (9.1, 5.5)]]
)
def test_repeated_points(points):
    result = analyze(np.repeat(points, 100, axis=0), k_max=10)
    assert result.k == 4 and said(result, "capped at 4")


def test_one_column(random):
    values = random.normal(np.repeat([0, 8], 100))
    result = analyze(values)
    assert result.k == 2 and adjusted_rand_score(values > 4, result.labels) == 1


@pytest.mark.parametrize("shape", [(10, 11), (20, 100)])
def test_more_columns_than_rows(shape, random):
    result = analyze(random.normal(size=shape), k_max=10)
    assert result.k == 1 and analysis_of(result).k_max == min(10, shape[0] - 1)


def test_sparse_blocks():
    blocks = [
        sparse.random_array((100, 1666 + (i < 2)), density=0.05, random_state=i) for i in range(3)
    ]
    result = analyze(sparse.block_diag(blocks))
    assert result.k == 3 and adjusted_rand_score(np.arange(300) // 100, result.labels) == 1


def test_sparse_data_is_never_dense(random):
    cells = random.integers(0, 10_000, (2, 50_000))
    matrix = sparse.coo_array((np.ones(50_000), cells), (10_000, 10_000))
    tracemalloc.start()
    prepare(matrix, DataOptions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 10_000**2 / 10


def test_penguins_follow_species():
    table = EXAMPLES["penguins"].table()
    result = analyze(table)
    assert result.k in (2, 3) and len(result.labels) == 344
    assert list(result.dataset.annotations) == ["species", "island", "sex", "year"]
    assert adjusted_rand_score(table["species"], result.labels) > 0.6


def answers(random):
    """Eight questions; each group has its own usual answer to each."""
    stray = random.random((150, 8)) < 0.1
    codes = np.where(stray, random.integers(0, 3, stray.shape), GROUPS[:, None])
    return pd.DataFrame(np.array(["red", "green", "blue"])[codes], columns=list("abcdefgh"))


def test_only_categories(random):
    result = analyze(answers(random))
    assert result.dataset.space.metric == "gower" and said(result, "Gower")
    assert result.k == 3 and adjusted_rand_score(GROUPS, result.labels) > 0.9


def test_mixed_columns_on_request():
    result = analyze(TABLE.assign(kind=np.array(list("aab"))[GROUPS]), metric="gower")
    assert result.k == 3 and result.columns == ["x", "y", "kind"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TABLE[:0], "no rows"),
        (TABLE[:1], "only one row"),
        (TABLE[[]], "no columns"),
        (pd.DataFrame({"id": range(30), "who": [f"p{i}" for i in range(30)]}), "no usable column"),
        (TABLE * np.nan, "no usable column.*empty"),
    ],
)
def test_nothing_to_cluster(data, cause):
    with pytest.raises(DataError, match=cause):
        analyze(data)


def test_equal_rows_are_one_cluster():
    result = analyze(np.ones((30, 3)))
    assert result.k == 1 and set(result.labels) == {0}


def by_ward(matrix):
    return analyze(matrix, metric="precomputed", algorithms="ward", criteria="mojena")


def test_euclidean_distances_give_the_ward_tree_of_the_rows():
    np.testing.assert_allclose(
        analysis_of(by_ward(squareform(pdist(X)))).fits["ward"].tree, ward(X), atol=1e-6
    )


def test_manhattan_distances_are_embedded_for_ward():
    matrix = squareform(pdist(X, "cityblock"))
    assert said(by_ward(matrix), "Ward", "embedding")
    assert analyze(matrix, metric="precomputed").k == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [(np.eye(150), "diagonal"), (np.tri(150, k=-1), "symmetric"), (np.eye(150) - 1, "negative")],
    ids=range(3),
)
def test_a_matrix_that_holds_no_distances(change, cause):
    with pytest.raises(DataError, match=cause):
        by_ward(squareform(pdist(X)) + change)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    arrays.arrays(
        float,
        st.tuples(st.integers(2, 14), st.integers(1, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3).map(float),
    )
)
def test_any_finite_table_gives_a_result_or_a_data_error(values):
    try:
        result = analyze(values, references=2, resamples=2)
    except DataError:
        return
    assert len(result.labels) == len(values) and result.labels.max() + 1 == result.k
