"""Finds the texts that are edited copies of others, such as an attack's flips."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordflip.core.text import ModelInput

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\S")
"""Punctuation counts: it is all that is left of a short text whose every word was swapped."""
_CELLS = 2_000_000


class Likeness:
    """Dice's coefficient of two texts' words: the share of them that both have."""

    def __init__(self, texts: Sequence[ModelInput]) -> None:
        known: dict[tuple[str, int], int] = {}
        columns: list[int] = []
        starts = [0]
        for text in texts:
            words = _WORD.findall((text if isinstance(text, str) else " ".join(text)).casefold())
            # A word's second use counts as another word, so that repeats weigh as they should.
            uses = ((word, n) for word, count in Counter(words).items() for n in range(count))
            columns.extend(known.setdefault(use, len(known)) for use in uses)
            starts.append(len(columns))
        self._words = csr_array(
            (np.ones(len(columns), np.float32), np.array(columns, np.int64), np.array(starts)),
            shape=(len(texts), max(1, len(known))),
        )
        self._sizes = np.diff(starts)
        self.distinct_words = np.asarray(self._words @ _new_words(list(known))).astype(int)

    def between(self, rows: Sequence[int], others: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        """For each of `rows`, how like it each of `others` is."""
        wanted = np.array(others, np.int64)
        against = self._words[wanted].T.tocsr()
        step = max(1, _CELLS // max(1, len(others)))
        for at in range(0, len(rows), step):
            some = np.array(rows[at : at + step], np.int64)
            shared = (self._words[some] @ against).toarray()
            yield from 2 * shared / np.maximum(1, self._sizes[some, None] + self._sizes[wanted])


def _new_words(uses: Sequence[tuple[str, int]]) -> NDArray[np.float32]:
    return np.array([n == 0 and word.isalnum() for word, n in uses] or [False], np.float32)
