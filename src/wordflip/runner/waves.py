"""Runs a learning search in waves, repeatably.

Wave sizes depend only on position in the run. The memory is frozen within a wave and refitted
between waves in id order, from lessons that are journalled before their results. So batch
size, workers and resume change nothing.
"""

import json
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeAlias

from wordflip.core.errors import RunStopped
from wordflip.core.goals import Scores
from wordflip.core.text import Edit, Edits
from wordflip.core.writing import write_atomically
from wordflip.engine.attempt import Attacked, Task
from wordflip.engine.scheduler import Executor
from wordflip.search.learned import Learner
from wordflip.search.learned.fitting import Lesson
from wordflip.store.folder import LESSONS, MEMORY, RunFolder
from wordflip.store.journal import read_journal

Trials: TypeAlias = Sequence[tuple[Edits, Scores]]


def run_waves(
    learner: Learner,
    tasks: Sequence[Task],
    finished: Container[int],
    executor: Executor,
    folder: RunFolder,
    keep: Callable[[Attacked], None],
) -> None:
    stored = dict(read_journal(folder.path / LESSONS, _decode))
    journal = folder.journal(LESSONS)
    done = 0
    for size in learner.wave_sizes(len(tasks)):
        wave = tasks[done : done + size]
        done += size
        ids = [task.example.id for task in wave]
        trials = {key: stored.pop(key) for key in ids if key in finished and key in stored}
        # A finished example whose lesson is lost is attacked again, to rebuild the same memory.
        # Those that never had one, such as the misclassified, cost no query. A sender's search
        # teaches nothing.
        pending = [
            task
            for task in wave
            if task.example.id not in (finished if task.goal.side == "evaded" else trials)
        ]
        for outcome in executor.run(pending, learner.search()) if pending else ():
            if outcome.trials:
                trials[outcome.result.id] = outcome.trials
                journal.append(_encode(outcome.result.id, outcome.trials))
            keep(outcome)
        learner.learn(
            [
                Lesson(task.example.text, task.scores, trials[task.example.id])
                for task in wave
                if task.example.id in trials
            ]
        )
    write_atomically(folder.path / MEMORY, learner.export(), RunStopped)


def _encode(key: int, trials: Trials) -> str:
    """Each edit is written once, and trials refer to it by number."""
    numbers: dict[Edit, int] = {}
    rows = [
        ([numbers.setdefault(edit, len(numbers)) for edit in edits], scores)
        for edits, scores in trials
    ]
    described = [(*edit, edit.family, edit.kind, edit.size) for edit in numbers]
    return json.dumps({"id": key, "edits": described, "trials": rows}, separators=(",", ":"))


def _decode(record: Any) -> tuple[int, Trials]:
    edits = [Edit(*edit) for edit in record["edits"]]
    trials = [(tuple(edits[n] for n in used), tuple(scores)) for used, scores in record["trials"]]
    return record["id"], trials
