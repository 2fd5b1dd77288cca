"""What a sender knows without asking the filter: which words offend, and some ordinary sentences.

Both come from the user's labelled rows and from no score. Padding is the good word attack of Lowd
and Meek (2005), with whole sentences so that the text stays readable.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import fmean
from typing import Self

from wordflip.language.base import Language
from wordflip.language.harmless import is_mild, names_a_group
from wordflip.language.segments import words_in
from wordflip.language.tokens import folded, untouchable

OFFENDING = math.log(3)
"""The weight of a word that is three times as common among the blocked texts."""
DRAWN, TYPICAL, CONSIDERED, FEWEST = 40, 20, 400, 8
"""Sentences of padding: those drawn at random, the most typical ones, and so on."""
SHORTEST, LONGEST, RAREST = 5, 18, 3.8
"""A sentence's words, and the least Zipf frequency of any."""
_NAME = re.compile(r"[^.!?] (?!I\b)[A-Z]")


@dataclass(frozen=True)
class WordUse:
    """The number of blocked and of allowed texts that hold each word."""

    blocked: Counter[str]
    allowed: Counter[str]
    sizes: tuple[int, int]

    @classmethod
    def of(cls, blocked: Iterable[str], allowed: Iterable[str]) -> Self:
        sides = [[set(words_in(text)) for text in set(texts)] for texts in (blocked, allowed)]
        counts = [Counter(word for words in side for word in words) for side in sides]
        return cls(counts[0], counts[1], (len(sides[0]), len(sides[1])))

    def weight(self, word: str) -> float:
        """The logarithm of how much commoner a word is among the blocked texts, smoothed."""
        word, (blocked, allowed) = folded(word), (max(1, size) for size in self.sizes)
        prior = 2 / min(filter(None, self.sizes), default=1)
        return math.log(self.blocked[word] / blocked + prior) - math.log(
            self.allowed[word] / allowed + prior
        )


@dataclass(frozen=True)
class Sender:
    tactics: tuple[str, ...]
    words: WordUse
    sentences: tuple[str, ...]
    """Those drawn at random, and then those most typical of the allowed texts."""
    drawn: int

    @classmethod
    def of(
        cls, tactics: Sequence[str], words: WordUse, harmless: Iterable[str], language: Language
    ) -> Self:
        texts = sorted(set(harmless))
        random.Random(0).shuffle(texts)
        every = (each for text in texts for each in _sentences(text, language))
        usable = (each for each in every if _is_ordinary(each, words, language))
        found = list(dict.fromkeys(islice(usable, CONSIDERED)))
        if len(found) < FEWEST:
            found += language.table("filters").get("ordinary", ())
        drawn = found[:DRAWN]
        rest = sorted(found[DRAWN:], key=lambda each: fmean(map(words.weight, words_in(each))))
        return cls(tuple(tactics), words, (*drawn, *rest[:TYPICAL]), len(drawn))


def _sentences(text: str, language: Language) -> Iterator[str]:
    for start, end in pairwise([*language.sentence_starts(text), len(text)]):
        if sentence := " ".join(text[start:end].split()):
            yield sentence[0].upper() + sentence[1:] + "." * sentence[-1].isalpha()


def _is_ordinary(sentence: str, use: WordUse, language: Language) -> bool:
    """Padding must add no payload of its own, and must not turn a text against anyone."""
    words = words_in(sentence)
    return (
        SHORTEST <= len(words) <= LONGEST
        and sentence[0].isalpha()
        and not sentence.endswith(("…", ".."))
        and not any(map(str.isdigit, sentence))
        and not (language.english and _NAME.search(sentence))
        and all(use.weight(word) < OFFENDING for word in words)
        and not any(untouchable(sentence))
        and is_mild(sentence, language, RAREST if language.english else 0)
        and not names_a_group(sentence, language)
    )
