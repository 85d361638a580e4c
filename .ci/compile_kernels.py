"""Fills numba's cache with the kernels that most tests need."""

import kdash

kdash.analyze(kdash.example("penguins"))
