"""The four transformers of DeepWordBug (Gao et al. 2018, arXiv 1801.04354)."""

import random
from dataclasses import dataclass
from string import ascii_lowercase

from wordflip.candidates.published.content import content_words, swaps
from wordflip.core.text import Word


@dataclass(frozen=True)
class LetterSlips:
    """One swap, one substitution, one deletion and one insertion, each at a seeded place."""

    seed: int = 0
    max_candidates: int | None = None

    def words(self, text: str) -> list[Word]:
        words = []
        for word in content_words(text):
            old = text[word.start : word.end]
            if options := swaps(text, word, self._slips(old))[: self.max_candidates]:
                words.append(word._replace(options=options))
        return words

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
