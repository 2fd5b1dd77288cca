"""A run's first step: score every original text, and settle how to read the model's output.

Doing this before any attack means that a wrong label map or a broken model costs one query
per example and no more.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.goals import OWN_CUTOFF, Aim
from wordflip.core.names import real_classes
from wordflip.core.options import split_names
from wordflip.core.results import Result
from wordflip.data.labels import class_index, resolve_labels, resolve_presence
from wordflip.engine.attempt import Task, bare_result
from wordflip.engine.cache import worth_keeping
from wordflip.engine.gateway import Gateway
from wordflip.runner.job import Job
from wordflip.store.folder import ORIGINALS, RunFolder
from wordflip.store.journal import read_journal
from wordflip.victims.base import VictimInfo
from wordflip.victims.decisions import DecidedRow
from wordflip.victims.reading import build_reader
from wordflip.victims.rows import Row, stored_row, to_json
from wordflip.victims.scores import Failure, ScoreReader


@dataclass(frozen=True)
class Originals:
    reader: ScoreReader
    aim: Aim
    tasks: list[Task]
    unscored: list[Result]
    """Examples that end here: the model failed on them, or their text is empty."""


def saved_originals(folder: RunFolder) -> dict[int, Row]:
    return dict(read_journal(folder.path / ORIGINALS, _decode))


def score_originals(
    job: Job, gateway: Gateway, folder: RunFolder, on_progress: Callable[[int], None]
) -> Originals:
    if job.attack.min_confidence and (job.model_options.labels_only or job.attack.keep_answer):
        other = "--labels-only" if job.model_options.labels_only else "keep_answer"
        raise InputError(
            f"--min-confidence needs the probability of a changed answer, so it cannot go with "
            f"{other}. Drop one of them."
        )
    rows: dict[int, Row | Failure] = {**saved_originals(folder)}
    journal = folder.journal(ORIGINALS)
    gateway.hangs.rows = {e.model_input(e.text): e.id for e in job.data.examples}
    rows |= dict.fromkeys(_given_up(job), Failure("It was named in --fail-rows, and not sent."))
    for example in job.data.examples:
        if gateway.known_good is None and isinstance(
            rows.get(example.id), list | dict | str | DecidedRow
        ):
            gateway.known_good = example.model_input(example.text)
    pending = [e for e in job.data.examples if e.id not in rows and e.text.strip()]
    step = max(64, gateway.width)
    for at in range(0, len(pending), step):
        batch = pending[at : at + step]
        answers = gateway.rows([example.model_input(example.text) for example in batch])
        for example, row in zip(batch, answers, strict=True):
            rows[example.id] = row
            if worth_keeping(row):
                journal.append(to_json({"id": example.id, "output": row}))
        if at == 0 and len(pending) > step and not job.model_options.labels_only:
            settle_originals(job, gateway.victim.info, rows)  # so that bad labels are named at once
        on_progress(len(rows))
    return settle_originals(job, gateway.victim.info, rows)


def _given_up(job: Job) -> list[int]:
    named = split_names(job.transport.fail_rows) if job.transport.fail_rows else ()
    ids = {str(example.id): example.id for example in job.data.examples}
    if unknown := [name for name in named if name not in ids]:
        raise InputError(
            f"--fail-rows names {unknown[0]!r}, which is not one of this run's rows. Give row "
            "numbers as the messages and the records' `id` have them, as in 3,17."
        )
    return [ids[name] for name in named]


def _decode(record: Any) -> tuple[int, Row]:
    return int(record["id"]), stored_row(record["output"])


def settle_originals(job: Job, info: VictimInfo, rows: dict[int, Row | Failure]) -> Originals:
    if not rows:
        raise InputError("Every text is empty, so there is nothing to attack. Check --text-column.")
    seen = {str(e.label) for e in job.data.examples if e.label is not None}
    by_threshold = job.attack.goal_label is not None
    reader = build_reader(list(rows.values()), info, job.model_options, by_threshold, seen)
    if by_threshold and job.attack.cutoff != OWN_CUTOFF:
        reader = replace(reader, thresholds=None)
    scores = dict(zip(rows, reader.read(list(rows.values())), strict=True))
    attack, label_map = job.attack, job.data_options.label_map
    aim = Aim.of(vars(attack), lambda name, flag: class_index(name, reader.classes, flag))
    if aim.column is None and len(aim.blocked) >= len(real_classes(reader.classes)):
        raise InputError("--filter names every class of the model. Name only those that it blocks.")
    if aim.column is None:
        labels = resolve_labels(job.data, reader.classes, label_map)
    else:
        labels = resolve_presence(job.data, reader.classes, aim.column, label_map)
    tasks, unscored = [], []
    for example, label in zip(job.data.examples, labels, strict=True):
        before = scores.get(example.id)
        known: dict[str, Any] = {
            "label": label,
            "side": None if label is None else aim.goal(label).side,
        }
        if before is None:
            note = "The text is empty, so it was not sent."
            unscored.append(bare_result(example, "nothing_to_edit", note=note, **known))
        elif isinstance(before, Failure):
            unscored.append(bare_result(example, "error", note=before.reason, **known))
        else:
            # An unlabelled text is attacked against the model's own answer.
            truth = aim.goal(0).answer(before) if label is None else label
            tasks.append(Task(example, truth, before, aim.goal(truth)))
    return Originals(reader, aim, tasks, unscored)
