"""Tries an audit's rewrites, for the accuracy on them and the words that each class depends on."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from statistics import fmean

from wordflip.analysis.measures import rate_of
from wordflip.auditing.plan import Plan
from wordflip.auditing.trials import EditTester, Trial
from wordflip.checks.offers import seeded_rng, shuffled_edits
from wordflip.core.intervals import wilson
from wordflip.core.text import REWRITES, Edit
from wordflip.engine.attempt import Task
from wordflip.rewriting.words import avoidable, lacks
from wordflip.runner.follow_up import FollowUpContext
from wordflip.store.rates import Rate, Shown
from wordflip.store.rewrites import Accuracy, Dependency, RewriteFindings
from wordflip.store.run import StoredRun

OF_THE_SEARCH = 0.25
"""Under a budget, rewrites take this much of the search's share. They open its searches too."""
FEWEST_FLIPS, LEAST_RATE, TIMES_KEPT = 3, 0.25, 2
"""A class depends on a word if so many of its texts flip without it, and so large a share, and
if that is so many times the share among the rewrites that keep it."""
MOST, EXAMPLES = 20, 3


class RewriteTrials:
    def __init__(
        self,
        context: FollowUpContext,
        tester: EditTester,
        attacked: Sequence[Task],
        misclassified: Sequence[Task],
        plan: Plan,
    ) -> None:
        """Try every rewrite or, under a budget, the first of each text before any second."""
        self._context, job, before = context, context.job, tester.queries
        place = {task.example.id: at for at, task in enumerate(context.tasks)}
        tasks = sorted([*attacked, *misclassified], key=lambda task: place[task.example.id])
        turns = zip_longest(*(self._cases(t) for t in tasks if job.rewrites.get(t.example.text)))
        most = math.inf if job.budget is None else int(OF_THE_SEARCH * plan.search)
        trials = tester.test([*filter(None, chain(*turns))], "Trying rewrites", most)
        self._all = [*filter(None, trials)]
        ids = {task.example.id for task in attacked}
        self._of_attacked = [trial for trial in self._all if trial.task.example.id in ids]
        self.queries = tester.queries - before

    def added_to(self, trials: Mapping[int, list[Trial]]) -> dict[int, list[Trial]]:
        """Extend each row's trials, so that its search opens with a rewrite that flips it."""
        by_row = dict(trials)
        for trial in self._of_attacked:
            if trial.flipped:
                by_row[trial.task.example.id] = [*by_row.get(trial.task.example.id, ()), trial]
        return by_row

    def findings(self, run: StoredRun) -> RewriteFindings | None:
        if run.manifest.rewrites is None:
            return None
        found = [*self._dependencies(run)][:MOST]
        return RewriteFindings(accuracy=self._accuracy(), dependencies=found, queries=self.queries)

    def _cases(self, task: Task) -> list[tuple[Task, Edit]]:
        engine, row = self._context.engine, task.example
        edits = shuffled_edits(engine, row, seeded_rng(engine.rules.seed, REWRITES, row.id))
        return [(task, edit) for edit in edits if edit.family == REWRITES]

    def _accuracy(self) -> Accuracy | None:
        options, rows = self._context.job.attack, {t.example.id: t for t in self._context.tasks}
        right = defaultdict(list)
        for trial in self._all:
            if (row := rows[trial.task.example.id]).example.label is not None:
                right[row.example.id].append(row.goal.answer(trial.scores) == row.label)
        if not right or options.target is not None or options.filter is not None:
            return None
        rate = fmean(map(fmean, right.values()))
        low, high = wilson(rate, len(right))  # as wide as if a row's rewrites all fared alike
        original = fmean(rows[k].goal.answer(rows[k].scores) == rows[k].label for k in right)
        return Accuracy(rate=rate, low=low, high=high, original=original, rows=len(right))

    def _dependencies(self, run: StoredRun) -> Iterator[Dependency]:
        """Yield the strongest first. A word whose flips are told already, as a word that often
        goes with another one's are, is left out.
        """
        without: dict[tuple[int, str], dict[int, Trial]] = defaultdict(dict)
        keeping = defaultdict(list)
        words = [(trial, *self._lost_and_kept(trial.edit)) for trial in self._of_attacked]
        # A text counts once, by the rewrite that loses the fewest other words.
        for trial, lost, kept in sorted(words, key=lambda each: len(each[1])):
            for word in lost:
                without[trial.task.label, word].setdefault(trial.task.example.id, trial)
            for word in kept:
                keeping[trial.task.label, word].append(trial.flipped)
        flips = {key: {k for k, t in own.items() if t.flipped} for key, own in without.items()}
        told: set[int] = set()
        for key in sorted(without, key=lambda k: (-(len(flips[k]) ** 2) / len(without[k]), k)):
            rate, otherwise = len(flips[key]) / len(without[key]), fmean(keeping[key] or [0])
            strong = len(flips[key]) >= FEWEST_FLIPS and rate >= LEAST_RATE
            if (
                strong
                and rate >= TIMES_KEPT * otherwise
                and 2 * len(flips[key] - told) > len(flips[key])
            ):
                told |= flips[key]
                yield _dependency(run, key[1], [*without[key].values()], keeping[key])

    def _lost_and_kept(self, edit: Edit) -> tuple[list[str], list[str]]:
        words = [term.key for term in avoidable(edit.old, self._context.job.detector(edit.old))]
        lost = [word for word in words if lacks(edit.new, [word])]
        return lost, [word for word in words if word not in lost]


def _dependency(
    run: StoredRun, word: str, trials: Sequence[Trial], keeping: Sequence[bool]
) -> Dependency:
    flips, name = [trial for trial in trials if trial.flipped], run.class_name(trials[0].task.label)
    ((answer, count),) = Counter(t.task.goal.answer(t.scores) for t in flips).most_common(1)
    goes_to = run.class_name(answer) if 2 * count > len(flips) else None
    way = f", {'all' if count == len(flips) else 'mostly'} to “{goes_to}”" if goes_to else ""
    sentence = (
        f"Without “{word}”, {len(flips) / len(trials):.0%} of the “{name}” texts that had it go "
        f"elsewhere ({len(flips)} of {len(trials)}){way}."
    )
    if keeping:
        sentence += f" Of the rewrites that keep it, {sum(keeping)} of {len(keeping)} do."
    return Dependency(
        **rate_of([trial.flipped for trial in trials]),
        word=word,
        from_class=name,
        to_class=goes_to,
        kept=Rate(**rate_of(keeping)),
        sentence=sentence,
        ids=sorted(trial.task.example.id for trial in flips),
        examples=[
            Shown(id=trial.task.example.id, text=trial.task.example.text, adversarial=trial.text)
            for trial in sorted(flips, key=lambda trial: len(trial.text))[:EXAMPLES]
        ],
    )
