"""From a Source to a Dataset: the role of each column, and the Space of its features."""
