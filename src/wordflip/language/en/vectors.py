"""Small vectors for English words, which are near each other where the words are akin."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np

_LENGTH = 63


@cache
def _table() -> tuple[dict[str, int], np.ndarray]:
    with files("wordflip.language.en").joinpath("data/vectors.npz").open("rb") as file:
        stored = np.load(file)
        words, rows = stored["words"].tobytes().decode().split(), stored["rows"]
    return {word: at for at, word in enumerate(words)}, np.pad(rows, ((0, 1), (0, 0)))


def vector_sum(words: Iterable[str]) -> np.ndarray:
    """Of lower-case words. Each has length 1, or 0 if it is not in the table."""
    places, rows = _table()
    return np.asarray(rows[[places.get(word, -1) for word in words]].sum(axis=0) / _LENGTH)
