"""The shapes in which a model may answer, brought to one row per text."""

import math
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from wordflip.core.errors import InputError
from wordflip.victims.shapes import WINNER_FIELDS, drained

Row: TypeAlias = list[float] | dict[str, float] | str
"""One text's output as the model gave it: scores in order, scores by class name, or a label."""

SCORE_FIELDS = ("probabilities", "probs", "proba", "scores", "logits")
MODERATION_FIELD = "category_scores"
LABEL_FIELDS = (
    *("label", "class", "class_name", "prediction", "predicted_label", "predicted_class"),
    *("sentiment", "category", "intent"),
)
_ROW_FIELDS = (*SCORE_FIELDS, MODERATION_FIELD, "cats")
_NO_CLASS = re.compile(
    r"model_(name|version)|request_id|timestamp|status_code|(latency|elapsed).*|.*_ms"
    r"|(inference|processing|response)_time"
)
"""What a reply may hold beside scores by name."""


class BadOutput(InputError):
    """The model returned something other than class scores."""


def to_rows(output: Any, count: int, labels_only: bool) -> list[Row]:
    """Check the shape of one call's output."""
    expected = f"Expected one row of class scores for each of the {count} texts"
    output = drained(output)
    if hasattr(output, "detach"):  # a torch tensor, perhaps on a GPU
        output = output.detach().cpu()
        output = output.double() if output.is_floating_point() else output
    elif isinstance(output, list | tuple) and output and _has_fields(output[0]):
        if len(output) != count:
            raise BadOutput(f"{expected}, but the model returned {len(output)} rows.")
        output = [_unwrapped(row, labels_only) for row in output]
        if all(isinstance(row, dict) for row in output):
            return [_top(row) for row in output] if labels_only else output
    try:
        array = np.asarray(output)
    except (ValueError, TypeError, RuntimeError):
        raise BadOutput(f"{expected}, but the model returned rows of unequal length.") from None
    if array.ndim not in (1, 2) or len(array) != count or array.size == 0:
        came = f"shape {array.shape}" if array.ndim else f"a {type(output).__name__}"
        raise BadOutput(f"{expected}, but the model returned {came}.")
    array = array.reshape(count, -1)
    single = array.shape[1] == 1
    if array.dtype == object:
        for cell in array.flat:
            if not isinstance(cell, str | int | float | np.generic):
                raise BadOutput(f"{expected}, as numbers, but the model returned {cell!r:.80}.")
        array = np.asarray(array.tolist())
    if labels_only and single:
        return [_label(row[0]) for row in array.tolist()]
    if array.dtype.kind not in "fiu" or (single and array.dtype.kind != "f"):
        raise BadOutput(
            f"{expected}, but the model returned labels such as {array[0].tolist()[0]!r:.40}. "
            "Return scores, or pass --labels-only."
        )
    if labels_only:
        if np.isnan(array).any():
            raise BadOutput("Expected a label under --labels-only, but the model returned NaN.")
        return [f"#{top}" for top in array.argmax(axis=1)]
    rows: list[Row] = array.astype(np.float64, copy=False).tolist()
    return rows


def has_nan(row: Row) -> bool:
    if isinstance(row, str):
        return False
    return math.isnan(sum(row.values() if isinstance(row, dict) else row))


def stored_row(value: Any) -> Row:
    """A row read back from JSON. Raises ValueError or TypeError if it is none."""
    if isinstance(value, dict):
        return {name: float(score) for name, score in value.items()}
    return value if isinstance(value, str) else [float(score) for score in value]


def _has_fields(row: object) -> bool:
    first = row[0] if isinstance(row, list | tuple) and row else row
    return isinstance(first, Mapping)


def _unwrapped(row: Any, labels_only: bool) -> Any:
    """Scores by name, or whatever a row with fields holds by way of scores or a label."""
    try:
        if not isinstance(row, Mapping):
            return dict(map(_scored_label, row))
        inner = next((row[f] for f in _ROW_FIELDS if _is_several(row.get(f))), None)
        if inner is not None:
            inner = inner.tolist() if hasattr(inner, "tolist") else inner
            if isinstance(inner, list) and isinstance(row.get("labels"), list):
                inner = dict(zip(row["labels"], inner, strict=True))
            return _unwrapped(inner, labels_only) if _has_fields(inner) else inner
        if (field := label_field(row)) is not None:
            scored = not labels_only and any(name in row for name in WINNER_FIELDS)
            if scored or labels_only or row[field] not in row:
                return _unwrapped([row], labels_only) if scored else row[field]
        return {str(name): float(score) for name, score in named_scores(row).items()} or None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadOutput(
            f"Expected class scores as numbers, but the model returned {row!r:.80}."
        ) from None


def named_scores(row: Mapping[str, Any]) -> dict[str, Any]:
    """A moderation service gives null for a category that its model lacks."""
    winner = label_field(row)
    return {
        name: value
        for name, value in row.items()
        if value is not None and name != winner and not _is_aside(str(name), value)
    }


def _is_aside(name: str, value: object) -> bool:
    """`text` and `model` may also be classes, but then their values are numbers."""
    if name in ("text", "input", "model", "id", "status"):
        return isinstance(value, str)
    return _NO_CLASS.fullmatch(name) is not None


def label_field(row: Mapping[str, Any]) -> str | None:
    """The field that names the winner. With a score in it, `category` is a class's own name."""
    if "label" in row:
        return "label"
    return next((f for f in LABEL_FIELDS if isinstance(row.get(f), str | int)), None)


def _scored_label(item: Mapping[str, Any]) -> tuple[str, float]:
    score = next((field for field in WINNER_FIELDS if field in item), "score")
    label = item[label_field(item) or "name"]
    return str(label.value if isinstance(label, Enum) else label), float(item[score])


def _is_several(value: object) -> bool:
    return isinstance(value, list | tuple | dict) or getattr(value, "ndim", 0) == 1


def _top(row: dict[str, float]) -> str:
    if has_nan(row):
        raise BadOutput("Expected a label under --labels-only, but the model returned NaN.")
    return max(row, key=row.__getitem__)


def _label(value: object) -> str:
    if isinstance(value, float) and not value.is_integer():
        raise BadOutput(f"Expected a label under --labels-only, but the model returned {value}.")
    label = str(int(value) if isinstance(value, float | bool) else value).strip()
    if not label:
        raise BadOutput("Expected a label under --labels-only, but the model returned a blank.")
    return label
