"""Applies an audit's confirmed rules again, with the same edits to the same confirming rows."""

from collections.abc import Callable, Mapping

from wordflip.core.goals import Goal, Scores
from wordflip.core.results import Result
from wordflip.core.text import Example, ModelInput, render
from wordflip.report.intervals import LEVEL, chance_of_as_many, count_interval
from wordflip.report.replayed import ReplayedRule
from wordflip.store.findings import RuleFinding
from wordflip.store.run import StoredRun
from wordflip.victims.scores import Failure

LEAST_KEPT = 0.5
"""The share of a rule's rows that the model must still get right for the rule to be judged."""


def model_input(result: Result, text: str) -> ModelInput:
    return Example(result.id, text, None, result.pair, result.pair_first).model_input(text)


class RuleReplay:
    def __init__(self, run: StoredRun) -> None:
        self._rules = run.findings.rules if run.findings else []
        self._results = {result.id: result for result in run.results}

    def texts(self) -> list[ModelInput]:
        """Each row is scored as it is too: a model that gets it wrong has fixed nothing."""
        cases = (case for rule in self._rules for case in self._cases(rule))
        return list(dict.fromkeys(text for _, *texts in cases for text in texts))

    def read(
        self, scores: Mapping[ModelInput, Scores | Failure], goal_of: Callable[[Result], Goal]
    ) -> list[ReplayedRule]:
        replayed, constant = [], self._gives_one_answer(scores, goal_of)
        for rule in self._rules:
            outcomes, right = [], []
            for result, original, edited in self._cases(rule):
                before, after, goal = scores[original], scores[edited], goal_of(result)
                if isinstance(before, Failure) or isinstance(after, Failure) or goal.met(before):
                    continue
                outcomes.append(goal.met(after))
                right.append(result.id)
            once_flipped = {case.id for case in rule.applications if case.flipped}
            judged = (
                not constant
                and len(outcomes) >= LEAST_KEPT * rule.applies_to
                and len(once_flipped.intersection(right)) >= LEAST_KEPT * len(once_flipped)
            )
            replayed.append(_replayed(rule, sum(outcomes), len(outcomes), judged))
        return replayed

    def _gives_one_answer(
        self, scores: Mapping[ModelInput, Scores | Failure], goal_of: Callable[[Result], Goal]
    ) -> bool:
        """Such a model is right on all the rows of one class, and no rule flips it."""
        labels, answers = set(), set()
        for rule in self._rules:
            for result, original, _ in self._cases(rule):
                if not isinstance(before := scores[original], Failure):
                    labels.add(result.label)
                    answers.add(goal_of(result).answer(before))
        return len(answers) == 1 < len(labels)

    def _cases(self, rule: RuleFinding) -> list[tuple[Result, ModelInput, ModelInput]]:
        cases = []
        for case in rule.applications:
            if (result := self._results.get(case.id)) is not None:
                edited = render(result.text, (case.edit(result.text),))
                cases.append(
                    (result, model_input(result, result.text), model_input(result, edited))
                )
        return cases


def _replayed(rule: RuleFinding, flipped: int, rows: int, judged: bool) -> ReplayedRule:
    """Fixed: the rate has at least halved, and can no longer be told from ordinary edits'."""
    estimate = count_interval(flipped, rows) if rows else None
    ordinary = chance_of_as_many(flipped, rows, rule.background) > 1 - LEVEL
    fixed = ordinary and 2 * flipped * rule.applies_to <= rule.flipped * rows
    if rows and not fixed:
        return ReplayedRule(rule, "remains", flipped, estimate, judged)
    return ReplayedRule(rule, "fixed" if judged else "unknown", flipped, estimate, judged)
