"""From bytes, or a table in memory, to a Source: named columns of typed cells."""
