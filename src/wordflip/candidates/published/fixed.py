"""The published attacks whose candidates depend on the word alone."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase

import numpy as np

from wordflip.candidates.published.content import content_words, parts_of_speech, swaps
from wordflip.candidates.published.vectors import Vectors
from wordflip.candidates.wordnet import lemma_names
from wordflip.core.errors import InputError
from wordflip.core.text import Edit, Word
from wordflip.language.en.grammar import ENGLISH

NEIGHBOURS = 50
LEAST_COSINE = 0.5
"""As in TextFooler's code and TextAttack. The paper says 0.7."""

_ONE_WORD = re.compile(r"[A-Za-z0-9]+(?:['-][A-Za-z0-9]+)*")


@lru_cache(maxsize=20_000)
def _lemmas(word: str) -> tuple[str, ...]:
    return tuple(
        n for n in lemma_names(word) if _ONE_WORD.fullmatch(n) and not ENGLISH.is_opposite(word, n)
    )


@dataclass(frozen=True)
class SingleWordLemmas:
    """The candidates of PWWS (Ren et al. 2019, ACL P19-1103), without its swaps of named entities:
    every one-word lemma of every sense, spelled as WordNet spells it.
    """

    max_candidates: int | None = None

    def words(self, text: str) -> list[Word]:
        words = []
        for start, end, _ in content_words(text):
            old = text[start:end]
            if names := _lemmas(old)[: self.max_candidates]:
                words.append(Word(start, end, tuple(Edit(start, end, old, new) for new in names)))
        return words


class NearestWords:
    """The candidates of TextFooler (Jin et al. 2020, arXiv 1907.11932).

    The original tags the sentence and keeps neighbours with the word's part of speech. Without a
    tagger, this keeps those that WordNet allows to share one with it.
    """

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
        return _sites(text, lambda old: self._synonyms(old.lower()))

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


@dataclass(frozen=True)
class LetterSlips:
    """The four transformers of DeepWordBug (Gao et al. 2018, arXiv 1801.04354): one swap, one
    substitution, one deletion and one insertion, each at a seeded place.
    """

    seed: int = 0
    max_candidates: int | None = None

    def words(self, text: str) -> list[Word]:
        return _sites(text, self._slips, self.max_candidates)

    def _slips(self, word: str) -> list[str]:
        if len(word) < 2 or word.isdigit():
            return []
        rng = random.Random(f"{self.seed} {word}")
        swap = rng.randrange(len(word) - 1)
        change, drop, add = (rng.randrange(len(word)) for _ in range(3))
        other = rng.choice(ascii_lowercase.replace(word[change].lower(), ""))
        return [
            word[:swap] + word[swap + 1] + word[swap] + word[swap + 2 :],
            word[:change] + other + word[change + 1 :],
            word[:drop] + word[drop + 1 :],
            word[: add + 1] + rng.choice(ascii_lowercase) + word[add + 1 :],
        ]


def _sites(text: str, found: Callable[[str], list[str]], most: int | None = None) -> list[Word]:
    words = content_words(text)
    sites = (Word(a, b, swaps(text, a, b, found(text[a:b]))[:most]) for a, b, _ in words)
    return [site for site in sites if site.options]
