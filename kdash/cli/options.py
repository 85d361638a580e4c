"""The options of `analyze` as flags, shared by the commands that analyse a table."""

import csv
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

import kdash.criteria  # noqa: F401  (fills the registry)
from kdash.core.options import (
    OPTIONS,
    ColumnOptions,
    Option,
    PreparationOptions,
    ReadingOptions,
    RunOptions,
    SearchOptions,
    SegmentOptions,
)
from kdash.core.text import first_line, sentences
from kdash.data import read
from kdash.data.readers.numbers import number_in
from kdash.errors import DataError, needing

_CONNECT_SECONDS = 10
_NAMES = list[str]  # given with commas between, or by repeating the flag
_PANELS = {
    "Reading": ReadingOptions,
    "Columns": ColumnOptions,
    "Preparation": PreparationOptions,
    "Methods": SearchOptions,
    "Running": RunOptions,
}
_ENTRIES: dict[str | None, tuple[type, str | None]] = {
    "switch": (bool, None),
    "text": (str, "NAME"),
    "names": (_NAMES, "A,B"),
    "folder": (Path, "FOLDER"),
    "number": (int, "N"),
}
# Flags that stand for keywords which take Python objects: name, type, value, help and panel.
_OWN = (
    ("ignore", _NAMES, "A,B", "Leave these out.", "Columns"),
    ("role", _NAMES, "A=ROLE", OPTIONS["roles"].help, "Columns"),
    ("cycle", _NAMES, "A=PERIOD", OPTIONS["cycles"].help, "Columns"),
    ("solutions", Path, "FILE", "Judge labels made elsewhere: a column for each.", "Methods"),
    (
        "scheduler",
        str,
        "ADDRESS",
        "Spread the work, and a folder's files, over a Dask cluster.",
        "Running",
    ),
)
_OF_TABLES = (*SegmentOptions.__annotations__, "ignore", "role", "cycle", "scheduler")
# The commands that do not take all flags.
_FLAGS_OF = {
    "segment": _OF_TABLES,
    "validate": _OF_TABLES,
    "assign": (*ReadingOptions.__annotations__, "n_jobs", "scheduler"),
}


def parameters(command: str = "choose") -> list[Parameter]:
    """What to add to a command's signature. A flag that is not given arrives as None."""
    panels = {name: panel for panel, group in _PANELS.items() for name in group.__annotations__}
    flags = [
        (option.name, *_kind(option), _help(option), panels.get(option.name, "Settings of methods"))
        for option in OPTIONS.values()
        if option.choices or option.bounds or option.entry
    ]
    order = [*_PANELS, "Settings of methods"]
    listed = sorted([*flags, *_OWN], key=lambda flag: order.index(flag[-1]))
    taken = _FLAGS_OF.get(command)
    return [_parameter(*flag) for flag in listed if taken is None or flag[0] in taken]


def _parameter(name: str, kind: type, metavar: str | None, text: str, panel: str) -> Parameter:
    flag = name.replace("_", "-")
    deniable = kind is bool and OPTIONS[name].default is not False
    option = typer.Option(
        f"--{flag}/--no-{flag}" if deniable else f"--{flag}",
        help=text,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
    )
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _kind(option: Option) -> tuple[type, str | None]:
    if option.entry:
        return _ENTRIES[option.entry]
    return (int, "N") if option.takes(int) else (str, "NAME") if option.choices else (float, "X")


def _help(option: Option) -> str:
    choices = f"One of: {', '.join(map(repr, option.choices))}." if option.choices else ""
    stated = option.default is not None and option.entry != "switch"
    return sentences(option.help, choices, f"Default: {option.default}." if stated else "")


@contextmanager
def keywords(flags: dict[str, Any]) -> Iterator[dict[str, object]]:
    """The keywords of `analyze` that the flags stand for, while any Dask connection is open."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in {"columns", "ignore", "series", "algorithms", "criteria"} & set(given):
        given[name] = split_names(given[name])
    roles = dict.fromkeys(given.pop("ignore", []), "ignored")
    roles |= dict(map(_role, given.pop("role", [])))
    if roles:
        given["roles"] = roles
    if "cycle" in given:
        given["cycles"] = dict(map(_cycle, given.pop("cycle")))
    if "solutions" in given:
        given["algorithms"] = [*given.get("algorithms", []), read(given.pop("solutions")).table]
    if "scheduler" not in given:
        yield given
        return
    with _connect(given.pop("scheduler")) as client:
        yield {**given, "executor": client}


def split_names(values: list[str]) -> list[str]:
    """A name that holds a comma is written in double quotes, as in a CSV file."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _role(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise DataError(f"--role takes COLUMN=ROLE, such as year=feature, not {text!r}.")
    return column, role


def _cycle(text: str) -> tuple[str, float]:
    column, _, period = text.rpartition("=")
    if not column or (number := number_in(period)) is None:
        raise DataError(f"--cycle takes COLUMN=PERIOD, such as shift=24, not {text!r}.")
    return column, number


def _connect(address: str) -> AbstractContextManager[object]:
    with needing("dask", "--scheduler"):
        from distributed import Client
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach the Dask scheduler {address!r}: {first_line(error)}."
        ) from None
