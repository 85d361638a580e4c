"""Labelling new rows, from a summary of the clusters that holds no row."""
