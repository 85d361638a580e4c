"""The body of a text file goes to pyarrow in blocks, which must change nothing."""

from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdash.data import Upload, read
from kdash.data.readers import delimited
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
def test_blocks_give_what_reading_row_by_row_gives(odd, newline, size, ended):
    lines = list(PLAIN)
    for place, line in sorted(odd, reverse=True):
        lines.insert(place, line)
    content = (newline.join([HEADER, *lines]) + newline * ended).encode()
    with patch.object(delimited, "_BLOCK_LINES", size):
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
