import sys

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import kdash
from kdash.diagnostics.projections import offered
from kdash.engine.analysis import analysis_of
from tests.fields.making import vectors

QUICK = {"criteria": "silhouette", "k_max": 4}


def test_umap_keeps_groups_apart(monkeypatch):
    rows, groups = vectors(24, 8)
    result = kdash.analyze(rows + 20 * np.eye(4, 8)[groups % 2], **QUICK)
    with monkeypatch.context() as patched:  # compiling takes half a minute, and 24 rows need none
        patched.setattr(numba.config, "DISABLE_JIT", True)
        import umap  # noqa: F401
    points = kdash.diagnostics.scatter(result, projection="umap")
    assert silhouette_score(points[["x", "y"]], groups % 2) > 0.5


def test_umap_is_offered_only_if_installed(monkeypatch):
    result = kdash.analyze(vectors()[0], **QUICK)
    assert "umap" in offered(analysis_of(result))
    monkeypatch.setitem(sys.modules, "umap", None)
    assert "umap" not in offered(analysis_of(result))
    with pytest.raises(kdash.DataError, match=r"pip install 'kdash\[umap\]'"):
        kdash.plots.scatter(result, projection="umap")


def test_columns_that_draw_the_rows_are_drawn_and_not_clustered():
    table = pd.DataFrame(vectors(size=7)[0], columns=[*"abcde", "UMAP_1", "UMAP_2"])
    result = kdash.analyze(table, **QUICK)
    assert result.columns == list("abcde")
    np.testing.assert_array_equal(kdash.diagnostics.scatter(result)[["x", "y"]], table.iloc[:, 5:])
