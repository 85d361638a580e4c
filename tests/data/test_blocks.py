"""The body of a text file goes to pyarrow in blocks, which must change nothing."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kdash.data import Upload, read
from kdash.data.readers import columns, delimited, numbers
from kdash.data.readers.layout import Layout
from kdash.errors import DataError

HEADER = "name,x,y"
PLAIN = [f"r{i},{i}.5,{i % 7}" for i in range(260)]
ODD = [
    *(
        "",
        " ",
        ",,",
        HEADER,
        "# a comment",
        "# a,b,c",
        "// note,,",
        "Source: a survey,,",
        "short,1",
    ),
    *("a,1,2,3", "a,1,2,", '"two\nlines",1,2', 'a,1,"2\n"', '"a ""b"", c",1,2', '5" disk,1,2'),
    *('"open,1,2', 'a,1,"2', '"a"b,1,2', "\ufeffa,1,2", "only a name,,", "a,NA,", "007,03,1e2"),
]


def outcome(content):
    try:
        source = read(Upload("table.csv", content))
    except DataError as error:
        return str(error)
    return source.as_given().to_csv(), source.table.to_csv(), source.notes


@given(
    st.lists(st.tuples(st.integers(195, 260), st.sampled_from(ODD)), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([1, 2, 7, 100]),
    st.booleans(),
)
@example([(199, "")], "\n", 1, False)  # a block that starts with a blank line
def test_blocks_give_what_reading_row_by_row_gives(odd, newline, size, ended):
    lines = list(PLAIN)
    for place, line in sorted(odd, reverse=True):
        lines.insert(place, line)
    content = (newline.join([HEADER, *lines]) + newline * ended).encode()
    with patch.multiple(delimited, _BLOCK_LINES=size, _FEW_LINES=10, _THREAD_BYTES=200):
        in_blocks = outcome(content)
    with patch.object(delimited, "_split", lambda *lines: None):
        assert in_blocks == outcome(content)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_plain_body_is_not_read_row_by_row(separator):
    table = pd.DataFrame({"name": [f"a{separator} {i}" for i in range(900)], "x": range(900)})
    content = table.assign(y=0.5).to_csv(index=False, sep=separator).encode()
    with patch.object(Layout, "_may_be_footnote", autospec=True, return_value=False) as looks:
        source = read(Upload("table.csv", content))
    assert looks.call_count < 210
    assert source.table["name"].tolist() == table["name"].tolist()


CELLS = ["1", "-20", "+3", "2.5", "2,5", "1.234", "1,234", "1e3", "007", "0x1", "5.", "inf", "1-2"]


@given(
    st.lists(st.sampled_from([*CELLS, "", "NA", "?", "-", "word"]), min_size=2, max_size=6),
    st.sampled_from(["1", "1.5", "1,5"]),
)
def test_casting_a_column_with_holes_gives_what_the_patterns_give(cells, beside):
    content = "\n".join(["x;y", *(f"{cell};{beside}" for cell in cells * 2)]).encode()
    cast = outcome(content)
    with patch.object(numbers, "_with_holes", return_value=None):
        assert cast == outcome(content)


@pytest.mark.parametrize(
    ("cells", "are_numbers"),
    [
        ([f"id {i}" for i in range(3_000)], False),
        ([f"w{i}" for i in range(500)] + [f"{i} kg" for i in range(2_500)], True),
        (["refused"] * 2_989 + [str(i) for i in range(11)], True),
        ([""] * 2_999 + ["$5"], True),
    ],
)
def test_a_long_column_is_not_judged_by_its_top(cells, are_numbers):
    with patch.object(columns, "_LONG", 0):
        source = read(pd.DataFrame({"x": cells}))
    assert pd.api.types.is_numeric_dtype(source.table["x"]) == are_numbers
    assert source.as_given()["x"].tolist() == cells


@pytest.mark.parametrize("scanned", [7, 2**18])
@pytest.mark.parametrize(("last", "name"), [(' "a, b"', "a, b"), ('"a, ""b"""', 'a, "b"')])
def test_a_space_before_a_quote_counts_only_outside_quotes(scanned, last, name):
    lines = ["x,y,name", *(f'{i},{i}.5,"r, {i}"' for i in range(30)), "1,2, c", f"1,2,{last}"]
    with patch.object(delimited, "_SCANNED_BYTES", scanned):
        table = read(Upload("table.csv", "\n".join(lines).encode())).table
    assert table["name"].tolist()[-2:] == ["c" if last[0] == " " else " c", name]
    assert np.array_equal(table["x"][:30], range(30))
