"""One example's account: what its search has consumed, and the flips that it has found."""

from collections.abc import Generator, Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple, TypeAlias, TypeVar

from wordflip.candidates.base import Ask
from wordflip.core.goals import Goal, Scores
from wordflip.core.requests import Answer
from wordflip.core.text import Conflict, Edits, Example, ModelInput, render
from wordflip.engine.hearing import Hearing
from wordflip.engine.limits import Limits
from wordflip.victims.scores import Failure

T = TypeVar("T")

PROBE_CHUNK = 256
"""Texts rendered at a time, so that probing every word of a long text takes little memory."""


BARRED = Answer("barred")


class NeedScores(NamedTuple):
    texts: Sequence[ModelInput]
    ahead: Iterator[ModelInput] | None = None
    """Texts likely to be needed next. The scheduler may score some and append their answers."""


class NeedRescore(NamedTuple):
    text: ModelInput


class NeedOptions(NamedTuple):
    asks: Sequence[Ask]


Needs: TypeAlias = Generator[NeedScores | NeedRescore | NeedOptions, Any, T]


class OutOfBudget(Exception):
    """The search asked for more than it may have."""


class ModelFailed(Exception):
    """The model could not score a text that the search needs."""


class Flip(NamedTuple):
    edits: Edits
    scores: Scores
    queries: int
    """Consumed by the time it was found."""
    rescored: bool


