"""Work on whole columns gives what Python's and NumPy's plain ways give, cell by cell."""

import csv
from io import BytesIO, StringIO

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from kdash.data.readers import strings
from kdash.data.readers.source import Dialect
from kdash.data.readers.values import column_ends, holed_rows
from kdash.data.writers import write_text


@given(
    st.lists(st.tuples(st.text('ab ,;"\n\té', max_size=4), st.floats(allow_nan=False)), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
)
def test_text_is_written_as_python_writes_it(rows, separator, encoding):
    rows = [(*row, i) for i, row in enumerate(rows)]
    header, ours, theirs = ["a, b", 'say "x"', "n"], BytesIO(), StringIO()
    write_text(
        pd.DataFrame(rows, columns=header), ours, Dialect(separator, "\n", encoding), ".", True
    )
    csv.writer(theirs, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    assert ours.getvalue() == theirs.getvalue().encode(encoding)


@given(
    st.lists(st.text("07,. \u00a0é", max_size=3), max_size=6),
    st.sampled_from([pa.string(), pa.large_string()]),
)
def test_the_bytes_of_a_slice_tell_of_its_own_cells(cells, kind):
    text = pa.array(["9,9x", *cells, "x9"], kind)[1:-1]
    assert not strings.holds(text, "x9")
    assert strings.holds(text, ",") == ("," in "".join(cells))
    assert strings.joined(text).to_pylist() == ["".join(cells)]
    assert strings.trimmed(text).to_pylist() == [cell.strip() for cell in cells]
    assert strings.with_points(text).to_pylist() == [cell.replace(",", ".") for cell in cells]
    assert (strings.digit_at(text, 0) == 0).tolist() == [cell[:1] == "0" for cell in cells]
    assert (strings.digit_at(text, -1) <= 9).tolist() == [cell[-1:].isdigit() for cell in cells]


@given(st.integers(1, 600), st.sampled_from([1, 3, 300]), st.sampled_from("CF"))
def test_the_ends_of_columns_and_the_rows_with_holes(rows, width, order):
    values = np.array(np.random.default_rng(rows).normal(size=(rows, width)), order=order)
    values[values > 1] = np.nan
    table = pd.DataFrame(values)
    np.testing.assert_array_equal(column_ends(values), [table.min(), table.max()])
    np.testing.assert_array_equal(holed_rows(values), table.index[table.isna().any(axis=1)])
