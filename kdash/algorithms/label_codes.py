"""Labels of any kind, as cluster numbers."""

from typing import Any

import numpy as np
import pandas as pd

from kdash.core.records import NOISE
from kdash.data.classes import are_signs


def label_codes(labels: Any) -> np.ndarray:
    """Numbers from 0, in order of appearance. A label that is -1, empty or missing is NOISE."""
    values = pd.Series(np.asarray(labels, dtype=object))
    return pd.factorize(values.mask(values.isin([NOISE, str(NOISE), ""])))[0]


def given_codes(labels: Any) -> np.ndarray:
    """The same for labels that a user wrote, among which -1 may be a group like any other."""
    values = pd.Series(np.asarray(labels, dtype=object))
    return pd.factorize(values.mask(values == ""))[0] if are_signs(values) else label_codes(values)
