import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import silhouette_samples

from kdash.algorithms.linkage import cut_tree
from kdash.core.pca import principal_axes, principal_scores
from kdash.core.records import NOISE
from kdash.diagnostics.clusters import Widths, heatmap
from kdash.diagnostics.projections import Histogram, Points, separating_plane, thinned
from kdash.plots.live.scatter import inside
from kdash.plots.shapes import blades, outline, whole_ticks
from tests.support import b3, blobs


@pytest.mark.parametrize("shape", [(60, 5), (12, 40)])
def test_principal_components_equal_scikit_learns(shape):
    X = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    scores, scatter = principal_scores(X)
    theirs = PCA(2).fit(X)
    axes = principal_axes(X - X.mean(axis=0))[1]
    assert np.allclose(np.abs(axes[:, :2]), np.abs(theirs.components_.T))
    assert np.allclose(np.abs(scores[:, :2]), np.abs(theirs.transform(X)))
    assert np.allclose(scatter[:2] / scatter.sum(), theirs.explained_variance_ratio_)


def test_the_first_separating_axis_is_fishers():
    X, labels = blobs([(0, 0, 0), (0, 0, 4)], size=100)
    X[:, 0] *= 20
    ours = separating_plane(principal_scores(X)[0], labels)
    theirs = LinearDiscriminantAnalysis().fit_transform(X, labels)
    assert abs(np.corrcoef(ours[:, 0], theirs[:, 0])[0, 1]) > 0.999


def test_a_lasso_takes_the_rows_inside_it_drawn_or_not():
    xy = np.vstack([np.random.default_rng(0).uniform(size=(500, 2)), [np.nan, 0.1]])
    caught = inside(Points(xy, np.arange(10)), np.array([0, 1, 0]), np.array([0, 0, 1]))
    assert np.array_equal(caught, np.flatnonzero(xy.sum(axis=1) < 1))


def test_thinning_keeps_a_rare_group():
    groups = np.repeat([0, 1], [200_000, 12])
    kept = np.bincount(groups[thinned(groups, 5000)])
    assert kept[1] == 12
    assert 4700 < kept[0] < 5300


def test_the_tree_has_scipys_order_and_each_height_names_its_cut():
    linkage = hierarchy.linkage(b3()[0], "ward")
    tree, cuts = outline(linkage, 3.0, limit=30), cut_tree(linkage, 12)
    assert list(tree.order) == hierarchy.dendrogram(linkage, no_plot=True)["leaves"]
    assert len(tree.x) == 2 * 30 + 1
    for k in range(1, 13):
        height = tree.cut_height(k)
        assert tree.k_at(height) == hierarchy.fcluster(linkage, height, "distance").max() == k
        assert set(tree.clusters(cuts[k], k)) - {NOISE} == set(range(k))
    branch = tree.branch_at(0.5, tree.cut_height(3))
    assert np.array_equal(branch, np.flatnonzero(cuts[3] == cuts[3][tree.order[0]]))


def test_a_silhouettes_area_is_the_sum_of_its_widths():
    X, labels = b3()
    widths = silhouette_samples(X, labels)
    drawn = blades(Widths(widths, labels))
    for cluster, (xs, ys) in enumerate(zip(drawn.xs, drawn.ys, strict=True)):
        assert np.trapezoid(xs, ys) == pytest.approx(widths[labels == cluster].sum(), rel=1e-5)
    assert set(drawn.between(0, 9.5)) == set(np.argsort(-widths[:50])[:10])


def test_a_stable_partition_gives_two_solid_blocks():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1], [300, 100]))
    drawn = heatmap(np.arange(400), np.tile(labels, (5, 1)).astype(np.int16))
    cells = labels[drawn.order][:: 400 // len(drawn.image)]
    assert np.count_nonzero(np.diff(cells)) == 1
    assert np.array_equal(drawn.image, 255 * (cells[:, None] == cells))


def test_a_histogram_counts_every_row_and_finds_the_boundary():
    bins = Histogram(np.array([0, 1, 2, 6, 7, np.nan]), np.linspace(0, 7, 4), "x")
    labels = np.array([0, 0, 0, 1, 1, 1])
    bars = bins.bars(labels)
    assert np.sum(bars["top"] - bars["bottom"]) == 5
    assert list(bins.boundaries(labels)) == [4]


def test_ticks_of_k_are_few_and_whole():
    assert whole_ticks(np.arange(2, 7)) == [2, 3, 4, 5, 6]
    assert whole_ticks(np.arange(1, 41)) == [5, 10, 15, 20, 25, 30, 35, 40]
