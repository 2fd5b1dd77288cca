"""Keeps rewrites, and the judge's readings of them, for all of a user's runs."""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from wordflip.core.errors import RunStopped, describe
from wordflip.judge.paraphrase import LocalModels, Pair
from wordflip.neural.fetching import ENTAILMENT

T = TypeVar("T")

FOLDER_VARIABLE = "WORDFLIP_CACHE"
FORMAT_VERSION = 1
"""It is in the file's name, so that releases with different formats can share a folder."""
LOCK_SECONDS = 60


def cache_file() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "wordflip")
    folder = Path(os.environ.get(FOLDER_VARIABLE) or usual).expanduser()
    return folder / f"rewrites-v{FORMAT_VERSION}.sqlite"


class RewriteCache:
    """An SQLite table of values by the hash of their key, which is any JSON value."""

    def __init__(self, path: Path | str) -> None:
        self._path = path
        self._db = sqlite3.connect(path, timeout=LOCK_SECONDS)
        self._db.executescript(
            "PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)"
        )

    @classmethod
    def open(cls) -> Self:
        """Open the user's cache or, where it cannot be written, one that lasts for this run."""
        try:
            (path := cache_file()).parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)  # it holds the user's texts
            return cls(path)
        except sqlite3.OperationalError as error:
            cause = describe(error)
        except sqlite3.Error as error:
            raise _unusable(path, error) from error
        except (OSError, RuntimeError) as error:
            cause = describe(error)
        logging.getLogger("wordflip").warning(
            f"Rewrites will not be kept for later runs ({cause}). Set {FOLDER_VARIABLE} to a "
            "folder that you can write to."
        )
        return cls(":memory:")

    def get(self, key: object) -> Any:
        found = self._get(key)
        return None if found is None else json.loads(found)

    def put(self, entries: Sequence[tuple[object, object]]) -> None:
        self._put([(key, json.dumps(value).encode()) for key, value in entries])

    def rows(
        self, model: str, items: Sequence[T], compute: Callable[[Sequence[T]], np.ndarray]
    ) -> np.ndarray:
        """Return a model's row of numbers for each item, and compute only those not yet kept."""
        found = {item: self._get([model, item]) for item in items}
        if missing := [item for item, row in found.items() if row is None]:
            new = dict(zip(missing, map(bytes, compute(missing).astype("<f2")), strict=True))
            self._put([([model, item], row) for item, row in new.items()])
            found |= new
        return np.array([np.frombuffer(found[item] or b"", "<f2") for item in items], np.float32)

    def close(self) -> None:
        self._db.close()

    def _get(self, key: object) -> bytes | None:
        query = "SELECT value FROM entries WHERE key = ?"
        try:
            row = self._db.execute(query, (_hashed(key),)).fetchone()
        except sqlite3.Error as error:
            raise _unusable(self._path, error) from error
        return row[0] if row else None

    def _put(self, entries: Sequence[tuple[object, bytes]]) -> None:
        values = [(_hashed(key), value) for key, value in entries]
        try:
            with self._db:
                self._db.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", values)
        except sqlite3.Error as error:
            raise _unusable(self._path, error) from error


@dataclass(frozen=True)
class CachedModels:
    """The judge's models. With their readings kept, a ruling cannot vary with its batch."""

    models: LocalModels
    cache: RewriteCache

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        return self.cache.rows(self.models.encoder, texts, self.models.vectors)

    def inferences(self, pairs: Sequence[Pair]) -> np.ndarray:
        return self.cache.rows(ENTAILMENT, pairs, self.models.inferences)


def _hashed(key: object) -> bytes:
    return hashlib.sha256(json.dumps(key).encode()).digest()[:16]


def _unusable(path: Path | str, error: Exception) -> RunStopped:
    return RunStopped(
        f"The cache of rewrites, {path}, cannot be used: {error}. Free some disk space, or delete "
        "that file if it is damaged, and run the same command again."
    )
