"""The numbers behind every plot of `kdash.plots`, as DataFrames, under the same names.

`k` defaults to the answer's, and `algorithm` to the verdict's choice. What the result lacks is
computed with its own threads, cache and executor. `attrs["note"]` says how to read a table, and
whether it comes from a sample. One that does not exist raises NotApplicable with the reason.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
