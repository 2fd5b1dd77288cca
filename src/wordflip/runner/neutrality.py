"""Builds a run's test of which edits are neutral, from its labelled rows and the user's word."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from wordflip.core.errors import InputError, did_you_mean
from wordflip.core.options import AttackOptions, flag_name, split_names
from wordflip.core.text import Example
from wordflip.data.dataset import Dataset, Label
from wordflip.data.labels import class_index, match_labels, resolve_presence
from wordflip.judge.features import FEATURES
from wordflip.judge.neutrality import ALL, Neutrality


def neutrality_of(
    data: Dataset, classes: Sequence[str], attack: AttackOptions, label_map: str | None
) -> Neutrality | None:
    """Return the test, or None for an attack with no judge, which counts every flip."""
    by_labels = attack.everyday_limits or attack.judge != "none"
    if not by_labels and not attack.not_neutral:
        return None
    found = classes_of(data, classes, attack.goal_label, label_map) if by_labels else {}
    rows = [(text, at) for text, label in data.reference if (at := found.get(label)) is not None]
    return Neutrality(rows, _names(attack.neutral), _names(attack.not_neutral))


def neutrality_by_answers(rows: Sequence[tuple[str, int]], attack: AttackOptions) -> Neutrality:
    """Build the test from texts and a filter's answers to them, where there are no labels."""
    return Neutrality(rows, _names(attack.neutral), _names(attack.not_neutral))


def check_kinds(attack: AttackOptions, families: Mapping[str, Mapping[str, str]]) -> None:
    """Refuse a name in --neutral or --not-neutral that is no kind of edit."""
    known = {*(feature.name for feature in FEATURES), *families}.union(*families.values())
    for option, also in (("neutral", {ALL}), ("not_neutral", set())):
        for name in sorted(_names(getattr(attack, option)) - known - also):
            hint = did_you_mean(name, known, "docs/edits.md lists them.")
            raise InputError(
                f"{flag_name(option)} names '{name}', which is no kind of edit. {hint}"
            )
    if both := _names(attack.neutral) & _names(attack.not_neutral):
        raise InputError(f"'{min(both)}' is in both --neutral and --not-neutral. Choose one.")


def _names(value: str | None) -> set[str]:
    return set(split_names(value)) if value else set()


def classes_of(
    data: Dataset, classes: Sequence[str], goal_label: str | None, label_map: str | None
) -> Mapping[Label, int | None]:
    """Match each label to a class, passing over any that fits none."""
    own = {example.label for example in data.examples if example.label is not None}
    every = own | {label for _, label in data.reference}
    if goal_label is None:
        found = match_labels(every, data, classes, label_map)
        return found if data.only_class else found | match_labels(own, data, classes, label_map)
    column = class_index(goal_label, classes, "--goal-label")
    for labels in (list(every), list(own)):
        rows = replace(data, examples=[Example(at, "", label) for at, label in enumerate(labels)])
        with suppress(InputError):
            presence = resolve_presence(rows, classes, column, label_map)
            return dict(zip(labels, presence, strict=True))
    return {}
