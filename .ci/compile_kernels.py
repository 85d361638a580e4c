"""Fills numba's cache with the kernels that most tests need."""

import numpy as np

import kdash
from kdash.kernels.nearest import nearest_rows

kdash.analyze(kdash.example("penguins"))
kdash.analyze(kdash.example("iris"), criteria="all", k_max=3, references=2, resamples=2)
nearest_rows(np.eye(2), np.eye(2))
