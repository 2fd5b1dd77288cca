"""What other libraries return (spaCy, fastText, data frames), as the plain rows that they mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import Any

from wordflip.core.names import loosely

LONGEST = 100_000
"""Items taken from a generator, so that an endless one ends as a wrong shape."""
FASTTEXT_PREFIX = "__label__"

_AFFIX = re.compile(
    r"^(?:p|prob|proba|probability|score|logit|class)(?:[_ ]|(?=\d+$))"
    r"|[_ ](?:prob|proba|probability|score|logit)$",
    re.IGNORECASE,
)


def plain_rows(output: Any, names: Sequence[str] = ()) -> Any:
    """A call's output for a list of texts. `names` are the user's names for the classes."""
    output = drained(output)
    if hasattr(output, "columns"):
        return _frame_rows(output, names)
    if isinstance(output, tuple) and len(output) == 2:
        labels, scores = output
        if _is_ranking(labels, scores):  # the winner of each text, and its probability
            return [_ranking([label], [score]) for label, score in zip(*output, strict=True)]
        if _same_length(labels, scores) and all(map(_is_ranking, labels, scores)):
            return list(map(_ranking, labels, scores))
    if hasattr(output, "to_list"):  # a series, perhaps of lists or dictionaries
        output = output.to_list()
    return list(map(_row, output)) if isinstance(output, list | tuple) else output


def one_row(output: Any, names: Sequence[str] = ()) -> Any:
    """A call's output for one text, as the output for a list of that text."""
    output = drained(output)
    if hasattr(output, "columns"):
        return _frame_rows(output, names)
    if hasattr(output, "to_dict") and hasattr(output, "index"):  # a series
        return [output.to_dict()]
    if hasattr(output, "shape"):
        return output if len(output.shape) > 1 else output[None]
    output = _row(output)
    if isinstance(output, list | tuple) and len(output) == 1 and not isinstance(output[0], Real):
        return [_row(output[0])]
    return [output]


def by_character(output: Any, text: object) -> bool:
    """Whether a model that takes lists, given one text, seems to have scored its characters."""
    listed = isinstance(output, list | tuple) or getattr(output, "ndim", 0) > 0
    return listed and isinstance(text, str) and len(output) == len(text) > 2


def drained(output: Any) -> Any:
    return list(islice(output, LONGEST)) if isinstance(output, Iterator) else output


def _row(row: Any) -> Any:
    if isinstance(row, float | str | Mapping):
        return row
    if hasattr(row, "cats"):
        return dict(row.cats)
    if hasattr(row, "detach"):  # a torch tensor, perhaps on a GPU
        return row.tolist()
    if isinstance(row, list | tuple) and row and not isinstance(row[0], float):
        if _is_scored_label(row):
            return _ranking(row[:1], row[1:])
        if len(row) == 2 and _is_ranking(*row):
            return _ranking(*row)
        if all(map(_is_scored_label, row)):
            return _ranking(*zip(*row, strict=True))
    return row


def _is_scored_label(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2 and _is_ranking(item[:1], item[1:])


def _same_length(one: Any, other: Any) -> bool:
    listed = all(isinstance(x, list | tuple) or getattr(x, "ndim", 0) for x in (one, other))
    return listed and len(one) == len(other) > 0


def _is_ranking(labels: Any, scores: Any) -> bool:
    return _same_length(labels, scores) and all(
        isinstance(label, str) and isinstance(score, Real)
        for label, score in zip(labels, scores, strict=True)
    )


def _ranking(labels: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    """fastText adds 0.00001 to each probability, and one above 1 would pass for a logit."""
    return {
        str(label).removeprefix(FASTTEXT_PREFIX): 1.0 if 1 < score < 1.0001 else float(score)
        for label, score in zip(labels, scores, strict=True)
    }


def _frame_rows(frame: Any, names: Sequence[str]) -> list[Any]:
    """By name, unless the columns have no names or `names` gives them all other ones."""
    columns = {str(name): frame[name].to_list() for name in frame.columns}
    scores = {k: v for k, v in columns.items() if all(isinstance(x, float) for x in v)}
    if len(scores) > 1:  # the rest is the text, its id or the winning label
        columns = scores
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    wanted, keys = set(map(loosely, names)), list(columns)
    bare = [_AFFIX.sub("", key) for key in keys]
    if len(set(bare)) == len(keys) and all(map(_AFFIX.search, keys)):
        keys = keys if wanted & set(map(loosely, keys)) else bare
    unnamed = len(keys) == 1 or keys == list(map(str, range(len(keys))))
    renamed = wanted and len(scores) > 1 and not wanted & set(map(loosely, keys))
    return rows if unnamed or renamed else [dict(zip(keys, row, strict=True)) for row in rows]
