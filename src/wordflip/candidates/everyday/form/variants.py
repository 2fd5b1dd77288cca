"""Other ways to write a word: texting forms, short forms, US and UK spellings, and hyphens."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from wordflip.candidates.everyday.genre import genre_of
from wordflip.candidates.everyday.writing import Writing, word_set
from wordflip.core.text import Edit
from wordflip.language.base import cased_like
from wordflip.language.en.frequency import is_ordinary, zipf
from wordflip.language.en.grammar import ENGLISH, NEGATIONS
from wordflip.language.en.spelling import spellings

COMMON_COMPOUND = 2.5
"""On the Zipf scale: how often a compound must be written closed to be offered so."""

_PREFIXES = word_set("re un pre co de anti semi ex mid sub post pro multi ultra neo quasi sci bi")


class _Variant(NamedTuple):
    old: list[str]
    new: list[str]
    kind: str
    informal: bool
    before: frozenset[str]
    not_before: frozenset[str]
    not_after: frozenset[str]


@cache
def _by_first_word() -> dict[str, list[_Variant]]:
    listed = files("wordflip.language.en").joinpath("data/variants.toml").read_text("utf-8")
    found: dict[str, list[_Variant]] = {}
    for group in tomllib.loads(listed)["group"]:
        guards = [word_set(group.get(key, "")) for key in ("before", "not_before", "not_after")]
        for line in group["forms"]:
            olds, sign, news = line.partition(" = " if " = " in line else " > ")
            pairs = [(olds, news.split(" | "))]
            pairs += [(new, [olds]) for new in news.split(" | ") if sign == " = "]
            for old, new in pairs:
                words = old.lower().split()
                variant = _Variant(words, new, group["kind"], "informal" in group, *guards)
                found.setdefault(words[0], []).append(variant)
    return found


def variants(writing: Writing) -> Iterator[Edit]:
    listed, formal = _by_first_word(), genre_of(writing) == "news"
    for at in writing.words:
        for variant in listed.get(writing.word(at), ()):
            if not (formal and variant.informal) and _fits(writing, at, variant):
                for new in variant.new:
                    edit = writing.reworded(at, at + len(variant.old) - 1, new, variant.kind)
                    yield ENGLISH.repaired(writing.text, edit)
        if "-" in writing.word(at):
            yield from _unhyphenated(writing, at)
    regional = (("british", spellings().british), ("american", spellings().american))
    for start, old in writing.parts():
        for kind, table in regional:
            if spelt := table.get(old.lower()):
                yield writing.edit(start, start + len(old), cased_like(old, spelt), kind)


def _fits(writing: Writing, at: int, variant: _Variant) -> bool:
    last = at + len(variant.old) - 1
    span = writing.text[writing.tokens[at].start : writing.token(last).end]
    after = writing.word(last + 1)
    return (
        span.lower().split(" ") == variant.old
        and (span.isupper() or not writing.is_capitalised(at))
        and (not variant.before or after in variant.before)
        and after not in variant.not_before
        and writing.word(at - 1) not in variant.not_after
    )


def _unhyphenated(writing: Writing, at: int) -> Iterator[Edit]:
    start, end, old, _ = writing.tokens[at]
    parts = writing.word(at).split("-")
    if not NEGATIONS.isdisjoint(parts) or parts[-1] in ("less", "free"):
        return
    if parts[0] not in _PREFIXES and all(is_ordinary(p) and (p == "a" or p[1:]) for p in parts):
        yield writing.edit(start, end, old.replace("-", " "), "hyphen")
    closed = "".join(parts)
    # "Re-sign" is not "resign".
    if parts[0] != "re" and old[1:].islower() and zipf(closed) >= COMMON_COMPOUND:
        yield writing.edit(start, end, old.replace("-", ""), "hyphen")
