"""The `kdash` command. Heavy modules are loaded only by the command that needs them."""

import gc
import os
import sys
from collections.abc import Callable, Sequence

from kdash.cli.interrupts import exit_on_interrupt
from kdash.errors import DataError

_BAD_INPUT = 2
# By default, a twentieth of the time goes to searching the libraries' own objects for garbage.
GC_THRESHOLD = 50_000


def main() -> None:
    exit_on_interrupt()
    gc.disable()  # imports leave next to no garbage
    if sys.stdout is not None:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:], _collect_from_now_on)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os._exit(1)
    gc.freeze()  # or Python would search every library's objects again on its way out
    sys.exit(status)


def _collect_from_now_on() -> None:
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    gc.enable()


def run(arguments: Sequence[str], on_loaded: Callable[[], None] = lambda: None) -> int:
    """Carry out one command line, and give its exit status."""
    import typer

    from kdash.cli.commands import application
    from kdash.cli.terminal import printable

    arguments = list(arguments) or ["--help"]
    try:
        command = application(arguments[0])
        on_loaded()
        return command(arguments, "kdash", standalone_mode=False) or 0
    except DataError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except MemoryError:
        message = "There is not enough memory for this table. Try fewer rows or columns."
    print(f"kdash: {printable(message)}", file=sys.stderr)
    return _BAD_INPUT
