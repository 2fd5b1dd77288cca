"""The words and phrases that wordflip's own tables put in one another's place.

They let a bare pair be judged as its edits were. The cues that tie an entry to a context are left
aside, since models read the context.
"""

import gzip
import json
import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any


@cache
def _table(name: str) -> Any:
    packed = files("wordflip.language.en").joinpath(f"data/{name}.json.gz").read_bytes()
    return json.loads(gzip.decompress(packed))


@lru_cache(maxsize=50_000)
def _everyday(words: str) -> frozenset[str]:
    parts = (_table("substitutes")[family] for family in ("synonyms", "phrases"))
    rows = [part[key] for part in parts for key in (words, words.replace(" ", "-")) if key in part]
    return frozenset(_spaced(offer.split(",")[2]) for row in rows for offer in row.split(";"))


@lru_cache(maxsize=20_000)
def thesaurus_words(word: str) -> frozenset[str]:
    rows = (by_word.get(word, "") for by_word in _table("thesaurus")["synonyms"].values())
    return frozenset(_spaced(entry.partition("/")[0]) for row in rows for entry in row.split())


def _spaced(words: str) -> str:
    return re.sub("[-_]", " ", words.lower())


def are_everyday(old: str, new: str) -> bool:
    """Whether the `synonyms` or the `phrases` family offers one for the other."""
    return new in _everyday(old) or old in _everyday(new)


def are_in_thesaurus(old: str, new: str) -> bool:
    return new in thesaurus_words(old) or old in thesaurus_words(new)
