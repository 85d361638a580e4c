"""Pieces of notes and error messages."""

from collections.abc import Iterable

_LONGEST = 40
_MOST = 8


class Quoting(str):
    """A note that ends by quoting cells, which a report must be able to leave out."""

    bare: str

    def __new__(cls, note: str, bare: str = "") -> "Quoting":
        made = super().__new__(cls, note)
        made.bare = bare
        return made


def quoting(note: str, examples: str) -> Quoting:
    """`note` has no full stop, and says enough without the examples."""
    return Quoting(f"{note}: {examples}.", f"{note}.")


def without_cells(notes: Iterable[str]) -> list[str]:
    return [note.bare if isinstance(note, Quoting) else note for note in notes]


def quoted(text: object) -> str:
    """A user's text on one line, of bounded length, with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…")


def listed(items: Iterable[str]) -> str:
    items = list(items)
    if len(items) > _MOST:
        return f"{', '.join(items[: _MOST - 1])} and {len(items) - _MOST + 1:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def named(columns: Iterable[object]) -> str:
    return listed(map(quoted, columns))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """Without a full stop."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