class Ledger:
    """`queries` counts distinct texts consumed, the original included, as if asked one by one.

    Texts are remembered by their 64-bit hash, so memory does not grow with their length.
    """

    def __init__(
        self,
        example: Example,
        scores: Scores,
        goal: Goal,
        limits: Limits,
        budget: int | None,
        noise: float,
        keep_trials: bool,
        hearing: Hearing | None,
    ) -> None:
        self._example = example
        self._goal = goal
        self._limits = limits
        self._budget = float("inf") if budget is None else budget
        self._noise = noise
        self._hearing = hearing
        self._original = scores
        self._seen = {hash(example.text): scores}
        self._ahead: dict[int, Scores | Failure] = {}
        self._keep_trials = keep_trials
        self.trials: list[tuple[Edits, Scores]] = []
        self.flips: list[Flip] = []
        self.edit_tried = False
        """Whether anything that could have been a flip was scored, as probes never are."""

    @property
    def queries(self) -> int:
        return len(self._seen)

    @property
    def scores_moved(self) -> bool:
        return any(scores != self._original for scores in self._seen.values())

    def probe(self, edit_sets: Sequence[Edits]) -> Needs[list[Scores]]:
        example, seen = self._example, self._seen
        keys = []
        for at in range(0, len(edit_sets), PROBE_CHUNK):
            fresh: dict[int, tuple[Edits, str]] = {}
            over_budget = False
            for edits in edit_sets[at : at + PROBE_CHUNK]:
                text = render(example.text, edits)
                # An empty text is never sent: such a probe reads as having changed nothing.
                key = hash(text if text and not text.isspace() else example.text)
                keys.append(key)
                if key not in seen and key not in fresh:
                    over_budget = len(seen) + len(fresh) >= self._budget
                    if over_budget:
                        break
                    fresh[key] = edits, text
            if fresh:
                answers = yield NeedScores([example.model_input(t) for _, t in fresh.values()])
                for (key, (edits, _)), answer in zip(fresh.items(), answers, strict=True):
                    self._consume(key, edits, answer)
            if over_budget:
                raise OutOfBudget
        return [seen[key] for key in keys]

    def try_edits(self, edit_sets: Sequence[Edits], stop_at_flip: bool) -> Needs[list[Answer]]:
        example, seen, met = self._example, self._seen, self._goal.met
        allowed = self._limits.allow(edit_sets)
        answers: list[Answer] = []
        for at, edits in enumerate(edit_sets):
            if not (allowed[at] and (text := self._rendered(edits))):
                answers.append(BARRED)
                continue
            key = hash(text)
            scores = seen.get(key)
            if scores is None:
                if len(seen) >= self._budget:
                    raise OutOfBudget
                if key in self._ahead:
                    answer = self._ahead.pop(key)
                elif self._noise or not stop_at_flip:
                    later = compress(edit_sets[at + 1 :], allowed[at + 1 :])
                    answer = yield from self._looking_ahead(text, later, not stop_at_flip)
                else:
                    (answer,) = yield NeedScores((example.model_input(text),))
                scores = self._consume(key, edits, answer)
            rescored = bool(self._noise) and abs(self._goal.margin(scores)) < self._noise
            if rescored:  # too near to call: the search must go on from the exact answer
                scores = seen[key] = yield from self._rescore(text)
            self.edit_tried = True
            if not met(scores):
                answers.append(tuple.__new__(Answer, ("held", scores)))  # half Answer()'s cost
                continue
            answers.append(self._judged(Flip(tuple(sorted(edits)), scores, len(seen), rescored)))
            if stop_at_flip and answers[-1].flipped:
                break
        return answers

    def fits(self, edits: Edits) -> bool:
        blamed = self._hearing is not None and not self._hearing.blamed.isdisjoint(edits)
        return not blamed and self._limits.fit(edits)

    def _judged(self, flip: Flip) -> Answer:
        if self._hearing is not None and not self._hearing.accepts(flip.edits, flip.scores):
            return Answer("refused", flip.scores)
        self.flips.append(flip)
        return Answer("flipped", flip.scores)

    def _rendered(self, edits: Edits) -> str:
        """Empty where the edits conflict or leave nothing to score."""
        try:
            text = render(self._example.text, edits)
        except Conflict:
            return ""
        return "" if text.isspace() else text

    def best_flip(self) -> Needs[Flip | None]:
        """The flip with the fewest edits, the earliest of equals, that holds when scored alone."""
        for flip in sorted(self.flips, key=lambda f: (len(f.edits), self._limits.size(f.edits))):
            if not self._noise or flip.rescored:
                return flip
            scores = yield from self._rescore(render(self._example.text, flip.edits))
            if self._goal.met(scores):
                return flip._replace(scores=scores)
        if self.flips:
            raise ModelFailed("A flip did not repeat when its text was scored alone.")
        return None

    def _looking_ahead(
        self, text: str, later: Iterator[Edits], wanted: bool
    ) -> Needs[Scores | Failure]:
        """Answers scored ahead wait here, uncounted and unseen, until their turn comes.

        If `wanted`, their turn is sure to come. Otherwise they only fill spare room in a batch.
        """
        offered = {hash(text): None}

        def ahead() -> Iterator[ModelInput]:
            for edits in later:
                if len(self._seen) + len(offered) >= self._budget:
                    return
                next_text = self._rendered(edits)
                if (
                    next_text
                    and hash(next_text) not in self._seen
                    and hash(next_text) not in offered
                ):
                    offered[hash(next_text)] = None
                    yield self._example.model_input(next_text)

        first = self._example.model_input(text)
        need = (
            NeedScores([first, *islice(ahead(), PROBE_CHUNK)])
            if wanted
            else NeedScores([first], ahead())
        )
        answers: list[Scores | Failure] = yield need
        self._ahead = dict(zip(offered, answers, strict=True))
        return self._ahead.pop(hash(text))

    def _rescore(self, text: str) -> Needs[Scores]:
        answer: Scores | Failure = yield NeedRescore(self._example.model_input(text))
        if isinstance(answer, Failure):
            raise ModelFailed(answer.reason)
        return answer

    def _consume(self, key: int, edits: Edits, answer: Scores | Failure) -> Scores:
        if isinstance(answer, Failure):
            raise ModelFailed(answer.reason)
        self._seen[key] = answer
        if self._keep_trials:
            self.trials.append((edits, answer))
        return answer
