"""The options of `analyze` as flags, shared by the commands that analyse a table."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

import kdash.engine.options  # noqa: F401  (fills the registry)
from kdash.core.registry import OPTIONS, Option
from kdash.core.spec import Spec
from kdash.data import read
from kdash.data.options import CHOICES, ROLES
from kdash.data.wording import first_line
from kdash.errors import DataError

_CONNECT_SECONDS = 10
_METAVARS: dict[Any, str] = {int: "N", float: "X", Path: "FILE"}
_NAMES = list[str]  # given with commas between, or by repeating the flag

# By panel of the help: name, type, what stands for the value, help.
_FLAGS: dict[str, list[tuple[str, Any, str, str]]] = {
    "Reading": [
        ("sheet", str, "NAME", "The sheet of a workbook."),
        ("header", bool, "", "Whether the table starts with column names. Guessed by default."),
        ("decimal", str, "MARK", "The decimal mark, '.' or ','. Guessed by default."),
        ("encoding", str, "NAME", "For text that is neither Unicode nor Western Windows."),
    ],
    "Columns": [
        ("columns", _NAMES, "A,B", "Cluster only these."),
        ("ignore", _NAMES, "A,B", "Leave these out."),
        ("role", _NAMES, "A=ROLE", f"Overrule a guess with one of: {', '.join(ROLES)}."),
        ("truth", str, "NAME", "A column of known classes to compare with."),
        ("annotation", str, "NAME", "A column that the clusters should agree with."),
    ],
    "Preparation": [
        ("scale", str, "HOW", "How to scale the columns: {}."),
        ("log", bool, "", "Take logarithms first."),
        ("missing", str, "HOW", "What to do with rows that have empty cells: {}."),
        ("transform", str, "HOW", "Rotate correlated columns: {}."),
        ("components", int, "", "How many principal components to keep."),
        ("metric", str, "NAME", "The distance: {}."),
        ("cluster", str, "WHAT", "What to cluster: {}."),
    ],
    "Methods": [
        ("k_min", int, "", "The smallest k to consider."),
        ("k_max", int, "", "The largest k to consider. By default the range widens as needed."),
        ("algorithms", _NAMES, "A,B", "Run only these; see `kdash methods`."),
        ("criteria", _NAMES, "A,B", "Compute only these, or 'all'; see `kdash methods`."),
        ("solutions", Path, "", "Judge labels made elsewhere: a column for each solution."),
        ("references", int, "", f"Data sets without clusters to compare with ({Spec.references})."),
        ("resamples", int, "", f"Resamples for the stability criteria ({Spec.resamples})."),
        ("seed", int, "", f"Fixes everything random ({Spec.seed})."),
        ("max_rows", int, "", f"Slow methods use a sample of so many rows ({Spec.max_rows:,})."),
    ],
    "Running": [
        ("n_jobs", int, "", "Threads to use. By default one for each core."),
        ("cache", Path, "FOLDER", "Keep computed work here, for later runs."),
        ("scheduler", str, "ADDRESS", "Spread the work over a Dask cluster."),
    ],
}


def parameters() -> list[Parameter]:
    """What to add to a command's signature. A flag that is not given arrives as None."""
    found = [
        _parameter(name, kind, metavar, text.format(", ".join(CHOICES.get(name, ()))), panel)
        for panel, flags in _FLAGS.items()
        for name, kind, metavar, text in flags
    ]
    return found + [_of_method(o) for o in OPTIONS.values() if o.choices or o.bounds]


def _parameter(name: str, kind: Any, metavar: str, text: str, panel: str) -> Parameter:
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(
        "--header/--no-header" if name == "header" else flag,
        help=text,
        metavar=metavar or _METAVARS.get(kind),
        rich_help_panel=panel,
        show_default=False,
    )
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _of_method(option: Option) -> Parameter:
    text = option.help
    if option.choices:
        text += f" One of: {', '.join(map(str, option.choices))}."
    if option.default is not None:
        text += f" Default: {option.default}."
    kind = float if option.default is None else type(option.default)
    return _parameter(option.name, kind, "NAME" if kind is str else "", text, "Settings of methods")


@contextmanager
def keywords(flags: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The keywords of `analyze` that the flags stand for, while any Dask connection is open."""
    given = {name: value for name, value in flags.items() if value is not None}
    for name in {"columns", "ignore", "algorithms", "criteria"} & set(given):
        given[name] = _split(given[name])
    roles = dict.fromkeys(given.pop("ignore", []), "ignored")
    roles |= dict(map(_role, given.pop("role", [])))
    if roles:
        given["roles"] = roles
    if "solutions" in given:
        given["algorithms"] = [*given.get("algorithms", []), read(given.pop("solutions")).table]
    if "scheduler" not in given:
        yield given
        return
    with _connect(given.pop("scheduler")) as client:
        yield {**given, "executor": client}


def _split(values: list[str]) -> list[str]:
    """A name that holds a comma is written in double quotes, as in a CSV file."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _role(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise DataError(f"--role takes COLUMN=ROLE, such as year=feature, not {text!r}.")
    return column, role


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise DataError("--scheduler needs Dask: pip install 'kdash[dask]'.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot reach the Dask scheduler {address!r}: {first_line(error)}."
        ) from None
