"""Checks the model of a replay: that its classes match the run's, and that it works at all."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

from wordflip.core.errors import InputError
from wordflip.core.names import fold, real_classes
from wordflip.core.options import split_names
from wordflip.core.results import Result
from wordflip.data.labels import class_index
from wordflip.engine.attempt import Task
from wordflip.replaying.sheet import SheetRun
from wordflip.store.run import StoredRun, is_numbered
from wordflip.store.summary import by_class, distinct
from wordflip.store.validity import Answered, clean_problems

CONTROL_ROWS = 20
FEWEST_ROWS = 6
"""The rows that can show a model to be at chance. The attacked model had them all right."""


def match_classes(
    run: StoredRun, classes: Sequence[str], label_map: str | None, rows: Sequence[Result]
) -> dict[int, int]:
    """Return the new index of each class that the goal and the rows involve."""
    old, new = real_classes(run.manifest.model.classes), real_classes(classes)
    found = {}
    for item in split_names(label_map) if label_map else ():
        left, _, right = item.partition("=")
        names = run.class_names if fold(left) in map(fold, run.class_names) else old
        source = class_index(left, names, "In --label-map, a class of the attacked model")
        found[source] = class_index(right, new, f"In --label-map, the class for '{left}'")
    wanted = {at: name for at, name in _involved(run, rows).items() if at not in found}
    if not wanted:
        return found
    # Classes numbered 0, 1 are no match for classes named 1, 2, although both have a "1".
    numbers = is_numbered(old) and set(wanted.values()) <= set(old)
    if not is_numbered(new) and (not numbers or set(old) == set(new)):
        with suppress(InputError):
            return found | {at: class_index(name, new, "") for at, name in wanted.items()}
    in_order = len(old) == len(new)
    if isinstance(run, SheetRun):
        in_order = run.placed and len(old) <= len(new)
    if not found and in_order and (is_numbered(old) or is_numbered(new)):
        return {at: at for at in wanted}
    shown = real_classes(run.class_names)
    raise InputError(
        f"The run's classes are {', '.join(shown)}, and this model's are {', '.join(new)}. "
        f"Say which is which with --label-map, as in {shown[0]}={new[0]}, for every class."
    )


def _involved(run: StoredRun, rows: Sequence[Result]) -> dict[int, str]:
    """Return the classes that the goal and the flips refer to, each with its best name."""
    settings, classes = run.manifest.settings, run.class_names
    goals = [settings.get("goal_label"), settings.get("target")]
    if run.is_filter and settings["goal_label"] is None:
        goals += split_names(settings["filter"])
    names = {at: classes[at] for at in (run.class_index(g) for g in goals if g is not None)}
    unnamed = is_numbered(real_classes(run.manifest.model.classes))
    for row in rows if settings.get("goal_label") is None else ():
        if row.label is not None:
            given = row.given_label  # the data may name what the model does not
            names[row.label] = given if unnamed and isinstance(given, str) else classes[row.label]
    return names


def control_rows(run: StoredRun) -> list[Result]:
    """Pick originals that the attacked model had right, from each class in turn."""
    right = distinct(r for r in run.results if r.flipped or r.predicted_before == r.label)
    in_turn = chain.from_iterable(zip_longest(*by_class(right).values()))
    return list(islice(filter(None, in_turn), CONTROL_ROWS))


def unsound(run: StoredRun, rows: Sequence[tuple[Result, Task]], names: Sequence[str]) -> list[str]:
    """List the problems in the answers to some originals. A constant model fixes many flips."""
    scored = [(result, task) for result, task in rows if task.scores]
    if 2 * len(scored) < len(rows):
        return [f"The model failed on {len(rows) - len(scored)} of {len(rows)} original texts."]
    varied = len(scored) > 2 or len({task.label for _, task in scored}) > 1
    if varied and len({task.scores for _, task in scored}) == 1:
        return [
            f"The model gave the same output for all {len(scored)} original texts, so it cannot be "
            "told from a constant model, which is not robust. Check that it receives the texts, "
            "and that the run has texts of more than one class."
        ]
    answered = [
        Answered(run.class_name(result.label), task.label, task.goal.answer(task.scores))
        for result, task in scored
    ]
    return clean_problems(answered, names, FEWEST_ROWS)
