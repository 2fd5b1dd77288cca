"""One example's dealings with the judge."""

from wordflip.core.goals import Goal, Scores
from wordflip.core.results import Refusal
from wordflip.core.text import Edit, Edits, render
from wordflip.judge.base import Judge, Ruling

REFUSALS_KEPT = 5
"""In a record: those that came nearest to being accepted."""


class Hearing:
    def __init__(self, judge: Judge, text: str, goal: Goal) -> None:
        self._judge = judge
        self._text = text
        self._goal = goal
        self._rulings: dict[Edits, Ruling] = {}
        self._refused: dict[Edits, Scores] = {}
        self.blamed: set[Edit] = set()
        """Edits of refused flips that the judge refuses on their own too."""

    def accepts(self, edits: Edits, scores: Scores) -> bool:
        if self._ruling(edits).accepted:
            return True
        self._refused[edits] = scores
        self.blamed.update(edit for edit in edits if not self._ruling((edit,)).accepted)
        return False

    def refusals(self) -> tuple[Refusal, ...]:
        kept = []
        for edits in sorted(self._refused, key=lambda e: -self._rulings[e].score)[:REFUSALS_KEPT]:
            score, _, reason = self._rulings[edits]
            answer = self._goal.answer(self._refused[edits])
            kept.append(Refusal(render(self._text, edits), reason, round(score, 3), answer, edits))
        return tuple(kept)

    def _ruling(self, edits: Edits) -> Ruling:
        if edits not in self._rulings:
            self._rulings[edits] = self._judge.review(self._text, edits)
        return self._rulings[edits]
