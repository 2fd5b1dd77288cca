"""Finds an audit's rules: race the edits, measure the best, then those that the search suggests."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median_low

from wordflip.analysis.intervals import LEVEL
from wordflip.analysis.power import (
    LEAST_BACKGROUND,
    PROPOSING,
    confirmable_rate,
    rows_to_see,
    visible_rate,
)
from wordflip.auditing.confirming import FIRST_ROWS, Confirmer, TestedRule
from wordflip.auditing.offers import Offers
from wordflip.auditing.plan import FEWEST_TEXTS, Plan
from wordflip.auditing.proposing import GeneralRules, Proposal, suggested_by_flips
from wordflip.auditing.race import Race
from wordflip.auditing.sweep import sweep
from wordflip.auditing.trials import EditTester, Trial
from wordflip.checks.rules import Rule
from wordflip.core.goals import Crossing, Threshold, Untargeted
from wordflip.core.results import Result
from wordflip.core.text import Edit
from wordflip.engine.attempt import Task
from wordflip.store.findings import Power

LARGE_FAULT = 0.1
SOUGHT = 0.8
"""Rules are sought down to this share of the rate that the rows can show, or of a large fault."""
WORTH_MEASURING = 0.55
"""A proposal is measured if it is expected to reach this share of the rate sought."""
URGENT = 0.06
"""From this expected rate, a proposal may be a large fault."""
FLATTER = 0.6
"""Down the race's order, rates fall more slowly than promises do: by this power."""
LEAST_PROMISE = 0.004
"""From which one is measured while the race's scale is still unknown."""
RACE_SLACK = 2
"""On a transformer, the race ranks an edit surely only if it is this much above the least rate."""
SWEEP_COST = 40
"""Queries for a text, about."""
FEWEST_FOR_CHANCE, FOR_CHANCE = 40, 0.25
"""The rows, and the share of them, on which every family is tried."""


