"""Worded answers as numbers: Yes and No, agree and frequency scales, and "2 Quite well"."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kdash.core.text import counted, named, quoting
from kdash.data.readers.values import categories, coded_categories, sampled_rows

MAX_LEVELS = 25
_UNDERSTOOD = 0.97  # of the answers; the rest are slips of the pen

_NO_ANSWER = re.compile(
    r"(i )?(do not|can not|cannot|can't) (know|say|tell|choose|remember)|dk|not sure|unsure|unknown"
    r"|no (answer|opinion|response)|not (applicable|answered|asked|stated)|does not apply|refus\w+"
    r"|(i )?(prefer|would rather|rather) not.*|skipped|declined?.*|weiß nicht|keine angabe"
    r"|ne sa[it]+s? pas|no sabe"
)
_YES_NO = {
    "no|n|false|unchecked|nein|falsch|non|faux|nee|nej|não": 0,
    "maybe|perhaps": 0.5,
    "yes|y|true|checked|ja|wahr|oui|vrai|s[iíì]|sim": 1,
}

# Frequencies are scored in times a year. Of the vague ones, only the order matters.
_HOW_OFTEN = {
    "never|not at all|none of the time|nie|niemals|jamais|nunca": 0,
    "(almost|nearly) never|hardly ever|very (rarely|seldom)|fast nie|sehr selten|casi nunca": 0.3,
    "rarely|seldom|infrequently|not (very )?often|less often|a little of the time|selten|rarement"
    "|rara vez|raramente": 0.6,
    "yearly|annually": 1,
    "quarterly": 4,
    "occasionally|once in a while|now and then|gelegentlich": 5,
    "monthly": 12,
    "sometimes|some of the time|several days|manchmal|parfois|(a|algunas) veces": 20,
    "fortnightly|bi ?weekly": 26,
    "weekly": 52,
    "(about )?half (of )?the time|fairly often|regularly": 70,
    "often|frequently|more than half the days|oft|häufig|souvent|a menudo|frecuentemente": 100,
    "very (often|frequently)|usually|most (days|of the time)|mostly|sehr oft|meistens": 200,
    "(almost|nearly) (always|every day|daily)|fast immer|casi siempre": 300,
    "daily|everyday": 365,
    "always|all (of )?the time|constantly|immer|toujours|siempre": 10_000,
}
_COUNTS = {
    **{"once": 1, "one": 1, "twice": 2, "two": 2, "other": 2, "couple": 2, "three": 3, "few": 3},
    **{"four": 4, "several": 4, "multiple": 4, "five": 5, "six": 6, "many": 6, "seven": 7},
}
_PER_YEAR = {"day": 365, "week": 52, "fortnight": 26, "month": 12, "quarter": 4, "year": 1}
_RATE = re.compile(
    r"(?P<times>.*?) ?\b(a|per|each|every) (?P<periods>.*?) ?"
    rf"\b(?P<period>{'|'.join(_PER_YEAR)})s?(?P<rest>| or (more|less).*)"
)

# A graded answer is a word, how strongly it holds, and perhaps a negation. The bare word is 3.
_STRENGTHS = {
    "none": 0,
    "slightly|a little( bit)?|a bit|little|mild(ly)?|un peu|un poco|etwas|wenig": 1,
    "somewhat|some|tend to|rather|partly|partially|inclined to|probably|eher|plutôt|algo": 2,
    "fairly|moderate(ly)?|a moderate amount|mittelmäßig": 2.3,
    "mostly|mainly|generally|largely": 2.6,
    "quite( a (bit|lot))?|ziemlich|assez|bastante": 3.5,
    "very|strongly|a lot|much|highly|severe(ly)?|definitely|sehr|très|muy|mucho|beaucoup": 4,
    "extremely|completely|totally|entirely|fully|absolutely|a great deal|at all|überhaupt|gar"
    "|voll( und ganz)?|völlig|tout à fait|du tout|totalmente|completamente": 5,
}
_STRENGTH = {re.compile(rf"\b({words})\b"): value for words, value in _STRENGTHS.items()}
_NEGATION = re.compile(r"\b(do not|not|nicht|pas|no|nada)\b")
_NEUTRAL = re.compile(
    r"neutral|neither.*|undecided|indifferent|(about )?average|medium|middle|mixed|so so|ok(ay)?"
    r"|(about )?the same|no change|might or might not|teils teils|weder.*|ni .* ni .*|neutre|neutro"
)
_OPPOSITES = {
    **dict.fromkeys(("poor", "bad"), "good"),
    **dict.fromkeys(("difficult", "hard"), "easy"),
    **{"low": "high", "false": "true", "negative": "positive", "worse": "better"},
    **{"oppose": "support", "small": "large", "below average": "above average", "less": "more"},
    **{"en desacuerdo": "de acuerdo", "schlecht": "gut"},
}
_OF_QUALITY = {"terrible": -6, "awful": -6, "fair": -1, "excellent": 6, "outstanding": 7}
_NEGATING_PREFIX = re.compile(r"^(dis|un|in(?=accur|adeq|approp|effect|secur|satis)|im(?=prob))")

_NUMBERED = re.compile(
    r"[(\[]?(?P<first>[-+]?\d\d?)[)\]]?(?:[ .:=–-]+(?P<after>\D+))?"
    r"|(?P<before>\D+?)(?: [–=-] |[ :=]*)[(\[]?(?P<last>[-+]?\d\d?)[)\]]?"
)

Reading = Callable[[str], float | None]


@dataclass(frozen=True, eq=False)
class Scale:
    """The numbers that stand for a question's answers."""

    codes: dict[str, float]  # by answer, as first seen, from the lowest
    kind: str  # its Reading orders any answer of this kind, and so places those not seen before
    missing: tuple[float, ...] = ()

    def __call__(self, values: pd.Series) -> np.ndarray:
        which, answers = coded_categories(values)
        codes = np.array([*map(self._code, answers), np.nan])
        return np.where(np.isin(codes, self.missing), np.nan, codes)[which]

    def without(self, codes: list[float]) -> Scale:
        """The scale on which these codes, such as that of "9 Other", mean no answer."""
        return replace(self, missing=tuple(codes))

    def _code(self, answer: str) -> float:
        if answer in self.codes:
            return self.codes[answer]
        reading = _READINGS[self.kind]
        if (score := None if is_no_answer(answer) else reading(answer)) is None:
            return np.nan
        if self.kind == "numbered":
            return score
        known = [(reading(other), code) for other, code in self.codes.items()]
        return float(np.interp(score, *np.array(known, dtype=float).T))


