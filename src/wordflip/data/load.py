"""From whatever the user names as data to a `Dataset`."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.names import as_label, fold
from wordflip.core.options import DataOptions
from wordflip.core.text import Example
from wordflip.data.columns import find_roles
from wordflip.data.dataset import Dataset
from wordflip.data.files import READERS, read_file
from wordflip.data.hub import SHORT_NAMES, from_data_set, hub_id, read_data_set
from wordflip.data.table import Table, from_columns, from_items

MOST_WORDS = 10_000
MOST_CHARACTERS = 200_000
"""Limits on one text. A search's work grows with the square of a text's length."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def load_data(source: Any, options: DataOptions, seed: int = 0) -> Dataset:
    """The selected rows of a file, a data set, a data frame, or a list of texts, pairs or dicts."""
    if not isinstance(source, Dataset):
        name, table = _read(source, options)
        source = _examples(name, table, options)
    data: Dataset = source.select(options.first, options.sample, seed)
    for example in data.examples:
        _check(data.name, example)
    return data


def _read(source: Any, options: DataOptions) -> tuple[str, Table]:
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        return name, _read_named(name, options)
    if type(source).__module__.startswith("datasets.") and not hasattr(source, "column_name"):
        return "data set", from_data_set("The data set", source, options.split)
    if hasattr(source, "columns") and hasattr(source, "__getitem__"):  # pandas or polars
        if len(set(source.columns)) < len(source.columns):
            raise InputError("Two columns of the data frame have the same name. Rename one.")
        return "data frame", from_columns((c, _cells(source[c])) for c in source.columns)
    if isinstance(source, Mapping):
        if any(isinstance(v, str) or not hasattr(v, "__len__") for v in source.values()) or (
            len({len(cells) for cells in source.values()}) > 1
        ):
            raise InputError("A dict of data must hold one list per column, all of one length.")
        return "texts", from_columns((key, _cells(cells)) for key, cells in source.items())
    if not isinstance(source, Iterable):
        raise InputError(
            f"The data is a {type(source).__name__}. Give a file, a data set, a data frame, or a "
            "list of texts, (text, label) pairs or dicts."
        )
    return "texts", from_items("the list", _cells(source))


def _read_named(name: str, options: DataOptions) -> Table:
    path = Path(name)
    if os.path.isdir(name):  # noqa: PTH112 (Path raises where a long text is given as the name)
        return read_data_set(name, options.split)
    if os.path.exists(name):  # noqa: PTH110
        return read_file(path, options)
    if path.suffix.lower() not in READERS and (found := hub_id(name)):
        return read_data_set(found, options.split)
    if " " in name and path.suffix.lower() not in READERS:
        raise InputError(f"There is no file '{name[:80]}'. To attack a text, pass it as --text.")
    raise InputError(
        f"There is no file {name}. Check the path, or name a Hub data set: owner/name, "
        f"{', '.join(SHORT_NAMES)}."
    )


def _cells(column: Any) -> list[Any]:
    """Plain Python values, with None for each kind of missing one."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return [cell.tolist() if hasattr(cell, "tolist") else cell for cell in column]


def _examples(name: str, table: Table, options: DataOptions) -> Dataset:
    if not table.rows:
        raise InputError(f"There are no rows in {name}. Give data with at least one text.")
    text, pair, label = find_roles(name, table, options)
    spellings: dict[str, int | str] = {}

    def label_of(cell: Any) -> int | str:
        """`Positive` and `positive` become whichever came first."""
        value = as_label(cell.tolist() if hasattr(cell, "tolist") else cell)
        return value if isinstance(value, int) else spellings.setdefault(fold(value), value)

    def text_of(cell: Any, at: int) -> str:
        if isinstance(cell, list | tuple | Mapping | bytes):
            raise InputError(
                f"The text of row {at} of {name} is {cell!r:.60}, not a string. Check "
                "--text-column; a sentence pair goes in two columns, with --pair-column."
            )
        return "" if cell is None else str(cell)

    examples = [
        Example(
            at,
            text_of(row[text], at),
            None if label is None else label_of(row[label]),
            None if pair is None else text_of(row[pair], at),
            pair is not None and pair < text,
        )
        for at, row in enumerate(table.rows)
    ]
    names = None if label is None else table.class_names.get(table.columns[label])
    if names and all(isinstance(as_label(each), int) for each in names):
        names = None  # numbers that name other numbers only invite an off-by-one
    return Dataset(name, examples, names)


def _check(name: str, example: Example) -> None:
    for text in (example.text, example.pair or ""):
        if len(text) > MOST_CHARACTERS or len(text.split()) > MOST_WORDS:
            raise InputError(
                f"Row {example.id} of {name} is too long: the limit for one text is "
                f"{MOST_WORDS:,} words and {MOST_CHARACTERS:,} characters. Shorten it to the part "
                "that the model reads, or split it."
            )
        if not text.isascii() and _SURROGATE.search(text):
            raise InputError(
                f"Row {example.id} of {name} is not valid Unicode: it has half of a surrogate "
                "pair, as when an emoji is cut in two. Remove that character."
            )
