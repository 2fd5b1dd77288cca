"""Asks the model for its answers to rewritten rows. Each is counted, and saved as it comes."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from wordflip.core.goals import Goal, Scores
from wordflip.core.text import Edits, ModelInput, render
from wordflip.engine.attempt import Task
from wordflip.engine.limits import Constraints
from wordflip.engine.scheduler import Case
from wordflip.runner.follow_up import FollowUpContext
from wordflip.store.forecast import FORECAST_ANSWERS
from wordflip.store.journal import read_journal


@dataclass(frozen=True)
class AnyChange(Goal):
    """The goal of an answer other than the original's, right or wrong."""

    goal: Goal
    before: int

    def answer(self, scores: Scores) -> int:
        return self.goal.answer(scores)

    def seeks(self, answer: int) -> bool:
        return answer != self.before

    def margin(self, scores: Scores) -> float:
        """Call no answer close, so that none is scored twice: a rate needs no one of them exact."""
        return math.inf


class Answers:
    def __init__(self, context: FollowUpContext) -> None:
        # People keep to no limit on edits and ask no judge. The style has kept protected spans.
        rules = context.engine.rules
        free = Constraints(detector=rules.constraints.detector)
        rules = replace(rules, constraints=free, judge=None, neutrality=None)
        self._engine, self._observer = replace(context.engine, rules=rules), context.observer
        self._saved = dict(read_journal(context.folder.path / FORECAST_ANSWERS, _decode))
        self._journal = context.folder.journal(FORECAST_ANSWERS)
        self._known: dict[str, int | str] = {}

    @property
    def queries(self) -> int:
        """The distinct texts asked for, before a resume or after it."""
        return len(self._known)

    def is_saved(self, task: Task, edits: Edits) -> bool:
        return _key(task, edits) in self._saved

    def to(self, wanted: Sequence[tuple[Task, Edits]], title: str) -> list[int | str]:
        """Give the class of each answer or, where the model failed, the reason."""
        keys = [_key(*pair) for pair in wanted]
        self._known |= {key: self._saved[key] for key in keys if key in self._saved}
        by_key = dict(zip(keys, wanted, strict=True))
        pending = [key for key in by_key if key not in self._known]
        step = max(64, self._engine.gateway.width)
        for at in range(0, len(pending), step):
            self._observer.following_up(title, at, len(pending))
            self._ask({key: by_key[key] for key in pending[at : at + step]})
        return [self._known[key] for key in keys]

    def _ask(self, batch: dict[str, tuple[Task, Edits]]) -> None:
        cases = [
            Case(task._replace(goal=AnyChange(task.goal, task.goal.answer(task.scores))), edits)
            for task, edits in batch.values()
        ]
        for key, case, each in zip(batch, cases, self._engine.evaluate(cases), strict=True):
            if each.scores is None:
                self._known[key] = each.reason or "The text could not be sent."
            else:
                self._known[key] = answer = case.task.goal.answer(each.scores)
                self._journal.append(json.dumps([key, answer]))


def _key(task: Task, edits: Edits) -> str:
    return text_key(task.example.model_input(render(task.example.text, edits)))


def text_key(text: ModelInput) -> str:
    """Return the hash by which a text's answer is saved."""
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()[:24]


def _decode(record: Any) -> tuple[str, int]:
    key, answer = record
    return str(key), int(answer)
