"""Reads a file of texts and their edited forms: an export, a sheet, or TextAttack's CSV log."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from wordflip.core.errors import InputError
from wordflip.core.names import fold, words_of
from wordflip.core.options import DataOptions
from wordflip.data.files import open_table
from wordflip.data.load import check_text
from wordflip.data.table import Table, is_blank

ORIGINAL = ("original", "orig", "clean", "before", "source", "text", "sentence", "input")
EDITED = (
    *("adversarial", "adv", "perturbed", "edited", "modified", "attacked", "changed", "after"),
    *("augmented", "revised", "rewritten", "paraphrase", "counterfactual", "written"),
    "rewrite",
)
"""Best first. Each may have one of `_SUFFIXES` before or after it."""
_SUFFIXES = ("", "text", "sentence", "input", "example", "sample", "review")

_NO_FLIP = {
    "failed": "The attack failed, so there is no flip to judge.",
    "skipped": "The attack skipped this text, so there is no flip to judge.",
}


class Pair(NamedTuple):
    text: str
    adversarial: str
    no_flip: str | None = None
    """Why the row has nothing to judge, if it has not."""


def read_pairs(
    path: Path, text_column: str | None, adversarial_column: str | None, encoding: str = "utf-8"
) -> list[Pair]:
    """Read one pair from each row, in order."""
    with _opened(path, text_column, adversarial_column, encoding) as (table, original, edited):
        return list(_pairs(path, table, original, edited))


def pair_columns(path: Path, text: str | None, edited: str | None, encoding: str) -> list[str]:
    """Return the names of the columns that hold the texts and their edited forms."""
    with _opened(path, text, edited, encoding) as (table, *columns):
        return [table.columns[at] for at in columns]


@contextmanager
def _opened(
    path: Path, text_column: str | None, adversarial_column: str | None, encoding: str
) -> Iterator[tuple[Table, int, int]]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give a file of texts and their edited forms.")
    options = DataOptions(
        text_column=text_column, pair_column=adversarial_column or "adversarial", encoding=encoding
    )
    with open_table(path, options) as table:
        if not table.count:
            raise InputError(f"There are no rows in {path}. Give a file with at least one pair.")
        edited = _column(path, table, adversarial_column, EDITED, "--adversarial-column")
        original = _column(path, table, text_column, ORIGINAL, "--text-column")
        if original == edited:
            raise InputError("--text-column and --adversarial-column must name different columns.")
        yield table, original, edited


def _pairs(path: Path, table: Table, original: int, edited: int) -> Iterator[Pair]:
    outcome = table.find("result_type")
    logged = outcome is not None or fold(table.columns[edited]) == "perturbed_text"

    for at, row in enumerate(table.rows()):
        text, adversarial = (_text(path, at, row[column]) for column in (original, edited))
        if logged:
            text, adversarial = _unmarked(text), _unmarked(adversarial)
        no_flip = None if outcome is None else _NO_FLIP.get(fold(row[outcome]))
        if is_blank(text) or is_blank(adversarial):
            no_flip = f"The row has no {'original' if is_blank(text) else 'edited'} text."
        yield Pair(text, adversarial, no_flip)


def _column(path: Path, table: Table, asked: str | None, usual: tuple[str, ...], flag: str) -> int:
    if asked is not None and (found := table.find(fold(asked))) is not None:
        return found
    if asked is None:
        for name in usual:
            forms = [sorted(f"{name} {suffix}".split()) for suffix in _SUFFIXES]
            for at, column in enumerate(table.columns):
                if sorted(words_of(column)) in forms:
                    return at
    raise InputError(
        f"{path} has no column '{asked or ('text' if usual is ORIGINAL else usual[0])}'. Name "
        f"one with {flag}. It has: {', '.join(table.columns)[:500]}."
    )


def _text(path: Path, at: int, cell: object) -> str:
    if isinstance(cell, list | tuple | Mapping | bytes):
        raise InputError(
            f"Row {at} of {path} has {cell!r:.60} where a text should be. Check --text-column "
            "and --adversarial-column."
        )
    text = "" if cell is None else str(cell)
    check_text(text, f"Row {at} of {path}")
    return text


def _unmarked(text: str) -> str:
    """Remove TextAttack's [[marks]], and turn its <SPLIT> into a new line."""
    return re.sub(r"(?:\[\[){1,2}([^\[\]]*)(?:\]\]){1,2}", r"\1", text).replace("<SPLIT>", "\n")
