import html

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kdash
from kdash import plots
from kdash.core.text import escape
from kdash.errors import NotApplicable
from kdash.plots import theme
from tests.support import b3


@pytest.fixture(scope="module")
def result():
    table = pd.DataFrame(b3()[0], columns=["{a} $$b$$", "<i>"])
    return kdash.analyze(table, criteria="silhouette", k_max=5, references=3, resamples=4)


@pytest.mark.parametrize("name", ["elbow", "gap", "silhouette", "dendrogram", "consensus"])
def test_each_plot_renders_even_if_the_result_lacks_its_evidence(result, name):
    drawn = hv.render(getattr(plots, name)(result))
    sources = [model for model in drawn.references() if hasattr(model, "column_names")]
    assert any(len(column) for source in sources for column in source.data.values())


def test_the_scatter_shows_each_cluster_in_its_colour_under_literal_axes(result):
    scatter = plots.scatter(result, k=4)
    assert [len(layer) for layer in scatter] == list(np.bincount(result.partition(4)))
    drawn = hv.render(scatter)
    assert [r.glyph.fill_color for r in drawn.renderers] == list(theme.PALETTE[:4])
    assert drawn.xaxis.axis_label.replace("\u2060", "") == "{a} $$b$$"
    assert "$$" not in drawn.xaxis.axis_label


def test_a_curve_holds_the_results_values(result):
    line = next(iter(plots.curve(result, "silhouette")))
    assert np.array_equal(line.dimension_values(1), result.curves["value"])


def test_a_picture_that_does_not_exist_says_why(result):
    with pytest.raises(NotApplicable, match="k = 2"):
        plots.silhouette(result, k=1)
    with pytest.raises(kdash.DataError, match="k = 40"):
        plots.scatter(result, k=40)


def test_thirty_clusters_have_thirty_colours_packed_or_not():
    packed = theme.cluster_colours(np.arange(-1, 30))
    assert [f"#{c >> 8:06x}" for c in packed] == [theme.cluster_colour(c) for c in range(-1, 30)]
    assert len(set(packed)) == 31


@given(st.text("<>&\"'*_[]()$\\{}`!: a"))
def test_escaped_text_has_no_markup_and_reads_the_same(text):
    escaped = escape(text)
    assert not set(escaped) & set("<>\"'*_[]$\\`")
    assert html.unescape(escaped).replace("\u2060", "") == text