def find_scales(table: pd.DataFrame) -> dict[Hashable, Scale]:
    """The scales of those columns that hold worded answers or ordered categories.

    Answers are numbered within the widest scale of the table that includes them, so that a
    question keeps its steps even if nobody gave one of its answers.
    """
    sample = table.iloc[sampled_rows(len(table))]
    text = [c for c, dtype in table.dtypes.items() if dtype.kind in "ObU"]
    found = {c: scale for c in text if (scale := scale_of(sample[c])) is not None}
    scored = [c for c, scale in found.items() if scale.kind in ("frequency", "grade")]
    levels = {c: frozenset(found[c].codes.values()) for c in scored}
    widest = sorted(dict.fromkeys(levels.values()), key=len, reverse=True)
    for column in scored:
        steps = sorted(next(other for other in widest if levels[column] <= other))
        ranks = {answer: steps.index(v) + 1.0 for answer, v in found[column].codes.items()}
        found[column] = Scale(ranks, found[column].kind)
    return found


def no_answer_notes(
    written: pd.DataFrame, numbers: pd.DataFrame, columns: list[Hashable]
) -> list[str]:
    """Says which answers, such as "Don't know", have no place on their scale."""
    lost = {c: categories(written[c][numbers[c].isna().to_numpy()]).dropna() for c in columns}
    if not (lost := {column: answers for column, answers in lost.items() if len(answers)}):
        return []
    answers = pd.concat(lost.values())
    note = f"Took {counted(len(answers), 'answer')} in {named(lost)} as missing"
    return [quoting(note, named(answers.unique()))]


