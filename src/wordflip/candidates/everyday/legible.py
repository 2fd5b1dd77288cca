"""Which words may be mistyped, and which typos a reader still takes for the word that was meant."""

import re
from collections.abc import Iterator
from functools import cache

from wordflip.candidates.everyday.writing import Writing, word_set
from wordflip.language.en.frequency import common_words, is_ordinary, is_word, zipf
from wordflip.language.en.grammar import NEGATIONS

RAREST_RIVAL = 3.3
"""On the Zipf scale. A rarer word does not come to a reader's mind."""
RIVAL_MARGIN = 0.3
"""A rival counts even when it is this much rarer than the word that was meant."""
FAMILIAR_NAME = 4.0
LONG_NAME = 8

NUMBERS = word_set(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion"""
)
_NEGATING_PREFIX = re.compile("un|non|dis|mis|i[nmlr]")
_VULGAR = re.compile("cunt|shit|fuck|nigg|fag|rape|porn|slut|whore|dick|cock|piss|twat")


def may_change(word: str) -> bool:
    """Negations and numbers carry too much in too few letters."""
    return word.isascii() and word not in NEGATIONS and word not in NUMBERS


def targets(writing: Writing, shortest: int) -> Iterator[tuple[int, str]]:
    """The English words that a typo may fall on. What is misspelt already would be lost."""
    for start, old in writing.parts():
        word = old.lower()
        plain = old[1:].islower() or (old.isupper() and (writing.upper or len(old) > 4))
        known = is_ordinary(word) or (is_word(word) and _is_familiar(word))
        if len(word) >= shortest and plain and may_change(word) and known:
            yield start, old


def _is_familiar(name: str) -> bool:
    """A reader cannot mend a name that is both short and rare."""
    return zipf(name) >= FAMILIAR_NAME or len(name) >= LONG_NAME


def is_legible(word: str, typo: str) -> bool:
    """Whether `typo` is no word itself, and is nearer to `word` than to any other as common."""
    prefix = _NEGATING_PREFIX.match(word)
    if not typo.startswith(prefix[0] if prefix else word[0]) or typo == word:
        return False
    if is_word(typo) or typo in NEGATIONS or zipf(typo) > max(2.5, zipf(word) - 1):
        return False
    if _VULGAR.search(typo) and not _VULGAR.search(word):
        return False
    near, least = _by_shortening(), zipf(word) - RIVAL_MARGIN
    stem = word[: max(4, len(word) - 2)]
    return not any(
        not rival.startswith(stem) and not word.startswith(rival) and zipf(rival) >= least
        for key in _shortenings(typo)
        for rival in near.get(key, ())
        if _one_apart(rival, typo)
    )


def _one_apart(one: str, other: str) -> bool:
    """For two strings that share a shortening, whether one slip is enough."""
    if len(one) != len(other):
        return True
    differing = [at for at in range(len(one)) if one[at] != other[at]]
    return differing[-1] - differing[0] <= 1


def _shortenings(word: str) -> list[str]:
    """Two strings that are one slip apart share one of these. The first letter stays."""
    return [word[:at] + word[at + 1 :] for at in range(1, len(word) + 1)]


@cache
def _by_shortening() -> dict[str, list[str]]:
    near: dict[str, list[str]] = {}
    for word in common_words(RAREST_RIVAL):
        for key in _shortenings(word):
            near.setdefault(key, []).append(word)
    return near
