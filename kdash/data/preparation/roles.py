"""Decides what each column is for: the user's word first, then its name, then its values."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from kdash.core.labels import contingency
from kdash.core.text import listed, named, quoted
from kdash.data.options import DataOptions
from kdash.data.preparation.profiles import Profile, is_serial_date, is_serial_number, profile
from kdash.data.readers import names
from kdash.data.readers.values import as_floats, categories, sampled_rows
from kdash.errors import DataError, unknown_name

MAX_CATEGORIES = 50
_MAX_CODES = 10
_MANY_COLUMNS = 50  # as in pixels or gene counts, where a column of few values is no code
_FEWEST_QUESTIONS = 4
_PROSE_WORDS = 4
ABUNDANCES = ("jaccard", "braycurtis")


@dataclass(frozen=True)
class Role:
    """What a column is used for (one of ROLES), and why."""

    role: str
    reason: str
    # Whether a column that is set aside is known to say nothing about the clusters.
    harmless: bool = False


_MEASURED = Role("feature", "numbers")
_CATEGORIES = Role("annotation", "categories")
_CODES = Role("annotation", "few distinct values, which would form clusters by themselves")
_COUNTER = Role("name", "whole numbers that look like IDs")
_CONSTANT = Role("ignored", "the same in every row", harmless=True)
_MOSTLY_EMPTY = Role("ignored", "more than half empty")
_EMPTY = Role("ignored", "empty", harmless=True)
_DATES = Role("ignored", "dates or times")
_PROSE = Role("ignored", "free text")
_UNIQUE = Role("name", "text that hardly repeats")
_VARIED = Role("annotation", "text with many distinct values")
DRAWN = Role("ignored", "a drawing of the rows", harmless=True)
CHOSEN = "as you chose"


def column_named(name: Hashable, columns: Iterable[Hashable]) -> Hashable:
    """The column of this name, which may be given as text."""
    return columns_named([name], columns)[0]


def columns_named(names: Any, columns: Iterable[Hashable]) -> list[Hashable]:
    wanted = list(names) if pd.api.types.is_list_like(names) else [names]
    by_text = {str(column): column for column in columns} if wanted else {}
    for name in wanted:
        if str(name) not in by_text:
            raise unknown_name("column", name, by_text)
    return [by_text[str(name)] for name in wanted]


def assign_roles(
    table: pd.DataFrame,
    options: DataOptions,
    declared: Mapping[Hashable, str],
    worded: Collection[Hashable],
    every_number: bool = False,
    content: Mapping[Hashable, Role] | None = None,
) -> dict[Hashable, Role]:
    """`table` holds the `worded` answers as numbers, and the file `declared` some roles.

    `every_number` takes all numeric columns as features, unless their names say that they are IDs
    or labels. If the table's `content` is known, such as vectors or genes, all else describes it.
    """
    profiles = profile(table)
    chosen = chosen_roles(table, options)
    guesses = {c: _guess(table, c, about) for c, about in profiles.items() if c not in chosen}
    for column in guesses.keys() & set(names.survey_metadata(table.columns)):
        role = "name" if names.words_of(column) == "response id" else "ignored"
        guesses[column] = Role(role, "recorded by Qualtrics, and no answer", harmless=True)
    for column in guesses.keys() & declared.keys():
        if declared[column] != "feature" or guesses[column] in (_CODES, _COUNTER):
            guesses[column] = Role(declared[column], "as the file declares", harmless=True)
    if every_number:
        for column in guesses:
            about = profiles[column]
            if about.kind == "number" and about.filled and not _is_label(table, column, about):
                guesses[column] = Role("feature", "as given")
    if content is None and options.columns is None:
        _set_drawings_aside(guesses)
        _reconsider(table, guesses, profiles, options, worded, "feature" in chosen.values())
        if "feature" not in chosen.values():
            numeric = every_number and with_role(guesses, "feature")
            content = None if numeric else _text_content(guesses, profiles, options)
    if content is not None:
        _describe(guesses, content)
    known = [c for c in guesses if guesses[c].role == "truth"]
    known.sort(key=lambda column: column not in declared)
    taken = options.truth is not None or "truth" in chosen.values()
    guesses.update(dict.fromkeys(known if taken else known[1:], _CATEGORIES))
    if options.columns is not None:
        for column in with_role(guesses, "feature"):
            guesses[column] = Role("ignored", "not among the chosen columns")
    roles = {c: Role(chosen[c], CHOSEN, True) if c in chosen else guesses[c] for c in profiles}
    features = with_role(roles, "feature")
    worded_only = options.text_model or all(_is_text(profiles[column]) for column in features)
    for column in features:
        if not (worded_only and _is_text(profiles[column])):
            _check_feature(table, column, profiles[column])
    if not with_role(roles, "feature") and content != {}:
        why = listed(f"{quoted(column)} ({role.reason})" for column, role in roles.items())
        raise DataError(f"There is no usable column to cluster: {why}.")
    return roles


def _check_feature(table: pd.DataFrame, column: Hashable, about: Profile) -> None:
    if not about.filled or about.kind == "other":
        raise DataError(f"The column {quoted(column)} holds nothing that can be clustered.")
    unique = about.distinct > max(MAX_CATEGORIES, 0.9 * about.filled)
    if about.kind != "number" and unique and table[column].dtype.kind not in "mM":
        advice = (
            "cluster it alone, or set the option text_model"
            if _is_text(about)
            else "it cannot be clustered"
        )
        raise DataError(f"The column {quoted(column)} holds text that hardly repeats: {advice}.")


def _is_text(about: Profile) -> bool:
    guess = _guess_text(about) if about.kind == "text" else None
    return about.letters > 1 / 5 and (guess == _PROSE or (guess == _UNIQUE and about.words >= 2))


def text_columns(table: pd.DataFrame, columns: list[Hashable]) -> list[Hashable]:
    """Those among the columns that hold running text, and no categories."""
    kinds = table.dtypes.to_dict()
    worded = [column for column in columns if kinds[column].kind in "OU"]
    about = profile(table.loc[:, pd.Index(worded)]) if worded else {}
    return [column for column in worded if _is_text(about[column])]


def measured_columns(roles: dict[Hashable, Role]) -> list[Hashable]:
    """The features, and the numbers set aside only for their few values or many holes."""
    aside = (_CODES, _CONSTANT, _MOSTLY_EMPTY, _COUNTER, _DATES)
    return [column for column, role in roles.items() if role.role == "feature" or role in aside]


def describing_texts(roles: dict[Hashable, Role]) -> list[Hashable]:
    return [column for column, role in roles.items() if replace(role, harmless=False) == _PROSE]


def _text_content(
    guesses: dict[Hashable, Role], profiles: dict[Hashable, Profile], options: DataOptions
) -> dict[Hashable, Role] | None:
    """Text is the content if a model is named for it, or if there is little else to go by."""
    others = with_role(guesses, "feature")
    texts = [
        c for c in guesses if guesses[c] == _PROSE and 2 * profiles[c].filled > profiles[c].rows
    ]
    if not texts and not others:
        texts = [c for c in guesses if guesses[c] in (_PROSE, _UNIQUE)]
    texts = [column for column in texts if _is_text(profiles[column])]
    measured = sum(guesses[column] == _MEASURED for column in others)
    words = sum(profiles[column].words for column in texts)
    little = len(others) <= 3 and measured <= 1 and words >= _PROSE_WORDS * (len(others) + measured)
    if not (texts and (options.text_model or (little and options.metric in ("auto", "cosine")))):
        return None
    return dict.fromkeys(texts, Role("feature", "text, which is the table's content"))


def _describe(guesses: dict[Hashable, Role], content: Mapping[Hashable, Role]) -> None:
    beside = Role("annotation", "background to the table's content", harmless=True)
    for column, role in guesses.items():
        aside = role.role == "feature" or role in (_CODES, _CATEGORIES)
        guesses[column] = content.get(column, beside if aside else replace(role, harmless=True))


def _set_drawings_aside(guesses: dict[Hashable, Role]) -> None:
    measured = [column for column in guesses if guesses[column] == _MEASURED]
    hinted = (column for column in measured if re.search("(?i)umap|sne|phate", str(column)))
    drawn = [column for column in hinted if names.DRAWING.fullmatch(names.words_of(column))]
    if 2 <= len(drawn) < len(measured) - 2:
        guesses.update(dict.fromkeys(drawn, DRAWN))


def with_role(roles: dict[Hashable, Role], role: str) -> list[Hashable]:
    return [column for column in roles if roles[column].role == role]


def with_descriptors(
    roles: dict[Hashable, Role], table: pd.DataFrame, graded: Collection[Hashable], mixed: bool
) -> dict[Hashable, Role]:
    """Makes features of `graded` answers that were set aside; if `mixed`, of categories too."""
    wanted = Role("feature", "describes the rows, and segments need no gaps")
    return roles | {
        column: wanted
        for column, role in roles.items()
        if role in (_CODES, _CATEGORIES)
        and (column in graded or (mixed and table[column].nunique() <= _MAX_CODES))
    }


def role_notes(roles: dict[Hashable, Role]) -> list[str]:
    """One note for each reason to leave columns out."""
    uses = {
        "name": "Set {} aside as row names",
        "annotation": "Kept {} as annotation, not clustered",
        "truth": "Kept {} as the known class, not clustered",
        "ignored": "Ignored {}",
    }
    groups: dict[Role, list[Hashable]] = {}
    for column, role in roles.items():
        if role.role != "feature":
            groups.setdefault(role, []).append(column)
    return [f"{uses[r.role].format(named(group))}: {r.reason}." for r, group in groups.items()]


def set_aside(roles: dict[Hashable, Role]) -> list[Hashable]:
    """The columns that were left out on a guess, and might have held clusters."""
    aside = [c for c, role in roles.items() if role.role != "feature" and not role.harmless]
    naming = with_role(roles, "name")[:1]  # any table may have one
    return [column for column in aside if column not in naming]


def chosen_roles(table: pd.DataFrame, options: DataOptions) -> dict[Hashable, str]:
    chosen = {}
    if options.columns is not None:
        chosen = dict.fromkeys(columns_named(options.columns, table), "feature")
        if not chosen:
            raise DataError("columns is empty: name at least one, or leave the option out.")
    chosen |= dict.fromkeys(columns_named(options.cycles or {}, table), "feature")
    given = options.roles or {}
    chosen |= dict(zip(columns_named(given, table), given.values(), strict=True))
    for role in ("annotation", "truth"):
        name = getattr(options, role)
        if name is not None and pd.api.types.is_scalar(name):
            chosen[column_named(name, table)] = role
    known = [column for column in chosen if chosen[column] == "truth"]
    if len(known) > 1:
        raise DataError(f"Only one column can be the known class, not {named(known)}.")
    return chosen


def _guess(table: pd.DataFrame, column: Hashable, about: Profile) -> Role:
    words = names.words_of(column)
    if not about.filled:
        return _EMPTY
    if about.distinct == 1:
        return _CONSTANT
    if about.kind in ("date", "other"):
        return _DATES if about.kind == "date" else Role("ignored", "complex numbers")
    if _is_class(words, about):
        return Role("truth", "named like a class", harmless=True)
    if about.kind == "text":
        return _guess_text(about)
    if _is_earlier_result(table, words, about):
        return Role("annotation" if about.whole else "ignored", "from an earlier clustering", True)
    if names.CODE.fullmatch(words) and (about.whole or about.distinct <= about.filled / 2):
        return Role("annotation", "named like a code")
    if is_serial_date(table[column], about):
        return _DATES
    guess = _guess_whole(table, column, words, about) if about.whole else None
    if guess:
        return guess
    if 2 * about.filled < about.rows:
        return _MOSTLY_EMPTY
    few = about.distinct == 2 or (about.whole and about.distinct <= _MAX_CODES)
    return _CODES if few and about.filled >= 5 * about.distinct else _MEASURED


def _is_class(words: str, about: Profile) -> bool:
    few = about.distinct <= min(MAX_CATEGORIES, about.filled / 2)
    return bool(names.CLASS.fullmatch(words)) and few and (about.whole or about.kind == "text")


def _is_earlier_result(table: pd.DataFrame, words: str, about: Profile) -> bool:
    if re.fullmatch(r"confidence( \d+)?", words):
        return "cluster" in table.columns and about.low >= 0 and about.high <= 1
    return about.whole and bool(names.CLUSTER.fullmatch(words))


def _is_label(table: pd.DataFrame, column: Hashable, about: Profile) -> bool:
    words = names.words_of(column)
    is_id = about.whole and bool(names.ID.fullmatch(words))
    return is_id or _is_class(words, about) or _is_earlier_result(table, words, about)


def _guess_text(about: Profile) -> Role:
    if about.distinct <= min(MAX_CATEGORIES, max(3, 0.75 * about.filled)):
        return _CATEGORIES
    if about.words >= _PROSE_WORDS:
        return _PROSE
    return _UNIQUE if about.distinct >= 0.9 * about.filled else _VARIED


def _guess_whole(table: pd.DataFrame, column: Hashable, words: str, about: Profile) -> Role | None:
    varied = about.distinct > min(20, 0.9 * about.filled)
    if names.ID.fullmatch(words) or (names.NUMBERING.fullmatch(words) and varied):
        role = "name" if about.distinct >= 0.9 * about.filled else "annotation"
        saved = bool(names.SAVED_INDEX.fullmatch(words))
        return Role(role, "a saved index" if saved else "an ID", harmless=saved)
    years = names.YEAR.fullmatch(words) and about.low >= 1000 and about.high <= 2200
    if years or names.CALENDAR.fullmatch(words):
        return Role("annotation", "part of a date")
    return _COUNTER if is_serial_number(table, column, about) else None


def _reconsider(
    table: pd.DataFrame,
    guesses: dict[Hashable, Role],
    profiles: dict[Hashable, Profile],
    options: DataOptions,
    worded: Collection[Hashable],
    enough: bool,
) -> None:
    """Bring columns back in when the table as a whole shows that they are its data."""

    def having(*roles: Role) -> list[Hashable]:
        return [column for column in guesses if guesses[column] in roles]

    def admit(columns: list[Hashable], reason: str) -> None:
        guesses.update(dict.fromkeys(columns, Role("feature", reason)))

    def lacking() -> bool:
        return not enough and not with_role(guesses, "feature")

    codes, measured = having(_CODES), having(_MEASURED)
    ratings = _ratings({c: profiles[c] for c in codes})
    admit(ratings, "ratings on a shared scale")
    if measured and all(profiles[column].distinct <= _MAX_CODES for column in measured):
        admit(codes, "no column has many more values")
    flags = [column for column in codes if profiles[column].distinct == 2]
    if flags and _spell_categories(table.loc[:, pd.Index(flags)]):
        codes, flags = [column for column in codes if profiles[column].distinct > 2], []
    many_flags = len(flags) >= max(8, 4 * len(measured)) or _is_survey(table, flags, measured)
    if len(codes) + len(measured) > _MANY_COLUMNS:
        admit(codes, "one of many numeric columns")
    elif many_flags:
        admit(flags, "one of many yes-or-no columns")
    graded = [c for c in having(_CODES) if c in worded and not _is_yes_or_no(profiles[c])]
    if ratings or many_flags or len(graded) > max(1, len(measured)):
        admit(graded, "answers on a scale, in a survey")
    if _allows_gower(options) and not lacking():
        questions = _alike(table, having(_CATEGORIES))
        if _is_survey(table, questions, with_role(guesses, "feature")):
            admit(questions, "one of many questions with the same answers")
    if options.metric in ("cosine", "correlation") and not lacking():
        numbers = [column for column in having(_CONSTANT) if profiles[column].kind == "number"]
        admit(numbers, "constant, but part of each row's direction")
    if options.metric in ("gower", "hamming"):
        admit(
            having(_CODES, _CATEGORIES), f"{options.metric.capitalize()} distance takes categories"
        )
    elif options.metric in ABUNDANCES:
        numbers = [column for column in having(_CONSTANT) if profiles[column].kind == "number"]
        admit([*having(_CODES), *numbers], "presences or abundances")
    elif lacking():
        admit(having(_CODES), "no column has more values")
        if options.metric == "auto":
            admit(having(_CATEGORIES), "no column holds measurements")
    for last_resort in (_MOSTLY_EMPTY, _COUNTER):
        if lacking():
            admit(having(last_resort), "there is no better column")
    if lacking():  # all rows are equal: that is one cluster, not an error
        constant = having(_CONSTANT)
        numbers = [column for column in constant if profiles[column].kind == "number"]
        alone = len(constant) == len(guesses)
        admit(numbers or (constant if alone else []), "there is no better column")


def _is_yes_or_no(about: Profile) -> bool:
    """Two answers of a longer scale are numbered further."""
    return about.distinct == 2 and about.high <= 2


def _allows_gower(options: DataOptions) -> bool:
    plain = options.transform == "none" and options.components is None
    return plain and options.metric == "auto" and options.scale in ("auto", "none", "range")


def _alike(table: pd.DataFrame, columns: list[Hashable]) -> list[Hashable]:
    """The categories whose values are all among those that several columns share."""
    sample = table.iloc[sampled_rows(len(table))]
    levels = {column: frozenset(categories(sample[column]).dropna()) for column in columns}
    shared = [answers for answers, count in Counter(levels.values()).items() if count >= 3]
    return [column for column in columns if any(levels[column] <= other for other in shared)]


def _is_survey(table: pd.DataFrame, questions: list[Hashable], others: list[Hashable]) -> bool:
    """Whether these columns far outnumber the others, and go together by more than chance."""
    if len(questions) < _FEWEST_QUESTIONS or len(questions) <= 2 * len(others):
        return False
    sample = table.iloc[sampled_rows(len(table))]
    codes = [pd.factorize(sample[column])[0] for column in questions[:_MANY_COLUMNS]]
    statistic = freedom = 0.0
    for first, second in combinations(codes, 2):
        counts = contingency(first, second)
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(1, counts.sum())
        statistic += np.sum((counts - expected) ** 2 / expected)
        freedom += (len(counts) - 1) * (counts.shape[1] - 1) if counts.size else 0
    return bool(chdtrc(freedom, statistic) < 1e-3)  # Pearson's test, summed over the pairs


def _spell_categories(flags: pd.DataFrame) -> bool:
    """Whether these are dummy columns, of which every row sets as many, give or take one."""
    values = as_floats(flags.iloc[sampled_rows(len(flags))])
    return bool(np.ptp(np.sum(values == np.fmax.reduce(values), axis=1)) <= 1)


def _ratings(codes: dict[Hashable, Profile]) -> list[Hashable]:
    """The columns within a range that at least three of them span, as survey answers do."""
    graded = {column: about for column, about in codes.items() if about.distinct > 2}
    ranges = Counter((about.low, about.high) for about in graded.values())
    shared = [span for span, count in ranges.items() if count >= 3]
    return [
        column
        for column, about in graded.items()
        if any(low <= about.low and about.high <= high for low, high in shared)
    ]
