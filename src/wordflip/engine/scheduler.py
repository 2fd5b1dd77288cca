"""Runs many attempts at once and pools what they need into batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol, TypeAlias

from wordflip.candidates.base import ContextualSource
from wordflip.core.errors import PartFailed
from wordflip.core.goals import Scores
from wordflip.core.requests import Search
from wordflip.core.text import Edits, ModelInput
from wordflip.engine.attempt import Attacked, Rules, Task, attempt
from wordflip.engine.cache import ScoreCache
from wordflip.engine.evaluator import Evaluation, edited_text, is_too_close
from wordflip.engine.gateway import Gateway
from wordflip.engine.needs import NeedOptions, NeedRescore, Needs, NeedScores
from wordflip.victims.scores import Failure, ScoreReader

Attempt: TypeAlias = tuple[Needs[Attacked], int]
"""With the places in a batch that each of its texts takes."""

LOOK_AHEAD_SHARE = 4
"""A batch under a quarter full is topped up with look-ahead. Fuller ones gain too little."""

PLACE = 4096
"""Characters to a place in a batch. Long texts take several, which bounds the memory in use."""


class Executor(Protocol):
    """Attacks tasks, here or elsewhere, and gives each outcome as soon as it is known."""

    def run(self, tasks: Iterable[Task], search: Search) -> Iterator[Attacked]: ...


class Case(NamedTuple):
    """An edited text to evaluate."""

    task: Task
    edits: Edits
    answer: Scores | Failure | None = None
    """The model's, if it has been paid for already."""


@dataclass(frozen=True)
class Engine:
    """Runs searches and evaluates edited texts. No result depends on how texts are batched."""

    gateway: Gateway
    reader: ScoreReader
    rules: Rules

    def run(self, tasks: Iterable[Task], search: Search) -> Iterator[Attacked]:
        rounds, waiting = Rounds(self, search), iter(tasks)
        yield from rounds.advance(waiting)
        while rounds.under_way:
            rounds.answer()
            yield from rounds.advance(waiting)

    def evaluate(self, cases: Sequence[Case], alone: bool = False) -> list[Evaluation]:
        """The model's answer to each edited text, and whether that is a flip by the run's rules.

        With `alone`, each text is sent by itself, even if its answer is cached.
        """
        texts = [self._text(task, edits) for task, edits, _ in cases]
        answers = [case.answer for case in cases]
        wanted = [at for at, text in enumerate(texts) if text and answers[at] is None and not alone]
        rows = self.gateway.rows([cases[at].task.example.model_input(texts[at]) for at in wanted])
        for at, answer in zip(wanted, self.reader.read(rows), strict=True):
            answers[at] = answer
        return list(map(self._evaluate, cases, texts, answers))

    def rescore(self, text: ModelInput) -> Scores | Failure:
        return self.reader.read([self.gateway.rescore(text)])[0]

    def _text(self, task: Task, edits: Edits) -> str:
        """Empty where the edits are barred."""
        constraints, text = self.rules.of(task).constraints, task.example.text
        allowed = edits and (constraints.is_free or constraints.on(text).allow([edits])[0])
        return edited_text(text, edits) if allowed else ""

    def _evaluate(self, case: Case, text: str, answer: Scores | Failure | None) -> Evaluation:
        if not text:
            return Evaluation("barred")
        goal, noise = case.task.goal, self.gateway.victim.info.noise
        if not (answer is None or isinstance(answer, Failure) or goal.met(answer)):  # noqa: SIM102
            if goal.is_confident(answer) and not is_too_close(goal, answer, noise):  # most cases
                return Evaluation("held", answer)
        evaluator = self.rules.of(case.task).evaluator(case.task, noise)
        steps = evaluator.evaluate(case.edits, text, answer)
        try:
            need = next(steps)
            while True:
                need = steps.send(self.rescore(need.text))
        except StopIteration as stop:
            evaluation: Evaluation = stop.value
            return evaluation