class Experiment:
    def __init__(
        self, tasks: Sequence[Task], others: Sequence[Task], offers: Offers, tester: EditTester
    ) -> None:
        """`tasks` are the attacked texts in their random order. `others` are the misclassified,
        which lie near the boundary and confirm nothing, and so serve the race well.
        """
        self._tasks, self._offers, self._tester = tasks, offers, tester
        self.cut = round(PROPOSING * len(tasks)) if len(tasks) >= FEWEST_TEXTS else 0
        self._probes = [*tasks[: self.cut], *others] if self.cut else []
        least = confirmable_rate(len(tasks) - self.cut, LEAST_BACKGROUND)
        sought = SOUGHT * min(LARGE_FAULT, least)
        self.confirmer = Confirmer(tasks, self.cut, offers, tester, sought)
        self._general = GeneralRules(offers)
        self._mixtures = {rule.family for rule in self._general.racing if rule.is_line}
        self.race = Race(self._probes, tasks, offers, tester)
        self.for_chance = 0
        self._swept = 0
        self._unmeasured = 0.0
        """The rate expected of the best proposal that the budget did not reach."""

    def before_search(self, families: Iterable[str], plan: Plan, budgeted: bool) -> None:
        tester, racing, families = self._tester, self._general.racing, list(families)
        rows = max(FEWEST_FOR_CHANCE, round(FOR_CHANCE * len(self._tasks)), plan.chance // 7)
        allowed = plan.chance if budgeted else rows * len(families) + plan.originals
        self.confirmer.measure_chance(families, self._mixtures, rows, allowed)
        self.for_chance = tester.queries
        if not self.cut:
            return
        end = tester.queries + plan.race + plan.confirming
        self.race.run(racing, plan.race)
        # Large faults are measured even if they are many, unless a budget forbids it.
        extra = 0 if budgeted else 3 * plan.confirming // 2
        self._descend(self._general.proposals(self.race, racing), end, extra)
        rows = rows_to_see(self.confirmer.sought / SOUGHT)
        room = end - tester.queries - 3 * FIRST_ROWS
        found = self.race.scores_move and any(map(self._is_large, self.confirmer.tested))
        if found and room < SWEEP_COST * rows:
            return
        left = self._not_measured(racing)
        flips, self._swept = sweep(left, self._probes[:rows], self._offers, tester, room)
        for rule, trial in flips:
            self.race.trials[rule][trial.task.example.id] = trial
        suspects = list(dict.fromkeys(rule for rule, _ in flips))
        self.race.run(suspects, min(8 * len(suspects), (end - tester.queries) // 3))
        self._descend(self._general.proposals(self.race, suspects), end)

    def after_search(self, results: Iterable[Result], budget: int) -> list[TestedRule]:
        """Measure what the search's flips suggest. Return all that was tested, worst first."""
        flips: dict[int, list[Edit]] = defaultdict(list)
        for result in results:
            flips[result.id] += result.edits if len(result.edits) == 1 else ()
        end = self._tester.queries + budget
        for proposal in suggested_by_flips(self._tasks, flips, self._offers) if self.cut else ():
            if self._not_measured(proposal.rules) and not self._is_told(proposal.rules[0]):
                self.confirmer.measure(proposal, end)
        families = self.confirmer.families if self.cut else ()
        return self.confirmer.decide(name for name in families if name not in self._mixtures)

    def trials(self) -> Mapping[int, list[Trial]]:
        """Return each row's single edits, those of the most promising rules first."""
        promise = self.race.promises
        raced = sorted(promise, key=lambda rule: -promise[rule])
        groups = [
            *(tested.trials for tested in self.confirmer.tested),
            *(self.race.trials[rule].values() for rule in raced),
            *(family.trials for family in self.confirmer.families.values()),
        ]
        by_row = defaultdict(list)
        for trial in (trial for group in groups for trial in group):
            by_row[trial.task.example.id].append(trial)
        return by_row

    def power(self, tested: Sequence[TestedRule]) -> Power:
        background = self.confirmer.background()
        confirmed = sum(each.confirmed for each in tested)
        significance = (1 - LEVEL) * (confirmed + 1) / (len(tested) + 1)
        floor = max(
            confirmable_rate(len(self._tasks) - self.cut, background, significance),
            self.confirmer.sought / SOUGHT,
            self._unmeasured / WORTH_MEASURING * SOUGHT,
        )
        tried = sorted(len(self.race.trials[rule]) for rule in self._general.racing) or [0]
        traceless = max(floor, visible_rate(max(self._swept, tried[0])))
        raced = self.race.scores_move and median_low(tried) >= 2 and tried[len(tried) // 10] > 0
        by_race = max(floor, RACE_SLACK * self.confirmer.sought / SOUGHT) if raced else 1
        rate = min(by_race, traceless)
        return Power(
            rate=rate if rate < 1 else None,
            traceless_rate=traceless if traceless < 1 else None,
            background=background,
            keys=[rule.key for rule in self._general.common],
        )

    def _descend(self, proposals: Sequence[Proposal], end: int, extra: int = 0) -> None:
        """Measure the proposals in order, while they are expected to matter.

        The race's order is sure and its scale is not. So a proposal is expected to flip a share of
        what the last one did that flips the same class, and its promise says how large a share.
        """
        confirmer, left = self.confirmer, list(proposals)
        last: dict[int | None, tuple[float, float]] = {}

        def expected_of(proposal: Proposal) -> float:
            if proposal.label not in last:
                scale = min((rate / promise for promise, rate in last.values()), default=1)
                return proposal.promise * math.sqrt(scale)
            promise, rate = last[proposal.label]
            return float(rate * (proposal.promise / promise) ** FLATTER)

        while left:
            left.remove(proposal := max(left, key=expected_of))
            expected, first = expected_of(proposal), proposal.rules[0]
            if expected < (WORTH_MEASURING * confirmer.sought if last else LEAST_PROMISE):
                return
            family = confirmer.families[first.family]
            if not first.is_line and self._is_large(family) and expected < 2 * family.rate:
                continue
            tested = confirmer.measure(proposal, end + extra * (expected >= URGENT))
            if tested is None and confirmer.can_measure(proposal):
                self._unmeasured = max(self._unmeasured, expected)
                return
            if tested is not None and first.is_line and tested.cover >= 0.5:
                rate = (len(tested.flips) + 1) / (len(tested.trials) + 2)
                last[proposal.label] = proposal.promise, rate
            if tested is not None and not tested.settled and not self._is_large(tested):
                self._unmeasured = max(self._unmeasured, expected)

    def _is_large(self, tested: TestedRule) -> bool:
        return tested.rate >= self.confirmer.sought

    def _not_measured(self, rules: Iterable[Rule]) -> list[Rule]:
        measured = {rule for tested in self.confirmer.tested for rule in tested.rules}
        measured |= {line for rule in measured for line in self._general.lines_of.get(rule, ())}
        return [rule for rule in rules if rule not in measured]

    def _is_told(self, rule: Rule) -> bool:
        """Whether a measured rule with many flips has this one's edits among its own."""
        key, edit = next(iter(self._offers.by_rule[rule].items()))
        text = self._offers.texts[key]
        return any(
            self._is_large(tested) and any(each.covers(edit, text) for each in tested.rules)
            for tested in self.confirmer.tested
        )


def as_answered(task: Task) -> Task:
    """Return a misclassified task, aimed away from the model's own answer."""
    goal, answer = task.goal, task.goal.answer(task.scores)
    if isinstance(goal, Untargeted) and answer < len(task.scores):
        goal = replace(goal, label=answer)
    elif isinstance(goal, Threshold):
        goal = replace(goal, applies=bool(answer))
    elif isinstance(goal, Crossing):
        goal = replace(goal, evading=answer in goal.blocked)
    return task._replace(label=answer, goal=goal)
