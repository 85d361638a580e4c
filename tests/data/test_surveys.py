"""Worded answers, and codes for no answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

import kdash
from kdash.data import DataOptions, prepare
from kdash.data.readers.answers import scale_of
from kdash.diagnostics.profiles import coded
from kdash.engine.analysis import analysis_of
from tests.data.saving import opened

SCALES = [
    "No/Yes",
    "FALSE/TRUE",
    "nein/ja",
    "Strongly disagree/Disagree/Neither agree nor disagree/Agree/Strongly agree",
    "Disagree strongly/Disagree a little/Neutral/Agree a little/Agree strongly",
    "strongly disagree/disagree/somewhat disagree/undecided/somewhat agree/agree/strongly agree",
    "Very dissatisfied/Somewhat dissatisfied/Neutral/Somewhat satisfied/Very satisfied",
    "Extremely unlikely/Unlikely/Likely/Extremely likely",
    "Not at all important/Not very important/Moderately important/Important/Very important",
    "Not at all/Slightly/Moderately/Very/Extremely",
    "None at all/A little/A moderate amount/A lot/A great deal",
    "Very poor/Poor/Fair/Good/Very good/Excellent",
    "Very low/Low/Medium/High/Very high",
    "None/Mild/Moderate/Severe",
    "Definitely not/Probably not/Might or might not/Probably yes/Definitely yes",
    "Never/Rarely/Sometimes/Often/Always",
    "Almost never/Seldom/Occasionally/Frequently/Very often/All the time",
    "Not at all/Several days/More than half the days/Nearly every day",
    "Never/Once a year/Every three months/Once a month/Once a week/More than once a week",
    "Less than once a month/Monthly/2-3 times a month/Weekly/A few times a week/Every day",
    "Stimme gar nicht zu/Stimme eher nicht zu/Teils-teils/Stimme eher zu/Stimme voll zu",
    "Pas du tout d'accord/Plutôt pas d'accord/Plutôt d'accord/Tout à fait d'accord",
    "Muy en desacuerdo/En desacuerdo/Ni de acuerdo ni en desacuerdo/De acuerdo/Muy de acuerdo",
    "1 Very well/2 Quite well/3 Not very well/4 Not at all well",
    "1 - Huono/2/3/4/5 - Hyvä",
    "Cold (1)/Mild (2)/Hot (3)",
    "I hate it!-2/-1/0/+1/I love it!+2",
    "Strongly disagree/2/3/4/Strongly agree",
]


def prepared(data, **options):
    return prepare(data, DataOptions(**options))


def camps(levels, seed=0, items=8):
    """Two camps' answers as positions on a scale, their ages, and the camps."""
    random = np.random.default_rng(seed)
    groups = random.integers(0, 2, 200)
    leaning = np.where(groups[:, None] == 1, 0.8, 0.2) + random.normal(0, 0.2, (200, items))
    positions = np.clip(leaning * levels, 0, levels - 1).astype(int)
    return pd.DataFrame(positions).add_prefix("Q"), random.integers(18, 66, 200), groups


@pytest.mark.parametrize("scale", SCALES)
def test_words_are_clustered_just_as_their_codes(scale):
    words = np.array(scale.split("/"))
    codes, age, _ = camps(len(words))
    worded = codes.map(words.__getitem__).assign(Age=age).to_csv(index=False)
    given, expected = prepared(opened(worded)), prepared(codes.assign(Age=age))
    assert given.columns == expected.columns == [*codes, "Age"]
    np.testing.assert_allclose(given.space.X, expected.space.X, atol=1e-9)


@pytest.mark.parametrize(
    "levels",
    [
        "Male/Female",
        "Adelie/Gentoo/Chinstrap",
        "Site 1/Site 2/Site 3",
        "1 room/2 rooms/3 rooms",
        "A1/B2/C3",
        "North/South/No/Very",
        "18-24/25-34/35+",
    ],
)
def test_other_categories_have_no_order(levels):
    assert scale_of(pd.Series(levels.split("/") * 10)) is None


@pytest.mark.parametrize("scale", ["No/Yes", SCALES[3]])
def test_one_age_column_does_not_push_out_a_survey(scale):
    words = np.array(scale.split("/"))
    codes, age, groups = camps(len(words))
    result = kdash.analyze(codes.map(words.__getitem__).assign(Age=age, sex=["m", "f"] * 100))
    assert result.columns == [*codes, "Age"]
    assert result.k == 2 and adjusted_rand_score(groups, result.labels) > 0.85