def scale_of(values: pd.Series) -> Scale | None:
    """A column's answers in their order, if they have one."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        levels = dict.fromkeys(str(level).strip() for level in values.dtype.categories)
        return Scale({level: float(rank) for rank, level in enumerate(levels)}, "ordered")
    counts = categories(values).value_counts()
    if len(counts) > MAX_LEVELS:
        return None
    answers = [answer for answer in counts.index if not is_no_answer(answer)]
    readings: list[tuple[str, dict[str, Any]]] = [
        ("numbered", numbered(answers)),
        ("yes or no", {answer: _yes_or_no(answer) for answer in answers}),
        ("frequency", {answer: _frequency(answer) for answer in answers}),
        ("grade", _graded(answers)),
    ]
    for kind, scores in readings:
        known = {answer: value for answer, value in scores.items() if value is not None}
        enough = counts[list(known)].sum() >= _UNDERSTOOD * counts[answers].sum()
        if len(set(known.values())) > 1 and enough:
            return Scale(dict(sorted(known.items(), key=lambda item: item[1])), kind)
    return None


def numbered(answers: Iterable[str]) -> dict[str, float]:
    """The codes of answers that carry them, as "2 Quite well" does, or that stand between two."""
    parts = {a: _NUMBERED.fullmatch(a) for a in answers if not is_no_answer(a)}
    codes = {answer: code for answer in parts if (code := _number(answer)) is not None}
    labels = {_plain(m["after"] or m["before"] or ""): a for a, m in parts.items() if m}
    labels.pop("", None)
    if labels:
        # In "Site 1" and "Site 2", or "1 room" and "2 rooms", the words are no answers.
        worded = {codes[a] for a, m in parts.items() if m and (m["after"] or m["before"])}
        distinct = len({label.rstrip("s") for label in labels}) >= max(2, len(worded))
        return codes if distinct and all(len(label) > 1 for label in labels) else {}
    # Only the ends of the scale are worded, and perhaps its middle.
    words = [answer for answer in parts if answer not in codes]
    scores: dict[str, Any] = _graded(words) or {word: _frequency(word) for word in words}
    if not codes or len(words) < 2 or None in scores.values():
        return {}
    span = np.arange(min(codes.values()) - 1, max(codes.values()) + 2)
    free = sorted(set(span.tolist()) - set(codes.values()))
    if len(free) != len(scores):
        return {}
    return codes | dict(zip(sorted(scores, key=scores.__getitem__), free, strict=True))


def _plain(answer: str) -> str:
    text = answer.lower().replace("’", "'").replace("don't", "do not").replace("dont", "do not")
    return " ".join(re.findall(r"[\w']+", text))


def is_no_answer(answer: str) -> bool:
    words = re.sub(r"^[-+\d .:=()]+", "", answer).partition("/")[0]
    return _NO_ANSWER.fullmatch(_plain(words)) is not None


def _number(answer: str) -> float | None:
    found = _NUMBERED.fullmatch(answer)
    return None if found is None else float(found["first"] or found["last"])


def _yes_or_no(answer: str) -> float | None:
    return _looked_up(_plain(answer), _YES_NO)


def _looked_up(text: str, scores: Mapping[str, float]) -> float | None:
    return next((score for words, score in scores.items() if re.fullmatch(words, text)), None)


def _frequency(answer: str) -> float | None:
    text = _plain(answer)
    if (times := _looked_up(text, _HOW_OFTEN)) is not None:
        return times
    rate = _RATE.fullmatch(re.sub(r"\ba (few|couple)\b", r"\1", text))
    if rate is None or not (rate["times"] or text.startswith("every")):
        return None
    words = f"{rate['times']} {rate['rest']}".split()
    nudge = 1.4 if "more" in words else 0.7 if {"less", "almost", "nearly"} & set(words) else 1
    return nudge * _count(rate["times"]) * _PER_YEAR[rate["period"]] / _count(rate["periods"])


def _count(text: str) -> float:
    """The middle of "2 3 times" or "once or twice"; 1 if there is no count."""
    counts = [int(n) for n in re.findall(r"\d+", text)]
    counts += [_COUNTS[word] for word in text.split() if word in _COUNTS]
    return max(sum(counts) / len(counts), 0.01) if counts else 1


def _graded(answers: list[str]) -> dict[str, float]:
    """The scores of the answers that grade one word; none if there is no such word."""
    parsed = {answer: _word_and_grade(_plain(answer)) for answer in answers}
    words = [word for word, _ in parsed.values() if word]
    subject = max(words, key=words.count, default="")
    scores = {answer: grade for answer, (word, grade) in parsed.items() if word in ("", subject)}
    return scores if len(set(scores.values())) > 1 else {}


def _grade(answer: str) -> float:
    return _word_and_grade(_plain(answer))[1]


def _word_and_grade(text: str) -> tuple[str, float]:
    if _NEUTRAL.fullmatch(text):
        return "", 0
    if text in _OF_QUALITY:
        return "good", _OF_QUALITY[text]
    if text in ("none at all", "not at all"):
        return "", -5
    strengths = []
    text = re.sub(r"\bnot (very|so|too|really)\b", "not somewhat", text)
    for pattern, strength in reversed(_STRENGTH.items()):
        text, count = pattern.subn("", text)
        strengths += [strength] * count
    text, negations = _NEGATION.subn("", text)
    word = " ".join(text.split())
    positive = _OPPOSITES.get(word) or _NEGATING_PREFIX.sub("", word)
    # "Very strongly" is more than "strongly", and "very slightly" less than "slightly".
    strength = min(strengths, default=3)
    strength += 0.5 * max(len(strengths) - 1, 0) * (1 if strength > 3 else -1)
    return positive, strength * (-1) ** (negations + (positive != word))


# Saved files hold these keys.
_READINGS: dict[str, Reading] = {
    "numbered": _number,
    "yes or no": _yes_or_no,
    "frequency": _frequency,
    "grade": _grade,
    "ordered": lambda answer: None,
}
