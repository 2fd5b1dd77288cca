"""Reads the labelled rows of a hardening, and keeps the test rows apart from the training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wordflip.core.errors import InputError
from wordflip.core.text import Example
from wordflip.data.dataset import Dataset
from wordflip.data.labels import class_index, resolve_labels, resolve_presence
from wordflip.data.load import load_data
from wordflip.runner.job import Job


class LabelledRow(NamedTuple):
    example: Example
    label: int
    """The model's class. Under --goal-label, whether that label applies."""


class Sources(NamedTuple):
    train: Dataset
    test: Dataset
    """Without the rows that are in `train`."""
    dropped: int


def load_sources(train: Any, test: Any, job: Job) -> Sources:
    """Read both in full, and drop the test rows that the model may have been trained on."""
    options, goal_label = job.data_options, job.attack.goal_label
    whole = replace(options, first=None, sample=None, balanced=False, only_class=None)
    of_train = replace(whole, split=None, keep_columns="none")
    training = load_data(train, of_train, goal_label=goal_label, usual_split="train")
    testing = load_data(test, whole, goal_label=goal_label)
    for name, rows in (("TRAIN", training), ("--test", testing)):
        if rows.examples[0].label is None:
            raise InputError(f"{name} ({rows.name}) has no labels. Pass --label-column.")
    trained_on = {content_of(e) for e in training.examples if e.text.strip()}
    kept = [e for e in testing.examples if content_of(e) not in trained_on]
    if not kept:
        raise InputError(
            f"Every test row of {testing.name} also stands in {training.name}, so nothing could "
            "judge the result. Give --test rows that the model was not trained on."
        )
    return Sources(training, replace(testing, examples=kept), len(testing.examples) - len(kept))


def content_of(example: Example) -> tuple[str, ...]:
    """Return what a row shares with its copies, whatever their case and spacing."""
    return tuple(" ".join(t.casefold().split()) for t in (example.text, example.pair or ""))


def labelled_rows(data: Dataset, classes: Sequence[str], job: Job) -> list[LabelledRow]:
    goal_label, label_map = job.attack.goal_label, job.data_options.label_map
    if goal_label is None:
        labels = resolve_labels(data, classes, label_map)
    else:
        column = class_index(goal_label, classes, "--goal-label")
        labels = resolve_presence(data, classes, column, label_map)
    pairs = zip(data.examples, labels, strict=True)
    return [LabelledRow(e, label) for e, label in pairs if label is not None and e.text.strip()]


def training_rows(data: Dataset, classes: Sequence[str], job: Job) -> list[LabelledRow]:
    rows = labelled_rows(data, classes, job)
    if len({row.label for row in rows}) < 2:
        raise InputError(f"Training needs texts of two or more classes, but {data.name} has fewer.")
    return rows
