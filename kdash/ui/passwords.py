"""Telling a password from a file of passwords."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kdash.errors import DataError

_PATH = re.compile(
    r"^(~\w*|\.\.?|[a-z]:|\$\{?\w+\}?)?[/\\]"
    r"|\.(json\w?|js|jsn|txt|ya?ml|toml|csv|conf|cfg|ini|env|htpasswd)$",
    re.IGNORECASE,
)
_FORM = 'one or more users and their passwords, as in {"ann": "a long password"}'


def checked_passwords(given: Any) -> str | dict[str, str]:
    """One password, or the passwords by user.

    Panel takes a path for the password whenever no file is there, so it is never given a path.
    """
    if isinstance(given, Mapping):
        return _users(given, "basic_auth")
    if not isinstance(given, str | os.PathLike):
        raise DataError(f"basic_auth must be a password or a file, not a {type(given).__name__}.")
    text = os.fspath(given)
    if not text.strip():
        raise DataError("The password of --basic-auth is empty.")
    path = os.path.expanduser(text)
    if isinstance(given, str) and not os.path.isfile(path) and not _looks_like_path(text.strip()):
        return text
    try:
        users = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise DataError(
            f"Cannot read the password file {text!r}: {error.strerror}. "
            "If this is the password itself, choose one that does not look like a path."
        ) from None
    except ValueError:
        raise DataError(f"The password file {text!r} must be JSON, with {_FORM}.") from None
    return _users(users, f"The password file {text!r}")


def _looks_like_path(text: str) -> bool:
    first, *rest = re.split(r"[/\\]", text)
    return bool(_PATH.search(text)) or (bool(rest) and os.path.isdir(first))


def _users(users: Any, where: str) -> dict[str, str]:
    if not isinstance(users, Mapping) or not users:
        raise DataError(f"{where} must hold {_FORM}.")
    for user, password in users.items():
        if not all(isinstance(text, str) and text.strip() for text in (user, password)):
            raise DataError(f"{where} must give {user!r} a name and a password, both in quotes.")
    return dict(users)
