"""Writing files so that a crash or a full disk loses nothing."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordflip.core.errors import InputError, WordflipError


@contextmanager
def writing(path: Path, kind: type[WordflipError] = InputError) -> Iterator[None]:
    """Turn a refusal by the file system into advice."""
    try:
        yield
    except OSError as error:
        forbidden = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        raise (InputError if forbidden else kind)(
            f"Cannot write to {path}: {error.strerror or error}. Free some space or choose a "
            "place that you can write to, then run the command again."
        ) from error


def write_atomically(path: Path, content: bytes, kind: type[WordflipError] = InputError) -> None:
    """Readers see the old file or the new one, never a part of either."""
    draft = path.with_name(path.name + ".tmp")
    with writing(path, kind):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
