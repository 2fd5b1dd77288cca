"""Which of a table's columns hold the text, its pair and the label."""

from collections.abc import Sequence
from typing import NamedTuple

from wordflip.core.errors import InputError
from wordflip.core.names import (
    ID_NAMES,
    LABEL_NAMES,
    OTHER_TEXT_NAMES,
    TEXT_NAMES,
    as_label,
    as_number,
    fold,
    is_conventional,
    words_of,
)
from wordflip.core.options import DataOptions
from wordflip.data.table import HEAD, Cells, Table, is_blank

_NLI = ("premise", "hypothesis")


class Roles(NamedTuple):
    text: int
    pair: int | None
    label: int | None


class _Column(NamedTuple):
    at: int
    name: str
    cells: Cells
    """Filled ones, from all through the table, which may be sorted by label."""

    def ends_in(self, names: frozenset[str]) -> bool:
        return bool(names.intersection(words_of(self.name)[-1:]))

    @property
    def wordy(self) -> bool:
        named = fold(self.name) in TEXT_NAMES and not self.cells
        return named or any(isinstance(c, str) and as_number(c) is None for c in self.cells)

    @property
    def prose(self) -> bool:
        """Several words to a cell, and not the same few cells over and over."""
        texts = [cell[:200] for cell in self.cells if isinstance(cell, str)]
        words = sum(any(map(str.isalpha, word)) for text in texts for word in text.split())
        return words > 2.5 * len(self.cells) and len(set(texts)) > min(20, len(texts) / 4)

    @property
    def categorical(self) -> bool:
        labels = [as_label(cell) for cell in self.cells]
        kinds = {fold(label) for label in labels}
        if any(isinstance(x, str) and as_number(x) is not None for x in labels) or self.prose:
            return False
        if len(kinds) == 1:
            return labels[0] in (0, 1) or is_conventional(labels[0])
        return 1 < len(kinds) <= max(2, 0.7 * len(labels))


def find_roles(name: str, table: Table, options: DataOptions) -> Roles:
    """Flags come first, then the usual names, then what the cells look like."""
    rows = table.rows[:: max(1, len(table.rows) // HEAD)]
    columns = [
        _Column(at, column, [row[at] for row in rows if not is_blank(row[at])])
        for at, column in enumerate(table.columns)
    ]
    text = _flagged(name, columns, options.text_column, "--text-column")
    pair = _flagged(name, columns, options.pair_column, "--pair-column")
    label = _flagged(name, columns, options.label_column, "--label-column")
    given = [column.at for column in (text, pair, label) if column is not None]
    if len(set(given)) < len(given):
        raise InputError("--text-column, --pair-column and --label-column must all differ.")
    if text is None:
        text = _text(name, [column for column in columns if column.at not in given])
    rest = [column for column in columns if column.at not in (*given, text.at)]
    if options.pair_column is None and fold(text.name) in _NLI:
        pair = next((column for column in rest if fold(column.name) in _NLI), None)
    if options.label_column is None:
        label = _label(name, [column for column in rest if column is not pair])
    return Roles(text.at, pair.at if pair else None, label.at if label else None)


def _flagged(name: str, columns: Sequence[_Column], value: str | None, flag: str) -> _Column | None:
    if value is None or (fold(value) == "none" and flag != "--text-column"):
        return None
    found = [column for column in columns if column.name == value]
    found = found or [column for column in columns if fold(column.name) == fold(value)]
    if len(found) > 1:
        raise InputError(f"{name} has {len(found)} columns called '{value}'. Rename all but one.")
    if not found:
        raise InputError(f"{name} has no column '{value}'. Give {flag} one of: {_list(columns)}.")
    return found[0]


def _text(name: str, columns: Sequence[_Column]) -> _Column:
    found = [column for column in columns if fold(column.name) == "text"]
    if not found and {fold(column.name) for column in columns}.issuperset(_NLI):
        raise InputError(
            f"{name} holds sentence pairs. Say which half to edit, as in "
            "--text-column hypothesis --pair-column premise."
        )
    wordy = [column for column in columns if column.wordy and not column.ends_in(LABEL_NAMES)]
    if not found:
        found = [column for column in wordy if column.prose or column.ends_in(TEXT_NAMES)]
        rivals = [c for c in found if (TEXT_NAMES | OTHER_TEXT_NAMES) & set(words_of(c.name))]
        if len(rivals) == 1 and rivals[0].ends_in(TEXT_NAMES):
            found = rivals
    if not found:
        found = [column for column in wordy if not column.ends_in(ID_NAMES)]
        found = [column for column in found if not column.categorical] or found
    if len(found) > 1:
        raise InputError(
            f"More than one column of {name} could be the text: {_list(found)}. Name the one to "
            "edit with --text-column, and if they are a sentence pair, the other with "
            "--pair-column."
        )
    if not found:
        raise InputError(
            f"Found no column of texts in {name}. Name it with --text-column. The columns are: "
            f"{_list(columns)}."
        )
    return found[0]


def _label(name: str, columns: Sequence[_Column]) -> _Column | None:
    found = (
        [column for column in columns if fold(column.name) == "label"]
        or [column for column in columns if column.ends_in(LABEL_NAMES)]
        or [column for column in columns if LABEL_NAMES.intersection(words_of(column.name))]
        or [column for column in columns if column.categorical and not column.ends_in(ID_NAMES)]
    )
    if len(found) > 1:
        raise InputError(
            f"More than one column of {name} could be the label: {_list(found)}. Name one with "
            "--label-column, or pass --label-column none to attack the model's own answers."
        )
    return found[0] if found else None


def _list(columns: Sequence[_Column]) -> str:
    return ", ".join(f"'{column.name[:40]}'" for column in columns[:20])