class Rounds:
    """The attempts under way. `advance` and `answer` take turns; only `answer` calls a model."""

    def __init__(self, engine: Engine, search: Search) -> None:
        self._engine = engine
        self._search = search
        self._answered: list[tuple[Attempt, Any]] = []
        self._scoring: list[tuple[Attempt, NeedScores]] = []
        self._rescoring: list[tuple[Attempt, NeedRescore]] = []
        self._asking: list[tuple[Attempt, NeedOptions]] = []
        self._taken = 0

    @property
    def under_way(self) -> bool:
        return bool(self._scoring or self._rescoring or self._asking or self._answered)

    def batch(self) -> list[ModelInput]:
        """The texts that the next `answer` will look up or send together."""
        if self._rescoring:
            return []
        return [text for _, need in self._scoring for text in need.texts]

    def advance(self, tasks: Iterator[Task]) -> Iterator[Attacked]:
        """Take each answered attempt to its next need, then start tasks while there is room.

        So those under way finish first, and a stop wastes little.
        """
        answered, self._answered = self._answered, []
        # Where calls are dear, what is cached is answered at once, to fill batches with the rest.
        gateway = self._engine.gateway
        dear = gateway.victim.info.noise or gateway.victim.info.remote
        cache = gateway.cache if dear and gateway.victim.splitter is None else None
        for running, answer in chain(answered, self._starting(tasks)):
            try:
                need = running[0].send(answer)
                while cache is not None and (scores := self._cached(need, cache)):
                    need = running[0].send(scores)
            except StopIteration as stop:
                yield stop.value
                continue
            if isinstance(need, NeedScores):
                self._scoring.append((running, need))
                self._taken += len(need.texts) * running[1]
            elif isinstance(need, NeedOptions):
                self._asking.append((running, need))
                self._taken += running[1]
            else:
                self._rescoring.append((running, need))
        if self._scoring and not self._rescoring:
            self._look_ahead()

    def answer(self) -> None:
        """Send what the attempts need. After an error, as at a cap, it may be called again."""
        gateway, reader = self._engine.gateway, self._engine.reader
        if self._rescoring:  # these go first and alone: most are all that an example waits for
            while self._rescoring:
                running, need = self._rescoring[-1]
                self._answered.append((running, self._engine.rescore(need.text)))
                self._rescoring.pop()
            return
        if self._scoring:
            scores = reader.read(gateway.rows(self.batch()))
            at = 0
            for running, (texts, _) in self._scoring:
                self._answered.append((running, scores[at : (at := at + len(texts))]))
        if self._asking:
            self._suggest()
        self._scoring, self._asking, self._taken = [], [], 0

    def _starting(self, tasks: Iterator[Task]) -> Iterator[tuple[Attempt, None]]:
        gateway, rules = self._engine.gateway, self._engine.rules
        while self._taken + len(self._rescoring) < gateway.width and (task := next(tasks, None)):
            places = 1 + len(task.example.text) // PLACE
            yield (attempt(task, self._search, rules, gateway.victim), places), None

    def _cached(self, need: object, cache: ScoreCache) -> list[Scores | Failure] | None:
        if not isinstance(need, NeedScores):
            return None
        known = cache.get(need.texts)
        if any(text not in known for text in need.texts):
            return None
        return self._engine.reader.read([known[text] for text in need.texts])

    def _look_ahead(self) -> None:
        gateway = self._engine.gateway
        spare = gateway.batch_size // LOOK_AHEAD_SHARE - self._taken
        if spare <= 0 or not gateway.victim.info.noise or gateway.meter.cap is not None:
            return
        each = -(-spare // len(self._scoring))
        self._scoring = [
            (running, NeedScores([*need.texts, *islice(need.ahead or (), each)]))
            for running, need in self._scoring
        ]

    def _suggest(self) -> None:
        source = self._engine.rules.candidates
        assert isinstance(source, ContextualSource)  # or no site would have left its options open
        try:
            options = source.suggest([ask for _, need in self._asking for ask in need.asks])
        except PartFailed:
            for (steps, _), need in self._asking:  # alone, to name the example at fault
                try:
                    source.suggest(need.asks)
                except PartFailed as error:
                    steps.throw(error)
            raise
        at = 0
        for running, (asks,) in self._asking:
            self._answered.append((running, options[at : (at := at + len(asks))]))
