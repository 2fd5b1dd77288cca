"""Puts a sender's edits together into tries, without a look at any score."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wordflip.core.filters import DISGUISES, TACTICS
from wordflip.core.text import Edit, Edits, Word
from wordflip.language.segments import split_words

OF_WORDS = (*DISGUISES, "split", "merged")
DISGUISED_SHARE, FEWEST_DISGUISED, MOST_DISGUISED = 0.35, 3, 40
"""The words that may be disguised in a text that is to stay readable."""
UNSEEN, MOST_UNSEEN = ("look-alike", "invisible"), 100
"""These disguises cost a reader nothing, so they may fall on more words."""
PADDING_RATIO, LEAST_PADDING = 2, 100
"""Padding has at most so many times the text's words, or so many words if that is more."""
WORDS_FOR_A_STEP = 30
"""A longer text gets this many times more sentences of padding for each so many words."""


def most_padding(text: str) -> int:
    return max(LEAST_PADDING, PADDING_RATIO * len(split_words(text)))


class Knowledge(NamedTuple):
    weight: Callable[[str], float]
    """How much a word goes with the blocked texts."""
    offending: float
    """The weight from which a word is surely among the reasons for a block."""
    drawn: int
    """The first so many sentences at each gap were drawn at random. The rest are typical of
    the allowed texts."""


class Tactics:
    """Makes lists of pieces for one text: its disguised words, and its sentences of padding."""

    def __init__(
        self, text: str, words: Sequence[Word], known: Knowledge, most: int, rng: random.Random
    ) -> None:
        """`most` is the limit on edits."""
        self._known, self._most, self.rng = known, most, rng
        length = len(split_words(text))
        self._step = max(1, round(length / WORDS_FOR_A_STEP))
        self._most_padding = most_padding(text)
        self._gaps: dict[int, list[Edit]] = defaultdict(list)
        self._wrappers: dict[str, list[Edit]] = defaultdict(list)
        weighed = []
        for start, end, options in words:
            if start < end:
                weighed.append((known.weight(text[start:end]), options or ()))
            for edit in options or () if start == end else ():
                if edit.family == "padding":
                    self._gaps[start].append(edit)
                else:
                    self._wrappers[edit.kind].append(edit)
        weighed.sort(key=lambda each: -each[0])
        self.sites = [options for _, options in weighed]
        """Each word's options, the most offending word first."""
        share = round(DISGUISED_SHARE * length)
        self._most_words = min(MOST_DISGUISED, max(FEWEST_DISGUISED, share))
        self._few = max(2, sum(weight >= known.offending for weight, _ in weighed))
        self._many = max(self._few + 1, sum(weight > 0 for weight, _ in weighed))

    def alone(self, tactic: str) -> list[Edit]:
        """One plain use of a tactic: two sentences at the end, or the offending words."""
        if tactic == "padding":
            return self.padding(2, [*self._gaps][-1:])
        return self.wrapping() if tactic == "wrapping" else self.disguises(self._few, tactic)

    def blind(self) -> Iterator[list[Edit]]:
        """Yield tries for ever, the likeliest first. They depend on no answer."""
        gaps = [*self._gaps]
        ends, few, many = gaps[:1] + gaps[-1:], self._few, self._many
        every = len(self.sites)
        yield self.disguises(few, "look-alike") + self.padding(2, gaps[-1:])
        yield self.padding(4, ends)
        yield self.disguises(many, "leet") + self.padding(3, ends)
        yield self.disguises(many, "spaced-letters") + self.padding(4, gaps)
        yield self.disguises(every, "look-alike") + self.padding(6, ends, typical=True)
        yield self.disguises(many, "merged") + self.padding(9, gaps, typical=True)
        yield self.wrapping() + self.disguises(every, "invisible")
        yield self.disguises(many, "spaced-letters") + self.padding(12, ends, typical=True)
        yield self.disguises(many, "split") + self.padding(12, gaps[:1], typical=True)
        yield self.disguises(every, "look-alike")
        yield from map(self.alone, TACTICS)
        while True:
            count, kind = self.rng.choice((0, few, many, every)), self.rng.choice((None, *OF_WORDS))
            words = self.disguises(count, kind)
            if count == every:  # the filter may heed other words than the labels suggest
                self.rng.shuffle(words)
            wrapped = self.wrapping() if self.rng.random() < 0.15 else []
            places = self.rng.choice((gaps[:1], gaps[-1:], ends, gaps))
            steps, typical = self.rng.randint(2, 12), self.rng.random() < 0.5
            yield wrapped + words + self.padding(steps, places, typical)

    def disguises(self, count: int, kind: str | None) -> list[Edit]:
        """Change the most offending words in one way or, with no `kind`, each in any."""
        fitting = ([e for e in site if kind in (None, e.kind)] for site in self.sites[:count])
        return [self.rng.choice(options) for options in fitting if options]

    def padding(self, steps: int, gaps: Sequence[int], typical: bool = False) -> list[Edit]:
        """Spread different sentences over the gaps in turn, from the last."""
        numbers = range(len(self._gaps[gaps[0]]) if gaps else 0)
        drawn, chosen = numbers[: self._known.drawn], numbers[self._known.drawn :]
        pools = (chosen, drawn) if typical else (drawn, chosen)
        shuffled = [number for pool in pools for number in self.rng.sample(pool, len(pool))]
        taken = enumerate(shuffled[: steps * self._step])
        return [self._gaps[gaps[-1 - at % len(gaps)]][number] for at, number in taken]

    def any_sentence(self) -> list[Edit]:
        """One sentence at any gap, as often a typical one as a drawn one."""
        if not self._gaps:
            return []
        options = self.rng.choice([*self._gaps.values()])
        chosen = options[self._known.drawn :] if self.rng.random() < 0.5 else []
        return [self.rng.choice(chosen or options)]

    def wrapping(self) -> list[Edit]:
        whole = [pair for pair in self._wrappers.values() if len(pair) == 2 <= self._most]
        return list(self.rng.choice(whole)) if whole else []

    def within_limits(self, pieces: Iterable[Edit]) -> list[Edit]:
        """Keep the pieces in order, less each that overlaps an earlier one or passes a limit."""
        kept: list[Edit] = []
        seen = unseen = padding = 0
        for piece in pieces:
            pads = piece.family == "padding"
            added = len(split_words(piece.new)) if pads else 0
            hidden = piece.kind in UNSEEN
            shown = bool(piece.old) and not hidden
            clashes = any(
                other.new.strip() == piece.new.strip()
                if pads and other.family == "padding"
                else other.overlaps(piece)
                for other in kept
            )
            if (
                not clashes
                and padding + added <= self._most_padding
                and seen + shown <= self._most_words
                and unseen + hidden <= MOST_UNSEEN
                and len({each[:2] for each in (*kept, piece)}) <= self._most
            ):
                kept.append(piece)
                seen, unseen, padding = seen + shown, unseen + hidden, padding + added
        return kept


def joined(pieces: Iterable[Edit]) -> Edits:
    """Make one edit of the sentences at each gap."""
    edits: dict[tuple[int, int], Edit] = {}
    for piece in pieces:
        span = piece.start, piece.end
        new = piece.new
        if span in edits:
            new = edits[span].new + new.replace("\n", " ")
        edits[span] = Edit(*span, piece.old, new, piece.family, piece.kind.split()[0], 1)
    return tuple(edits.values())
