"""Settles, from a model's first answers, how all of its answers are read."""

from collections.abc import Sequence
from string import digits

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.names import loosely
from wordflip.core.options import ModelOptions, split_names
from wordflip.victims.base import VictimInfo
from wordflip.victims.scores import BadOutput, Failure, Row, ScoreReader, label_reader, score_reader


def settle_reader(
    rows: Sequence[Row | Failure],
    info: VictimInfo,
    options: ModelOptions,
    by_threshold: bool,
    seen: set[str],
) -> ScoreReader:
    """`seen` holds the labels that a labels-only model may give besides those in `rows`."""
    good = [row for row in rows if not isinstance(row, Failure)]
    if not good:
        reason = next(row.reason for row in rows if isinstance(row, Failure))
        raise RunStopped(f"The model failed on every text. Fix this and run again: {reason}")
    names = split_names(options.labels) if options.labels else info.labels
    if options.labels_only:
        if by_threshold:
            raise InputError("--goal-label needs scores, so it cannot go with --labels-only.")
        return label_reader(good, names, seen)
    if info.multi_label and not by_threshold:
        names = names or (tuple(good[0]) if isinstance(good[0], dict) else None)
        raise InputError(
            f"{info.name} scores each label independently, so it has no single prediction to "
            f"flip. Attack it with --goal-label and one of: {', '.join(names or ['0, 1, ...'])}."
        )
    scale = info.scores if options.scores == "auto" else options.scores
    multi_label = by_threshold if info.multi_label is None else info.multi_label
    if names is None and not multi_label:
        names = _with_unseen(good, seen)
    try:
        return score_reader(good, names, scale, multi_label)
    except BadOutput as error:
        if not info.remote:
            raise
        raise BadOutput(f"{error} --scores-path picks the scores out of a reply.") from None


def _with_unseen(rows: Sequence[Row], seen: set[str]) -> tuple[str, ...] | None:
    """The data's classes, if the model gives only winners and some of them have yet to win."""
    if not all(isinstance(row, dict) and len(row) == 1 for row in rows):
        return None
    won = {loosely(name) for row in rows for name in row}
    if len(won) == 2 and all(min(row.values()) >= 0.5 for row in rows if isinstance(row, dict)):
        return None  # nothing points to a third class, so another label is a fault in the data
    classes = {loosely(label): label for label in sorted(seen) if loosely(label).strip(digits)}
    return tuple(classes.values()) if won < classes.keys() else None
