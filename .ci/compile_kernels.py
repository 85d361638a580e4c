"""Fills numba's cache with the kernels that most tests need."""

import kdash

kdash.analyze(kdash.example("penguins"))
kdash.analyze(kdash.example("iris"), criteria="all", k_max=3, references=2, resamples=2)
