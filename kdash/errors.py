"""The exceptions kdash raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class DataError(ValueError):
    """The data or an option cannot be used. The message is one line and names the cause."""


class DriftWarning(UserWarning):
    """New rows differ from those that the clusters were made of. The message says how."""


class NotApplicable(Exception):
    """A method has nothing to say about this input. The message gives the reason."""


class Cancelled(Exception):
    """The run was stopped."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> DataError:
    """The error for a misspelt name, with the nearest known one or a few examples."""
    names = list(known)
    near = get_close_matches(str(name), names, n=1)
    if near:
        return DataError(f"There is no {kind} {name!r}. Did you mean {near[0]!r}?")
    examples = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
    return DataError(f"There is no {kind} {name!r}. Choose from {examples}.")


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of one of kdash's extras."""
    try:
        yield
    except ModuleNotFoundError:
        raise DataError(f"{purpose} needs an extra: pip install 'kdash[{extra}]'.") from None
