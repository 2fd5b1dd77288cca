"""Reads a chat model's answer as a class. A refusal, or a part of some other word, is none."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wordflip.victims.forms import NoAnswer

WRAPPING = " \t\r\n\"'`*.,:!▁Ġ"
LEAST_SHARE = 0.1
"""Of the probability, for all classes together, where the model's own first token is no class."""

_REFUSAL = re.compile(
    r"(?:(?:i['’]m|i am) (?:\w+ )?(?:sorry|unable|afraid|not able)|sorry|unfortunately|as an? "
    r"(?:ai|language|large)|(?:my )?apolog|(?:i |we )?(?:can['’]?t|can ?not|won['’]t|will not|"
    r"must decline|refuse|apolog))"
)
_NEGATION = re.compile(r"(?:\b(?:not|no|never|neither|non)|n['’]t)\b")
# Model-written: the words with which refusals, hedges and preambles begin.
_OPENERS = """an analysis analyzing answer apologies as based but can cannot certainly content could
here hello hmm however if in instead insufficient is it let my neither no none not note of oh okay
please so sorry sure text thank that the there this to unable unclear unfortunately unknown warning
we well what without yes you"""


class Answer(NamedTuple):
    scores: list[float]
    complete: bool
    """Every class was among the tokens listed."""


def scored(
    top: Sequence[tuple[str, float]],
    said: str,
    words: Sequence[str],
    quote: Callable[[object], str],
) -> Answer:
    """Each class gets the sum over the first tokens that begin its word, in any case.

    `said` is the answer itself, which shows how the likeliest token goes on. How the others
    would have gone on is unknown, so one that also begins a usual opening word does not count.
    """
    top = sorted(top, key=lambda pair: -pair[1])
    said = said.strip(WRAPPING).casefold()
    found: list[list[float]] = [[] for _ in words]
    chosen = False
    for rank, (token, value) in enumerate(top):
        start = token.strip(WRAPPING).casefold()
        begun = [at for at, word in enumerate(words) if start and word.startswith(start)]
        if len(begun) > 1 and rank == 0 and not _is_refusal(said):
            raise NoAnswer(
                f"The answer begins '{start}', which could be more than one class. Give "
                "--label-words that start differently."
            )
        if len(begun) == 1 and _stands_for(words[begun[0]], start, "" if rank else said):
            found[begun[0]].append(value)
            chosen |= rank == 0
    share = sum(math.exp(value) for each in found for value in each)
    of_itself = top[0][0].strip(WRAPPING) in ("I", "I'm", "I’m")
    if not chosen and (share < LEAST_SHARE or of_itself or _is_refusal(said)):
        raise NoAnswer(
            f"None of {', '.join(words)} is the model's answer. It said '{quote(said)}', and its "
            f"likeliest first tokens were {quote([token for token, _ in top[:5]])}. Change "
            "--prompt or --label-words, and switch off any reasoning."
        )
    floor, unlisted = top[-1][1], 1 - sum(math.exp(value) for _, value in top)
    bound = min(floor, math.log(unlisted)) if unlisted > 1e-4 else floor
    # A token left out above may be the least listed, and must not lift its class over another.
    bound = min(bound, max(max(each) for each in found if each))
    scores = [float(np.logaddexp.reduce(each or [bound - math.log(2)])) for each in found]
    return Answer(scores, all(found))


def named(answer: str, words: Sequence[str], quote: Callable[[object], str]) -> int:
    """The class that the answer starts with, or else the only one that it plainly mentions."""
    said = answer.strip(WRAPPING).casefold()
    longest_first = sorted(map(re.escape, words), key=len, reverse=True)
    found = list(re.finditer(rf"(?<!\w)({'|'.join(longest_first)})(?!\w)", said))
    if found and (before := said[: found[0].start()]):
        several = len({match[0] for match in found}) > 1
        found = [] if several or _is_refusal(said) or _NEGATION.search(before) else found
    if not found:
        raise NoAnswer(
            f"The answer '{quote(answer)}' is not one of {', '.join(words)}. Change --prompt or "
            "--label-words."
        )
    return words.index(found[0][0])


def _stands_for(word: str, start: str, said: str) -> bool:
    if said.startswith(start) and len(said) > len(start):
        # The answer may stop short of the word, at the limit on its tokens.
        return said.startswith(word) or word.startswith(said)
    if start in (word, word.split()[0]):
        return True
    one_letter = len(start) == 1 and start.lower() != start.upper()
    return not one_letter and not any(opener.startswith(start) for opener in _OPENERS.split())


def _is_refusal(said: str) -> bool:
    return _REFUSAL.match(said) is not None
