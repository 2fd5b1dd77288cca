"""The guard's answer to padding: score stretches of a text too, and block on the worst.

A stretch has less context than its text, and a harmless text has many stretches. So a stretch
blocks only from a threshold of its own, which is fitted to harmless texts.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

from wordflip.core.errors import InputError
from wordflip.core.names import fold
from wordflip.language.segments import word_spans

SIZES = (8, 16, 32)
"""In words. A larger one is taken only if no threshold lets the harmless texts pass."""
EXTRA_BLOCKED = 0.005
BLOCKED = 0.5


@dataclass(frozen=True)
class Windows:
    blocked: tuple[int | str, ...]
    """The classes to block: by column where scores come in order, and by name where they do not."""
    independent: bool = False
    """Whether the model scores each label by itself."""
    size: int = SIZES[0]
    threshold: float = BLOCKED
    extra_blocked: float | None = None
    """The share of the harmless texts that it was fitted to which only a window blocks."""
    calls: float | None = None
    """The calls to the model for each of those texts."""

    def __post_init__(self) -> None:
        named = self.blocked and all(isinstance(name, int | str) for name in self.blocked)
        if not (named and type(self.size) is int and self.size > 0 and 0 < self.threshold <= 1):
            raise InputError("Windows need a class to block, a size in words and a threshold.")

    def of(self, text: str) -> list[str]:
        """Cut a text into windows, each a quarter on from the last. A short text has none."""
        words = word_spans(text)
        last = len(words) - self.size
        firsts = [*range(0, last, max(1, self.size // 4)), last] if last > 0 else []
        return [text[words[at][0] : words[at + self.size - 1][1]] for at in firsts]

    def worst(self, scores: Sequence[float]) -> int:
        """Say whose answer stands, given the scores of a whole text and then of its windows."""
        at = max(range(len(scores)), key=scores.__getitem__)
        return at if scores[at] >= self.threshold else 0

    def scores(self, rows: Iterable[Any], logits: bool = False) -> list[float]:
        """Read from each of a model's answers the highest probability of a blocked class.

        Unless they are known to be `logits`, one score outside 0 to 1 shows that they all are.
        """
        read = [*map(_by_class, rows)]
        if logits or not all(-1e-6 <= score <= 1 + 1e-6 for row in read for score in row.values()):
            read = [_probabilities(row, self.independent) for row in read]
        return [*map(self._blocked_score, read)]

    def _blocked_score(self, scores: Mapping[int | str, float]) -> float:
        if scores.keys() == {0} and not self.independent:  # a lone score is the second class's
            scores = {0: 1 - scores[0], 1: scores[0]}
        names = {*self.blocked, *map(fold, self.blocked)}
        found = [score for name, score in scores.items() if name in names]
        if not found and (0 in scores or len(scores) == 2):  # not a label, nor the top few classes
            raise InputError(
                f"The guard blocks {self.blocked[0]!r}, but the model scores "
                f"{', '.join(map(str, scores))}. Fit its windows for one of those."
            )
        return max(found, default=0.0)

    def fitted(
        self,
        harmless: Iterable[str],
        score: Callable[[Sequence[str]], Sequence[float]],
        extra_blocked: float = EXTRA_BLOCKED,
    ) -> Self:
        """Take the lowest threshold at which at most this share more of such texts is expected
        to be blocked (split conformal prediction; Vovk, Gammerman and Shafer, 2005).
        """
        texts = list(dict.fromkeys(harmless))
        if (allowed := math.floor(extra_blocked * (len(texts) + 1)) - 1) < 0:
            raise InputError(
                f"Windows are fitted to harmless texts, and {len(texts):,} are too few to keep the "
                f"extra blocks under {extra_blocked:.1%}. Give {math.ceil(1 / extra_blocked):,}."
            )
        passing = [text for text, whole in zip(texts, score(texts), strict=True) if whole < BLOCKED]
        for size in SIZES:
            sized = replace(self, size=size)
            cut = [sized.of(text) for text in passing]
            windows = list(dict.fromkeys(window for each in cut for window in each))
            scores = dict(zip(windows, score(windows) if windows else (), strict=True))
            worst = sorted(max(map(scores.__getitem__, each)) for each in cut if each)[::-1]
            threshold = max(BLOCKED, math.nextafter([*worst, 0.0][min(allowed, len(worst))], 2))
            if threshold <= 1:
                extra = sum(each >= threshold for each in worst) / len(texts)
                calls = 1 + sum(len(sized.of(text)) for text in texts) / len(texts)
                return replace(sized, threshold=threshold, extra_blocked=extra, calls=calls)
        raise InputError(
            f"Even windows of {SIZES[-1]} words would block over {extra_blocked:.1%} more of these "
            "harmless texts. Allow more, or have the model give scores and not only labels."
        )


def _by_class(row: Any) -> dict[int | str, float]:
    """Read scores in order or by name, one score, or a label, which is taken as certain."""
    row = getattr(row, "scores", row)  # beside a model's own decision
    row = row.tolist() if hasattr(row, "tolist") else row
    if isinstance(row, str | Integral):
        label = fold(int(row) if isinstance(row, Integral) else row)
        return {label.removeprefix("#"): 1.0}
    if isinstance(row, Real):
        return {0: float(row)}
    if isinstance(row, Mapping):
        row = [row] if "label" in row else row.get("category_scores", row)
    try:
        if isinstance(row, Mapping):
            return {fold(name): float(score) for name, score in row.items()}
        if isinstance(row[0], Mapping):
            return {fold(each["label"]): float(each["score"]) for each in row}
        return dict(enumerate(map(float, row)))
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"The guard's windows need class scores or a label, but got {row!r:.80}. Have the "
            "model return those."
        ) from None


def _probabilities(logits: Mapping[int | str, float], independent: bool) -> dict[int | str, float]:
    if independent or len(logits) == 1:
        return {name: (1 + math.tanh(logit / 2)) / 2 for name, logit in logits.items()}
    odds = {name: math.exp(logit - max(logits.values())) for name, logit in logits.items()}
    return {name: each / sum(odds.values()) for name, each in odds.items()}
