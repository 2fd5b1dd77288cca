"""Ranks the edits that apply to any text by how far they move the scores, on a few rows.

Flips are too rare to rank hundreds of edits by. So the shift that an edit causes on a few texts is
added to the scores of every text, and the share that should flip is its **promise**. Queries go by
successive halving (Karnin, Koren and Somekh, 2013).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from wordflip.auditing.offers import Offers
from wordflip.auditing.trials import EditTester, Trial
from wordflip.checks.rules import Rule
from wordflip.core.goals import Goal, Scores, Threshold
from wordflip.engine.attempt import Task

FIRST_ROWS, FIRST_ROWS_IF_VARIED = 2, 3
"""In the first round: for an added line, and for a rule whose edit differs from text to text."""
STAYING = (0.33, 0.16, 0.08, 0.04)
"""The share of the rules that go on to each later round."""
STEADINESS = 1.2
"""A shift differs from text to text. This is the shape of the Weibull law that stands for that."""
FEW_CLASSES = 4
MOST_TEXTS = 300
"""To which a shift is added."""


class Race:
    def __init__(
        self, probes: Sequence[Task], texts: Sequence[Task], offers: Offers, tester: EditTester
    ) -> None:
        """Edits are tried on `probes`, and their promise is taken over `texts`."""
        self._offers, self._tester = offers, tester
        texts = texts[:MOST_TEXTS]
        self._labels = np.array([task.label for task in texts])
        self._few_classes = len({task.label for task in texts}) <= FEW_CLASSES
        self._logits = np.array([_logits(task.goal, task.scores) for task in texts])
        self._own = np.array([_own_side(task, self._logits.shape[1]) for task in texts])
        self._margins = self._margins_after(0) if texts else np.empty(0)
        # Scores move most near the boundary, but only deeper texts tell the strongest edits apart.
        self._probes = probes[:MOST_TEXTS]
        self._nearest = sorted(self._probes, key=lambda task: task.goal.margin(task.scores))
        self.trials: dict[Rule, dict[int, Trial]] = defaultdict(dict)
        self._by_class: dict[Rule, np.ndarray] = {}
        """Each rule's promise, by the class of the texts that it should flip."""

    @property
    def promises(self) -> dict[Rule, float]:
        """The share of texts that each rule should flip. Their order is surer than their size."""
        return {rule: float(each.sum()) for rule, each in self._by_class.items()}

    @property
    def scores_move(self) -> bool:
        """Whether many edits stir the scores, so that a strong one would show on any text."""
        trials = [trial for each in self.trials.values() for trial in each.values()]
        return 4 * sum(trial.scores != trial.task.scores for trial in trials) > len(trials)

    def run(self, rules: Sequence[Rule], budget: int) -> None:
        end, entered = self._tester.queries + budget, len(rules)
        self._extend(rules, budget, first=True)
        for at, share in enumerate(STAYING):
            promise = self.promises
            ranked = sorted(filter(promise.get, rules), key=lambda rule: -promise[rule])
            rules = ranked[: max(3, round(share * entered))]
            self._extend(rules, (end - self._tester.queries) // (len(STAYING) - at))

    def weak_class(self, rules: Iterable[Rule]) -> int | None:
        """Return the class that the rules seem to flip, if they spare the others."""
        by_class = np.sum([self._by_class[rule] for rule in rules], axis=0)
        if not self._few_classes or not by_class.any():
            return None
        return int(by_class.argmax()) if by_class.max() >= 0.8 * by_class.sum() else None

    def _extend(self, rules: Sequence[Rule], allowance: int, first: bool = False) -> None:
        """Give each rule one more text in turn, until the allowance is spent or the first round is
        over. After that round, a line meets only the class that it seems to flip.
        """
        turns = []
        for rule in rules:
            edits, tried = self._offers.by_rule[rule], self.trials[rule]
            label = self.weak_class([rule]) if _is_steady(rule) and not first else None
            probes = self._nearest if first and _is_steady(rule) else self._probes
            tasks = [t for t in probes if t.example.id in edits and t.example.id not in tried]
            tasks.sort(key=lambda task: label not in (None, task.label))
            most = (FIRST_ROWS if _is_steady(rule) else FIRST_ROWS_IF_VARIED) if first else None
            turns += [(at, rule, t, edits[t.example.id]) for at, t in enumerate(tasks[:most])]
        turns.sort(key=lambda turn: turn[0])
        trials = self._tester.test([turn[2:] for turn in turns], "Racing edits", allowance)
        for (_, rule, task, _), trial in zip(turns, trials, strict=False):
            if trial is not None:
                self.trials[rule][task.example.id] = trial
        self._estimate()

    def _estimate(self) -> None:
        """Work out each rule's promise from its trials."""
        shifts = {(r, key): _shift(t) for r, each in self.trials.items() for key, t in each.items()}
        sensitivity = _sensitivities(
            {key: each for key, each in shifts.items() if _is_steady(key[0])}
        )
        steady = self.scores_move
        for rule, trials in self.trials.items():
            found = [shifts[rule, key] for key in trials]
            if found and _is_steady(rule) and steady:
                found = [np.mean([shifts[rule, key] / sensitivity[key] for key in trials], axis=0)]
            if found:
                # One large shift among many small ones is luck, where most edits stir the scores.
                power = 0.5 if steady else 1
                chances = np.mean([self._chances(each) ** power for each in found], axis=0) ** (
                    1 / power
                )
                cover = min(1, 2 * len(self._offers.by_rule[rule]) / len(self._offers.texts))
                self._by_class[rule] = cover * np.bincount(self._labels, chances) / len(chances)

    def _chances(self, shift: np.ndarray) -> np.ndarray:
        """Return each text's chance of flipping under a shift."""
        lost = [self._margins - self._margins_after(shift[:-1])]
        if self._logits.shape[1] > 2:  # an edit may harm a text's own class, whichever that is
            lost.append(np.full(len(self._margins), shift[-1]))
        ratios = (self._margins.clip(1e-6) / each.clip(1e-9) for each in lost)
        return np.asarray(max((np.exp(-(ratio**STEADINESS)) for ratio in ratios), key=np.sum))

    def _margins_after(self, shift: np.ndarray | float) -> np.ndarray:
        logits = self._logits + shift
        own, rival = (np.where(side, logits, -np.inf) for side in (self._own, ~self._own))
        return np.asarray(own.max(axis=1) - rival.max(axis=1))


def _is_steady(rule: Rule) -> bool:
    """Whether it adds much the same to every text, as a signature with a changing name does."""
    return rule.is_line or rule.family == "framing"


def _shift(trial: Trial) -> np.ndarray:
    """Return the change to each class's logit, and last the margin lost."""
    goal, before, after = trial.task.goal, trial.task.scores, trial.scores
    if goal.met(after) and not trial.flipped:  # the judge refused it
        after = before
    change = _logits(goal, after) - _logits(goal, before)
    return np.append(change - change.mean(), goal.margin(before) - goal.margin(after))


def _sensitivities(shifts: dict[tuple[Rule, int], np.ndarray]) -> dict[int, float]:
    """Some texts give way to every edit, and the rules have met different texts. So the size of a
    shift is fitted as a rule's strength times a text's sensitivity, which averages 1.
    """
    if not shifts:
        return {}
    rules = {rule: at for at, rule in enumerate(dict.fromkeys(rule for rule, _ in shifts))}
    of_rule = np.array([rules[rule] for rule, _ in shifts])
    keys, of_text = np.unique([key for _, key in shifts], return_inverse=True)
    size = np.linalg.norm([shift[:-1] for shift in shifts.values()], axis=1)
    sensitivity, pull = np.ones(len(keys)), size.mean() + 1e-12
    for _ in range(10):
        strength = np.bincount(of_rule, size) / np.bincount(of_rule, sensitivity[of_text])
        expected = np.bincount(of_text, strength[of_rule])
        sensitivity = (np.bincount(of_text, size) + pull) / (expected + pull)
        sensitivity /= sensitivity.mean()
    return dict(zip(keys.tolist(), sensitivity.tolist(), strict=True))


def _logits(goal: Goal, scores: Scores) -> np.ndarray:
    """A multi-label goal has two classes: that the label does not apply, and that it does."""
    if isinstance(goal, Threshold):
        return np.array([0, goal.margin(scores) * (1 if goal.applies else -1)])
    return np.array(scores)


def _own_side(task: Task, classes: int) -> np.ndarray:
    """Mark the classes whose win is no flip."""
    return np.array([not task.goal.seeks(answer) for answer in range(classes)])
