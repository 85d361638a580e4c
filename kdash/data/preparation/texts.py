"""Text as the weights of its words."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.core.text import counted, named
from kdash.data.preparation.profiles import CJK
from kdash.errors import DataError

_MOST_TERMS = 10_000
# Words start with a letter. Scripts without spaces give a term for each character.
_WORD = rf"[{CJK}]|[^\W\d_{CJK}](?:[^\W{CJK}]+[+#]*|[+#]+)"


def joined(table: pd.DataFrame, columns: list[Hashable]) -> pd.Series:
    first, *others = (table[column].astype("string").fillna("") for column in columns)
    return sum((" " + other for other in others), first).str.strip()


def term_counts(
    texts: pd.Series, terms: list[str] | None = None, fewest: int = 2
) -> tuple[csr_array, list[str]]:
    """Of these `terms`, or else of the commonest that `fewest` texts have, bar English fillers."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(
        token_pattern=_WORD,
        stop_words="english",
        min_df=fewest,
        max_features=_MOST_TERMS,
        vocabulary=terms,
        dtype=float,
    )
    try:
        return csr_array(counter.fit_transform(texts)), counter.get_feature_names_out().tolist()
    except ValueError:  # no term is left
        return csr_array((len(texts), 0)), []


@dataclass(frozen=True, eq=False)
class Terms:
    """TF-IDF: 1 + log(count), times 1 + log((n + 1) / (texts with the term + 1))."""

    columns: list[Hashable]
    terms: list[str]
    weights: np.ndarray

    @property
    def note(self) -> str:
        return (
            f"Clustered the text of {named(self.columns)} by TF-IDF, on "
            f"{counted(len(self.terms), 'word')}; the option text_model goes by meaning."
        )

    def __call__(self, table: pd.DataFrame) -> csr_array:
        return self.weighed(term_counts(joined(table, self.columns), self.terms)[0])

    def weighed(self, counts: csr_array) -> csr_array:
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        return counts


def fit_terms(table: pd.DataFrame, columns: list[Hashable]) -> tuple[Terms, csr_array]:
    counts, terms = term_counts(joined(table, columns))
    if len(terms) < 2:
        raise DataError(f"The texts in {named(columns)} share too few words to be compared.")
    having = np.bincount(counts.indices, minlength=len(terms))
    found = Terms(columns, terms, 1 + np.log((len(table) + 1) / (having + 1)))
    return found, found.weighed(counts)
