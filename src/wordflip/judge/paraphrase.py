"""Judges a whole sentence in other words, where no word can be matched with its replacement."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from wordflip.core.options import SIMILARITY_MODEL
from wordflip.core.text import Edit
from wordflip.judge.base import Ruling
from wordflip.judge.invariants import broken_invariants, changed_feelings, words_lost
from wordflip.judge.rules import DOUBTFUL, REVERSES, Fault
from wordflip.judge.scoring import THRESHOLD, Calibration, Signs
from wordflip.judge.terms import keys, terms_of
from wordflip.judge.vocabulary import Vocabulary, Words
from wordflip.language.base import Language
from wordflip.neural.fetching import ENTAILMENT, PARAPHRASES, fetch

if TYPE_CHECKING:
    import numpy as np

Pair: TypeAlias = tuple[str, str]

LONGEST = 60
"""The most words on a side. In more, the models overlook a changed clause."""
CONTRADICTED = 0.8
"""The probability, in both directions, from which a rewrite is refused whatever its score."""
ENTAILED = {
    "says_less": (0.7, "The rewrite leaves something out."),
    "says_more": (0.3, "The rewrite adds something."),
}
"""A strict judge's least probabilities of entailment. Courtesies lower the second."""
ON_TOPIC = 0.3
"""The cosine below which two texts have little in common."""
COMMON, RARE = 6.2, 3.2
"""The Zipf frequencies between which a word's weight grows."""

SAME_IN_OTHER_WORDS = "It says the same in other words."

_QUESTIONS = [
    re.compile(rf"\b(?:{asks})\b")
    for asks in ("where", "when|what time", "why", "who", "how (?:much|many)", "how long")
]


class Models(Protocol):
    def vectors(self, texts: Sequence[str]) -> "np.ndarray":
        """Embed the texts, at unit length."""

    def inferences(self, pairs: Sequence[Pair]) -> "np.ndarray":
        """Give the probabilities that each first text entails the second, and contradicts it."""


@dataclass(frozen=True)
class LocalModels:
    """The models for a language. They are downloaded and loaded only when a paraphrase is met."""

    english: bool
    device: str | None = None

    @property
    def encoder(self) -> str:
        return SIMILARITY_MODEL if self.english else PARAPHRASES

    def fetch(self) -> None:
        fetch((self.encoder, *[ENTAILMENT] * self.english), "The judge of paraphrases")

    def vectors(self, texts: Sequence[str]) -> "np.ndarray":
        self.fetch()
        from wordflip.neural.encoder import Encoder

        return Encoder(self.encoder, self.device)(texts)

    def inferences(self, pairs: Sequence[Pair]) -> "np.ndarray":
        from wordflip.neural.pairs import inferences

        return inferences(pairs, self.device)


class Reading(NamedTuple):
    """All that a ruling on a paraphrase rests on, but for the fitted coefficients."""

    faults: Sequence[Fault]
    signs: Signs


