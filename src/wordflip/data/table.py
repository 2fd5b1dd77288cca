"""Named columns of cells: what every source is read into, and how a header is found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from wordflip.core.errors import InputError
from wordflip.core.names import (
    LABEL_NAMES,
    OTHER_TEXT_NAMES,
    TEXT_NAMES,
    as_number,
    fold,
    is_conventional,
    words_of,
)
from wordflip.core.options import DataOptions

Cells: TypeAlias = Sequence[Any]

HEAD = 200
"""Rows looked at to tell what a file's parts are."""
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Cells]
    """Each has one cell for every column. An empty cell is None or a blank string."""
    class_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column of whole numbers, what they stand for, where the source says."""


class Header(NamedTuple):
    at: int | None
    """Its row, or None if the table has no header."""
    known: int = 0
    """How many of its cells are names that we were looking for."""


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def width(row: Cells) -> int:
    """Up to the last filled cell."""
    return next((at for at in range(len(row), 0, -1) if not is_blank(row[at - 1])), 0)


def find_header(rows: Sequence[Cells], options: DataOptions) -> Header:
    """The row with the most known names; failing that the first full row, if it reads as names.

    Rows above the header are dropped, so a row that could be data is never taken for it.
    """
    asked = (options.text_column, options.label_column, options.pair_column)
    flagged = {fold(name) for name in asked if name and not name.isdecimal()} - {"none"}
    wanted = flagged | TEXT_NAMES | OTHER_TEXT_NAMES | LABEL_NAMES
    head = [["" if is_blank(cell) else fold(cell)[:200] for cell in row] for row in rows[:HEAD]]
    filled = [sum(map(bool, row)) for row in head]
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    first = next((at for at, count in enumerate(filled) if count >= min(usual, 2)), 0)
    words = sorted(len(" ".join(row).split()) for row in head[first + 1 :]) or [0]
    prose = words[len(words) // 2] > 2

    def could_be(at: int) -> bool:
        if usual == 1 and at > 0:  # in a single column, "review" may be one of the texts
            return at < 4 and (prose or not {"text", *flagged}.isdisjoint(head[at]))
        above_is_data = any(_recurs(row, head) for row in head[first:at])
        return not above_is_data and ((at == 0 and "text" in head[0]) or _reads_as_names(at, head))

    best = Header(None)
    for at, row in enumerate(head[:_MOST_TITLE_ROWS]):
        known = sum(cell in wanted for cell in row)
        if known > best.known and (known > 1 or could_be(at)):
            best = Header(at, known)
    if not head or (best.at is not None and best.at >= first) or not _reads_as_names(first, head):
        return best
    if usual == filled[first] == 1:
        name = " ".join(head[first]).strip()
        if not (prose and " " not in name) and TEXT_NAMES.isdisjoint(words_of(name)[-1:]):
            return best
    return Header(first)


def _reads_as_names(at: int, head: Sequence[Sequence[str]]) -> bool:
    for column, cell in enumerate(head[at]):
        sentence = len(cell.split()) > 8 or (" " in cell and cell.endswith((".", "!")))
        below = (row[column] for row in head[at + 1 : at + 2] if column < len(row))
        label = is_conventional(cell) and all(map(is_conventional, below))
        if sentence or label or as_number(cell) is not None:
            return False
    return not _recurs(head[at], head)


def _recurs(row: Sequence[str], head: Sequence[Sequence[str]]) -> bool:
    """Whether another row has one of its cells in the same column, as happens with labels."""
    others = (other for other in head if other != row)
    return any(a and a == b for other in others for a, b in zip(row, other, strict=False))


def from_grid(name: str, rows: Sequence[Cells], options: DataOptions) -> Table:
    """From the non-blank rows of a sheet or a delimited file. Unnamed columns count from 1."""
    at = find_header(rows, options).at
    if at is None:
        names, body = [""] * max(map(width, rows[:HEAD]), default=0), rows
    else:
        names, body = ["" if is_blank(c) else str(c).strip() for c in rows[at]], rows[at + 1 :]
    count = len(names)
    for index, row in enumerate(body):
        if len(row) > count and width(row) > count:
            raise InputError(
                f"Row {index} of {name} (counting data rows from 0) has {width(row)} cells, but "
                f"the table has {count} columns. Put quotes round any text that holds the "
                f"separator. The row begins: {str(row[0])[:60]!r}"
            )
    return Table(
        [column or str(position) for position, column in enumerate(names, 1)],
        [row if len(row) == count else [*row, *[None] * count][:count] for row in body],
    )


def from_columns(
    columns: Iterable[tuple[Any, Cells]], class_names: Mapping[str, tuple[str, ...]] | None = None
) -> Table:
    named = list(columns)
    rows = zip(*(cells for _, cells in named), strict=True)
    kept = [row for row in rows if not _is_blank_record(row)]
    return Table([str(column).strip() for column, _ in named], kept, class_names or {})


def from_items(name: str, items: Iterable[Any]) -> Table:
    """From texts, (text, label) pairs or dicts."""
    columns: dict[str, str] = {}
    keys: dict[Any, str] = {}
    records: list[dict[str, Any]] = []
    for item in items:
        if isinstance(item, str):
            item = {"text": item}
        elif isinstance(item, list | tuple) and len(item) == 2:
            item = {"text": item[0], "label": item[1]}
        elif not isinstance(item, Mapping):
            raise InputError(
                f"Row {len(records)} of {name} is {item!r:.60}. Each row must be a text, a "
                "(text, label) pair, or an object with named fields."
            )
        for key in item:
            if key not in keys:
                # `Text` in one record is `text` in another, unless one record has both.
                taken = any(keys.get(other) == fold(key) for other in item)
                keys[key] = f"{key} " if taken else fold(key)
                columns.setdefault(keys[key], str(key).strip())
        if not _is_blank_record(list(item.values())):
            records.append({keys[key]: cell for key, cell in item.items()})
    return Table(list(columns.values()), [[r.get(key) for key in columns] for r in records])


def _is_blank_record(cells: Cells) -> bool:
    """A record that holds one empty text and nothing else was put there on purpose."""
    return all(map(is_blank, cells)) and not (len(cells) == 1 and isinstance(cells[0], str))


def class_names_of(features: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """From the `datasets` library's description of columns, in its JSON form."""
    found = {}
    for column, feature in features.items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(feature, Mapping) and isinstance(feature.get("names"), list):
            found[column] = tuple(map(str, feature["names"]))
    return found
