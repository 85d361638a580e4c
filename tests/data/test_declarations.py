"""Files that say what their columns are."""

import numpy as np
import pandas as pd
import pytest

from kdash import DataError
from kdash.data import DataOptions, prepare
from tests.data.saving import opened, saved
from tests.support import b3

X, GROUPS = b3()
X = X.round(3)


def roles_of(content, **options):
    dataset = prepare(opened(content), DataOptions(**options))
    assert len(dataset.table) == 150
    return {column: role.role for column, role in dataset.roles.items()}, dataset


def test_arff():
    head = (
        "% made up, with commas\n@RELATION 'dots'\n\n@attribute 'petal width' REAL\n"
        "@Attribute\tv\tnumeric\n@attribute site {10,20,30,40,50,60,70,80,90,100,110,120}\n"
        "@attribute who string\n@attribute kind{1, 2, 3}\n@data\n% remark\n"
    )
    rows = [
        f"{u}, {v}, {i % 12 + 1}0, 'O\\'Neil, no. {i}', {g + 1}"
        for i, ((u, v), g) in enumerate(zip(X, GROUPS, strict=True))
    ]
    rows[1] = '?,2,10,"b c",1,{0.5}'
    rows[2] = "{1 7.5, 3 'x y', 4 2}"
    roles, dataset = roles_of(head + "\n".join(rows))
    assert list(roles) == ["petal width", "v", "site", "who", "kind"]
    assert dataset.columns == ["petal width", "v"] and roles["kind"] == "truth"
    assert dataset.table.iloc[0].tolist() == [*X[0], "10", "O'Neil, no. 0", "1"]
    assert np.isnan(dataset.table.iloc[1, 0]) and dataset.table.iloc[1, 3] == "b c"
    assert dataset.table.iloc[2].tolist() == [0, 7.5, "10", "x y", "2"]
    with pytest.raises(DataError, match=r"Line 12 has 2 cells.*5 attributes"):
        opened(head + rows[0] + "\n1,2\n")


ORANGE = "".join(
    f"{u}\t{v}\t{i % 4}\t{i % 15}\t{u * 7}\t{v * 9}\t{g}\n"
    for i, ((u, v), g) in enumerate(zip(X, GROUPS, strict=True))
)


@pytest.mark.parametrize(
    "head",
    [
        "u\tv\tn\tsite\tm\tw\tkind\nc\tcontinuous\tc\td\tc\tc\t0 1 2\n"
        "\t\t\t\tmeta\tignore\tclass\n",
        "C#u\tv\tC#n\tD#site\tmC#m\ti#w\tcD#kind\n",
    ],
    ids=["three rows", "prefixes"],
)
def test_orange(head):
    roles = dict.fromkeys("uvn", "feature") | {"site": "annotation", "m": "annotation"}
    assert roles_of(head + ORANGE)[0] == roles | {"w": "ignored", "kind": "truth"}
    assert roles_of(head + ORANGE, roles={"w": "feature"})[0]["w"] == "feature"


def test_orange_without_flags():
    body = "".join(f"{u}\t{v}\n" for u, v in X)
    assert roles_of(f"u\tv\nc\tc\n\t\n{body}")[0] == {"u": "feature", "v": "feature"}


def test_a_quiz_is_not_oranges():
    rows = ["c,d,c", "c,c,c", *["a,b,d", "b,c,a"] * 10]
    assert len(opened("\n".join(["q1,q2,q3", *rows])).table) == 22


def qualtrics(header_rows):
    random = np.random.default_rng(0)
    wording = {
        "StartDate": "Start Date",
        "Progress": "Progress",
        "Duration (in seconds)": "Duration (in seconds)",
        "ResponseId": "Response ID",
        "LocationLatitude": "Location Latitude",
        "Q1_Page Submit": "Timing - Page Submit",
        **{f"Q{i}": f"Say how much,\nfrom 1 to 5 ({i})" for i in range(2, 5)},
    }
    cells = [
        [
            "2024-01-05 10:00:00",
            *random.integers(50, 900, 2),
            f"R_{i}x",
            *random.random(2) * 50,
            *answers,
        ]
        for i, answers in enumerate(random.integers(1, 6, (150, 3)))
    ]
    imports = [f'{{"ImportId":"QID{i}"}}' for i in range(9)]
    return pd.DataFrame([list(wording.values()), imports][: header_rows - 1] + cells, None, wording)


@pytest.mark.parametrize(
    "content",
    [
        *(qualtrics(rows).to_csv(index=False) for rows in (1, 2, 3)),
        qualtrics(3).to_csv(index=False, sep="\t").encode("utf-16"),
        saved(qualtrics(2).to_excel, index=False, engine="xlsxwriter"),
    ],
    ids=["one row", "two", "three", "tsv", "xlsx"],
)
def test_qualtrics(content):
    roles, dataset = roles_of(content)
    assert dataset.columns == ["Q2", "Q3", "Q4"] and roles["ResponseId"] == "name"
    assert not dataset.caveat


def test_places_are_metadata_only_in_a_survey():
    table = pd.DataFrame(X, columns=["LocationLatitude", "LocationLongitude"])
    assert len(roles_of(table.assign(Progress=X[:, 0] ** 2).to_csv(index=False))[1].columns) == 3
