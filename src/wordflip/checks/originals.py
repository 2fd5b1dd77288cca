"""Scores a suite's unedited rows, settles how the model is read, and tells if it works at all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from wordflip.checks.expectations import Classes
from wordflip.checks.planning import Plan
from wordflip.checks.rows import data_options
from wordflip.core.errors import InputError
from wordflip.core.goals import OWN_CUTOFF, Aim, Scores
from wordflip.core.names import real_classes
from wordflip.core.options import ModelOptions
from wordflip.core.text import Example, ModelInput
from wordflip.data.dataset import Dataset
from wordflip.data.demo import DEMO
from wordflip.data.labels import class_index
from wordflip.engine.gateway import Gateway
from wordflip.runner.observer import Observer
from wordflip.store.run import is_numbered
from wordflip.store.validity import ENOUGH_ROWS, MOST_ERRORS, Answered, clean_problems
from wordflip.victims.reading import build_reader
from wordflip.victims.rows import Row
from wordflip.victims.scores import Failure, ScoreReader

STEP = 2048
FEWEST_ROWS = 6
"""Of the suite's data, from which one answer for all classes shows a constant model."""


class Originals:
    def __init__(
        self, plan: Plan, gateway: Gateway, options: ModelOptions, observer: Observer
    ) -> None:
        self._plan, self._gateway, suite = plan, gateway, plan.file.suite
        sources = {id(each.rows): each.rows for each in plan.checks}.values()
        examples = [example for data in sources for example in data.examples]
        texts = [*dict.fromkeys(e.model_input(e.text) for e in examples if e.text.strip())]
        rows: list[Row | Failure] = []
        for at in range(0, len(texts), step := step_of(gateway)):
            observer.following_up("Scoring rows", at, len(texts))
            rows += gateway.rows(texts[at : at + step])
        seen = {str(example.label) for example in examples if example.label is not None}
        seen |= {str(each.check.expect.named) for each in plan.checks if each.check.expect}
        reader = self._reader(rows, options, seen)
        if suite.min_confidence and reader.kind == "labels":
            message = "This model gives labels and no scores. Remove `min_confidence`."
            raise plan.file.mistake(["min_confidence"], message)
        with plan.file.blaming("filter" if suite.goal_label is None else "goal_label"):
            aim = Aim.of(vars(suite), lambda name, flag: class_index(name, reader.classes, flag))
        self.classes = Classes(reader, aim, data_options(suite).label_map)
        self.scores: dict[ModelInput, Scores | Failure] = dict(
            zip(texts, reader.read(rows), strict=True)
        )
        self._answered: dict[int, list[tuple[Example, int | None, Scores | Failure]]] = {}

    def of(self, data: Dataset) -> list[tuple[Example, int | None, Scores | Failure]]:
        """Return each row that has a text, with its class and its scores."""
        if id(data) not in self._answered:
            rows = zip(data.examples, self.classes.labels(data), strict=True)
            self._answered[id(data)] = [
                (row, label, self.scores[row.model_input(row.text)])
                for row, label in rows
                if row.text.strip()
            ]
        return self._answered[id(data)]

    def problems(self, expected: Sequence[int | None]) -> list[str]:
        """List what shows a model that fails, is constant, or is at chance on the suite's data.

        `expected` has the class that each check asks for, if any. Examples may all be hard ones,
        so they show only a constant model.
        """
        data, names = self._plan.data, self.classes.names
        rows = self.of(data) if data else []
        errors = [scores.reason for *_, scores in rows if isinstance(scores, Failure)]
        if len(errors) > MOST_ERRORS * len(rows):
            return [
                f"The model failed on {len(errors)} of {len(rows)} rows. One error: {errors[0]}"
            ]
        own = self._labelled(data) if data else []
        others = (
            self._labelled(each.rows, None if each.editor else label)
            for each, label in zip(self._plan.checks, expected, strict=True)
            if each.rows is not data
        )
        for some, fewest in ((own, FEWEST_ROWS), ([*chain(own, *others)], ENOUGH_ROWS)):
            one_answer = len({row.answer for row in some}) == 1 < len({row.label for row in some})
            if one_answer and len(some) >= fewest:
                return clean_problems(some, names, fewest)
        return clean_problems(own, real_classes(names))

    def has_one_answer(self, others: Iterable[Scores | None]) -> bool:
        every = chain(self.scores.values(), others)
        scored = (each for each in every if each and not isinstance(each, Failure))
        answers = map(self.classes.aim.goal(0).answer, scored)
        first = next(answers, None)
        return all(answer == first for answer in answers)

    def is_constant(self, others: Iterable[Scores | None]) -> bool:
        """Whether all texts got the same output, and a few of our own then get it too."""
        scores = {each for each in self.scores.values() if not isinstance(each, Failure)}
        if len(scores) > 1 or not scores.issuperset(filter(None, others)):
            return False
        like = next(row for each in self._plan.checks for row in each.rows.examples)
        rows = self._gateway.rows([like.model_input(own.text) for own in DEMO.examples])
        found = self.classes.reader.read(rows)
        return scores.issuperset(each for each in found if not isinstance(each, Failure))

    def _labelled(self, data: Dataset, expected: int | None = None) -> list[Answered]:
        answer = self.classes.aim.goal(0).answer
        return [
            Answered(label if row.label is None else row.label, label, answer(scores))
            for row, own, scores in self.of(data)
            if (label := own if expected is None else expected) is not None
            and not isinstance(scores, Failure)
        ]

    def _reader(
        self, rows: Sequence[Row | Failure], options: ModelOptions, seen: set[str]
    ) -> ScoreReader:
        suite, info = self._plan.file.suite, self._gateway.victim.info
        by_threshold = suite.goal_label is not None
        if all(type(row) is list for row in rows):  # plain scores: more rows would show no more
            rows = rows[:: 1 + len(rows) // STEP]
        reader = build_reader(rows, info, options, by_threshold, seen)
        if suite.labels and not options.labels and is_numbered(real_classes(reader.classes)):
            names = ",".join(name.replace(",", "\\,") for name in suite.labels)
            with suppress(InputError):  # another number of classes, which the labels will show
                reader = build_reader(
                    rows, info, replace(options, labels=names), by_threshold, seen
                )
        return replace(reader, thresholds=None) if suite.cutoff != OWN_CUTOFF else reader


def step_of(gateway: Gateway) -> int:
    """The number of texts between two reports of progress: fewer where each takes long."""
    info = gateway.victim.info
    return max(gateway.width, 256 if info.noise or info.remote else STEP)
