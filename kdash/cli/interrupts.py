"""Ctrl-C."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED = 130
_RESTORE_LINE = b"\r\x1b[2K\x1b[?25h"  # erases the progress bar and shows the cursor


def exit_on_interrupt() -> None:
    """Leave at once. An orderly exit would wait for kernels, which cannot be interrupted."""

    def leave(*_: object) -> None:
        os.write(2, (_RESTORE_LINE if os.isatty(2) else b"") + b"Stopped.\n")
        os._exit(_INTERRUPTED)

    signal.signal(signal.SIGINT, leave)


@contextmanager
def orderly_interrupt() -> Iterator[None]:
    """While a file is written, let Ctrl-C or `kill` unwind, so that no draft is left behind."""
    stops = signal.SIGINT, signal.SIGTERM
    previous = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in previous.items():
            signal.signal(stop, handler)
