"""Whether a rewrite has drifted to another class, by the user's own labelled rows.

"How much is my bill?" and "When is my bill due?" are close to any model of meaning. Only the
labels show that they are two requests.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from zlib import crc32

import numpy as np

from wordflip.judge.paraphrase import LONGEST, bare

ROWS_FOR_A_CLASS, MOST_ROWS = 30, 1500
NEIGHBOURS = 3
"""A text's nearness to a class is its mean cosine with so many of the class's nearest rows."""
SLACK = 0.03
"""How much of its lead a rewrite must lose, so that chance alone does not refuse it."""


class Drift:
    def __init__(
        self, rows: Iterable[tuple[str, Hashable]], vectors: Callable[[Sequence[str]], np.ndarray]
    ) -> None:
        by_class = defaultdict(set)
        for text, label in rows:
            by_class[label].add(bare(" ".join(text.split(maxsplit=LONGEST)[:LONGEST])))
        most = max(NEIGHBOURS + 1, min(ROWS_FOR_A_CLASS, MOST_ROWS // max(1, len(by_class))))
        # Drawn by a hash, so that the same rows stand for a class in any order of the file.
        self._texts = {
            label: sorted(texts, key=lambda text: (crc32(text.encode()), text))[:most]
            for label, texts in by_class.items()
            if len(texts) > 1
        }
        self._vectors = vectors

    @cached_property
    def _classes(self) -> dict[Hashable, np.ndarray]:
        vectors = iter(self._vectors([text for texts in self._texts.values() for text in texts]))
        return {label: np.array([next(vectors) for _ in own]) for label, own in self._texts.items()}

    def has_drifted(self, old: str, new: str, label: Hashable) -> bool:
        """Tell whether `new` is nearer to another class, and clearly more so than `old` is."""
        if label not in self._texts or len(self._texts) < 2:
            return False
        pair, nearness = self._vectors([bare(old), bare(new)]), {}
        for each, vectors in self._classes.items():
            others = [text != bare(old) for text in self._texts[each]]
            nearness[each] = np.sort(pair @ vectors[others].T)[:, -NEIGHBOURS:].mean(axis=1)
        own = nearness.pop(label)
        before, after = own - np.max([*nearness.values()], axis=0)
        return bool(after < 0 and after < before - SLACK)