def test_questions_with_the_same_unordered_answers_are_a_survey_too():
    codes, age, groups = camps(3)
    table = codes.map(["punainen", "vihreä", "sininen"].__getitem__).assign(Age=age)
    result = kdash.analyze(table)
    assert result.columns == [*codes, "Age"] and analysis_of(result).space.metric == "gower"
    assert homogeneity_score(groups, result.labels) > 0.85


def test_a_short_survey_counts_if_its_answers_go_together():
    codes, age, _ = camps(2, items=5)
    assert len(prepared(codes.assign(Age=age)).columns) == 6
    unrelated = codes.apply(
        lambda column: np.random.default_rng(int(column.name[1])).permutation(column)
    )
    assert prepared(unrelated.assign(Age=age)).columns == ["Age"]


def test_an_answer_keeps_its_place_though_a_question_lacks_others():
    words = np.array(SCALES[3].split("/"))
    codes = camps(5)[0]
    codes["Q0"] = np.where(codes["Q0"] > 2, 4, 1)
    dataset = prepared(codes.map(words.__getitem__))
    np.testing.assert_array_equal(dataset.space.X, codes + 1)
    new = pd.DataFrame([["STRONGLY AGREE ", *["Neutral"] * 7]], columns=codes.columns)
    assert dataset.place(new)[1].X.tolist() == [[5, *[3] * 7]]
    assert coded(dataset.table["Q1"])[1] == list(words)


@pytest.mark.parametrize("word", ["Don’t know", "Prefer not to say", "N/A", "9 Refused"])
def test_worded_refusals_are_missing(word):
    table = camps(5)[0].map(np.array(SCALES[3].split("/")).__getitem__)
    table.iloc[:30, 2] = word
    dataset = prepared(table)
    assert dataset.space.X.shape == (200, 8) and dataset.space.X.max() == 5
    assert any("30 in 'Q2'" in note for note in dataset.notes)


@pytest.mark.parametrize("codes", [[9], [8, 9], [88], [98, 99], [-9], [-1], [-8, -9, 999]], ids=str)
@pytest.mark.parametrize("columns", [1, 8])
def test_codes_outside_a_rating_scale_are_missing(codes, columns):
    random = np.random.default_rng(1)
    ratings = camps(5)[0] + 1
    holes = (random.random(ratings.shape) < 0.05) & (np.arange(8) < columns)
    dataset = prepared(ratings.mask(holes, random.choice(codes, ratings.shape)))
    np.testing.assert_array_equal(dataset.space.X, prepared(ratings.mask(holes)).space.X)
    np.testing.assert_array_equal(dataset.table.isna(), holes)
    assert any(f"{codes[0]}" in note and "no answer" in note for note in dataset.notes)
    assert dataset.place(ratings[:1].assign(Q0=codes[0]))[1].X[0, 0] in range(1, 6)


def test_a_surveys_negative_code_holds_for_age_too():
    ratings, age, _ = camps(5)
    table = (ratings + 1).assign(Age=age)
    table.iloc[:5, [0, 8]] = -9
    assert prepared(table).table["Age"].isna().sum() == 5


@pytest.mark.parametrize("seed", range(10))
def test_true_nines_and_ninety_nines_stay(seed):
    random = np.random.default_rng(seed)
    ratings = pd.DataFrame(random.integers(1, 6, (200, 6))).add_prefix("Q")
    for table in (
        ratings.assign(nps=random.integers(0, 11, 200), age=random.integers(18, 100, 200)),
        pd.DataFrame(random.integers(1, 10, (200, 6))),
        pd.DataFrame(random.poisson(2, (200, 30))),
        pd.DataFrame(random.negative_binomial(0.3, random.uniform(0.02, 0.6, 300), (200, 300))),
    ):
        assert prepared(table).placeholders == {}


def test_no_answer_codes_make_no_clusters():
    random = np.random.default_rng(0)
    ratings = np.clip(
        np.round(3 + random.normal(0, 0.7, (240, 1)) + random.normal(0, 0.8, (240, 8))), 1, 5
    )
    assert kdash.analyze(np.where(random.random(ratings.shape) < 0.05, 99, ratings)).k == 1


def test_an_answer_on_few_of_the_columns_says_so_first():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(list("abc"), (200, 6))).add_prefix("c")
    table["x"] = random.normal(np.repeat([0, 12], 100))
    result = kdash.analyze(table)
    assert (result.k, result.confidence) == (2, "medium")
    assert result.reason.startswith(
        "Most columns were set aside: this answer rests on only 1 of the 7"
    )
    for chosen in ({"columns": ["x"]}, {"roles": dict.fromkeys(table.columns[:6], "ignored")}):
        result = kdash.analyze(table, **chosen)
        assert result.confidence == "high" and "set aside" not in result.reason
    assert not prepared(kdash.example("penguins")).caveat
