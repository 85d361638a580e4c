"""Task results kept in memory or in a folder, bounded in bytes.

A fault costs time, never a wrong result.
"""

import dataclasses
import hashlib
import logging
import os
import re
import threading
import uuid
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from kdash import __version__
from kdash.core.keys import content_key
from kdash.engine.codec import decode, encode
from kdash.errors import DataError

MISSING: object = object()
# Entries, and unfinished ones that a killed process left. No other file is ever removed.
_OURS = re.compile(r"[0-9a-f]{32}\.kdash(-part)?")
_LIBRARIES = ("numpy", "scipy", "scikit-learn")  # whose versions a result depends on
_SEAL_BYTES = 32
_BLOCK_BYTES = 4096  # the least a file takes on most disks
_ROOM = 0.1  # the share of the limit that trimming leaves free


class MemoryCache:
    """Forgets the least recently used results first. Safe to share between threads."""

    def __init__(self, max_bytes: int = 512 * 2**20) -> None:
        self._entries: LRUCache[str, object] = LRUCache(max_bytes, size_of)
        self._lock = threading.Lock()

    @property
    def bytes(self) -> int:
        return int(self._entries.currsize)

    def get(self, key: str) -> object:
        with self._lock:
            return self._entries.get(key, MISSING)

    def put(self, key: str, value: object) -> None:
        with self._lock, suppress(ValueError):  # raised for one that is larger than the cache
            self._entries.setdefault(key, value)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


def size_of(value: object) -> int:
    """Roughly the bytes that a result or an argument holds."""
    overhead = 100
    if isinstance(value, np.ndarray):
        return overhead + value.nbytes
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return overhead + sum(map(size_of, value))
    return overhead


SHARED: MemoryCache = MemoryCache()


@cache
def code_version() -> str:
    """Changes with kdash's source, not only its version number, and with its main libraries."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    texts = [source.read_text(encoding="utf-8") for source in sources]
    return content_key(texts, __version__, list(map(version, _LIBRARIES)))


class DiskCache:
    """Forgets the least recently used results first. Threads and processes may share a folder."""

    def __init__(self, folder: str | os.PathLike[str], max_bytes: int = 2**30) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise DataError(f"cache must be the path of a folder, not {folder!r}.")
        self.folder, self.max_bytes = Path(folder).expanduser().absolute(), max_bytes
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(f"{folder} cannot be the cache folder: {error.strerror}.") from None
        self._room = 0.0  # bytes that may be written before the folder is measured again
        self._warned = False
        self._lock = threading.Lock()

    def get(self, key: str) -> object:
        path = self._path(key)
        try:
            data = path.read_bytes()
            if data[:_SEAL_BYTES] != _seal(path, data[_SEAL_BYTES:]):
                path.unlink()
                return MISSING
            value = decode(data[_SEAL_BYTES:])
        except OSError, ValueError:
            return MISSING
        with suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: str, value: object) -> None:
        path = self._path(key)
        if os.path.exists(path):
            return
        try:
            payload = encode(value)
        except TypeError:  # such as a user's fitted estimator
            return
        if len(payload) > self.max_bytes / 2:
            return
        part = self.folder / f"{uuid.uuid4().hex}.kdash-part"
        try:
            self._make_room(max(_SEAL_BYTES + len(payload), _BLOCK_BYTES))
            part.write_bytes(_seal(path, payload) + payload)
            part.replace(path)
        except OSError as error:
            with suppress(OSError):
                part.unlink()
            if not self._warned:
                self._warned = True
                logging.getLogger("kdash").warning(
                    "Results are not being kept in %s: %s.", self.folder, error.strerror
                )

    def _path(self, key: str) -> Path:
        return self.folder / f"{content_key(key, code_version())}.kdash"

    def _make_room(self, size: int) -> None:
        with self._lock:
            self._room -= size
            if self._room >= 0:
                return
            self._room = _ROOM * self.max_bytes
            entries = []
            for path in self.folder.iterdir():
                if _OURS.fullmatch(path.name):
                    with suppress(FileNotFoundError):  # another process is trimming too
                        status = path.stat()
                        entries.append((status.st_mtime, max(status.st_size, _BLOCK_BYTES), path))
            used = size + self._room
            for _, taken, path in sorted(entries, reverse=True):
                used += taken
                if used > self.max_bytes:
                    path.unlink(missing_ok=True)


def _seal(path: Path, payload: bytes) -> bytes:
    """Includes the name, so that one entry copied over another is found out too."""
    return hashlib.sha256(path.name.encode() + payload).digest()
