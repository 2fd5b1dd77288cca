"""The remedies for a pipeline, and the rows that each adds to its training."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from random import Random
from typing import Any

from scipy.special import softmax

from wordflip.checks.offers import seeded_rng
from wordflip.hardening import pipelines
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material
from wordflip.hardening.pipelines import WeightedRow
from wordflip.hardening.teaching import Taught, Teaching

CHARACTERS, STYLES = "character n-grams", "copies in the styles"
FINDINGS, WORDS, TEACHING = "copies with the findings", "related words", "teaching on the traffic"
REWRITES = "rewrites"
MUST_HELP = (CHARACTERS, STYLES)
"""Rows set aside can show their gain. They cannot show the others', which must do no harm."""
ASKED_FOR = (FINDINGS,)
"""Kept in any case, as the rows set aside may carry the very fault. The verdict judges them."""
MOST_COPIES, MOST_CHARACTERS = 5000, 500_000
"""Of one remedy's copies, as a fit's time grows with them."""
FINDING_WEIGHT = 3.0
"""The copies must outweigh the rows that taught the fault."""
SPREAD, LEAST_WEIGHT = 8, 0.05
"""The classes among which a message that fits none is divided, and the least weight worth a row."""


def remedies_for(original: Any, material: Material, teaching: Teaching) -> list[str]:
    """List those that apply, in the order in which they are tried."""
    if not material.options.edits:
        return []
    applies = {
        FINDINGS: material.copier.split.findings,
        CHARACTERS: pipelines.with_characters(original) is not None,
        STYLES: True,
        WORDS: teaching.suits_short_texts,
        REWRITES: material.rewording,
        TEACHING: material.messages or material.without_class,
    }
    return [name for name, wanted in applies.items() if wanted]


class Refitter:
    """Fits a pipeline on some of the rows. Nothing that it adds comes from any other row."""

    def __init__(
        self, original: Any, material: Material, teaching: Teaching, rows: Sequence[LabelledRow]
    ) -> None:
        self._original, self._material, self._teaching = original, material, teaching
        self.rows, self._seed = rows, material.copier.seed

    def fit(self, remedies: Collection[str], untaught: range = range(0)) -> Any:
        """`untaught` has the places of the messages to leave out."""
        rows = [_weighted(row, row.example.text) for row in self.rows]
        rows += self._styled if STYLES in remedies else []
        rows += self._with_findings if FINDINGS in remedies else []
        rows += self._related_words if WORDS in remedies else []
        rewrites = self._material.rewrites_of(self.rows) if REWRITES in remedies else []
        rows += [_weighted(row, row.example.text) for row in rewrites]
        rows += self._messages(untaught) if TEACHING in remedies else []
        template = original = self._original
        if CHARACTERS in remedies:
            template = pipelines.with_characters(original)
        return pipelines.fit_clone(template, original, rows, seeded_rng(self._seed, "fit"))

    @cached_property
    def unchanged(self) -> Any:
        return self.fit(())

    @cached_property
    def taught(self) -> Taught | None:
        if not (texts := [message.text for message in self._material.messages]):
            return None
        own = softmax(pipelines.logits_of(self.unchanged, texts), axis=1)
        return self._teaching.of_messages(self.rows, own)

    @cached_property
    def _styled(self) -> list[WeightedRow]:
        copier, rounds = self._material.copier, self._material.options.rounds
        return self._copies(lambda row, rng: copier.styled(row.example.text, rng), 1 / rounds)

    @cached_property
    def _with_findings(self) -> list[WeightedRow]:
        return self._copies(self._material.copier.with_finding, FINDING_WEIGHT)

    @cached_property
    def _related_words(self) -> list[WeightedRow]:
        return [WeightedRow(*each) for each in self._teaching.related_words(self.rows)]

    def _messages(self, untaught: range) -> list[WeightedRow]:
        """Teach each message its class, as far as it has one, and otherwise to be unsure.

        That is outlier exposure (Hendrycks et al., 2019). If such messages were only left out,
        their words would go to the classes of the others, with confidence.
        """
        material, classes = self._material, range(len(self._original.classes_))

        def unsure(text: str, weight: float) -> list[WeightedRow]:
            some = seeded_rng(self._seed, text).sample(classes, min(SPREAD, len(classes)))
            return [WeightedRow(text, at, weight / len(some)) for at in some]

        found = [row for text in material.without_class for row in unsure(text, 1.0)]
        if (taught := self.taught) is not None:
            each = zip(material.messages, taught.labels, taught.weights.tolist(), strict=True)
            for at, ((_, text), label, weight) in enumerate(each):
                if at not in untaught:
                    found += [WeightedRow(text, label, weight)] if weight > LEAST_WEIGHT else []
                    found += unsure(text, 1 - weight) if 1 - weight > LEAST_WEIGHT else []
        return found

    def _copies(
        self, write: Callable[[LabelledRow, Random], str], weight: float
    ) -> list[WeightedRow]:
        """Go through the rows --rounds times, in random order. An unchanged copy is left out."""
        rng, found, room = seeded_rng(self._seed, "copies"), list[WeightedRow](), MOST_CHARACTERS
        rows = rng.sample(self.rows, len(self.rows)) * self._material.options.rounds
        for row in rows[:MOST_COPIES]:
            if (room := room - len(row.example.text)) < 0:
                break
            if (text := write(row, rng)) != row.example.text:
                found.append(_weighted(row, text, weight))
        return found


def _weighted(row: LabelledRow, text: str, weight: float = 1.0) -> WeightedRow:
    return WeightedRow(row.example.model_input(text), row.label, weight)
