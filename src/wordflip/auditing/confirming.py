"""Measures proposed rules on rows that played no part in proposing them.

Each measurement takes the rows in their random order, and stops once its confidence interval is
narrow enough or lies below the rate that is sought. A rule stands if it flips more than ordinary
edits do, by an exact binomial test corrected for the number of rules tested (Benjamini and
Hochberg, 1995).
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from wordflip.analysis.intervals import chance_of_as_many, count_interval
from wordflip.analysis.power import FEWEST_FLIPS, LEAST_BACKGROUND, discovery_threshold
from wordflip.auditing.offers import Offers
from wordflip.auditing.proposing import Proposal
from wordflip.auditing.trials import EditTester, Trial
from wordflip.checks.rules import Rule
from wordflip.checks.scoring import Tally
from wordflip.core.text import Edit
from wordflip.engine.attempt import Task

FIRST_ROWS, STEP = 40, 20
SURE = 0.0005
"""The p-value below which a measurement may stop early. Looking often makes larger ones common."""
FUTILE = 0.9
"""The level of the interval that must lie below the rate that is sought."""
WEAK_FAMILY = 0.11
MOST_BACKGROUND = 0.05
"""A model that random edits flip more often is not sound, and a rule need only beat this."""
WORST_REACH, REACH = 0.18, 0.52
"""How far an interval may reach from its rate, as a share of it: for the worst rule, and others."""


@dataclass(eq=False)
class TestedRule:
    rules: tuple[Rule, ...]
    label: int | None
    cover: float
    """The share of all attacked texts that it applies to."""
    trials: list[Trial] = field(default_factory=list)
    errors: int = 0
    background: float = LEAST_BACKGROUND
    p_value: float = 1.0
    confirmed: bool = False
    settled: bool = True
    """False if the budget ended the measurement."""
    stopped_early: bool = False
    merged: list[Rule] = field(default_factory=list)

    @property
    def flips(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.flipped]

    @property
    def rate(self) -> float:
        return _rate(self.trials)

    @property
    def affected(self) -> float:
        return self.cover * self.rate

    def covers(self, trial: Trial) -> bool:
        return any(rule.covers(trial.edit, trial.task.example.text) for rule in self.rules)


class Confirmer:
    def __init__(
        self, tasks: Sequence[Task], first: int, offers: Offers, tester: EditTester, sought: float
    ) -> None:
        """Rules are measured on the attacked `tasks` from `first` on. `sought` is the least rate
        that is worth finding.
        """
        self._tasks, self._first, self._offers, self._tester = tasks, first, offers, tester
        self.sought = sought
        self.families: dict[str, TestedRule] = {}
        self.tested: list[TestedRule] = []

    def measure_chance(
        self, families: Iterable[str], mixtures: Container[str], rows: int, budget: int
    ) -> None:
        """Try one random edit of each family on so many rows, and on more while its rate may be
        high. The `mixtures` are families whose edits are measured one by one.
        """
        cases = {family: self._cases(Proposal((Rule(family),))) for family in families}
        end = self._tester.queries + budget
        while rows and sum(min(rows, len(each)) for each in cases.values()) > budget:
            rows -= 1
        for family, each in cases.items():
            self.families[family] = tested = self._new(Proposal((Rule(family),)))
            self._extend(tested, each[:rows], "Measuring chance", end)
        for family, tested in sorted(self.families.items(), key=lambda each: -each[1].rate):
            if family not in mixtures:
                self._measure(tested, cases[family], "Measuring chance", end, WEAK_FAMILY)

    def can_measure(self, proposal: Proposal) -> bool:
        return len(self._cases(proposal)) >= FEWEST_FLIPS

    def measure(self, proposal: Proposal, end: int) -> TestedRule | None:
        """Measure a proposal, unless the tester's count would pass `end` with too few rows."""
        cases = self._cases(proposal)
        if len(cases) < FEWEST_FLIPS or end - self._tester.queries < min(
            len(cases), FIRST_ROWS / 2
        ):
            return None
        tested = self._new(proposal)
        self._measure(tested, cases, "Confirming rules", end, self.sought)
        self.tested += [tested] * bool(tested.trials or tested.errors)
        return tested

    def decide(self, families: Iterable[str]) -> list[TestedRule]:
        """Test the measured rules, and these families as rules. Return them, worst first, less
        the families whose rate is small.
        """
        tested = [*self.tested, *(self.families[family] for family in families)]
        for each in tested:
            self._test(each)
        bar = discovery_threshold([each.p_value for each in tested])
        for each in tested:
            each.confirmed = each.p_value <= bar and len(each.flips) >= FEWEST_FLIPS
        tested = [t for t in tested if t in self.tested or t.rate >= self.sought]
        return sorted(tested, key=lambda each: -each.affected)

    def background(self, tested: TestedRule | None = None) -> float:
        """Return the flip rate of other random edits, leaving out the families that stand out.

        A rule on a word must beat its family too, and a rule on a class the rate in that class.
        """
        groups = [
            [trial for trial in family.trials if not (tested and tested.covers(trial))]
            for family in self.families.values()
        ]
        kin = [t for g in groups for t in g if tested and t.edit.family == tested.rules[0].family]
        groups = sorted(filter(None, groups), key=_rate)
        while groups[1:] and _stands_out(groups[-1], [t for group in groups[:-1] for t in group]):
            groups.pop()
        ordinary = [trial for group in groups for trial in group]
        of_class = [trial for trial in ordinary if tested and trial.task.label == tested.label]
        of_word = kin if tested and tested.rules[0].old else []
        # One flip more, as the test takes this rate for exact.
        usual = (_flips(ordinary) + 1) / (len(ordinary) + 1) if len(ordinary) > FIRST_ROWS else 0
        usual = min(MOST_BACKGROUND, max(usual, _rate(ordinary), _rate(of_class)))
        return max(LEAST_BACKGROUND, usual, _rate(of_word))

    def _new(self, proposal: Proposal) -> TestedRule:
        rows = {key for rule in proposal.rules for key in self._offers.of(rule)}
        cover = sum(task.example.id in rows for task in self._tasks) / max(1, len(self._tasks))
        return TestedRule(proposal.rules, proposal.label, cover)

    def _cases(self, proposal: Proposal) -> list[tuple[Task, Edit]]:
        cases: list[tuple[Task, Edit]] = []
        for task in self._tasks[max(self._first, proposal.after) :]:
            if edits := [
                *filter(None, (self._offers.of(r).get(task.example.id) for r in proposal.rules))
            ]:
                cases.append((task, edits[len(cases) % len(edits)]))
        return cases

    def _measure(
        self,
        tested: TestedRule,
        cases: list[tuple[Task, Edit]],
        title: str,
        end: int,
        sought: float,
    ) -> None:
        rows = max(FIRST_ROWS, len(tested.trials))
        while self._extend(tested, cases[:rows], title, end):
            if rows >= len(cases) or self._is_settled(tested, sought):
                tested.stopped_early = rows < len(cases)
                return
            rows += max(STEP, rows // 5)
        tested.settled = False

    def _extend(
        self, tested: TestedRule, cases: list[tuple[Task, Edit]], title: str, end: int
    ) -> bool:
        trials = self._tester.test(cases, title, end - self._tester.queries)
        tested.trials = [*filter(None, trials)]
        tested.errors = len(self._tester.errors(cases[: len(trials)]))
        return len(trials) == len(cases)

    def _is_settled(self, tested: TestedRule, sought: float) -> bool:
        if not (rows := len(tested.trials)):
            return True
        if (count_interval(len(tested.flips), rows, FUTILE).high or 0) < sought:
            return True
        self._test(tested)
        rate, low, high, _ = count_interval(len(tested.flips), rows)
        reach = REACH if any(each.rate > rate for each in self.tested) else WORST_REACH
        return tested.p_value <= SURE and (high or 0) - (low or 0) <= 2 * reach * rate

    def _test(self, tested: TestedRule) -> None:
        counted = [trial for trial in tested.trials if tested.label in (None, trial.task.label)]
        tested.background = self.background(tested)
        tested.p_value = chance_of_as_many(_flips(counted), len(counted), tested.background)


def _flips(trials: Sequence[Trial]) -> int:
    return Tally.of(trials).failed


def _rate(trials: Sequence[Trial]) -> float:
    return Tally.of(trials).rate or 0.0


def _stands_out(family: Sequence[Trial], others: Sequence[Trial]) -> bool:
    """Of all the flips, the family has too many for its share of the trials."""
    share = len(family) / (len(family) + len(others))
    return chance_of_as_many(_flips(family), _flips(family) + _flips(others), share) < 0.01
