"""Single edits tried after the search. Every answer is counted, and saved as it comes."""

import json
import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from wordflip.auditing.rules import Rule, rules_of
from wordflip.core.errors import RunStopped
from wordflip.core.goals import Scores
from wordflip.core.text import Edit, render
from wordflip.engine.attempt import Task
from wordflip.report.intervals import LEVEL, count_interval
from wordflip.runner.sequel import Stage
from wordflip.store.findings import CHECKS
from wordflip.store.journal import read_journal
from wordflip.store.verdict import MOST_ERRORS
from wordflip.victims.scores import Failure


class Trial(NamedTuple):
    task: Task
    edit: Edit
    scores: Scores
    flipped: bool
    """And accepted by the judge."""

    @property
    def text(self) -> str:
        return render(self.task.example.text, (self.edit,))

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Those that it is a case of."""
        return rules_of(self.edit, self.task.example.text)


def rate_of(flips: Sequence[bool], level: float = LEVEL) -> dict[str, Any]:
    """The fields of a `Rate`, from whether each text flipped."""
    flipped = sum(flips)
    rate, low, high, _ = count_interval(flipped, len(flips), level) if flips else (None,) * 4
    return {"applies_to": len(flips), "flipped": flipped, "rate": rate, "low": low, "high": high}


def explains(rule: Rule, trials: Iterable[Trial]) -> bool:
    """Whether a wider rule's trials flip where they are cases of this one, and nowhere else."""
    cases = [(rule in t.rules, t.flipped) for t in trials]
    return (True, True) in cases and (False, False) in cases and (False, True) not in cases


def dice(seed: int, *what: object) -> random.Random:
    """The same draws for the same purpose, whatever was drawn before."""
    return random.Random(repr((seed, *what)))


class Tester:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._saved: dict[tuple[Any, ...], tuple[Scores, bool]] = dict(
            read_journal(stage.folder.path / CHECKS, _decode)
        )
        self._journal = stage.folder.journal(CHECKS)
        self._asked: set[tuple[Any, ...]] = set()
        self._failures: dict[tuple[Any, ...], str] = {}

    @property
    def queries(self) -> int:
        """Distinct texts asked for, in this sitting or an earlier one."""
        return len(self._asked)

    def is_free(self, task: Task, edit: Edit) -> bool:
        return _key(task, edit) in self._asked

    def test(self, wanted: Sequence[tuple[Task, Edit]], title: str) -> list[Trial | None]:
        """None where the model failed."""
        keys = [_key(*pair) for pair in wanted]
        self._asked.update(keys)
        unknown = (
            (key, pair)
            for key, pair in zip(keys, wanted, strict=True)
            if key not in self._saved and key not in self._failures
        )
        pending = list(dict(unknown).values())
        step = max(64, self._stage.engine.gateway.width)
        for at in range(0, len(pending), step):
            self._stage.observer.following_up(title, at, len(pending))
            self._ask(pending[at : at + step])
        if len(self._failures) > MOST_ERRORS * self.queries:
            raise RunStopped(
                f"The model failed on {len(self._failures)} of the {self.queries} texts that "
                "measure chance and findings. Fix this, then run the same command again: "
                f"{next(iter(self._failures.values()))}"
            )
        found = map(self._saved.get, keys)
        return [known and Trial(*pair, *known) for pair, known in zip(wanted, found, strict=True)]

    def _ask(self, batch: Sequence[tuple[Task, Edit]]) -> None:
        engine = self._stage.engine
        gateway, reader, judge = engine.gateway, engine.reader, engine.rules.judge
        texts = [t.example.model_input(render(t.example.text, (edit,))) for t, edit in batch]
        answers = reader.read(gateway.rows(texts))
        for (task, edit), text, scores in zip(batch, texts, answers, strict=True):
            goal, noise = task.goal, gateway.victim.info.noise
            if not isinstance(scores, Failure) and abs(goal.margin(scores)) < noise:
                (scores,) = reader.read([gateway.rescore(text)])  # too near to call
            if isinstance(scores, Failure):
                self._failures[_key(task, edit)] = scores.reason
                continue
            flipped = goal.met(scores)
            if flipped and judge is not None:
                flipped = judge.review(task.example.text, (edit,)).accepted
            self._saved[_key(task, edit)] = scores, flipped
            self._journal.append(json.dumps([_key(task, edit), scores, flipped]))


def _key(task: Task, edit: Edit) -> tuple[Any, ...]:
    return task.example.id, edit.start, edit.end, edit.new


def _decode(record: Any) -> tuple[tuple[Any, ...], tuple[Scores, bool]]:
    key, scores, flipped = record
    return tuple(key), (tuple(scores), flipped)
