"""The user's estimators and functions."""

import threading
from functools import cache, partial, wraps

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kdash
from kdash.algorithms.choice import resolve_algorithms
from kdash.core.labels import adjusted_rand
from kdash.core.space import Space
from kdash.data import prepare
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import MemoryCache
from kdash.engine.options import split_options
from kdash.engine.run import run
from kdash.engine.runner import Runner
from tests.support import b3, blobs

X, GROUPS = b3()
COLUMN = 0


def analyzed(algorithms, data=X, k_max=4):
    return kdash.analyze(data, algorithms=algorithms, criteria="silhouette", k_max=k_max)


def key(choice):
    return resolve_algorithms(choice)[0].key


def ward(X, k):
    return AgglomerativeClustering(k).fit_predict(X)


def slices(X, k):
    return X[:, COLUMN].argsort().argsort() * k // len(X)


class Slicer(BaseEstimator):
    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X):
        return self

    def predict(self, X):
        return slices(X, self.n_clusters)


@pytest.mark.parametrize(
    "choice",
    [
        GaussianMixture(),
        make_pipeline(PCA(2), KMeans()),
        SpectralClustering(n_components=3, gamma=0.1),
        AgglomerativeClustering(metric="precomputed", linkage="average"),
        AgglomerativeClustering(None, distance_threshold=30),
        ward,
        lambda X, k: [f"group {label}" for label in ward(X, k)],
    ],
    ids=["mixture", "pipeline", "two k", "on distances", "own k", "function", "words"],
)
def test_it_is_accepted_and_left_unchanged(choice):
    before = repr(choice), set(vars(choice))
    result = analyzed(choice)
    assert result.k == 3
    assert adjusted_rand(result.labels.to_numpy(), GROUPS) == 1
    assert (repr(choice), set(vars(choice))) == before


def test_an_estimator_is_seeded_unless_it_has_a_seed():
    noise = Space(np.random.default_rng(0).random((100, 5)))

    def labels(seed, **parameters):
        (algorithm,) = resolve_algorithms(make_pipeline(KMeans(n_init=1, **parameters)))
        return list(algorithm.fit(noise, 4, seed).labels[4])

    assert labels(1) == labels(1) != labels(2)
    assert labels(1, random_state=7) == labels(2, random_state=7)


def test_a_failure_at_one_k_leaves_a_hole_that_is_explained():
    def moody(X, k):
        if k == 2:
            raise RuntimeError("not two.\nMore lines.")
        return {4: ward(X, 3), 5: [0, 1]}.get(k, ward(X, k))

    result = analyzed(moody, k_max=6)
    assert list(analysis_of(result).fits["moody"].ks) == [1, 3, 6, 7]
    assert "moody has no partition at k = 2: It raised RuntimeError: not two." in result.notes
    assert "moody has no partition at k = 4: It gave 3 clusters." in result.notes
    with pytest.raises(kdash.DataError, match="not one label for each of the 150 rows"):
        result.partition(5, "moody")


def test_one_that_always_fails_stops_no_other():
    result = analyzed([lambda X, k: 1 / 0, "ward"])
    assert result.k == 3
    assert (
        "ZeroDivisionError" in analysis_of(result).known_score("silhouette", "function").pick.reason
    )


def test_if_all_fail_there_is_no_answer():
    with pytest.raises(kdash.DataError, match=r"No algorithm gave a partition.*ZeroDivisionError"):
        analyzed(lambda X, k: 1 / 0)


def test_a_function_cannot_change_the_data():
    def in_place(X, k):
        labels = ward(X, k)
        X[:] = 0
        return labels

    assert analyzed(in_place).k == 3


def test_the_range_widens_to_the_k_an_estimator_finds():
    data, _ = blobs([(20 * (i % 4), 20 * (i // 4)) for i in range(13)], size=10, sd=0.3)
    result = kdash.analyze(data, algorithms=DBSCAN(eps=2), criteria="silhouette", scale="none")
    assert analysis_of(result).known_score("silhouette").pick.k == 13


def test_each_gets_a_name_of_its_own():
    choices = [KMeans(), KMeans(n_init=2), ward, "ward", "ward", {"mine": slices}]
    names = [algorithm.name for algorithm in resolve_algorithms(choices)]
    assert names == ["KMeans", "KMeans (2)", "ward (2)", "ward", "mine"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (PCA(), "PCA does not cluster"),
        (KMeans, r"KMeans\(\), not its class"),
        (["kmean"], "Did you mean 'kmeans'"),
        ([], "is empty"),
        (3, "this int is none of those"),
    ],
)
def test_what_is_no_algorithm_is_refused(choice, message):
    with pytest.raises(kdash.DataError, match=message):
        resolve_algorithms(choice)


def test_a_random_state_object_is_not_advanced():
    state = np.random.RandomState(0)
    analyzed(KMeans(random_state=state))
    assert state.rand() == np.random.RandomState(0).rand()


def test_different_code_parameters_or_closures_never_share_a_key():
    def closing_over(column):
        return lambda X, k: X[:, column] > 0

    def recursive(X, k):
        return recursive(X, k - 1) if k else X

    choices = [
        *(lambda X, k: X[:, 0] > 0, lambda X, k: X[:, 1] > 0, lambda X, k: X[:, 1] < 0),
        *(lambda X, k, j=0: X[:, j] > 0, lambda X, k, j=1: X[:, j] > 0),
        *(closing_over(0), closing_over(1), closing_over(np.arange(2)), recursive),
        *(cache(closing_over(0)), cache(closing_over(1))),
        *(wraps(np.sort)(closing_over(0)), wraps(np.sort)(closing_over(1))),
        *(partial(slices, k=1), partial(slices, k=2), Slicer(), Slicer().predict),
        *(KMeans(), KMeans(n_init=2), KMeans(init=np.eye(2)), KMeans(init=2 * np.eye(2))),
        make_pipeline(FunctionTransformer(lambda X: X + 1), KMeans()),
        make_pipeline(FunctionTransformer(lambda X: X + 2), KMeans()),
    ]
    keys = [key(choice) for choice in choices]
    assert len(set(keys)) == len(choices)
    assert keys == [key(choice) for choice in choices]


def test_a_changed_global_or_method_changes_the_key(monkeypatch):
    choices = slices, lambda X, k: slices(X, k), Slicer()
    before = set(map(key, choices))
    monkeypatch.setitem(globals(), "COLUMN", 1)
    assert before.isdisjoint(map(key, choices))
    before = key(Slicer())
    monkeypatch.setattr(Slicer, "predict", lambda self, X: X[:, 0] > 0)
    assert key(Slicer()) != before


def test_what_cannot_be_read_is_never_reused():
    lock = threading.Lock()

    def locked(X, k):
        with lock:
            return ward(X, k)

    assert key(locked) != key(locked)


def test_the_same_choice_reuses_its_results():
    memory, computed = MemoryCache(), []
    for _ in range(2):
        choices = [KMeans(n_init=2), lambda X, k: ward(X, k), GROUPS.copy()]
        data, spec, _ = split_options({"algorithms": choices, "criteria": "elbow", "k_max": 3})
        run(prepare(X, data), spec, runner := Runner(memory=memory))
        computed.append(runner.computed)
    assert computed[0] > computed[1] == 0
