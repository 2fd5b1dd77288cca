"""Misspellings, and US and UK spellings. `scripts/build_spelling.py` derives the table."""

import gzip
import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Spellings(NamedTuple):
    """Each is keyed by a lower-case word."""

    misspelt: Mapping[str, str]
    """Its misspellings with spaces between, the commonest first."""
    british: Mapping[str, str]
    american: Mapping[str, str]


@cache
def spellings() -> Spellings:
    packed = files("wordflip.language.en").joinpath("data/spelling.json.gz").read_bytes()
    return Spellings(**json.loads(gzip.decompress(packed)))
