"""The texts of a call that had not come back when the run stopped, so that a resume can pass it."""

import json
from collections.abc import Collection
from pathlib import Path

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.text import ModelInput
from wordflip.core.writing import write_atomically, writing

HANG = "hang.json"
VERSION = 1


def read_hang(folder: Path) -> set[ModelInput]:
    path = folder / HANG
    if not path.exists():
        return set()
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] != VERSION:
            raise ValueError("another format")
        return {text if isinstance(text, str) else (text[0], text[1]) for text in stored["texts"]}
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or of a later version. Delete it.") from None


def save_hang(folder: Path, texts: Collection[ModelInput]) -> None:
    if texts:
        content = json.dumps({"format_version": VERSION, "texts": sorted(texts, key=str)})
        write_atomically(folder / HANG, content.encode(), RunStopped)
    else:
        with writing(folder, RunStopped):
            (folder / HANG).unlink(missing_ok=True)
