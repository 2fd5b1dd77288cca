"""The candidates of TextFooler (Jin et al. 2020, arXiv 1907.11932).

The original tags the sentence and keeps neighbours with the word's part of speech. Without a
tagger, this keeps those that WordNet allows to share one with it.
"""

from functools import lru_cache

import numpy as np

from wordflip.candidates.published.content import content_words, parts_of_speech, swaps
from wordflip.candidates.published.vectors import Vectors
from wordflip.core.errors import InputError
from wordflip.core.text import Word

NEIGHBOURS = 50
LEAST_COSINE = 0.5
"""As in the authors' code and TextAttack. The paper says 0.7."""


class NearestWords:
    def __init__(self, vectors: Vectors | None = None, max_candidates: int | None = None) -> None:
        if vectors is None:
            raise InputError(
                "TextFooler takes its synonyms from word vectors. Give --vectors a text file of "
                "them, such as counter-fitted-vectors.txt (see docs/recipes.md)."
            )
        self._vectors = vectors
        self._row = {word: row for row, word in enumerate(vectors.words)}
        self._most = max_candidates or NEIGHBOURS
        self._synonyms = lru_cache(maxsize=20_000)(self._find_synonyms)

    def words(self, text: str) -> list[Word]:
        words = []
        for word in content_words(text):
            if options := swaps(text, word, self._synonyms(text[word.start : word.end].lower())):
                words.append(word._replace(options=options))
        return words

    def _find_synonyms(self, word: str) -> list[str]:
        """Nearest first."""
        if (row := self._row.get(word)) is None:
            return []
        cosines = self._vectors.rows @ self._vectors.rows[row]
        cosines[row] = -1
        near = np.flatnonzero(cosines >= LEAST_COSINE)
        nearest = near[np.argsort(-cosines[near], kind="stable")[: self._most]]
        own = parts_of_speech(word)
        names = [self._vectors.words[at] for at in nearest]
        return [n for n in names if not own or not (its := parts_of_speech(n)) or own & its]
