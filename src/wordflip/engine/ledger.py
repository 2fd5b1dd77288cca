"""Counts the queries of one example's search, and keeps the flips that it finds."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from wordflip.core.goals import Scores
from wordflip.core.requests import Answer
from wordflip.core.text import Edit, Edits, ModelInput, render
from wordflip.engine.evaluator import Evaluator
from wordflip.engine.needs import Needs, NeedScores
from wordflip.victims.scores import Failure

PROBE_CHUNK = 256
"""Texts rendered at a time, so that probing every word of a long text takes little memory."""


BARRED = Answer("barred")


class OutOfBudget(Exception):
    """The search asked for more than it may have."""


class ModelFailed(Exception):
    """The model could not score a text that the search needs."""


class Flip(NamedTuple):
    edits: Edits
    scores: Scores
    queries: int
    """Consumed by the time it was found."""
    exact: bool


class Ledger:
    """Counts the distinct texts consumed, the original included, as if they were asked in turn.

    Texts are remembered by their 64-bit hash, so memory does not grow with their length.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        scores: Scores,
        budget: int | None,
        keep_trials: bool,
        opening: Sequence[tuple[Edit, Scores]] = (),
    ) -> None:
        self._evaluator = evaluator
        self._example = example = evaluator.example
        self._budget = float("inf") if budget is None else budget
        self._original = scores
        self._seen = {hash(example.text): scores}
        self._ahead: dict[int, Scores | Failure] = {
            hash(evaluator.render((edit,))): answer for edit, answer in opening
        }
        self._opening = [(edit,) for edit, _ in opening]
        self._keep_trials = keep_trials
        self.trials: list[tuple[Edits, Scores]] = []
        self.flips: list[Flip] = []
        self.held: tuple[Edits, Scores] | None = None
        """The last try that left the answer as it was."""
        self.unsure: tuple[Edits, Scores] | None = None
        """The try with the fewest edits that left the model unsure."""
        self._of_filter: list[tuple[Edits, Scores]] = []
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
        example, seen, evaluator = self._example, self._seen, self._evaluator
        allowed = evaluator.limits.allow(edit_sets)
        answers: list[Answer] = []
        for at, edits in enumerate(edit_sets):
            if not (allowed[at] and (text := evaluator.render(edits))):
                answers.append(BARRED)
                continue
            key = hash(text)
            scores = seen.get(key)
            if scores is None:
                if len(seen) >= self._budget:
                    raise OutOfBudget
                if key in self._ahead:
                    answer = self._ahead.pop(key)
                elif evaluator.noise or not stop_at_flip:
                    later = compress(edit_sets[at + 1 :], allowed[at + 1 :])
                    answer = yield from self._looking_ahead(text, later, not stop_at_flip)
                else:
                    (answer,) = yield NeedScores((example.model_input(text),))
                scores = self._consume(key, edits, answer)
            status, scores, reason, exact, apart = yield from evaluator.evaluate(
                edits, text, scores
            )
            if status == "error" or scores is None:
                raise ModelFailed(reason)
            seen[key] = scores
            self.edit_tried |= not apart
            if evaluator.goal.side and status != "refused":
                self._of_filter.append((edits, scores))
            answers.append(Answer("held" if status == "unsure" else status, scores))
            if status == "unsure" and (self.unsure is None or len(edits) < len(self.unsure[0])):
                self.unsure = tuple(sorted(edits)), scores
            elif status == "held":
                self.held = edits, scores
            elif status == "flipped":
                self.flips.append(Flip(tuple(sorted(edits)), scores, len(seen), exact))
                if stop_at_flip:
                    break
        return answers

    def try_opening(self) -> Needs[bool]:
        """Try the edits whose answers are paid for already, and tell whether one flips."""
        if self._opening:
            yield from self.try_edits(self._opening, stop_at_flip=True)
            # The same few open every text. Learnt from, those that hold would outweigh all else.
            del self.trials[: len(self.trials) - len(self.flips)]
        return bool(self.flips)

    def best_flip(self) -> Needs[Flip | None]:
        """The flip with the fewest edits, the earliest of equals, that holds when scored alone."""
        evaluator = self._evaluator
        for flip in sorted(
            self.flips, key=lambda f: (len(f.edits), evaluator.limits.size(f.edits))
        ):
            if not evaluator.noise or flip.exact:
                return flip
            alone = yield from evaluator.evaluate(flip.edits, evaluator.render(flip.edits), None)
            if alone.scores is None:
                raise ModelFailed(alone.reason)
            if alone.status == "flipped":
                return flip._replace(scores=alone.scores)
        if self.flips:
            raise ModelFailed("A flip did not repeat when its text was scored alone.")
        return None

    def filter_score(self) -> float:
        """The farthest that a fair try has moved a filter's score towards a flip."""
        goal, flips = self._evaluator.goal, {flip.edits for flip in self.flips}
        tries = [((), self._original), *self._of_filter]
        tries.sort(key=lambda each: goal.filter_score(each[1]), reverse=goal.side != "evaded")
        return next(
            goal.filter_score(scores)
            for edits, scores in tries
            if not edits or tuple(sorted(edits)) in flips or self._evaluator.is_fair(edits)
        )

    def _looking_ahead(
        self, text: str, later: Iterator[Edits], wanted: bool
    ) -> Needs[Scores | Failure]:
        """Score a text with some that follow. Their answers stay unseen until they are counted.

        If `wanted`, their turn is sure to come. Otherwise they only fill spare room in a batch.
        """
        offered = {hash(text): None}

        def ahead() -> Iterator[ModelInput]:
            for edits in later:
                if len(self._seen) + len(offered) >= self._budget:
                    return
                next_text = self._evaluator.render(edits)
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

    def _consume(self, key: int, edits: Edits, answer: Scores | Failure) -> Scores:
        if isinstance(answer, Failure):
            raise ModelFailed(answer.reason)
        self._seen[key] = answer
        if self._keep_trials:
            self.trials.append((edits, answer))
        return answer
