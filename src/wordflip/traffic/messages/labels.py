"""Collects the labelled texts that teach the second opinion, with the model's class numbers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from wordflip.core.errors import InputError
from wordflip.core.names import fold, loosely
from wordflip.core.printing import listed
from wordflip.data.dataset import Label
from wordflip.data.labels import class_index, match_labels, match_presence
from wordflip.engine.attempt import Task
from wordflip.runner.follow_up import FollowUpContext
from wordflip.runner.job import Job
from wordflip.store.journal import read_results
from wordflip.store.run import StoredRun

NO_CLASS = -2
NONE = "none"
_FOR_NO_CLASS = frozenset(
    {NONE, "noclass", "other", "oos", "outofscope", "outofdomain", "offtopic", "unknown"}
    | {"fallback", "nlufallback", "defaultfallbackintent", "noneintent", "nointent"}
)


@dataclass(frozen=True)
class Taught:
    classes: Sequence[str]
    """As the reports name them."""
    tasks: Sequence[Task]
    """The distinct labelled rows that the model has answered."""
    rows: Sequence[tuple[str, int]]
    """Those, and then the other labelled rows of the data."""
    given: Mapping[str, int]
    """The class that a person gave a message, or `NO_CLASS`, by its key."""
    all_fit: bool


def taught_by(context: FollowUpContext, given: Mapping[str, Label]) -> Taught:
    job, folder = context.job, context.folder
    run = StoredRun(folder.path, folder.manifest, read_results(folder.path))
    count = 2 if job.attack.goal_label is not None else len(context.tasks[0].scores)
    classes = [run.class_name(at) for at in range(count)]

    tasks = {fold(t.example.text): t for t in context.tasks if t.example.label is not None}
    rows = {key: (task.example.text, task.label) for key, task in tasks.items()}
    matched = _matched({label for _, label in job.data.reference}, job, run)
    for text, label in job.data.reference:
        if (at := matched[label]) is not None and text.strip():
            rows.setdefault(fold(text), (text, at))
    labels = classes_given(given, job, run)
    return Taught(classes, [*tasks.values()], [*rows.values()], labels, has_catch_all(job, run))


def classes_given(given: Mapping[str, Label], job: Job, run: StoredRun) -> dict[str, int]:
    """Turn the labels that people gave some messages into the run's classes, or `NO_CLASS`."""
    shown = {fold(name): at for at, name in run.labels.items()}
    found = _matched(set(given.values()), job, run)
    for label in given.values():
        if fold(label) in shown:
            found[label] = shown[fold(label)]
        elif found[label] is None and loosely(label) in _FOR_NO_CLASS:
            found[label] = _for_the_rest(job, run)
    if unknown := sorted({f"'{x}'" for x in given.values() if found[x] is None}):
        raise InputError(
            f"Some labels of the traffic match no class: {listed(unknown)}. Write '{NONE}' for a "
            f"message that fits no class, or one of: {listed([*run.labels.values()], 40)}."
        )
    return {key: at for key, label in given.items() if (at := found[label]) is not None}


def has_catch_all(job: Job, run: StoredRun) -> bool:
    """Say whether one of the classes is for everything else, so that every message has a class."""
    return _for_the_rest(job, run) != NO_CLASS


def _for_the_rest(job: Job, run: StoredRun) -> int:
    if job.attack.goal_label is not None:
        return 0
    return next((at for at, name in run.labels.items() if loosely(name) in _FOR_NO_CLASS), NO_CLASS)


def _matched(labels: Collection[Label], job: Job, run: StoredRun) -> dict[Label, int | None]:
    """Match labels beside all of the data's, which show whether numbers are names or places."""
    classes, goal_label = run.manifest.model.classes, job.attack.goal_label
    every, label_map = {*labels, *job.data.source_labels}, job.data_options.label_map
    if goal_label is not None:
        column = class_index(goal_label, classes, "--goal-label")
        return match_presence(every, job.data, classes, column, label_map)
    return match_labels(every, job.data, classes, label_map)
