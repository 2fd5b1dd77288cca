"""The victim's boundary: whatever a model returns is checked here, once, and becomes float64
log-probabilities. (Float32 probabilities reach 1.0 at a margin of 17, leaving only ties.)
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from wordflip.core.errors import InputError
from wordflip.core.goals import FLOOR, Scores
from wordflip.core.names import CONVENTIONS, OTHER, as_label, fold, loosely
from wordflip.victims.named import column_order, in_order
from wordflip.victims.rows import BadOutput, Row, to_rows
from wordflip.victims.scales import as_shares, check_strays, in_percent, in_unit_range, sums_to_one

__all__ = [
    "FLOOR",
    "OTHER",
    "BadOutput",
    "Failure",
    "Kind",
    "Row",
    "ScoreReader",
    "label_reader",
    "score_reader",
    "to_rows",
]

Kind = Literal["probabilities", "logits", "independent", "independent_logits", "labels"]


class Failure(NamedTuple):
    """Stands in for the scores of a text that the model could not score."""

    reason: str


@dataclass(frozen=True)
class ScoreReader:
    """How to read a model's rows. Settled once, on the original texts, for the whole run."""

    kind: Kind
    classes: tuple[str, ...]
    columns: int
    """One column that is not independent stands for the second of two classes."""
    keys: tuple[str, ...] = ()
    """For a model that names its scores, its own name for each column."""
    percent: bool = False

    @property
    def independent(self) -> bool:
        return self.kind in ("independent", "independent_logits")

    def read(self, rows: Sequence[Row | Failure]) -> list[Scores | Failure]:
        if self.kind == "labels":
            return [row if isinstance(row, Failure) else self._one_hot(str(row)) for row in rows]
        columns = self.columns
        if self.percent:
            rows = [row if isinstance(row, Failure) else as_shares(row) for row in rows]
        rows = [self._listed(row) if isinstance(row, dict) else row for row in rows]
        good = [row for row in rows if type(row) is list and len(row) == columns]
        scores = self._logs(np.array(good).reshape(-1, columns))
        if len(good) == len(rows):
            return scores
        found = iter(scores)
        return [
            row
            if isinstance(row, Failure)
            else next(found)
            if type(row) is list and len(row) == columns
            else self._misfit(row)
            for row in rows
        ]

    def _misfit(self, row: Row) -> Failure:
        advice = " If that is one more class, list them all in --labels." if self.keys else ""
        return Failure(
            f"Expected {self.columns} scores, but the model returned {row!s:.80}.{advice}"
        )

    def _listed(self, row: dict[str, float]) -> Row:
        if not self.keys:  # an older run folder holds a data frame's rows without their names
            return list(row.values())
        return in_order(row, self.keys, self.kind == "probabilities") or row

    def _logs(self, raw: np.ndarray) -> list[Scores | Failure]:
        lone = self.columns == 1 and not self.independent
        with np.errstate(all="ignore"):
            if self.kind in ("probabilities", "independent"):
                sound = in_unit_range(raw)
                if not lone and not self.independent:
                    sound &= sums_to_one(raw)
                logs = np.log(np.clip(np.hstack([1 - raw, raw]) if lone else raw, FLOOR, 1))
            else:
                sound = np.isfinite(raw.max(axis=1))
                logs = np.hstack([np.zeros_like(raw), raw]) if lone else raw
            if self.kind == "independent_logits":
                logs = -np.logaddexp(0, -logs)
            elif not self.independent:
                logs = logs - logs.max(axis=1, keepdims=True)
                # log1p of the rest, so that the top class's distance from certainty survives.
                logs = logs - np.log1p(np.sort(np.exp(logs), axis=1)[:, :-1].sum(1, keepdims=True))
            logs = np.where(np.isneginf(logs), math.log(FLOOR), logs)
        scores: list[Scores | Failure] = list(map(tuple, logs.tolist()))
        if not sound.all():
            wanted = self.kind.replace("_", " ")
            for at in np.flatnonzero(~sound):
                scores[at] = Failure(f"Expected {wanted}, but got {raw[at].tolist()!s:.80}.")
        return scores

    def _one_hot(self, label: str) -> Scores | Failure:
        names, loose = [fold(name) for name in self.classes], list(map(loosely, self.classes))
        if fold(label) in names:
            top = names.index(fold(label))
        elif label.isalpha() and loose.count(loosely(label)) == 1:
            top = loose.index(loosely(label))
        elif (place := _place(label)) is not None and place < len(names):
            top = place
        elif OTHER in names:
            top = names.index(OTHER)
        else:
            return Failure(f"The model answered {label!r:.40}, which is none of its classes.")
        return tuple(0.0 if at == top else math.log(FLOOR) for at in range(len(names)))


