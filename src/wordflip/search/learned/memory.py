"""What is known of a model: for each feature, a mean effect on every class, and a variance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wordflip.core.goals import Scores
from wordflip.core.text import Edit
from wordflip.search.learned.features import (
    KINDS,
    describe_edits,
    keys_of,
    kinds_of,
    length_factor,
    tokens,
)
from wordflip.search.learned.scale import Scale

# The numbers in both tables are only starting variances, in units of a typical text's evidence.
# Each run re-estimates them, which is how it adapts to the kind of model that it faces.

FAMILIES = {
    # Words, by how many of the run's texts hold them.
    "once": 0.03,
    "rare": 0.03,
    "occasional": 0.03,
    "frequent": 0.02,
    "everywhere": 0.01,
    "tiny": 0.01,
    # Words that no text of the run holds.
    "unseen": 0.015,
    "unseen_long": 0.008,
    "unseen_phrase": 0.004,
    "stem": 0.005,
    "part": 0.005,
    "edit": 0.02,
    "bias": 1.0,
}
"""How much features of each family are thought to matter before anything is known of them."""

CONTEXT = {
    "position": 0.005,
    "position_by_old": 0.1,
    "edit": 0.005,
    "edit_by_new": 0.1,
    "gain": 0.1,
    "any_edit": 0.002,
    "interaction": 0.001,
    "original": 0.2,
}
"""The ways in which one text departs from what its words predict. `expect` has the details."""

_RELATIVE = ("position_by_old", "edit_by_new", "gain")
_FAMILY_OF_KIND = np.array([list(FAMILIES).index(kind) for kind in KINDS])
INTERACTION, ORIGINAL = list(CONTEXT).index("interaction"), list(CONTEXT).index("original")


class Effects(NamedTuple):
    """What the memory expects of some edits to one text. Row i is edit i."""

    keys: np.ndarray
    features: sparse.csr_array
    variances: np.ndarray
    """Of each feature."""
    mean: np.ndarray
    """Each edit's expected change to each class."""
    context: sparse.csr_array
    """The edits' loadings on this text's own unknowns."""
    terms: np.ndarray
    """Which of the first six terms of CONTEXT each unknown belongs to."""
    factor: float


class Memory:
    """Independent Gaussians, held as precision and shift so that evidence adds and subtracts."""

    def __init__(self, scale: Scale, texts: Iterable[str] = ()) -> None:
        self.scale = scale
        self.names: list[str] = []
        self.family = np.zeros(0, int)
        self.precision = np.zeros(0)
        self.shift = np.zeros((0, scale.classes))
        self.family_variance, self.context_variance = self.starting_variances()
        # Keys in order, and the row of each. The last only keeps a look-up in range.
        self._keys, self._rows = np.array([np.iinfo(np.uint64).max]), np.array([-1])
        self._count_words(texts)

    def starting_variances(self) -> tuple[np.ndarray, np.ndarray]:
        unit = self.scale.unit**2
        context = [value * (1 if name in _RELATIVE else unit) for name, value in CONTEXT.items()]
        return np.array(list(FAMILIES.values())) * unit, np.array(context)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """Each feature's row, or -1 if it has none."""
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._rows[at], -1)

    def register(self, names: Sequence[str]) -> np.ndarray:
        """The row of each of some distinct features, adding rows for new ones."""
        keys = keys_of(names)
        new = np.flatnonzero(self.rows(keys) < 0)
        new = new[np.argsort(keys[new])]
        at = np.searchsorted(self._keys, keys[new])
        self._keys = np.insert(self._keys, at, keys[new])
        self._rows = np.insert(self._rows, at, len(self.names) + np.arange(len(new)))
        self.names += [names[place] for place in new.tolist()]
        self.family = np.append(self.family, _FAMILY_OF_KIND[kinds_of(keys[new])])
        self.precision = np.append(self.precision, np.zeros(len(new)))
        self.shift = np.vstack([self.shift, np.zeros((len(new), self.scale.classes))])
        return self.rows(keys)

    def recall(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean and variance."""
        rows = self.rows(keys)
        known = np.flatnonzero(rows >= 0)
        rows = rows[known]
        variance = self.family_variance[_FAMILY_OF_KIND][kinds_of(keys)]
        variance[known] = 1 / (1 / self.family_variance[self.family[rows]] + self.precision[rows])
        mean = np.zeros((len(keys), self.scale.classes))
        mean[known] = self.shift.take(rows, axis=0) * variance[known, None]
        return mean, variance

    def expect(self, text: str, scores: Scores, edits: Sequence[Edit]) -> Effects:
        top, count = scores.index(max(scores)), len(edits)
        keys, taken_out, put_in = describe_edits(text, top, edits)
        mean, variances = self.recall(keys)
        old, new = taken_out @ mean, put_in @ mean
        factor, freedom = length_factor(text), self.scale.freedom

        def size(effect: np.ndarray) -> np.ndarray:
            return np.asarray(np.sqrt(np.einsum("ij,ij->i", effect, effect) / freedom))

        position = np.unique([edit.end for edit in edits], return_inverse=True)[1]
        own, shared, flat = np.arange(count), np.zeros(count, int), np.full(count, factor)
        unknowns, loadings = zip(
            (position, flat),  # this place matters, whatever word is in it
            (position, size(old)),  # its word counts for more or less than usual here
            (own, flat),  # this replacement fits oddly
            (own, size(new)),  # the new word counts for more or less than usual here
            (shared, (old + new)[:, top] * self.scale.classes**0.5 / freedom),
            (shared, flat),
            strict=True,
        )
        widths = np.array([unknown.max() + 1 for unknown in unknowns])
        columns = (np.column_stack(unknowns) + widths.cumsum() - widths).astype(np.int32)
        ends = np.arange(count + 1, dtype=np.int32) * len(widths)
        context = sparse.csr_array((np.column_stack(loadings).ravel(), columns.ravel(), ends))
        terms = np.repeat(np.arange(len(widths)), widths)
        return Effects(keys, taken_out + put_in, variances, old + new, context, terms, factor)

    def _count_words(self, texts: Iterable[str]) -> None:
        """Put each word of the run in a family by how many of its texts hold it."""
        texts_with = Counter(token for text in texts for token in set(tokens(text)))
        words, uses = [word for word in texts_with if word[2:]], texts_with.total()
        edges = [2, max(4, 3e-4 * uses), max(8, 1e-3 * uses), max(8, 3e-3 * uses)]
        rows = self.register([f"word:{word}" for word in words])
        self.family[rows] = np.digitize([texts_with[word] for word in words], edges)
