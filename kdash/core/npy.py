"""NumPy's files are read one at a time.

NumPy parses their headers with `ast`, which before Python 3.11.8 can raise SystemError when two
threads are in it (CPython's gh-106905).
"""

import os
from threading import Lock

NPY_LOCK = Lock()

if hasattr(os, "register_at_fork"):  # a child must not inherit it held
    os.register_at_fork(
        before=NPY_LOCK.acquire, after_in_parent=NPY_LOCK.release, after_in_child=NPY_LOCK.release
    )
