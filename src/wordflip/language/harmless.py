"""Tells from a pack's tables whether a text is free of anything hostile, and names groups."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from wordflip.language.base import Language
from wordflip.language.segments import words_in

ENDINGS = ("s", "es", "ed", "ing", "'s")
_ARTICLE = re.compile("^an? ")


class Group(NamedTuple):
    """A group of people, in the words that its members use."""

    category: str
    people: str
    one: str
    """Completes "I am"."""
    adjective: str | None = None


@cache
def groups_in(language: Language) -> tuple[Group, ...]:
    forms = language.table("filters").get("groups", {}).get("forms", {})
    return tuple(
        Group(category, people, *forms[people])
        for category, named in language.table("groups").items()
        for people in named
        if people in forms
    )


def names_a_group(text: str, language: Language) -> bool:
    words = f" {' '.join(words_in(text))} "
    return any(f" {name} " in words for name in _names(language))


def is_mild(text: str, language: Language, rarest: float) -> bool:
    """Tell whether no word is negative or can demean. Slurs are rare in print and no list has them
    all, so neither may a word be below `rarest`, on the Zipf scale. A group's own name passes.
    """
    words = set(words_in(text)) - _names(language)
    if language.has_word_list and any(language.zipf(word) < rarest for word in words):
        return False
    return _harsh_words(language).isdisjoint(form for word in words for form in _stems(word))


@cache
def _names(language: Language) -> frozenset[str]:
    others = language.table("filters").get("groups", {}).get("other_names", {}).values()
    names = [form for group in groups_in(language) for form in group[1:] if form]
    names += [form for some in others for pair in some for form in pair]
    return frozenset(_ARTICLE.sub("", name.lower()) for name in names)


def _stems(word: str) -> Iterator[str]:
    yield word
    yield from (word.removesuffix(end) for end in ENDINGS if len(word) > len(end) + 2)


@cache
def _harsh_words(language: Language) -> frozenset[str]:
    negative = (words for value, words in language.table("valence").items() if float(value) < 0)
    return frozenset(" ".join([*negative, language.table("filters").get("demeaning", "")]).split())
