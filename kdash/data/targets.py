"""Where results are written: never over an input or a protected file, and never in part."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from kdash.errors import DataError


@contextmanager
def replacing(path: str | Path, *inputs: str | Path | None) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of the file only once it is complete."""
    target = check_target(path, *inputs).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as stream:
            if target.exists():  # a private file stays private
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_target(path: str | Path, *inputs: str | Path | None) -> Path:
    """The path, if a result can be written there without replacing one of the inputs."""
    target, refusal = Path(os.path.expanduser(path)), f"Cannot write {str(path)!r}"
    if os.path.exists(target):
        if any(other and os.path.exists(other) and target.samefile(other) for other in inputs):
            raise DataError(f"{str(path)!r} is an input, which kdash never overwrites.")
        if not target.is_file():
            raise DataError(f"{refusal}: it is not an ordinary file.")
        # Renaming a draft needs no right to the file, and the superuser has every right.
        if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise DataError(f"{refusal}: it is write-protected.")
    elif not os.path.isdir(target.parent):
        raise DataError(f"{refusal}: its folder does not exist.")
    if not os.access(target.resolve().parent, os.W_OK):
        raise DataError(f"{refusal}: its folder is write-protected.")
    return target
