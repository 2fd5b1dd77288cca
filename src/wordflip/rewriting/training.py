"""Rewrites labelled rows to train on, so that a model learns other words for each class.

Each class's rows are rewritten without its usual words, as crowd workers were made to write by
Larson et al. (EMNLP 2020). A few rows that hold those words between them bring in most of the
new vocabulary, so the cost grows with the classes and not with the rows.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from wordflip.core.text import Edit, render
from wordflip.rewriting.base import Request, Variant
from wordflip.rewriting.rewriter import Progress, Rewriter
from wordflip.rewriting.words import avoidable

TEXTS = 280
"""Rewritten in all, unless a class would get fewer than `FEWEST_OF_A_CLASS`."""
FEWEST_OF_A_CLASS, MOST_OF_A_CLASS = 4, 1 / 3
"""The latter is a share of its rows, so that a small class is not mostly a model's writing."""
CANDIDATES = 500
"""The rows of a class that are read."""
AVOIDED = 3
FADING = 0.3
"""The factor on a word's worth, each time that a chosen row does without it."""
FIXED_COST = 8
"""Of a rewrite, in words."""


class _Passage(NamedTuple):
    row: int
    start: int
    text: str
    words: Sequence[str]


def training_rewrites(
    rewriter: Rewriter,
    texts: Sequence[str],
    labels: Sequence[Hashable],
    progress: Progress = lambda *_: None,
    most_texts: int = TEXTS,
) -> list[list[str]]:
    """Return each row's rewritten texts, which keep its label. Most rows get none.

    `rewriter.tally` then has the cost. A function or a file is asked for every row.
    """
    by_class = defaultdict(list)
    for row, label in enumerate(labels):
        by_class[label].append(row)
    limit = CANDIDATES if rewriter.writer.is_model else None
    passages = {
        label: [each for row in rows[:limit] for each in _passages(rewriter, row, texts[row])]
        for label, rows in by_class.items()
    }
    overall = Counter(word for own in passages.values() for each in own for word in each.words)
    chosen: list[tuple[_Passage, tuple[str, ...]]] = []
    for label, own in passages.items():
        most = max(FEWEST_OF_A_CLASS, most_texts // len(by_class))
        most = min(most, max(1, round(MOST_OF_A_CLASS * len(by_class[label]))))
        chosen += _most_telling(own, overall, most if rewriter.writer.is_model else None)
    rewriter.learn_classes(zip(texts, labels, strict=True))
    requests = [Request(each.text, _variants(avoid)) for each, avoid in chosen]
    own_labels = [labels[each.row] for each, _ in chosen]
    rewrites = rewriter.rewrite(requests, own_labels, progress, same_meaning=False)
    found: list[list[str]] = [[] for _ in texts]
    for ((row, shift, *_), _), own_rewrites in zip(chosen, rewrites, strict=True):
        for (start, end, old, new), _ in own_rewrites:
            found[row].append(render(texts[row], [Edit(shift + start, shift + end, old, new)]))
    return found


def _passages(rewriter: Rewriter, row: int, text: str) -> Iterator[_Passage]:
    language = rewriter.detector(text)
    for start, end in rewriter.writer.passages(text, language):
        words = [term.key for term in avoidable(text[start:end], language)]
        yield _Passage(row, start, text[start:end], words)


def _most_telling(
    passages: Sequence[_Passage], overall: Counter[str], most: int | None
) -> Iterator[tuple[_Passage, tuple[str, ...]]]:
    """Choose short passages with the words that are common in their class, and rare elsewhere."""
    counts = Counter(word for each in passages for word in each.words)
    worth = {word: count**2 / overall[word] for word, count in counts.items()}

    def telling(passage: _Passage) -> tuple[str, ...]:
        return tuple(sorted(passage.words, key=lambda word: -worth[word])[:AVOIDED])

    def value(passage: _Passage) -> float:
        gain = sum(float(worth[word] ** 0.5) for word in telling(passage))
        return gain / (FIXED_COST + len(passage.text.split()))

    if most is None:
        yield from ((each, telling(each)) for each in passages)
        return
    left = {each.text: each for each in sorted(passages, key=lambda p: p.text) if each.words}
    for _ in range(min(most, len(left))):
        best = left.pop(max(left.values(), key=value).text)
        yield best, (avoided := telling(best))
        for word in avoided:
            worth[word] *= FADING


def _variants(avoid: tuple[str, ...]) -> tuple[Variant, ...]:
    sampled = Variant(avoid=avoid[:2], sample=1), Variant("indirect", avoid[:2], sample=1)
    return Variant(avoid=avoid[:1]), Variant(avoid=avoid), *sampled
