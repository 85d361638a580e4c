import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from kdash.kernels.shapes import curved_share, discriminant_positions, hollow_share
from kdash.kernels.valleys import deepest_valley

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("p", [1, 3, 40])
def test_positions_equal_ridge_regressions_that_leave_a_row_out(p):
    first, second = RANDOM.normal(size=(12, p)), RANDOM.normal(1, 2, (18, p))
    X, side = np.r_[first, second], np.repeat([-18 / 30, 12 / 30], [12, 18])
    X -= X.mean(axis=0)
    within = sum(np.sum((rows - rows.mean(axis=0)) ** 2) for rows in (first, second))
    model = Ridge(within / 30, fit_intercept=False)
    expected = [
        model.fit(np.delete(X, i, 0), np.delete(side, i)).predict(X[[i]])[0] for i in range(30)
    ]
    assert discriminant_positions(first, second) == pytest.approx(expected, abs=1e-5)


def test_an_arc_is_curved_a_ring_is_hollow_and_a_blob_is_neither():
    angle = RANDOM.uniform(0, 2 * np.pi, 200)
    ring, arc = (np.array([np.cos(a), np.sin(a)]) for a in (angle, angle / 3))
    blob = RANDOM.normal(size=(2, 200)) * [[3], [1]]
    assert curved_share(arc) > 0.95 and curved_share(blob.copy()) < 0.1
    assert hollow_share(ring, 48, 5, 1.5) > 0.5 and hollow_share(blob, 48, 5, 1.5) < 0.1


@given(st.lists(st.integers(-5, 5) | st.floats(-1e6, 1e6), min_size=1, max_size=30))
def test_rows_have_no_valley_against_themselves_and_are_cut_at_their_median(values):
    positions = np.array(values, dtype=float)
    assert deepest_valley(positions, positions, 60, 8, (2, 3)) == (0, 1, 0.5, np.median(values))
    assert positions.tolist() == values
