"""A whole Result in one file.

The file is a line with the format's version, then the gzipped output of `engine.codec`. Records
go by their class's name and their fields' names. So a field with a default can be added freely;
renaming or removing one needs a step in `migration.py` that upgrades older files.
"""

import dataclasses
import gzip
import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kdash.algorithms.mixture_model import Frame, Mixture
from kdash.core.records import Curve, Fit, Pick, Score
from kdash.core.registry import ALGORITHMS, Algorithm
from kdash.core.space import Space
from kdash.core.spec import Spec
from kdash.data import DataOptions, Dataset, Source
from kdash.data.limits import saved_bytes
from kdash.data.numbers import Spelling
from kdash.data.reading import unpacked
from kdash.data.recipe import Recipe
from kdash.data.roles import Role
from kdash.data.source import Dialect
from kdash.data.targets import replacing
from kdash.data.wording import first_line, quoted
from kdash.engine.codec import decode, encode, fields_of
from kdash.engine.result import Result
from kdash.engine.sampling import Sample
from kdash.errors import DataError, NotApplicable
from kdash.export.migration import upgraded
from kdash.export.stored_values import RESTORERS, describe_value
from kdash.verdict import Answer, Verdict

VERSION = 1
_HEADER = re.compile(rb"kdash result (\d+)\n")
_RECORDS = {
    kind.__name__: kind
    for kind in (
        *(Answer, Curve, DataOptions, Dataset, Dialect, Fit, Frame, Mixture, Pick),
        *(Result, Role, Sample, Score, Source, Space, Spec, Spelling, Verdict),
    )
}


def save(result: Result, path: str | Path) -> None:
    with replacing(path, result.dataset.path) as stream:
        stream.write(to_bytes(result))


def load(path: str | Path, max_bytes: int | None = None) -> Result:
    """Open a file written by `Result.save`. Nothing is recomputed, and no code in it can run.

    It may unpack to `max_bytes`: by default 100 times its size, and at least 512 MB.
    """
    try:
        content = Path(os.path.expanduser(path)).read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    return from_bytes(content, Path(path).name, max_bytes)


def to_bytes(result: Result) -> bytes:
    body = gzip.compress(encode(result, _describe), compresslevel=1, mtime=0)
    return b"kdash result %d\n" % VERSION + body


def from_bytes(content: bytes, name: str, max_bytes: int | None = None) -> Result:
    header = _HEADER.match(content)
    if header is None:
        raise DataError(f"{quoted(name)} is not a result saved by kdash.")
    if int(header[1]) > VERSION:
        raise DataError(f"{quoted(name)} was saved by a newer kdash. Upgrade to open it.")
    limit = saved_bytes(len(content)) if max_bytes is None else max_bytes
    try:
        body = unpacked(gzip.open, content[header.end() :], limit)
        result = None if body is None else decode(body, _restore)
    except Exception as error:  # gzip, zip, JSON and Arrow each have their own for damage
        raise DataError(f"{quoted(name)} is damaged: {first_line(error)}.") from error
    if body is None:
        raise DataError(
            f"Unpacked, {quoted(name)} is larger than the limit of {limit // 2**20:,} MB. If you "
            "trust the file, give load a larger max_bytes."
        )
    if not isinstance(result, Result):
        raise DataError(f"{quoted(name)} is damaged: it holds no result.")
    return _with_saved_algorithms(result)


def _describe(value: Any) -> tuple[str, Any]:
    if isinstance(value, Algorithm):
        kept = ("name", "label", "summary", "gives", "identity")
        return "Algorithm", {name: getattr(value, name) for name in kept}
    if isinstance(value, Recipe):
        kept = ("metric", "axes", "scale", "spreads", "notes")
        return "Recipe", {name: getattr(value, name) for name in kept}
    kind = type(value)
    if _RECORDS.get(kind.__name__) is not kind:
        if dataclasses.is_dataclass(kind) and kind.__module__.startswith("kdash."):
            raise TypeError(f"{kind.__name__} is not among the records of the saved format.")
        return describe_value(value)
    fields = fields_of(value)
    if isinstance(value, Result):
        del fields["space"]
    if isinstance(value, Dataset) and value.table is value.source.table:
        del fields["table"]
    return kind.__name__, fields


def _restore(tag: str, content: Any) -> Any:
    if tag == "Algorithm":
        own = Algorithm(**content, function=_not_saved, refits=False)
        # One that the user registered may be unknown where the file is opened.
        return own if own.identity else ALGORITHMS.get(own.name, replace(own, identity="saved"))
    if tag == "Recipe":
        return Recipe(**content, steps=[_no_new_rows])
    content = upgraded(tag, content)
    if tag == "Dataset":
        content.setdefault("table", content["source"].table)
    if tag == "Result":
        space, rows = content["dataset"].space, content["sample"].rows
        content["space"] = space if len(rows) == space.n else space.take(rows)
    return _RECORDS[tag](**content) if tag in _RECORDS else RESTORERS[tag](content)


def _with_saved_algorithms(result: Result) -> Result:
    """The user's own code is not saved, but its partitions of these rows are."""
    if result.spec.algorithms is None:
        return result
    algorithms = tuple(
        replace(a, function=partial(_saved_fit, result.fits[a.name], result.space.key))
        if a.identity and a.name in result.fits
        else a
        for a in result.spec.algorithms
    )
    return replace(result, spec=replace(result.spec, algorithms=algorithms))


def _saved_fit(fit: Fit, key: str, space: Space, k_max: int, seed: int) -> Fit:
    return fit if space.key == key else _not_saved()


def _not_saved(*arguments: Any) -> Fit:
    raise NotApplicable("A saved result keeps this algorithm's labels, but not its code.")


def _no_new_rows(values: Any) -> Any:
    raise DataError("A saved result cannot prepare new rows. Analyse its table again first.")
