"""Roles, scaling, holes, metrics and new rows."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets, preprocessing
from sklearn.decomposition import PCA

from kdash import DataError
from kdash.core.options import OPTIONS
from kdash.data import DataOptions, prepare
from kdash.data.examples import EXAMPLES
from tests.support import b3, blobs

X, GROUPS = b3()
TABLE = pd.DataFrame(X, columns=["x", "y"])
RANDOM = np.random.default_rng(1)
WINE = datasets.load_wine().data


def prepared(data, **options):
    return prepare(data, DataOptions(**options))


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("a", RANDOM.permutation(150) + 1000, "name"),
        ("a", RANDOM.permutation(400)[:150], "name"),
        ("a", np.arange(150) * 100, "name"),
        ("CustomerID", RANDOM.integers(0, 10**9, 150), "name"),
        ("Unnamed: 0", np.sort(RANDOM.permutation(10**5)[:150]), "name"),
        ("a", [f"S-{i}" for i in range(150)], "name"),
        ("store_id", RANDOM.integers(0, 40, 150), "annotation"),
        ("storeid", RANDOM.integers(100, 140, 150), "annotation"),
        ("CUSTID", RANDOM.integers(10**5, 10**6, 150), "name"),
        ("invoiceno", RANDOM.integers(10**5, 10**6, 150), "name"),
        ("a", RANDOM.integers(2 * 10**9, 10**10, 150), "name"),
        ("a", [f"555 {i + 100} {i * 37 % 9000 + 1000}" for i in range(150)], "name"),
        ("Mobile", RANDOM.integers(10**6, 10**9, 150), "name"),
        ("icd9", RANDOM.choice(np.arange(250, 280) + 0.25, 150), "annotation"),
        ("joined", RANDOM.integers(44_000, 45_500, 150), "ignored"),
        ("order_date", RANDOM.uniform(44_000, 45_500, 150), "ignored"),
        ("purchased", RANDOM.integers(44_000, 45_500, 150), "ignored"),
        ("a", pd.date_range("2024", periods=150).strftime("%Y%m%d").astype(int), "ignored"),
        ("last_seen", RANDOM.uniform(16e11, 17e11, 150), "ignored"),
        ("arrival", [f"{8 + i % 5}:{i % 60:02}" for i in range(150)], "ignored"),
        ("5k", [f"{18 + i % 5}:{i % 60:02}" for i in range(150)], "feature"),
        ("time", [f"{s // 60}:{s % 60:02}" for s in RANDOM.integers(1200, 1900, 150)], "feature"),
        ("salary", RANDOM.integers(38_000, 48_000, 150), "feature"),
        ("output", RANDOM.normal(43_000, 1_500, 150).round(), "feature"),
        ("amountpaid", RANDOM.integers(10, 900, 150), "feature"),
        ("uric acid", RANDOM.integers(100, 900, 150), "feature"),
        ("cell count", RANDOM.integers(10**6, 10**7, 150), "feature"),
        ("zip", RANDOM.integers(10_000, 99_999, 150), "annotation"),
        ("Year", RANDOM.integers(1980, 2020, 150), "annotation"),
        ("a", RANDOM.choice([10, 20, 30], 150), "annotation"),
        ("a", RANDOM.random(150) < 0.5, "annotation"),
        ("a", pd.Categorical(RANDOM.integers(0, 20, 150)), "annotation"),
        ("cluster", GROUPS, "annotation"),
        ("class", GROUPS, "truth"),
        ("a", pd.date_range("2024", periods=150), "ignored"),
        ("a", pd.date_range("2024", periods=150).strftime("%d/%m/%Y"), "ignored"),
        ("timestamp", RANDOM.integers(16 * 10**8, 17 * 10**8, 150), "ignored"),
        ("a", [f"seen near post {i} at dusk" for i in range(150)], "ignored"),
        ("a", 7.0, "ignored"),
        ("a", np.where(GROUPS == 0, X[:, 0], np.nan), "ignored"),
        ("age", RANDOM.integers(18, 80, 150), "feature"),
        ("income", RANDOM.integers(10**4, 10**6, 150), "feature"),
        ("body mass index", RANDOM.integers(17, 40, 150), "feature"),
        ("years employed", RANDOM.integers(0, 40, 150), "feature"),
        ("target", RANDOM.normal(size=150), "feature"),
    ],
)
def test_a_column_is_guessed_and_the_guess_is_said(name, values, role):
    dataset = prepared(TABLE.assign(**{name: values}))
    assert dataset.roles[name].role == role
    assert (name in dataset.columns) == (role == "feature")
    assert role == "feature" or any(repr(name) in note for note in dataset.notes)


def test_unnamed_serials_are_ids_but_unnamed_measurements_are_not():
    large = RANDOM.integers(10**5, 10**8, (150, 2))
    assert prepared(np.column_stack([large[:, 0], X])).columns == [1, 2]
    assert prepared(np.column_stack([large, X])).columns == [0, 1, 2, 3]


def test_a_code_that_is_asked_for_is_a_number():
    table = TABLE.assign(hour=[f"{i % 24:02}" for i in range(150)])
    assert prepared(table).columns == ["x", "y"]
    dataset = prepared(table, columns=["hour"], scale="none")
    assert (
        dataset.space.X[:3, 0].tolist() == dataset.place(table[:3])[1].X[:, 0].tolist() == [0, 1, 2]
    )


@pytest.mark.parametrize(
    ("classes", "known"),
    [([-1, 1, 1], 2), ([-1, 0, 1], 3), ([-1, 1, 2], 3), (["-1", "+1", "+1"], 2)],
)
def test_minus_one_is_a_class(classes, known):
    dataset = prepared(TABLE.assign(c=np.array(classes)[GROUPS]), truth="c")
    assert len(dataset.classes) == known and dataset.truth.min() == 0


def test_unless_the_others_count_from_zero():
    dataset = prepared(TABLE, truth=np.where(np.arange(150) % 10, GROUPS, -1))
    assert dataset.classes == ("0", "1", "2") and "in 15 rows" in dataset.notes[-1]


def test_survey_answers_are_features_but_a_flag_beside_them_is_not():
    survey = pd.DataFrame(RANDOM.integers(1, 6, (150, 4)), columns=list("abcd"))
    assert prepared(survey.assign(age=X[:, 0], sex=GROUPS % 2)).columns == [*"abcd", "age"]


def test_dummy_columns_are_codes_but_many_independent_flags_are_data():
    dummies = pd.get_dummies(TABLE.assign(k=RANDOM.integers(0, 12, 150)), columns=["k"], dtype=int)
    assert prepared(dummies).columns == ["x", "y"]
    assert len(prepared(np.column_stack([X, RANDOM.integers(0, 2, (150, 12))])).columns) == 14


def test_the_user_overrules_every_guess():
    table = TABLE.assign(id=range(150), kind=GROUPS)
    dataset = prepared(table, roles={"id": "feature", "y": "name"}, truth="kind")
    assert dataset.columns == ["x", "id"] and dataset.truth.tolist() == GROUPS.tolist()
    assert prepared(table, columns=["kind", "x"]).columns == ["x", "kind"]
    dataset = prepared(table, annotation="y")
    assert dataset.columns == ["x"] and list(dataset.annotations) == ["y"]


def test_values_per_row_follow_the_index_and_the_usable_rows():
    table = TABLE.set_axis([f"r{i}" for i in range(150)]).mask(np.arange(150)[:, None] == [0, 0])
    truth = pd.Series(np.array(list("abc"))[GROUPS], table.index)
    dataset = prepared(table, truth=truth[::-1], annotation=[{"t", g} for g in truth])
    assert dataset.truth.tolist() == GROUPS[1:].tolist() and dataset.classes == ("a", "b", "c")
    assert dataset.annotations.iloc[-1, 0] == {"t", "c"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"annotation": "kinds"}, "no column 'kinds'. Did you mean 'kind'"),
        ({"columns": []}, "columns is empty"),
        ({"roles": {"x": "label"}}, "no role 'label'"),
        ({"truth": [1, 2]}, "values for 150 rows"),
        ({"scale": "z"}, "no scale 'z'"),
        ({"columns": ["x", "kind"], "metric": "cosine"}, "needs numbers.*'kind'"),
        ({"metric": "precomputed"}, "must be square"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(DataError, match=message):
        prepared(TABLE.assign(kind=list("ab") * 75), **options)


@pytest.mark.parametrize(
    ("data", "scale"),
    [
        (X, "none"),
        (blobs([(0, 0), (40, 0), (80, 0), (120, 0)])[0], "none"),
        (np.column_stack([X, RANDOM.normal(size=(150, 20))]), "none"),
        (np.vstack([X, [5000, 0]]), "none"),
        (datasets.load_iris().data, "none"),
        (datasets.load_digits().data, "none"),
        (np.array([[0, 0], [1, 1], [2, 0], [30, 1], [31, 0], [32, 2]]), "none"),
        (X * [1000, 1], "zscore"),
        (RANDOM.normal(size=(100, 300)) * np.r_[1000, np.ones(299)], "zscore"),
        (WINE, "zscore"),
        (datasets.load_breast_cancer().data, "zscore"),
        (EXAMPLES["penguins"].load(), "zscore"),
        (EXAMPLES["faithful"].load(), "zscore"),
    ],
    ids=lambda value: str(getattr(value, "shape", "")),
)
def test_automatic_scaling_leaves_a_common_unit_alone(data, scale):
    assert prepared(data).scale == scale


def test_one_mistyped_value_does_not_flatten_its_column():
    values = X * [1000, 1]
    values[0, 1] = 1e6
    assert prepared(values).space.X[1:].std(axis=0) == pytest.approx([1, 1], abs=0.02)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scale": "none"}, WINE),
        ({"scale": "zscore"}, (WINE - WINE.mean(axis=0)) / WINE.std(axis=0, ddof=1)),
        ({"scale": "range"}, preprocessing.minmax_scale(WINE)),
        ({"scale": "robust"}, preprocessing.robust_scale(WINE)),
        ({"scale": "none", "log": True}, np.log(WINE)),
        ({"scale": "none", "components": 3}, PCA(3).fit_transform(WINE)),
        (
            {"scale": "none", "transform": "whiten"},
            PCA(whiten=True, svd_solver="full").fit_transform(WINE),
        ),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_scalings_and_transforms_agree_with_scikit_learn(options, expected):
    np.testing.assert_allclose(prepared(WINE, **options).space.X, expected, atol=1e-6)


@pytest.mark.parametrize("values", [X + 1e9, X * 1e-12, X * 1e-200, X * 1e100], ids=range(4))
def test_extreme_magnitudes_survive_single_precision(values):
    distances = pdist(prepared(values).space.X.astype(np.float32))
    np.testing.assert_allclose(distances / distances.max(), pdist(X) / pdist(X).max(), atol=1e-5)


def test_filled_rows_land_in_a_real_cluster():
    values = X.copy()
    values[::4, 0] = (
        np.nan
    )  # y alone cannot tell two of the groups apart: a mean would fall between
    filled = prepared(values).space.X
    centres = np.array([X[g == GROUPS].mean(axis=0) for g in range(3)])
    assert np.linalg.norm(filled[:, None] - centres, axis=2).min(axis=1).max() < 4.5
    assert len(prepared(values, missing="drop").rows) == 112


def test_a_placeholder_counts_as_missing():
    dataset = prepared(TABLE.mask(RANDOM.random(X.shape) < 0.1, -999))
    assert dataset.space.X.min() > -10 and "-999 in 'x'" in dataset.notes[0]


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "correlation"])
def test_metrics_agree_with_scipy(metric):
    expected = squareform(pdist(WINE, metric.replace("manhattan", "cityblock")))
    space = prepared(WINE, metric=metric, scale="none").space
    np.testing.assert_allclose(space.distances(), expected, atol=1e-12)
    if metric != "manhattan":
        np.testing.assert_allclose(squareform(pdist(space.X)) ** 2, 2 * expected, atol=1e-12)


def test_a_row_without_direction_is_unusable():
    assert prepared(np.vstack([[0, 0], X]), metric="cosine").rows.tolist() == list(range(1, 151))


def test_gower_on_paper():
    size = pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True)
    table = pd.DataFrame({"x": [0, 2.5, 10], "colour": ["red", "red", "blue"], "size": size})
    distances = prepared(table, metric="gower").space.distances()
    assert squareform(distances) == pytest.approx(np.array([0.75, 3, 2.25]) / 3)


def test_similarities_and_the_forms_of_a_distance_matrix():
    square = squareform(pdist(X))
    names = [f"r{i}" for i in range(150)]
    for data, metric in [
        (X @ X.T, "similarity"),
        (pdist(X), "precomputed"),
        (np.tril(square), "precomputed"),
        (pd.DataFrame(square, names, names).reset_index(), "auto"),
    ]:
        np.testing.assert_allclose(
            prepared(data, metric=metric).space.distances(), square, atol=1e-6
        )


def test_columns_can_be_clustered():
    wide = pd.DataFrame(X.T, columns=[f"gene {i}" for i in range(150)]).assign(sample=["a", "b"])
    dataset = prepared(wide, cluster="columns")
    assert dataset.row_names(np.array([149])) == ["gene 149"]
    np.testing.assert_array_equal(dataset.space.X, X)


def test_a_wide_table_is_rotated_without_loss():
    values = RANDOM.normal(size=(20, 1500))[[*range(20), 0]]
    space = prepared(values).space
    assert space.p == 19 and space.distinct == 20
    np.testing.assert_allclose(pdist(space.X), pdist(values))


def test_sparse_components_agree_with_scikit_learn():
    blocks = sparse.block_diag(
        [sparse.csr_array(RANDOM.random((size, 40))) for size in (10, 20, 40)], "csr"
    )
    scores = prepared(blocks, components=2).space.X
    np.testing.assert_allclose(scores, PCA(2).fit_transform(blocks.toarray()), atol=1e-4)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (EXAMPLES["penguins"].table(), {}),
        (EXAMPLES["penguins"].table(), {"metric": "gower"}),
        (EXAMPLES["wine"].table(), {"log": True, "transform": "whiten"}),
        (EXAMPLES["wine"].table(), {"metric": "correlation"}),
        (
            sparse.random_array((60, 90), density=0.2, format="csr", random_state=0),
            {"scale": "zscore"},
        ),
    ],
    ids=range(5),
)
def test_new_rows_get_the_same_preparation(data, options):
    dataset = prepared(data, **options)
    rows, space = dataset.place(data[:12] if sparse.issparse(data) else data.iloc[:12, ::-1])
    assert rows.tolist() == dataset.rows[dataset.rows < 12].tolist()
    np.testing.assert_allclose(space.X, dataset.space.X[: len(rows)], atol=1e-9)


@pytest.mark.parametrize(
    ("usual", "cell", "value"),
    [
        ("{},25", "2,030", 2.03),
        ("{}.25", "2,030", 2030),
        ("1.{:03},5 €", "2.030", 2030),
        ("{}.5 kg", "7 kg", 7),
        ("{}.5", "007", 7),
        ("{}:30", "09:15", 555),
    ],
)
def test_a_new_cell_is_read_as_its_column_was(usual, cell, value):
    dataset = prepared(pd.DataFrame({"a": map(usual.format, range(40))}), scale="none")
    for others in ([], ["1.5"], ["1,5", "3 g", "refused", "n/a"]):
        assert dataset.place(pd.DataFrame({"a": [cell, *others]}))[1].X[0, 0] == value


def test_a_new_category_is_not_taken_for_a_number():
    table = pd.DataFrame({"a": ["1.10", "1.1", "x", "y"] * 10, "b": np.arange(40) ** 1.5})
    dataset = prepared(table, metric="gower")
    np.testing.assert_array_equal(dataset.place(table[:2])[1].X, dataset.space.X[:2])


@pytest.mark.parametrize("kind", [np.asarray, partial(pd.DataFrame, copy=False), sparse.csr_array])
def test_a_dataset_shares_no_memory_with_the_callers_data(kind):
    values, truth = X.copy(), GROUPS.copy()
    data = kind(values)
    dataset = prepared(data, truth=truth)
    (data.data if sparse.issparse(data) else values)[:] = truth[:] = 0
    source = dataset.source
    np.testing.assert_array_equal(
        source.sparse.toarray() if sparse.issparse(data) else source.table, X
    )
    np.testing.assert_array_equal(dataset.options.truth, GROUPS)


def test_new_rows_must_have_the_columns():
    with pytest.raises(DataError, match="lack 'y'"):
        prepared(TABLE).place(TABLE[["x"]])


def test_the_input_is_not_changed():
    table = (TABLE * [1000, 1]).assign(z=X[:, 0].astype(str)).mask(RANDOM.random((150, 3)) < 0.1)
    before = table.copy()
    prepared(table, log=True)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_load(name):
    assert prepared(EXAMPLES[name].load()).space.n >= 150


@pytest.mark.filterwarnings("error")
@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    arrays.arrays(float, arrays.array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=7)),
    st.sampled_from(list(OPTIONS["scale"].choices)),
    st.sampled_from(["auto"] * 5 + list(OPTIONS["metric"].choices)),
    st.sampled_from(["none"] * 2 + list(OPTIONS["transform"].choices)),
    st.booleans(),
)
def test_any_table_gives_a_finite_space_or_a_data_error(values, scale, metric, transform, log):
    try:
        dataset = prepared(values, scale=scale, metric=metric, transform=transform, log=log)
    except DataError:
        return
    assert dataset.space.X.shape == (len(dataset.rows), len(dataset.axes))
    assert np.isfinite(dataset.space.X).all() and np.isfinite(dataset.space.distances()).all()
