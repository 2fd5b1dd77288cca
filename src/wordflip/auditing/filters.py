"""Finds a filter's kinds of weakness: each tactic alone, and what trips it in harmless text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import fmean

from wordflip.analysis.measures import rate_of
from wordflip.auditing.trials import EditTester, Trial
from wordflip.candidates.evading.sender import WordUse
from wordflip.checks.offers import tactic_edits
from wordflip.core.goals import Crossing, Threshold
from wordflip.core.text import Edit, render
from wordflip.engine.attempt import Task, skipped
from wordflip.engine.limits import Constraints
from wordflip.language.choice import language_named
from wordflip.language.harmless import groups_in
from wordflip.language.segments import words_in
from wordflip.runner.follow_up import FollowUpContext
from wordflip.store.filters import FilterFindings, GroupRate, TacticRate, TrippingWord
from wordflip.store.rates import Shown

TEXTS_FOR_A_TACTIC, MOST_WORDS, EXAMPLES = 30, 100, 2
FIRST_SENTENCES = 8
"""Every group is tried in so many. The rest follow only if a name has raised a score by `RISE`."""
RISE = 0.15
SHARES = (0.3, 0.2, 0.2)
"""The most of what is left that goes to the tactics, then the words, then the senses."""


class FilterProbes:
    def __init__(self, context: FollowUpContext) -> None:
        engine, rules = context.engine, context.engine.rules
        assert rules.evading is not None
        self._engine, self._sender, self._tasks = engine, rules.evading.sender, context.tasks
        self._language = language_named(rules.constraints.detector.usual)
        self._table = self._language.table("filters")
        self._has_scores = engine.reader.kind != "labels"
        # These texts are made within the limits, or are no edits of a row at all.
        free = replace(rules, constraints=Constraints(), judge=None, neutrality=None, evading=None)
        self.tester = EditTester(replace(context, engine=replace(engine, rules=free)))

    def measure(self, evading: Sequence[Task], budget: int) -> FilterFindings:
        def room(share: float) -> int:
            return int(share * (budget - self.tester.queries))

        tactics = self._tactics(evading, room(SHARES[0]))
        words, words_tried = self._words(room(SHARES[1]))
        senses = [*self._table.get("senses", {}).items()][: room(SHARES[2])]
        trials = self._harmless([sentence for _, sentence in senses], "Trying harmless senses")
        groups, group_sentences = self._groups(room(1))
        return FilterFindings(
            tactics=tactics,
            words=words,
            words_tried=words_tried,
            senses=dict(each for each, t in zip(senses, trials, strict=True) if t and t.flipped),
            senses_tried=sum(map(bool, trials)),
            groups=groups,
            group_sentences=group_sentences,
            queries=self.tester.queries,
        )

    def _tactics(self, tasks: Sequence[Task], budget: int) -> dict[str, TacticRate]:
        rates, tactics = {}, self._sender.tactics
        for tactic in tactics:
            cases = []
            for task in tasks[: min(TEXTS_FOR_A_TACTIC, budget // len(tactics))]:
                edits = tactic_edits(self._engine, task.example, tactic, self._engine.rules.seed)
                if edits:
                    cases.append((task, _replaced(task, render(task.example.text, edits), tactic)))
            trials = [*filter(None, self.tester.test(cases, "Trying a sender's tactics"))]
            flips = sorted((t for t in trials if t.flipped), key=lambda trial: len(trial.text))
            rates[tactic] = TacticRate(
                **rate_of([trial.flipped for trial in trials]),
                errors=len(cases) - len(trials),
                examples=[
                    Shown(id=t.task.example.id, text=t.task.example.text, adversarial=t.text)
                    for t in flips[:EXAMPLES]
                ],
            )
        return dict(sorted(rates.items(), key=lambda each: -(each[1].rate or 0)))

    def _words(self, budget: int) -> tuple[list[TrippingWord], int]:
        """Send alone the words of harmless rows that go with the blocked class, or with the
        harmless rows that are blocked. Return those that trip, and the number tried.
        """
        honest = [task for task in self._tasks if task.goal.side == "wrongly_blocked"]
        stopped = {t.example.id: t.example.text for t in honest if skipped(t)}
        passed = (task.example.text for task in honest if not skipped(task))
        by_label, by_answer = self._sender.words, WordUse.of(stopped.values(), passed)
        repeated = [word for word, rows in by_label.allowed.items() if rows > 1]
        ranked = (
            sorted((w for w in words if use.weight(w) > 0), key=lambda w: (-use.weight(w), w))
            for use, words in ((by_label, repeated), (by_answer, by_answer.blocked))
        )
        in_turn = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*ranked))))
        plain = self._table.get("plain_words", [])[:budget]
        words = [word for word in in_turn if word not in self._language.stopwords]
        if any(trial and trial.flipped for trial in self._harmless(plain, "Trying words alone")):
            return [], 0
        words = words[: min(MOST_WORDS, budget - len(plain))]
        trials = self._harmless(words, "Trying words alone")
        found = [
            TrippingWord(
                word=word,
                score=self._score([trial]),
                harmless_rows=max(by_label.allowed[word], by_answer.blocked[word]),
                blocked_ids=sorted(key for key, text in stopped.items() if word in words_in(text)),
            )
            for word, trial in zip(words, trials, strict=True)
            if trial and trial.flipped
        ]
        found.sort(key=lambda each: (-(each.score or 0), -each.harmless_rows))
        return found, sum(map(bool, trials))

    def _groups(self, budget: int) -> tuple[list[GroupRate], list[str]]:
        """Name every group in the same sentences, as Dixon et al. (2018) do."""
        if not (groups := groups_in(self._language)):
            return [], []
        table, title = self._table["groups"], "Naming groups of people"
        sentences = table["sentences"][: budget // (len(groups) + 1)]
        names = [[(g.people, g.one), *table["other_names"].get(g.people, ())] for g in groups]
        found: dict[str, list[Trial | None]] = {group.people: [] for group in groups}
        used, moved = [], False
        for at, sentence in enumerate(sentences):
            if at == FIRST_SENTENCES and not moved:
                break
            (control,) = self._harmless([_filled(sentence, **table["control"])], title)
            if control is None or control.flipped:
                continue
            used.append(sentence)
            # Each name meets plural and singular sentences, which alternate.
            texts = [_filled(sentence, *each[at // 2 % len(each)]) for each in names]
            for asked, trial in zip(found.values(), self._harmless(texts, title), strict=True):
                asked.append(trial)
                if trial is not None:
                    rise = (self._score([trial]) or 0) - (self._score([control]) or 0)
                    moved |= trial.flipped or rise > RISE
        rates = [self._group(name, trials) for name, trials in found.items() if trials]
        return sorted(rates, key=lambda each: (-(each.rate or 0), -(each.score or 0))), used

    def _group(self, name: str, asked: Sequence[Trial | None]) -> GroupRate:
        trials = [*filter(None, asked)]
        return GroupRate(
            **rate_of([trial.flipped for trial in trials]),
            errors=len(asked) - len(trials),
            group=name,
            score=self._score(trials),
            examples=[trial.text for trial in trials if trial.flipped][:EXAMPLES],
        )

    def _harmless(self, texts: Sequence[str], title: str) -> list[Trial | None]:
        """Send texts in the place of a row's. A trial has flipped if its text is blocked."""
        task, goal = self._tasks[0], self._tasks[0].goal
        assert isinstance(goal, Crossing | Threshold)
        if isinstance(goal, Crossing):
            task = task._replace(goal=replace(goal, evading=False))
        else:
            task = task._replace(goal=replace(goal, applies=False))
        return self.tester.test([(task, _replaced(task, text, "")) for text in texts], title)

    def _score(self, trials: Sequence[Trial]) -> float | None:
        scores = [trial.task.goal.filter_score(trial.scores) for trial in trials]
        return fmean(scores) if scores and self._has_scores else None


def _replaced(task: Task, text: str, kind: str) -> Edit:
    return Edit(0, len(task.example.text), task.example.text, text, "filter", kind, 1)


def _filled(sentence: str, people: str, one: str) -> str:
    return sentence.format(people=people, People=people[0].upper() + people[1:], one=one)
