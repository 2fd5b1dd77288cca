"""Reads the rows that a suite names: its data, and each check's examples or pairs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordflip.checks.format import Check, InlineData, Suite
from wordflip.core.errors import InputError, did_you_mean
from wordflip.core.names import fold
from wordflip.core.options import DataOptions, build_options, names_of
from wordflip.core.text import Example
from wordflip.data.arrow import hub_id
from wordflip.data.dataset import Dataset
from wordflip.data.files import SUFFIXES
from wordflip.data.load import load_data
from wordflip.data.pairs import pair_columns

_COLUMNS = {"text_column", "label_column", "pair_column", "encoding"}


def data_options(suite: Suite) -> DataOptions:
    given = suite.model_dump(include=names_of(DataOptions), exclude_unset=True)
    return build_options(DataOptions, given)


def read_data(suite: Suite, folder: Path, instead: Any = None) -> Dataset:
    """Read the suite's `data`, or the rows that the caller gives in its place."""
    source, notes = instead, []
    if source is None and isinstance(suite.data, str):
        source = _moved(suite.data, folder)
        if source is not None:
            notes = [
                f"The suite was moved, and its data was found at {source}. Set data = "
                f'"{Path(os.path.relpath(source, folder)).as_posix()}" in it.'
            ]
        source = source or _located(suite.data, folder)
    elif source is None and isinstance(suite.data, InlineData):
        source = suite.data.rows
    elif source is None:
        raise InputError(
            'This check needs rows. Add a line such as data = "test.csv" at the top of the suite, '
            "or pass --data FILE."
        )
    data = _loaded(source, data_options(suite), suite)
    return replace(data, warnings=(*notes, *data.warnings))


def read_examples(check: Check, suite: Suite, folder: Path) -> Dataset:
    options = DataOptions(**check.model_dump(include=_COLUMNS))
    if check.expect is not None and check.label_column is None:
        options = replace(options, label_column="none")
    if check.expect is not None and check.expect.is_about_scores:
        raise InputError("An example has no score to rise or fall from. Use `pairs`.")
    if not check.examples:
        return Dataset(check.name, [])
    given = check.examples
    data = _loaded(_located(given, folder) if isinstance(given, str) else given, options, suite)
    if check.expect is None and any(example.label is None for example in data.examples):
        raise InputError('These examples have no labels. Add them, or a line expect = "CLASS".')
    return data


def read_pairs(check: Check, suite: Suite, folder: Path) -> Dataset:
    """Read pairs as examples whose `pair` is the edited text."""
    if not isinstance(check.pairs, str):
        pairs = enumerate(check.pairs or ())
        return Dataset(
            check.name, [Example(at, text, None, edited) for at, (text, edited) in pairs]
        )
    path = folder / check.pairs
    text, edited = pair_columns(path, check.text_column, check.edited_column, check.encoding)
    labels = check.label_column or "none"
    options = DataOptions(
        text_column=text, pair_column=edited, label_column=labels, encoding=check.encoding
    )
    return _loaded(path, options, suite)


def groups_of(example: Example, columns: Iterable[str]) -> list[tuple[str, str]]:
    """Return the row's value in each column that it has one in."""
    cells: Mapping[str, Any] = {"label": example.label, **example.columns}
    cells = {fold(name): cell for name, cell in cells.items()}
    return [(c, str(cell)) for c in columns if (cell := cells.get(fold(c))) not in (None, "")]


def check_groups(data: Dataset, columns: Iterable[str]) -> None:
    for column in columns if data.examples else ():
        if not any(groups_of(example, [column]) for example in data.examples):
            known = {name for example in data.examples[:100] for name in example.columns}
            others = f"It has: {', '.join(sorted(known)) or 'no other column'}."
            hint = did_you_mean(column, known, others)
            raise InputError(f"There is no '{column}' to group these cases by. {hint}")


def _loaded(source: Any, options: DataOptions, suite: Suite) -> Dataset:
    goal_label = None if suite.goal_label is None else str(suite.goal_label)
    names = suite.labels or None
    blocked = None if suite.filter is None else str(suite.filter)
    return load_data(
        source, options, suite.seed, goal_label=goal_label, classes=lambda: names, blocked=blocked
    )


def _located(name: str, folder: Path) -> str:
    """Resolve a path from the suite's folder, and never from the working one."""
    if os.path.exists(path := folder / name):  # noqa: PTH110 (a Path raises on a long name)
        return str(path)
    if path.suffix.lower() not in SUFFIXES and not os.path.exists(name) and hub_id(name):  # noqa: PTH110
        return name
    raise InputError(f"There is no file {path}. A path in a suite starts from the suite's folder.")


def _moved(name: str, folder: Path) -> str | None:
    """Find the data of a suite that was copied out of its run folder, to another depth."""
    parts = Path(name).parts
    if parts[:1] != ("..",) or os.path.exists(folder / name):  # noqa: PTH110
        return None
    tail = Path(*(part for part in parts if part != ".."))
    homes = (folder.resolve(), *folder.resolve().parents)
    return next((str(home / tail) for home in homes if os.path.exists(home / tail)), None)  # noqa: PTH110
