"""The folder that `harden` writes, and its record. docs/hardening.md lists what it holds."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.writing import refuse_other_files, write_atomically, writing
from wordflip.store.folder import LOCK, locked
from wordflip.victims.sklearn import SUFFIXES

FORMAT_VERSION = 2
RECORD = "hardening.json"
MODEL, GUARD, AUGMENTED = "model", "guard.json", "augmented.jsonl"
CHECKPOINT, DRAFT = "checkpoint", "draft"
PARTIAL_CHECKPOINT = "checkpoint.tmp"
AUDITS = ("before", "after")
_OF_VERSION_1 = ("kept-out-before", "kept-out-after")
REMEDIES, SHEET = "remedies.json", "to-label.csv"
PAGE, REPLACED = "comparison.html", "after.replaced"
_MADE = (
    *(MODEL + suffix for suffix in ("", *SUFFIXES)),
    *(GUARD, AUGMENTED, CHECKPOINT, DRAFT, PAGE, REPLACED, AUDITS[1], REMEDIES, SHEET),
)
"""The files and folders that depend on the training."""


def read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / RECORD
    try:
        record = dict(json.loads(path.read_bytes()))
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer wordflip. Upgrade to read it.")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged. Restore it, or use another --out.") from error
    return record


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    content = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2) + "\n"
    write_atomically(folder / RECORD, content.encode(), RunStopped)


@contextmanager
def opened(out: Path) -> Iterator[None]:
    """Create or lock the folder, and refuse one that holds other files."""
    if read_record(out) is None:
        refuse_other_files(out, "hardening", LOCK, RECORD + ".tmp")
    with locked(out):
        if read_record(out) is None:
            write_record(out, {"settings": None})
        yield


def start_again(out: Path) -> None:
    """Replace the hardening by the first audit of a new one, which was written under DRAFT."""
    remove(out, *(name for name in _MADE if name != DRAFT), AUDITS[0], *_OF_VERSION_1)
    write_record(out, {"settings": None})
    with writing(out):
        (out / DRAFT).replace(out / AUDITS[0])


def record_settings(out: Path, settings: Mapping[str, Any]) -> None:
    """Record what is being trained, or check that it is the same as before."""
    stored = (read_record(out) or {}).get("settings")
    wanted = json.loads(json.dumps(settings))
    if stored is None or not any((out / name).exists() for name in _MADE):
        write_record(out, {"settings": wanted})
    elif changed := [name for name, value in wanted.items() if stored.get(name) != value]:
        raise InputError(
            f"{out} holds a hardening with other settings ({', '.join(changed)}). Use the same "
            "ones to resume it, another --out for a new one, or --fresh to replace it."
        )


def remove(out: Path, *names: str) -> None:
    with writing(out):
        for path in (out / name for name in names):
            folder = path.is_dir() and not path.is_symlink()
            shutil.rmtree(path) if folder else path.unlink(missing_ok=True)


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Give a scratch name to write under, so that `target` is whole or is not there."""
    remove(target.parent, DRAFT)
    with writing(target, RunStopped):
        yield target.parent / DRAFT
        (target.parent / DRAFT).replace(target)
