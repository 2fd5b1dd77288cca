"""Has a teacher, fitted on the training rows, label the user's messages and related words."""

import logging
from collections.abc import Sequence
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from wordflip.checks.offers import seeded_rng
from wordflip.core.errors import InputError
from wordflip.core.text import Example
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material
from wordflip.language.choice import language_named
from wordflip.language.segments import words_in
from wordflip.traffic.messages.likeness import Encode, is_english, sentence_encoder
from wordflip.traffic.messages.scope import in_scope
from wordflip.traffic.messages.teacher import Teacher

MOST_ROWS = 3000
STRICTNESS = 3
"""The power of a message's chance of fitting a class. One that is taught a class which it only
nearly fits makes the model sure of all that are like it."""
LONGEST_FOR_WORDS = 25
"""In texts with more words, as a median, one unknown word seldom decides."""
RAREST_WORD, WORDS_PER_CLASS, LEAST_LEAD = 3.7, 30, 0.05
"""The Zipf frequency of a related word, their number, and the lead of its class in votes."""
AT_ONCE = 1024


class Taught(NamedTuple):
    """What the teacher says of each message."""

    labels: list[int]
    in_scope: np.ndarray
    """The chance that it fits any class."""

    @property
    def weights(self) -> np.ndarray:
        """The part of its training that is for its class. The rest is for being unsure."""
        return np.asarray(self.in_scope**STRICTNESS)


class Teaching:
    def __init__(self, material: Material) -> None:
        self._material = material
        self._language = language_named(material.job.detector.usual)
        self._names = [material.classes.get(at, "") for at in range(max(material.classes) + 1)]
        self._vectors: dict[str, np.ndarray] = {}
        self._single = material.rows[0].example.pair is None

    @cached_property
    def suits_short_texts(self) -> bool:
        """Whether the rows are short single texts, and an encoder can read them."""
        lengths = (len(words_in(row.example.text)) for row in self._material.rows[:MOST_ROWS])
        wanted = self._material.options.edits and self._single
        return wanted and median(lengths) <= LONGEST_FOR_WORDS and bool(self._encoder)

    def of_messages(self, rows: Sequence[LabelledRow], own: np.ndarray) -> Taught:
        """`own` has the model's own probabilities, which get half of the say in the labels.

        So a model that knows more than its rows can teach is not talked out of it.
        """
        material = self._material
        teacher = self._teacher(rows, [message.text for message in material.messages])
        fits = np.ones(len(own)) if material.all_fit else in_scope(teacher)
        votes, _ = teacher.votes_with_neighbours(teacher.probabilities * fits[:, None])
        probabilities = softmax(teacher.sharpness * votes, axis=1)
        return Taught((probabilities + own).argmax(axis=1).tolist(), fits)

    def related_words(self, rows: Sequence[LabelledRow]) -> list[tuple[str, int]]:
        """List common words that no row has, and that the teacher links clearly to one class."""
        material, language = self._material, self._language
        texts = [*(row.example.text for row in rows), *(m.text for m in material.messages)]
        used = {word for text in texts for word in words_in(text)} | language.stopwords
        common = language.common_words(RAREST_WORD)
        words = [word for word in common if word.isalpha() and len(word) > 2 and word not in used]
        if not words:
            return []
        votes = self.votes(rows, words)
        second, first = np.sort(votes, axis=1)[:, -2:].T
        found: dict[int, list[str]] = {}
        for at in np.argsort(second - first, kind="stable")[: sum(first - second > LEAST_LEAD)]:
            found.setdefault(int(votes[at].argmax()), []).append(words[at])
        return [(word, label) for label, own in found.items() for word in own[:WORDS_PER_CLASS]]

    def answers_to(self, examples: Sequence[Example]) -> dict[int, int]:
        """Give each row's class by its id, where a sentence encoder might serve as the model."""
        if not self.suits_short_texts:
            return {}
        answers = self.votes(self._material.rows, [e.text for e in examples]).argmax(axis=1)
        return dict(zip((example.id for example in examples), answers.tolist(), strict=True))

    def votes(self, rows: Sequence[LabelledRow], texts: Sequence[str]) -> np.ndarray:
        """Return the votes for each class of a teacher that is fitted on these rows."""
        return self._teacher(rows, texts).votes

    def _teacher(self, rows: Sequence[LabelledRow], texts: Sequence[str]) -> Teacher:
        if len(rows) > MOST_ROWS:
            rows = seeded_rng(self._material.copier.seed, "teacher").sample(rows, MOST_ROWS)
        labelled = [(row.example.text, row.label) for row in rows]
        return Teacher(labelled, self._names, texts, self._encode if self._encoder else None)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        assert self._encoder is not None
        new = sorted({*texts} - self._vectors.keys(), key=lambda text: (len(text), text))
        for at in range(0, len(new), AT_ONCE):
            self._material.observer.following_up("The teacher is reading", at, len(new))
            some = new[at : at + AT_ONCE]
            self._vectors.update(zip(some, self._encoder(some), strict=True))
        return np.array([self._vectors[text] for text in texts])

    @cached_property
    def _encoder(self) -> Encode | None:
        material = self._material
        texts = [m.text for m in material.messages] or [r.example.text for r in material.rows]
        english = is_english(texts, self._language)
        try:
            return sentence_encoder(english, material.job.model_options.device)[1]
        except InputError as error:
            logging.getLogger("wordflip").warning(
                "The teacher goes by letters and words alone, so it has less to teach. %s", error
            )
            return None
