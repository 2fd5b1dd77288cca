"""What is believed of one text's edits: the memory's view, corrected by each answer."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from wordflip.core.goals import Scores
from wordflip.core.text import Edit
from wordflip.search.learned.explained import terms_for, with_room
from wordflip.search.learned.memory import INTERACTION, Memory
from wordflip.search.learned.tuning import TUNING


class Belief:
    """A Gaussian over the effects of all edits, where a set's effect is the sum of its members'.

    Effects add up only roughly, and best over few edits. So each set is read, and foreseen, as
    a change to the most similar set that has been scored. A Kalman update shares that change
    out among the edits that differ. The covariance is never formed: it is
    `loadings @ loadings.T`, less one rank-one term per answer.
    """

    def __init__(self, memory: Memory, text: str, scores: Scores, edits: Sequence[Edit]) -> None:
        effects = memory.expect(text, scores, edits)
        variances = np.append(effects.variances, memory.context_variance[effects.terms])
        loadings = sparse.hstack([effects.features, effects.context], format="csr")
        loadings.data *= np.sqrt(variances).take(loadings.indices)
        self._loadings, self._explained = loadings, terms_for(loadings)
        self._scale = memory.scale
        self._noise = memory.context_variance[INTERACTION] * effects.factor**2
        self._variance = np.add.reduceat(loadings.data**2, loadings.indptr[:-1])
        # One row for each scored set, of which the original text is the first.
        self._points, self._sizes = [memory.scale.point(scores)], [0]
        self._sets = np.zeros((8, -(-len(edits) // 8)), np.uint8)  # a bit for each edit
        self._surprise = 0.0
        self.mean = effects.mean
        """Each edit's effect on each class."""

    def observe(self, chosen: Sequence[int], scores: Scores) -> None:
        row, point = len(self._points), self._scale.point(scores)
        nearest = self._nearest(np.array(chosen), np.ones((1, len(chosen))))[0]
        members = np.zeros(len(self.mean), bool)
        members[chosen] = True
        self._sets = with_room(self._sets, row)
        self._sets[row] = np.packbits(members, bitorder="little")
        change = members.astype(float) - self._in_any([nearest])
        moved = np.flatnonzero(change)
        covariance, variance = self._explained.add(change, moved, self._noise * len(moved))
        error = point - self._points[nearest] - change[moved] @ self.mean[moved]
        self.mean = self.mean + np.outer(covariance / variance, error)
        self._variance = np.maximum(self._variance - covariance**2 / variance, 1e-12)
        self._points.append(point)
        self._sizes.append(len(chosen))
        self._surprise += error @ error / variance / self._scale.freedom

    def spread(self) -> np.ndarray:
        """The standard deviation of each edit's effect on any one class."""
        return np.asarray(np.sqrt(self._variance * self._noise_ratio()))

    def foresee(self, edits: np.ndarray, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected point, and its spread, for each row of ones and zeros over `edits`."""
        nearest = self._nearest(edits, sets)
        moved = np.union1d(edits, np.flatnonzero(self._in_any(np.unique(nearest))))
        changes = -_bits(self._sets[nearest], moved).astype(float, order="C")
        changes[:, np.searchsorted(moved, edits)] += sets
        loadings = self._loadings[moved]
        used, columns = np.unique(loadings.indices, return_inverse=True)
        arrays = loadings.data, columns, loadings.indptr
        reach = sparse.csc_array(arrays, shape=(len(used), len(moved))) @ changes.T
        prior = np.einsum("ij,ij->j", reach, reach)
        variance = np.maximum(prior - (self._explained.times(moved, changes) ** 2).sum(axis=0), 0)
        variance += self._noise * abs(changes).sum(axis=1).clip(1)
        points = np.array(self._points)[nearest] + changes @ self.mean[moved]
        return points, np.sqrt(variance * self._noise_ratio())

    def _nearest(self, edits: np.ndarray, sets: np.ndarray) -> np.ndarray:
        """For each of `sets`, the scored set that differs from it in the fewest edits."""
        shared = sets @ _bits(self._sets[: len(self._sizes)], edits).T
        return np.asarray(np.argmin(np.array(self._sizes) - 2 * shared, axis=1))

    def _in_any(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """For each edit, 1 if one of these scored sets holds it."""
        packed = np.bitwise_or.reduce(self._sets[rows], axis=0)
        return np.unpackbits(packed, count=len(self.mean), bitorder="little")

    def _noise_ratio(self) -> float:
        """Widens every spread where this text keeps surprising us, and narrows it otherwise."""
        return (TUNING.noise_prior_queries + self._surprise) / (
            TUNING.noise_prior_queries + len(self._points) - 1
        )


def _bits(sets: np.ndarray, edits: np.ndarray) -> np.ndarray:
    return np.asarray(sets[:, edits >> 3] >> (edits & 7).astype(np.uint8) & 1)
