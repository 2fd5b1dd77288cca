"""Which language a code names, or a text is in."""

import re
from functools import cache, lru_cache

from wordflip.core.errors import InputError
from wordflip.language.base import Language
from wordflip.language.en.grammar import ENGLISH

CLEAR_LEAD = 6.0
"""A few words say little, so a text is English unless another language is this much likelier, as
a logarithm."""


@cache
def language_named(code: str) -> Language:
    if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", code.strip().lower())):
        raise InputError(f"--language is '{code}'. Give a code such as en, fr or zh.")
    return ENGLISH if match[1] == "en" else Language(match[1])


@lru_cache(maxsize=1024)
def language_of(text: str) -> Language:
    from py3langid import rank

    ranking = rank(text[:1000])
    code, likelihood = ranking[0]
    return language_named(code if likelihood - dict(ranking)["en"] > CLEAR_LEAD else "en")
