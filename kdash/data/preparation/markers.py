"""Columns too many for a table, by which clusters are described: genes, words, or any."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from kdash.data.preparation.counts import logged


@dataclass(frozen=True, eq=False)
class Markers:
    """`matrix` has a row for each of the table's. That of terms says which texts have them."""

    names: pd.Index
    matrix: csr_array
    factors: np.ndarray | None = None  # of the rows, if they hold counts
    are_terms: bool = False

    def of_rows(self, rows: np.ndarray) -> csr_array:
        return logged(self.matrix[rows], None if self.factors is None else self.factors[rows])

    def columns(self, names: list) -> np.ndarray:
        return logged(self.matrix[:, self.names.get_indexer_for(names)], self.factors).toarray()
