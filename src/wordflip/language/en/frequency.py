"""How common an English word is, and whether a string is a word at all.

`scripts/build_frequency.py` derives the table from wordfreq and SCOWL. It is gzipped JSON:
`table[sort][frequency]` holds lower-case words with spaces between. The sorts are `ordinary`
(a dictionary has it in lower case), `proper` (only with a capital), `obscure` (only the largest
dictionaries have it, and people hardly write it) and `unlisted` (people write it, but no dictionary
has it: slang, brands, rare names and common misspellings).
"""

import gzip
import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files


@cache
def _table() -> dict[str, tuple[float, str]]:
    packed = files("wordflip.language.en").joinpath("data/frequency.json.gz").read_bytes()
    table: dict[str, tuple[float, str]] = {}
    for sort, bands in json.loads(gzip.decompress(packed)).items():
        for value, words in bands.items():
            table.update(dict.fromkeys(words.split(), (float(value), sort)))
    return table


def _entry(word: str) -> tuple[float, str]:
    return _table().get(word.lower().replace("’", "'"), (0.0, "unlisted"))


def zipf(word: str) -> float:
    """The base-10 logarithm of one word's uses in a billion words, in any letter case.

    "The" is 7.7, "film" 5.2, "dreary" 3.1, and an unknown string 0.
    """
    return _entry(word)[0]


def is_word(word: str) -> bool:
    """Whether a US or UK dictionary has it, in any form or letter case. Names count."""
    return _entry(word)[1] != "unlisted"


def is_ordinary(word: str) -> bool:
    """Whether a dictionary has it in lower case: "mark" and "china", but not "maria"."""
    return _entry(word)[1] == "ordinary"


def common_words(least: float) -> Iterator[str]:
    """The ordinary words whose `zipf` is at least this."""
    return (w for w, (value, sort) in _table().items() if value >= least and sort == "ordinary")
