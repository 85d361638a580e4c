"""For every strategy, the procedure that a result names gives the labels that it reports."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

import kdash
from kdash.core.labels import adjusted_rand, by_size
from kdash.core.registry import CRITERIA
from kdash.engine.analysis import analysis_of
from kdash.engine.cache import SHARED
from kdash.engine.partition import Partition
from kdash.export.paragraph import methods_paragraph
from tests.support import REFERENCE, b3, blobs

X, GROUPS = b3()
HIDDEN = np.c_[blobs([[0], [9], [18]], 400)[0], np.random.default_rng(1).normal(0, 4, (1200, 6))]
TOUCHING = kdash.datasets.make_clusters(300, 4, 5, overlap=0.05)[0]
MERGING, TEST = "from Valley merging (Magland & Barnett, 2015", "were tested as they are"
# The data, the options, the algorithm to be named, and words of the paragraph.
CASES = {
    "rings": (kdash.example("rings"), {}, "valley_merge", MERGING),
    "wine": (kdash.example("wine"), {}, "valley_merge", MERGING),
    "overlapping": (blobs([(0, 0), (3, 0)], 1000)[0], {}, "valley_merge", MERGING),
    "sampled": (HIDDEN, {"max_rows": 300}, "valley_merge", "a sample of 300"),
    "repeated rows": (np.repeat(X[::50], 9, 0), {}, "valley_merge", "No test for clusters"),
    "cut short": (X, {"k_max": 2}, "valley_merge", "It found 3 clusters"),
    "forced": (X[:50], {"k_min": 2}, "ensemble", "came from Ensemble (Strehl & Ghosh, 2002"),
    "split": (X, {"k_min": 4}, "valley_merge", "splits them by k-means"),
    "agreed": (TOUCHING, {"algorithms": "ensemble"}, "ensemble", "same margins"),
    "classes": (pd.read_csv(REFERENCE / "latent_carcinoma.csv"), {}, "latent_class", "lowest BIC"),
    "pam": (X, {"algorithms": "pam"}, "pam", f"1990; Schubert & Rousseeuw, 2019) at each k {TEST}"),
    "two": (kdash.example("rings"), {"algorithms": ["kmeans", "single"]}, "single", TEST),
    "own": (X, {"algorithms": KMeans(n_init=3)}, "KMeans", TEST),
    "a criterion": (X, {"criteria": "mojena"}, "ward", "is the pick of Mojena"),
    "a vote": (X, {"criteria": ["bic", "icl"]}, "mixture", "one vote for each family"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_algorithm_named_gives_the_labels(case):
    data, options, name, words = CASES[case]
    result = kdash.analyze(data, **options)
    assert result.algorithm == name and result.k > 1
    for answer in (result, *result.alternatives):
        assert result.partition(answer.k, answer.algorithm).equals(answer.labels)

    # On its own, with no engine, verdict or cache around it.
    analysis = analysis_of(result)
    SHARED.clear()
    alone = analysis.spec.configured(analysis.algorithms[name]).fit(analysis.space, result.k, 0)
    np.testing.assert_array_equal(
        by_size(alone.labels[result.k]), by_size(Partition.of(result).labels)
    )

    paragraph = methods_paragraph(Partition.of(result))
    assert words in paragraph
    assert f"We report {result.k} clusters from {analysis.label(name)}," in paragraph
    assert ("merges the pieces" in paragraph) == (
        "valley_merge" in analysis.fits and case != "repeated rows"
    )


@pytest.mark.parametrize("options", [{}, {"min_size": 60}, {"max_rows": 200, "seed": 3}])
@pytest.mark.parametrize("example", ["nested", "noise", "hidden"])
def test_naming_both_searches_gives_the_default_answer(example, options):
    table = kdash.example(example)
    default, named = (
        kdash.analyze(table, algorithms=a, **options) for a in (None, ["valley_merge", "ensemble"])
    )
    assert named.labels.equals(default.labels) and named.confidence == default.confidence
    assert named.row_confidence.equals(default.row_confidence)


def test_valley_merge_can_be_judged_and_resampled_like_any_algorithm():
    result = kdash.analyze(X, algorithms="valley_merge", criteria="pac", resamples=3, k_max=3)
    assert result.curves.set_index("k")["value"][3] == 0


def test_the_paragraph_gives_every_changed_rule_and_limit():
    changed = {"gap_rule": "firstmax", "mojena_constant": 1.25, "gap_box": "uniform", "log": True}
    result = kdash.analyze(X + 9, min_size=5, annotation=GROUPS, **changed)
    paragraph = methods_paragraph(Partition.of(result))
    for words in (
        *(f"{n} = {value}" for n, value in changed.items()),
        "under 5 rows",
        "annotation",
    ):
        assert words in paragraph
    assert "differed" not in methods_paragraph(Partition.of(kdash.analyze(X)))


def test_the_paragraph_tells_criteria_that_decided_from_those_added_later():
    result = kdash.extend(kdash.analyze(X, criteria="silhouette"), criteria="dunn")
    decided, compared = methods_paragraph(Partition.of(result)).split("For comparison only")
    assert "Silhouette (Rousseeuw" in decided and "Dunn" not in decided and "Dunn" in compared


def test_no_behaviour_hangs_on_the_heading_of_a_family(monkeypatch):
    asked = {"criteria": ["adjusted_rand", "silhouette"], "truth": np.minimum(GROUPS, 1)}
    before = kdash.analyze(X, **asked).k, list(kdash.score(X, GROUPS).index)
    for name, each in CRITERIA.items():
        monkeypatch.setitem(CRITERIA, name, replace(each, family=each.family.upper()))
    assert (kdash.analyze(X, **asked).k, list(kdash.score(X, GROUPS).index)) == before
    assert before[0] == 3 and len(kdash.plots.picks(kdash.analyze(X, **asked)))


def test_equal_labels_reach_the_same_rows_whatever_array_holds_them():
    answer = Partition.of(kdash.analyze(HIDDEN, max_rows=300))
    copy = replace(answer, labels=answer.labels.copy())
    np.testing.assert_array_equal(copy.on_table, answer.on_table)
    assert adjusted_rand(copy.on_table, np.arange(1200) // 400) > 0.98


def test_a_criterion_that_must_pick_claims_no_groups_in_noise():
    result = kdash.analyze(kdash.example("noise"), criteria="silhouette")
    assert repr(result).startswith(f"{result.k} parts, as picked, without clear gaps")
