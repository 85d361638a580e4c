"""Tables that are read piece by piece: folders of Parquet files, and Dask DataFrames.

Dask is imported only once such a table is given.
"""
