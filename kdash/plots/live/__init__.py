"""Bokeh figures that are built once; showing something else only updates their data.

Each has a `figure` to put on screen. Callbacks receive a k, or the positions of rows. What
depends on k comes as `Changes`, to `apply` now or to keep in the browser for when k gets there.
"""
