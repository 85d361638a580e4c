"""A whole analysis in one file, or only what labels new rows.

The file is a line with the format's version, then the gzipped output of `engine.codec`. `schema`
says what is stored, and `migration` upgrades what earlier formats stored.
"""

import gzip
import re

from kdash.assignment.classifier import Classifier
from kdash.core.text import first_line, quoted
from kdash.data.limits import saved_bytes
from kdash.data.readers.files import unpacked
from kdash.engine.analysis import Analysis
from kdash.engine.codec import decode, encode
from kdash.errors import DataError
from kdash.export.migration import UPGRADES
from kdash.export.schema import built, describe, restore

VERSION = len(UPGRADES) + 1
_PART, _TRIAL, _WORTHWHILE = 2**20, 2**14, 0.85
_HEADER = re.compile(rb"kdash result (\d+)\n")


def to_bytes(saved: Analysis | Classifier) -> bytes:
    body = memoryview(encode(saved, describe))
    parts = (body[start : start + _PART] for start in range(0, len(body), _PART))
    return b"".join([b"kdash result %d\n" % VERSION, *map(_packed, parts)])


def _packed(part: memoryview) -> bytes:
    """One member of the gzip. Measurements hardly shrink, and are slowest to try."""
    trial = part[len(part) // 2 :][:_TRIAL]
    shrinks = len(part) < _PART or len(gzip.compress(trial, 1)) < _WORTHWHILE * len(trial)
    return gzip.compress(part, compresslevel=int(shrinks), mtime=0)


def from_bytes(content: bytes, name: str, max_bytes: int | None = None) -> Analysis | Classifier:
    header = _HEADER.match(content)
    if header is None:
        raise DataError(f"{quoted(name)} is not a result saved by kdash.")
    if int(header[1]) > VERSION:
        raise DataError(f"{quoted(name)} was saved by a newer kdash. Upgrade to open it.")
    limit = saved_bytes(len(content)) if max_bytes is None else max_bytes
    try:
        body = unpacked(gzip.open, content[header.end() :], limit)
        stored = None if body is None else decode(body, restore)
        for upgrade in UPGRADES[int(header[1]) - 1 :] if stored else ():
            stored = upgrade(stored)
        saved = built(stored)
    except Exception as error:  # gzip, zip, JSON and Arrow each have their own for damage
        raise DataError(f"{quoted(name)} is damaged: {first_line(error)}.") from error
    if body is None:
        raise DataError(
            f"Unpacked, {quoted(name)} is larger than the limit of {limit // 2**20:,} MB. If you "
            "trust the file, give load a larger max_bytes."
        )
    if not isinstance(saved, Analysis | Classifier):
        raise DataError(f"{quoted(name)} is damaged: it holds no result.")
    return saved