def _place(label: str) -> int | None:
    """The index that a label such as `2` or `LABEL_2` stands for. `#2` is a row's top column."""
    digits = fold(label).removeprefix("#").removeprefix("label_")
    return int(digits) if digits.isdecimal() and len(digits) < 5 else None


def label_reader(rows: Sequence[Row], names: Sequence[str] | None, seen: set[str]) -> ScoreReader:
    """The reader for a labels-only model. `seen` holds the data's own labels."""
    if names is None:
        answers = {fold(row): str(row) for row in sorted(map(str, rows))}
        if all(_place(answer) is not None for answer in answers):
            top = max(_place(label) or 1 for label in (*answers, *seen))
            names = [*map(str, range(top + 1)), OTHER]
        else:
            # A class that the model never gave for the originals may still be one of its own.
            given = set(map(loosely, answers))
            words = (label for label in seen if isinstance(as_label(label), str) and label)
            extra = sorted(label for label in words if loosely(label) not in given)
            usual = next((order for order in CONVENTIONS if given <= set(order)), ())
            if not extra:  # so that numbered labels keep their places
                answers |= {name: name for name in usual if name not in given}
            names = [*(answers[key] for key in sorted(answers)), *extra, OTHER]
    return ScoreReader("labels", tuple(names), 1)


def score_reader(
    rows: Sequence[Row], names: Sequence[str] | None, scale: str, multi_label: bool
) -> ScoreReader:
    """Tell from the originals' rows whether they are probabilities or logits."""
    if scale == "auto" and not multi_label and in_percent(rows):
        shares = list(map(as_shares, rows))
        return replace(score_reader(shares, names, "probabilities", False), percent=True)
    named = [row for row in rows if isinstance(row, dict)]
    if named and len(named) < len(rows) and isinstance(rows[0], list):  # see `_listed`
        rows = [list(row.values()) if isinstance(row, dict) else row for row in rows]
    elif named:
        keys = column_order(named, names, not multi_label)
        listed: list[Row] = [r for row in named if (r := in_order(row, keys, not multi_label))]
        if len(listed) < 0.9 * len(rows) or (len(keys) == 1 and not multi_label):
            unread = (row for row in named if not in_order(row, keys, not multi_label))
            lacking = min(unread, key=len, default=named[0])
            raise BadOutput(
                f"Expected a score for every class, but the model returned {lacking!s:.80}. Have "
                "it return them all (top_k=None), list the classes in --labels, or pass "
                "--labels-only."
            )
        if scale == "auto" and not multi_label:
            check_strays(np.array(listed), keys)
        return replace(score_reader(listed, names or keys, scale, multi_label), keys=keys)
    columns = len(rows[0])
    if any(len(row) != columns for row in rows):
        sizes = sorted({len(row) for row in rows})
        raise BadOutput(f"Expected the same number of scores for every text, but got {sizes}.")
    raw = np.array(rows)
    raw = raw[np.isfinite(raw.max(axis=1))]
    if not len(raw):
        raise BadOutput(f"Expected finite scores, but the model returned {rows[0]!s:.80}.")
    if scale == "auto":
        scale = "probabilities" if in_unit_range(raw).all() else "logits"
        if columns == 1 and len(raw) >= 10 and (raw == raw.round()).all():
            raise BadOutput(
                "Expected scores, but the model returned only whole numbers, which look like "
                "labels. Return scores, or pass --labels-only."
            )
    if scale == "probabilities" and not in_unit_range(raw).any():
        raise BadOutput(f"Expected probabilities, but got {rows[0]!s:.80}. Pass --scores logits.")
    if scale == "probabilities" and columns > 1 and not multi_label:
        off = raw[~sums_to_one(raw)]
        if len(off) > len(raw) / 10:
            raise BadOutput(
                f"The model's scores, such as {off[0].tolist()!s:.80}, do not add up to 1. For a "
                "multi-label model pass --goal-label; if they are logits pass --scores logits."
            )
    count = columns if multi_label else max(columns, 2)
    if names is not None and len(names) != count:
        raise InputError(
            f"The model has {count} classes, but {len(names)} are named: {', '.join(names)}. "
            "List every class in --labels, in the model's order."
        )
    kind: Kind
    if multi_label:
        kind = "independent" if scale == "probabilities" else "independent_logits"
    else:
        kind = "probabilities" if scale == "probabilities" else "logits"
    return ScoreReader(kind, tuple(names or map(str, range(count))), columns)
