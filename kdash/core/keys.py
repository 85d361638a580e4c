"""Content keys for the cache, and seeds that do not depend on the order of execution."""

import dataclasses
import hashlib
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np

from kdash.core.fingerprint import fingerprint


def content_key(*parts: Any) -> str:
    """A digest that is equal exactly when the parts are, in any process.

    The user's functions and classes count by their code, since a name can be defined anew.
    """
    digest = hashlib.sha256()
    _feed(digest, parts)
    return digest.hexdigest()[:32]


def derive_seed(seed: int, purpose: str, replicate: int = 0) -> int:
    """The 31-bit seed of one replicate of one random step."""
    return int(content_key(int(seed), purpose, int(replicate))[:8], 16) >> 1


def generator(seed: int, purpose: str, replicate: int = 0) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, purpose, replicate))


def _feed(digest: Any, part: Any) -> None:
    if isinstance(part, np.generic):
        part = part.item()
    if part is None or isinstance(part, str | int | float | range):
        digest.update(f"{part!r};".encode())
    elif isinstance(part, np.ndarray) and not part.dtype.hasobject:
        digest.update(f"{part.dtype}{part.shape};".encode())
        digest.update(np.ascontiguousarray(part).ravel().view(np.uint8).data)
    elif isinstance(part, tuple | list):
        digest.update(f"[{len(part)};".encode())
        for item in part:
            _feed(digest, item)
    elif isinstance(part, Mapping):
        _feed(digest, ("mapping", sorted(part.items(), key=lambda item: item[0])))
    elif isinstance(part, FunctionType):
        _feed(digest, ("function", fingerprint(part)))
    elif hasattr(part, "key"):
        _feed(digest, ("keyed", part.key))
    elif dataclasses.is_dataclass(part):
        fields = [getattr(part, field.name) for field in dataclasses.fields(part)]
        _feed(digest, (fingerprint(type(part)), fields))
    else:
        raise TypeError(f"{part!r} has no content key")