@dataclass(frozen=True)
class ParaphraseJudge:
    known: Vocabulary
    models: Models | None = None
    strict: bool = False
    """Whether each side must also entail the other. A writer that is told to avoid a word often
    just drops it, which people's paraphrases seldom do, and those are the rewrites that flip."""

    @property
    def source(self) -> str:
        """The key of its coefficients."""
        if self.models is None:
            return "rules"
        return "model" if self.known.language.english else "multilingual"

    def review(self, pairs: Sequence[Pair]) -> list[Ruling]:
        return [ruling(each, calibrations()[self.source]) for each in self.examine(pairs)]

    def stay_on_topic(self, pairs: Sequence[Pair]) -> list[bool]:
        """Tell only whether each paraphrase is about the same thing, and reverses nothing."""
        return [
            cosine >= ON_TOPIC and all(fault.weight > REVERSES for fault in self._faults(*pair))
            for pair, cosine in zip(pairs, self._cosines(pairs), strict=True)
        ]

    def examine(self, pairs: Sequence[Pair]) -> list[Reading]:
        """Read each text with its paraphrase. No model reads what a rule has refused."""
        faults = {pair: self._faults(*pair) for pair in pairs}
        sound = [pair for pair, found in faults.items() if not found]
        read = dict(zip(sound, self._signs(sound) if sound else (), strict=True))
        for pair, signs in read.items():
            if signs.get("contradicted", 0) > CONTRADICTED:
                faults[pair].append(Fault(REVERSES, "The rewrite contradicts the original."))
            for sign, (least, reason) in ENTAILED.items() if self.strict else ():
                if signs.get(sign, 0) > _surprise(least):
                    faults[pair].append(Fault(DOUBTFUL, reason))
        return [Reading(faults[pair], read.get(pair, {})) for pair in pairs]

    def _faults(self, old: str, new: str) -> list[Fault]:
        lengths = [self.known.language.count_words(side) for side in (old, new)]
        if max(lengths) > LONGEST:
            return [Fault(DOUBTFUL, f"Over {LONGEST} words are rewritten, too many to judge.")]
        if not (terms_of(old) and terms_of(new)):
            return [Fault(DOUBTFUL, "A whole sentence is added or dropped.")]
        old, new = map(self.known.plain, (old, new))
        by_tables = self.models is None and self.known.language.english
        feelings = changed_feelings(old, new) if by_tables else ()
        return [*broken_invariants(old, new, self.known), *feelings]

    def _signs(self, pairs: Sequence[Pair]) -> list[dict[str, float]]:
        pairs = [(bare(old), bare(new)) for old, new in pairs]
        found = [{"other_question": float(_asks(old) != _asks(new))} for old, new in pairs]
        if self.models is None:
            for signs, pair in zip(found, pairs, strict=True):
                old, new = (keys(terms_of(side)) for side in pair)
                signs |= {"lost": self._unmatched(old, new), "added": self._unmatched(new, old)}
            return found
        for signs, cosine in zip(found, self._cosines(pairs), strict=True):
            signs["dissimilar"] = 2 * math.sqrt(max(0.0, 1 - cosine))
        if self.known.language.english:
            both = self.models.inferences([way for pair in pairs for way in (pair, pair[::-1])])
            for signs, forth, back in zip(found, both[::2], both[1::2], strict=True):
                signs |= {"says_more": _surprise(forth[0]), "says_less": _surprise(back[0])}
                signs["contradicted"] = float(min(forth[1], back[1]))
        return found

    def _cosines(self, pairs: Sequence[Pair]) -> list[float]:
        assert self.models is not None
        texts = list(dict.fromkeys(bare(side) for pair in pairs for side in pair))
        vectors = dict(zip(texts, self.models.vectors(texts), strict=True))
        return [float(vectors[bare(old)] @ vectors[bare(new)]) for old, new in pairs]

    def _unmatched(self, words: Words, others: Words) -> float:
        """Return the share of a text's content, by rarity, for which the other has no word."""
        known, total, lost = self.known, 1e-9, 0.0
        theirs = words_lost(others, (), known)
        for word in words_lost(words, (), known):
            weight = COMMON - min(COMMON - 0.3, max(RARE, known.language.zipf(word)))
            near = [1.0] if word in theirs else [known.nearness(word, each) for each in theirs]
            total, lost = total + weight, lost + weight * (1 - max(near, default=0))
        return lost / total


def ruling(reading: Reading, calibration: Calibration) -> Ruling:
    if reading.faults:
        fault = min(reading.faults, key=lambda fault: fault.weight)
        return Ruling(round(THRESHOLD * fault.weight / 2, 4), False, fault.reason)
    score = round(calibration.score([calibration.harm(reading.signs)], 1), 4)
    if score < THRESHOLD:
        return Ruling(score, False, "The rewrite may say something else.")
    return Ruling(score, True, SAME_IN_OTHER_WORDS)


@cache
def calibrations() -> Mapping[str, Calibration]:
    """Load the coefficients that `benchmarks/judge_paraphrases.py` fits."""
    fitted = json.loads(files("wordflip.judge").joinpath("paraphrases.json").read_bytes())
    return {name: Calibration(**each) for name, each in fitted.items() if name != "credit"}


def bare(text: str) -> str:
    """Drop the case and the last stop, which move the models' scores and mean nothing."""
    return " ".join(text.encode(errors="replace").decode().lower().split()).rstrip(" .?!")


def sentences_of(text: str, language: Language) -> list[tuple[int, int]]:
    """Return the span of each sentence, without the white space round it."""
    spans = []
    for start, end in pairwise([*language.sentence_starts(text), len(text)]):
        if sentence := text[start:end].strip():
            spans.append((start := text.index(sentence, start), start + len(sentence)))
    return spans


def differing_sentences(text: str, edited: str, language: Language) -> Edit:
    """Make one edit of two texts, from the first sentence that differs to the last."""
    old, new = (sentences_of(side, language) for side in (text, edited))
    for end in (0, -1):
        while old[1:] and new[1:] and text[slice(*old[end])] == edited[slice(*new[end])]:
            del old[end], new[end]
    if not (old and new):
        return Edit(0, len(text), text, edited)
    start, stop = old[0][0], old[-1][1]
    return Edit(start, stop, text[start:stop], edited[new[0][0] : new[-1][1]])


def _asks(text: str) -> list[bool]:
    return [bool(question.search(text)) for question in _QUESTIONS]


def _surprise(probability: float) -> float:
    return -math.log(min(1, float(probability) + 1e-3)) / 3
