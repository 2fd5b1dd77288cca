"""Finds the sentence and the words that a model leans on, for a rewriter to aim at.

As in the paper's sentence search, each is weighed by deleting it: first the sentences of a long
text, and then the words of the one whose loss hurts most.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wordflip.core.text import Edit, Edits, deletion
from wordflip.engine.attempt import Task
from wordflip.engine.evaluator import edited_text
from wordflip.engine.scheduler import Engine
from wordflip.judge.terms import Term
from wordflip.rewriting.base import Span
from wordflip.rewriting.words import avoidable
from wordflip.victims.scores import Failure

AIMS = 2
"""The words of a text that each get a rewrite without them."""
MOST_SENTENCES, MOST_GROUPS = 24, 6
"""More words than that are deleted in groups, each of which then stands for its rarest word."""


class Aim(NamedTuple):
    start: int
    end: int
    words: Sequence[str]


class Aimer:
    def __init__(self, engine: Engine, at_words: bool, most_probes: int | None) -> None:
        """`most_probes` is for one text. Without any, it takes the rarest words of the longest
        sentence.
        """
        self._engine, self._at_words = engine, at_words
        self._most = MOST_SENTENCES + MOST_GROUPS if most_probes is None else most_probes
        self.queries = 0

    def aims(self, tasks: Sequence[Task], passages: Sequence[Sequence[Span]]) -> list[Aim]:
        """Each task needs at least one passage."""
        most = max(1, min(MOST_SENTENCES, self._most))
        sentences = [sorted(own, key=lambda span: span[0] - span[1])[:most] for own in passages]
        ranked = self._ranked(tasks, [[[span] for span in own] for own in sentences], 1)
        chosen = [own[order[0]] for own, order in zip(sentences, ranked, strict=True)]
        groups = [
            self._groups(task.example.text, span, self._most - len(own) * (len(own) > 1))
            for task, span, own in zip(tasks, chosen, sentences, strict=True)
        ]
        spans = [[[term[:2] for term in group] for group in own] for own in groups]
        return [
            Aim(*span, [own[at][0].key for at in order[:AIMS]])
            for span, own, order in zip(
                chosen, groups, self._ranked(tasks, spans, AIMS), strict=True
            )
        ]

    def _groups(self, text: str, span: Span, probes: int) -> list[list[Term]]:
        """Deal a passage's words into groups, rarest first, with their places in the text."""
        language, (start, end) = self._engine.rules.constraints.detector(text), span
        limits = self._engine.rules.constraints.on(text)
        terms = [
            term._replace(start=start + term.start, end=start + term.end)
            for term in (avoidable(text[start:end], language) if self._at_words else ())
            if not limits.touches_protected(start + term.start, start + term.end)
        ]
        terms.sort(key=lambda term: language.zipf(term.key))
        count = min(len(terms), max(AIMS, min(MOST_GROUPS, probes)))
        return [terms[at::count] for at in range(count)]

    def _ranked(
        self, tasks: Sequence[Task], choices: Sequence[Sequence[Sequence[Span]]], wanted: int
    ) -> list[list[int]]:
        """Order each task's choices by the harm of deleting their spans, unless all are wanted."""
        probes = {
            (row, at): task.example.model_input(text)
            for row, (task, own) in enumerate(zip(tasks, choices, strict=True))
            for at, spans in enumerate(own if len(own) > wanted else ())
            if (text := edited_text(task.example.text, _deletions(task.example.text, spans)))
        }
        self.queries += len({*probes.values()})
        rows = self._engine.gateway.rows([*probes.values()])
        answers = dict(zip(probes, self._engine.reader.read(rows), strict=True))

        def standing(row: int, at: int) -> float:
            answer, task = answers.get((row, at)), tasks[row]
            if answer is None or isinstance(answer, Failure):
                answer = task.scores
            return task.goal.margin(answer)

        return [
            sorted(range(len(own)), key=lambda at: standing(row, at))
            for row, own in enumerate(choices)
        ]


def _deletions(text: str, spans: Sequence[Span]) -> Edits:
    """Delete the spans. The space between two neighbours goes with the first."""
    edits: Edits = ()
    for start, end in sorted(spans):
        edit = deletion(text, start, end)
        start = max(edit.start, edits[-1].end) if edits else edit.start
        edits += (Edit(start, edit.end, text[start : edit.end], ""),)
    return edits
