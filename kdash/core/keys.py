"""Content keys for the cache, and seeds that do not depend on the order of execution."""

import dataclasses
import hashlib
import pickle
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))


def content_key(*parts: object) -> str:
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


def _feed(digest: Any, part: object) -> None:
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


def fingerprint(thing: object) -> str:
    """Equal for equal code with equal parameters, closures and globals, and otherwise not.

    Installed packages count by name and version. Files that the code opens, and modules that it
    imports as it runs, are not seen.
    What cannot be read in full gets a new identity each time, so that it is never reused.
    """
    digest = hashlib.sha256()
    try:
        _Reader(SimpleNamespace(write=digest.update)).dump(thing)
    except Exception:  # pickling runs the user's code, which may raise anything
        return uuid.uuid4().hex
    return digest.hexdigest()


class _Reader(pickle.Pickler):
    """Writes out the user's own code, which pickle would only name. It is never loaded."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            return tuple, (thing.co_code, thing.co_exceptiontable, thing.co_consts, names)
        if isinstance(thing, property):
            return tuple, (thing.fget,)
        if isinstance(thing, staticmethod | classmethod):
            return tuple, (thing.__func__,)
        if thing is tuple:
            return NotImplemented
        if not isinstance(thing, ModuleType | FunctionType | type):
            # Wrappers such as lru_cache's would be written by name alone.
            wraps = "__wrapped__" in getattr(thing, "__dict__", ())
            return (tuple, (type(thing),), vars(thing)) if wraps else NotImplemented
        home = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        name = getattr(thing, "__qualname__", "")
        written_in = thing.__globals__.get("__name__", "") if type(thing) is FunctionType else home
        if _is_library(home) and _is_library(written_in) and "<" not in name:
            package = sys.modules[home.partition(".")[0]]
            return tuple, (home, name, vars(package).get("__version__"))
        # As the state, which is written after the object itself, contents may refer back to it.
        return tuple, (home, name), _contents(thing)


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package == "kdash" or package in sys.builtin_module_names:
        return True
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    return package != "__main__" and any(folder in path for folder in _LIBRARY_FOLDERS)


def _contents(thing: ModuleType | FunctionType | type) -> tuple[object, ...]:
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        known = thing.__globals__
        used = {name: known[name] for name in _names(thing.__code__) if name in known}
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing), cells, used
    members = {
        name: value
        for name, value in vars(thing).items()
        if callable(value) or not name.startswith(("__", "_abc_"))
    }
    return members, getattr(thing, "__bases__", ())


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
