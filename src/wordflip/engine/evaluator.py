"""The one place that decides whether an edited text is a flip.

A search's tries come here through its ledger, and all others through `Engine.evaluate`.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wordflip.core.associations import Association, SetApart
from wordflip.core.goals import Goal, Scores
from wordflip.core.results import Refusal
from wordflip.core.text import Conflict, Edit, Edits, Example, render
from wordflip.engine.limits import Limits
from wordflip.engine.needs import NeedRescore
from wordflip.judge.base import Judge, Ruling
from wordflip.judge.neutrality import Neutrality
from wordflip.victims.scores import Failure

REFUSALS_KEPT = 5
"""In a record: those that came nearest to being accepted."""


class Evaluation(NamedTuple):
    """What became of one edited text."""

    status: Literal["held", "flipped", "barred", "refused", "unsure", "error"]
    """`barred` breaks a limit and was not scored. `refused` changed the answer, but by edits that
    the judge turned down or that are not neutral. `unsure` has fair edits, and an answer that they
    pushed below the goal's confidence."""
    scores: Scores | None = None
    reason: str = ""
    """Of a refusal or an error."""
    exact: bool = False
    """Whether the text was scored alone."""
    set_apart: bool = False
    """Whether it was refused because an edit is not neutral."""


def edited_text(text: str, edits: Edits) -> str:
    """Empty where the edits conflict or leave nothing to score."""
    try:
        edited = render(text, edits)
    except Conflict:
        return ""
    return "" if edited.isspace() else edited


def is_too_close(goal: Goal, answer: Scores | Failure, noise: float) -> bool:
    """Whether the batch that a text was scored in could have decided the answer."""
    return bool(noise) and not isinstance(answer, Failure) and abs(goal.margin(answer)) < noise


@dataclass
class Evaluator:
    """Evaluates the edited texts of one example, and remembers what it refused."""

    example: Example
    label: int
    original: Scores
    goal: Goal
    limits: Limits
    noise: float
    """How far batching can move the model's logits."""
    judge: Judge | None = None
    neutrality: Neutrality | None = None
    set_apart: dict[Association, SetApart] = field(default_factory=dict)
    """The first flip for each piece of evidence."""
    _not_neutral: dict[Edit, bool] = field(default_factory=dict)
    _rulings: dict[Edits, Ruling] = field(default_factory=dict)
    _refused: dict[Edits, Scores] = field(default_factory=dict)
    _blamed: set[Edit] = field(default_factory=set)
    """Edits of refused flips that are refused on their own too."""

    def render(self, edits: Edits) -> str:
        return edited_text(self.example.text, edits)

    def evaluate(
        self, edits: Edits, text: str, answer: Scores | Failure | None
    ) -> Generator[NeedRescore, Scores | Failure, Evaluation]:
        """Decide on edits that are within the limits. With no `answer`, score the text alone."""
        exact = answer is None or is_too_close(self.goal, answer, self.noise)
        if answer is None or exact:
            answer = yield NeedRescore(self.example.model_input(text))
        if isinstance(answer, Failure):
            return Evaluation("error", reason=answer.reason)
        if not self.goal.met(answer):
            unsure = self.goal.is_unsure(self.original, answer) and self.is_fair(edits)
            return Evaluation("unsure" if unsure else "held", answer, "", exact)
        edits = tuple(sorted(edits))
        after = self.goal.answer(answer)
        if objections := [*filter(None, (self._objection(edit, after) for edit in edits))]:
            evidence = max(objections, key=lambda each: each.strength)
            self.set_apart.setdefault(evidence, SetApart(text, evidence, after, edits))
            self._not_neutral.clear()
            return Evaluation("refused", answer, f"Not neutral: {evidence.name}.", exact, True)
        if (ruling := self._ruling(edits)).accepted:
            return Evaluation("flipped", answer, "", exact)
        self._refused[edits] = answer
        self._blamed.update(edit for edit in edits if not self._ruling((edit,)).accepted)
        return Evaluation("refused", answer, ruling.reason, exact)

    def is_fair(self, edits: Edits) -> bool:
        """Whether the edits are neutral and the judge accepts them, whatever the answer."""
        neutral = not any(self._objection(edit, None) for edit in edits)
        return neutral and self._ruling(tuple(sorted(edits))).accepted

    def fits(self, edits: Edits) -> bool:
        """Whether a set is within the limits, and has no edit like one that was refused."""
        if self.set_apart and any(map(self._is_not_neutral, edits)):
            return False
        return self._blamed.isdisjoint(edits) and self.limits.fit(edits)

    def refusals(self) -> tuple[Refusal, ...]:
        nearest = sorted(self._refused, key=lambda edits: -self._rulings[edits].score)
        return tuple(
            Refusal(
                self.render(edits),
                self._rulings[edits].reason,
                round(self._rulings[edits].score, 3),
                self.goal.answer(self._refused[edits]),
                edits,
            )
            for edits in nearest[:REFUSALS_KEPT]
        )

    def _objection(self, edit: Edit, answer: int | None) -> Association | None:
        if self.neutrality is None:
            return None
        return self.neutrality.objection(self.example.text, edit, self.label, answer)

    def _is_not_neutral(self, edit: Edit) -> bool:
        """Whether the edit goes with a class that this text's flips have been set apart for."""
        if edit not in self._not_neutral:
            answers = {flip.predicted_after for flip in self.set_apart.values()}
            self._not_neutral[edit] = any(self._objection(edit, each) for each in answers)
        return self._not_neutral[edit]

    def _ruling(self, edits: Edits) -> Ruling:
        if self.judge is None:
            return Ruling(1.0, True, "")
        if edits not in self._rulings:
            self._rulings[edits] = self.judge.review(self.example.text, edits)
        return self._rulings[edits]
