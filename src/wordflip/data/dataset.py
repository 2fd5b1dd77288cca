"""The examples of a run, wherever they came from."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordflip.core.errors import InputError
from wordflip.core.text import Example


@dataclass(frozen=True)
class Dataset:
    name: str
    examples: Sequence[Example]
    """Either all have labels or none has."""
    class_names: tuple[str, ...] | None = None
    """What the data's whole-number labels stand for, where the source says."""

    def select(self, first: int | None, sample: int | None, seed: int) -> "Dataset":
        """The first rows, or a seeded sample in file order. Ids stay those of the file."""
        if first is not None and sample is not None:
            raise InputError("Give --first or --sample, not both.")
        if sample is None or sample >= len(self.examples):
            return replace(self, examples=self.examples[:first])
        rows = sorted(random.Random(seed).sample(range(len(self.examples)), sample))
        return replace(self, examples=[self.examples[row] for row in rows])

    def digest(self) -> str:
        """Of the content alone, so that the same rows in another file format match."""
        digest = hashlib.sha256()
        for e in self.examples:
            digest.update(json.dumps([e.id, e.text, e.label, e.pair, e.pair_first]).encode())
        return digest.hexdigest()[:16]
