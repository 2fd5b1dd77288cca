"""Loads whatever the user gives as data, by name or as a Python object, into a `Dataset`."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.names import fold
from wordflip.core.options import DataOptions
from wordflip.data.arrow import SHORT_NAMES, from_data_set, hub_id, read_data_set
from wordflip.data.dataset import Dataset
from wordflip.data.examples import Rows
from wordflip.data.exports import from_argilla, from_chats, from_intents, from_prodigy
from wordflip.data.files import SUFFIXES, explain_read_errors, read_file
from wordflip.data.folders import files_under, read_classes
from wordflip.data.selection import Selection
from wordflip.data.table import Cells, Split, Table, from_columns, from_items, names_a_split

MOST_WORDS = 10_000
MOST_CHARACTERS = 200_000
"""Limits on one text. A search's work grows with the square of a text's length."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def load_data(
    source: Any,
    options: DataOptions,
    seed: int = 0,
    *,
    goal_label: str | None = None,
    classes: Callable[[], Sequence[str] | None] = lambda: None,
    usual_split: str = "test",
    blocked: str | None = None,
) -> Dataset:
    """Load the selected rows of a file, data set, data frame, or list of texts, pairs or dicts.

    A sample larger than the data takes every row. `classes` gives the model's class names, and
    is called only if the labels' meaning depends on them. `blocked` names a filter's classes.
    """
    selection = Selection(options, seed, goal_label, classes, blocked)
    if isinstance(source, Dataset):
        rows = [(example.label, example) for example in source.examples]
        data = selection.take(source, rows, len(rows), lambda at, label, e: e, lambda e: e.text)
    else:
        data = _load(source, selection, Split(options.split, usual_split))
    for example in data.examples:
        for text in (example.text, example.pair or ""):
            check_text(text, f"Row {example.id} of {data.name}")
    return data


def _load(source: Any, selection: Selection, split: Split) -> Dataset:
    options, named = selection.options, isinstance(source, str | os.PathLike)
    name = os.fspath(source) if named else "the data"
    with explain_read_errors(name), ExitStack() as stack:
        if named:
            table = _read_named(name, options, split, stack)
        else:
            name, table = read_object(source, split)
        rows = Rows(name, _by_layout(name, table, selection), options, selection.goal_label)
        empty = Dataset(name, (), rows.class_names)
        data = selection.take(empty, rows, rows.count, rows.example, rows.text)
    return replace(data, warnings=(*rows.warnings, *data.warnings))


def _by_layout(name: str, table: Table, selection: Selection) -> Table:
    """Read a labelling or chat tool's export as the tool means it, unless flags name columns."""
    options = selection.options
    if options.text_column is None or fold(options.text_column) == "text":
        table = from_intents(table) or from_chats(name, table, options) or table
    named = None if options.label_column is None else fold(options.label_column)
    if named in (None, "label", "accept"):
        table = from_prodigy(name, table, selection.goal_label, selection.classes) or table
    return from_argilla(name, table, named) or table


def _read_named(name: str, options: DataOptions, split: Split, stack: ExitStack) -> Table:
    path = Path(name)
    if os.path.isdir(name):  # noqa: PTH112 (Path raises where a long text is given as the name)
        return read_classes(name, files_under(path), options, split) or read_data_set(name, split)
    if os.path.exists(name):  # noqa: PTH110
        return read_file(path, options, split, stack)
    if path.suffix.lower() not in SUFFIXES and (found := hub_id(name)):
        return read_data_set(found, split)
    if " " in name and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"There is no file '{name[:80]}'. To attack a text, pass it as --text.")
    raise InputError(
        f"There is no file {name}. Check the path, or name a Hub data set: owner/name, "
        f"{', '.join(SHORT_NAMES)}."
    )


def check_text(text: str, place: str) -> None:
    """Refuse a text that is too long or is not valid Unicode."""
    if len(text) > MOST_CHARACTERS or len(text.split()) > MOST_WORDS:
        raise InputError(
            f"{place} is too long: the limit for one text is {MOST_WORDS:,} words and "
            f"{MOST_CHARACTERS:,} characters. Shorten it to the part that the model reads, or "
            "split it."
        )
    if not text.isascii() and _SURROGATE.search(text):
        raise InputError(
            f"{place} is not valid Unicode: it has half of a surrogate pair, as when an emoji is "
            "cut in two. Remove that character."
        )


def read_object(source: Any, split: Split) -> tuple[str, Table]:
    """Return a name for the data, and its table."""
    if type(source).__module__.startswith("datasets.") and not hasattr(source, "column_name"):
        return "data set", from_data_set("The data set", source, split)
    if hasattr(source, "columns") and hasattr(source, "__getitem__"):  # pandas or polars
        if len(set(source.columns)) < len(source.columns):
            raise InputError("Two columns of the data frame have the same name. Rename one.")
        return "data frame", _indexed({c: _cells(source[c]) for c in source.columns}, source)
    if isinstance(source, Mapping):
        if source and all(map(names_a_split, source)):
            return read_object(source[split.among(source, "The dict")], split)
        if any(isinstance(v, str) or not hasattr(v, "__len__") for v in source.values()) or (
            len({len(cells) for cells in source.values()}) > 1
        ):
            raise InputError("A dict of data must hold one list per column, all of one length.")
        return "texts", from_columns({key: _cells(cells) for key, cells in source.items()})
    if not isinstance(source, Iterable):
        raise InputError(
            f"The data is a {type(source).__name__}. Give a file, a data set, a data frame, or a "
            "list of texts, (text, label) pairs or dicts."
        )
    items = _cells(source)
    if _index(source) and all(item is None or isinstance(item, str) for item in items):
        return "texts", _indexed({"text": items}, source)
    return "texts", from_items("the list", lambda: items)


def _indexed(columns: Mapping[Any, Cells], source: Any) -> Table:
    """Make a table with the source's index, unless that only repeats the row numbers."""
    index = _index(source)
    table = from_columns(columns, index)
    if index.keys() == {"index"} and index["index"] == list(range(table.count)):
        return from_columns(columns)
    return table


def _index(source: Any) -> dict[str, Cells]:
    index = getattr(source, "index", None)
    if index is None or not hasattr(index, "get_level_values"):
        return {}
    levels = {}
    for at, name in enumerate(index.names):
        unnamed = "index" if len(index.names) == 1 else f"level_{at}"
        levels[unnamed if name is None else str(name)] = index.get_level_values(at).tolist()
    return levels


def _cells(column: Any) -> list[Any]:
    """Convert a column to plain Python values, with None for each kind of missing one."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return [cell.tolist() if hasattr(cell, "tolist") else cell for cell in column]
