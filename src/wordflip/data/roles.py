"""Which of a table's columns hold the text, its pair and the label."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from wordflip.core.errors import InputError
from wordflip.core.names import (
    ID_NAMES,
    LABEL_NAMES,
    OTHER_TEXT_NAMES,
    TEXT_NAMES,
    fold,
    loosely,
    words_of,
)
from wordflip.core.options import DataOptions
from wordflip.data.columns import Column, Columns, listed
from wordflip.data.header import joined_names
from wordflip.data.looks import are_dates, is_categorical, is_prose, is_scores, is_usual_label
from wordflip.data.nested import paths_in

_NLI = ("premise", "hypothesis")
_NESTED_LABELS = ("label", "labels", "cats", "choices")
_MODEL_OUTPUT = frozenset({"prediction", "predictions", "drafts"})


class Roles(NamedTuple):
    text: Sequence[Column]
    """Several are joined into one text."""
    pair: Column | None
    label: Column | None

    @property
    def taken(self) -> list[Column]:
        return [column for column in (*self.text, self.pair, self.label) if column is not None]


def find_roles(columns: Columns, options: DataOptions, goal_label: str | None) -> Roles:
    """Flags come first, then the usual names, then what the cells look like."""
    text = _flagged_text(columns, options.text_column)
    pair = _flagged(columns, options.pair_column, "--pair-column")
    label = _flagged(columns, options.label_column, "--label-column")
    given = Roles(text, pair, label).taken
    if len(set(given)) < len(given):
        raise InputError("--text-column, --pair-column and --label-column must all differ.")
    text = text or [_text(columns, given)]
    rest = [column for column in columns.top if column not in (*given, *text)]
    if options.pair_column is None and len(text) == 1 and text[0].own_name in _NLI:
        beside = columns.nested if text[0].path else rest
        pair = next((c for c in beside if c.own_name in _NLI and c not in text), None)
    if options.label_column is None:
        label = _label(columns, Roles(text, pair, None), goal_label)
    return Roles(text, pair, label)


def _flagged_text(columns: Columns, value: str | None) -> list[Column]:
    if value is None:
        return []
    if whole := columns.named(value):
        return [whole]
    return [_required(columns, name, "--text-column") for name in joined_names(value)]


def _flagged(columns: Columns, value: str | None, flag: str) -> Column | None:
    return None if value is None or fold(value) == "none" else _required(columns, value, flag)


def _required(columns: Columns, value: str, flag: str) -> Column:
    if column := columns.named(value):
        return column
    raise InputError(
        f"{columns.source} has no column '{value}'. Give {flag} one of: {_choices(columns)}."
    )


def _choices(columns: Columns) -> str:
    words = [column for column in columns.nested if column.wordy]
    return ", ".join(filter(None, (listed(columns.top), listed(words))))


def _preferring(found: Sequence[Column], test: Callable[[Column], bool]) -> Sequence[Column]:
    return [column for column in found if test(column)] or found


def _text(columns: Columns, given: Sequence[Column]) -> Column:
    top = [column for column in columns.top if column not in given]
    found: Sequence[Column] = [column for column in top if column.own_name == "text"]
    found = found or _likely_texts(columns.source, top)
    if not any(c.ends_in(TEXT_NAMES) or is_prose(c.cells) for c in found):
        inside = [column for column in columns.nested if column not in given and column.wordy]
        named = [column for column in inside if column.own_name == "text"]
        named = [c for c in named if len(c.path) == min(len(other.path) for other in named)]
        inner = named or _likely_texts(columns.source, inside)
        if not found or any(c.ends_in(TEXT_NAMES) or is_prose(c.cells) for c in inner):
            found = inner
    if len(found) > 1:
        raise InputError(
            f"More than one column of {columns.source} could be the text: {listed(found)}. Name "
            "the one to edit with --text-column, and if they are a sentence pair, the other with "
            f"--pair-column. To join them, give --text-column '{found[0].name}+{found[1].name}'."
        )
    if not found:
        raise InputError(
            f"Found no column of texts in {columns.source}. Name it with --text-column. The "
            f"columns are: {_choices(columns)}."
        )
    return found[0]


def _likely_texts(source: str, columns: Sequence[Column]) -> Sequence[Column]:
    if {column.own_name for column in columns}.issuperset(_NLI):
        raise InputError(
            f"{source} holds sentence pairs. Say which half to edit, as in "
            "--text-column hypothesis --pair-column premise."
        )
    wordy = [
        column
        for column in columns
        if column.wordy
        and not column.ends_in(LABEL_NAMES)
        and (column.own_name in TEXT_NAMES or not are_dates(column.cells))
        and not (column.sparse and column.at in column.among.overflow)
    ]
    found: Sequence[Column] = [c for c in wordy if is_prose(c.cells) or c.ends_in(TEXT_NAMES)]
    if len(named := _by_text_name(found)) == 1:
        return named
    if not found:
        found = [column for column in wordy if not column.ends_in(ID_NAMES)]
        found = _preferring(found, lambda column: not is_categorical(column.cells))
    return _by_text_name(_preferring(found, lambda column: not column.sparse))


def _by_text_name(found: Sequence[Column]) -> Sequence[Column]:
    rivals = [c for c in found if (TEXT_NAMES | OTHER_TEXT_NAMES) & set(words_of(c.name))]
    return rivals if len(rivals) == 1 and rivals[0].ends_in(TEXT_NAMES) else found


def _label(columns: Columns, roles: Roles, goal_label: str | None) -> Column | None:
    opened = {column.at for column in roles.taken}
    top = [column for column in columns.top if column.at not in opened]
    goal = None if goal_label is None or goal_label.isdecimal() else loosely(goal_label)
    found: Sequence[Column] = (
        [column for column in top if column.own_name == "label"]
        or [column for column in top if goal and loosely(column.name) == goal]
        or [column for column in top if column.ends_in(LABEL_NAMES)]
        or [column for column in top if LABEL_NAMES.intersection(words_of(column.name))]
        or [c for c in top if c.own_name == "cats" and any(map(_is_object, c.cells))]
        or _nested_labels(columns, roles)
        or _by_their_cells(top)
    )
    if len(found) > 1:
        found = _preferring(found, lambda column: not (column.sparse or are_dates(column.cells)))
    if len(found) > 1:
        raise InputError(
            f"More than one column of {columns.source} could be the label: {listed(found)}. Name "
            "one with --label-column, or pass --label-column none to attack the model's own "
            "answers."
        )
    if found and any(_is_object(c) and not is_scores(c) for c in _first_cells(found[0])):
        inside = [c for c in columns.nested if c.at == found[0].at and len(c.path) == 1]
        named = [c for c in inside if c.own_name in (*_NESTED_LABELS, "name", "value")]
        return named[0] if len(named) == 1 else found[0]
    return found[0] if found else None


def _is_object(cell: object) -> bool:
    return isinstance(cell, Mapping)


def _first_cells(column: Column) -> list[object]:
    return [column.cell(row) for row in islice(column.among.table.rows(), 5)]


def _nested_labels(columns: Columns, roles: Roles) -> Sequence[Column]:
    """Beside a text at the top, only by the plainest names: the rest is taken for metadata."""
    names = (*_NESTED_LABELS, *(LABEL_NAMES if roles.text[0].path else ()))
    found = [
        column
        for column in columns.nested
        if column.own_name in names
        and column not in roles.taken
        and _MODEL_OUTPUT.isdisjoint(words_of(column.name))
        # A list of objects with labels marks spans, such as entities, and not the whole text.
        and (column.own_name == "choices" or not _is_in_list(column))
    ]
    return _preferring(found, lambda column: column.own_name in _NESTED_LABELS)


def _is_in_list(column: Column) -> bool:
    return any(isinstance(cell, list) for cell in column.among.top[column.at].cells)


def _by_their_cells(columns: Sequence[Column]) -> Sequence[Column]:
    found = [
        column
        for column in columns
        if not (column.ends_in(ID_NAMES) or column.sparse or are_dates(column.cells))
        and not any(map(_has_fields, column.cells))
        and is_categorical(column.cells)
    ]
    if found and len(found[0].among.table.unnamed) == len(found[0].among.top):
        # With no header to say so, names and ids that recur are no rivals to 0, 2 and 4.
        return _preferring(found, lambda column: all(map(is_usual_label, column.cells)))
    return found


def _has_fields(cell: object) -> bool:
    return next(paths_in(cell), None) is not None and not is_scores(cell)
