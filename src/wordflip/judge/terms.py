"""The parts of a text that carry its meaning: words, numbers, links and emoji, but no marks."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wordflip.language.tokens import IDEOGRAPHS

_LETTERS = rf"(?:[^\W_{IDEOGRAPHS}]|[\u0300-\u036f\u0900-\u0963\u00ad\u200b-\u200d\u2060])+"
_TERM = re.compile(
    rf"""
    (?P<markup></?[a-zA-Z][^<>]{{0,200}}>|\\[nrt]|&(?:quot|amp|nbsp|lt|gt);)
  | (?P<link>(?:https?://|www\.)[^\s<>"]+|[\w.+-]{{1,64}}@\w[\w.-]*|(?<!\w)@\w+
      |\b[\w-]{{1,63}}\.(?:com|org|net|ly|co|io)\b(?:/[^\s<>"]+)?)
  | (?<![\w)])[:;=]-?[()DP](?!\w) | (?<!\S)/s\b | (?<!\w)(?:w/o?|b/c)(?!\w)
  | (?:(?<!\S)-)?[$£€]?\d+(?:[.,:/]\d+)*(?:%|[a-zA-Z]*+(?!\w))
  | [{IDEOGRAPHS}&%$£€\u2600-\u27bf\U0001f300-\U0001faff]
  | (?:(?<=\w\ )['’](?=(?:s|ll|re|ve|d|m)\b))?{_LETTERS}(?:['’`´]{_LETTERS})*
    """,
    re.VERBOSE,
)
_EMOJI = re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]")
_PAUSE = re.compile(r"[,.;:!?…()\[\]\n|~#—–，。！？；：、]|\s-|-\s|--|\\n|<br")


class Term(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    """In lower case, with one kind of apostrophe."""
    after_pause: bool
    """Whether punctuation, a new line or the start of the text sets it off from what is before."""
    link: bool


@lru_cache(maxsize=256)
def terms_of(text: str) -> tuple[Term, ...]:
    terms: list[Term] = []
    for match in _TERM.finditer(text):
        if match.lastgroup != "markup":
            start, end = match.span()
            pause = not terms or bool(_PAUSE.search(text, terms[-1].end, start))
            pause = pause or any(map(_EMOJI.match, (terms[-1].text, match[0])))
            key = re.sub("[’`´]", "'", unicodedata.normalize("NFC", match[0]).casefold())
            terms.append(Term(start, end, match[0], key, pause, match.lastgroup == "link"))
    return tuple(terms)


def keys(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(term.key for term in terms)


def pause_at(terms: Sequence[Term], at: int) -> bool:
    """Whether there is a pause just before position `at`, which may be the end of the text."""
    return at == len(terms) or terms[at].after_pause
