"""The victim that every transformer becomes, whichever way its scores are read."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

import torch

from wordflip.core.text import Example, ModelInput
from wordflip.victims.base import Victim, VictimInfo
from wordflip.victims.hf.batching import Budget, Scorer
from wordflip.victims.hf.encoding import Encoding, Tokens

NOISE = {torch.float32: 1e-3, torch.float16: 0.125, torch.bfloat16: 1.0}
"""How far batching and rounding can move the margin between two classes.

GPT-Neo's moved by 0.8 in bfloat16, far more than DistilBERT's. float16 has three more bits.
"""

_PROBES = ("It is a fine day for it.", "It is not.", "It is a fine day.")
_UNLIKELY = math.log(0.01)


class Reading(Protocol):
    """A way to get class scores out of a model."""

    labels: tuple[str, ...]
    multi_label: bool
    answers_in_words: bool
    """The scores are then log-probabilities among all that the model could say."""
    identity: tuple[object, ...]

    @property
    def encoding(self) -> Encoding: ...

    def padded(self, model: Any, budget: Budget, equal_lengths: bool = False) -> Scorer:
        """Through the library's own forward pass."""

    def unpadded(self, model: Any, budget: Budget) -> Scorer | None:
        """Through a shorter way to the same scores, if the model has one."""


def fastest(reading: Reading, model: Any, budget: Budget, shortcuts: bool) -> tuple[Scorer, str]:
    """The quickest scorer that matches the model's own scores for single texts, and its name.

    The check is what lets a shortcut rely on the library's layers, and lets padding be used on
    families that nobody has tried: one that fails is slower, but never wrong.
    """
    rows = reading.encoding([reading.encoding.sample(text) for text in _PROBES])
    careful = reading.padded(model, budget, equal_lengths=True)
    expected = torch.cat([careful([row]) for row in rows])
    ways = {"unpadded": reading.unpadded} if shortcuts else {}
    for name, build in (ways | {"padded": reading.padded}).items():
        with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            scorer = build(model, budget)
            tolerance = NOISE.get(model.dtype, NOISE[torch.float32])
            if scorer and (scorer(rows).float().cpu() - expected).abs().max() <= tolerance:
                return scorer, name
    return careful, "equal lengths"


class TransformerVictim(Victim):
    def __init__(
        self,
        info: VictimInfo,
        reading: Reading,
        budget: Budget,
        scorer: Scorer,
        exact: Scorer,
        method: str,
    ) -> None:
        self.info = info
        self.method = method
        """How batches are run: unpadded, padded, or equal lengths."""
        self._reading, self._budget = reading, budget
        self._scorer, self._exact = scorer, exact
        self._scored = self._off_topic = 0

    @torch.inference_mode()
    def score(self, texts: Sequence[ModelInput]) -> object:
        rows = self._reading.encoding(texts)
        # Texts that differ only in case, spacing or an unread tail can be the same tokens.
        distinct = {row: at for at, row in enumerate(dict.fromkeys(rows))}
        scores = self._within_memory(list(distinct))[[distinct[row] for row in rows]]
        if self._reading.answers_in_words:
            self._scored += len(scores)
            self._off_topic += int((scores.logsumexp(1) < _UNLIKELY).sum())
        return scores.numpy()

    @torch.inference_mode()
    def rescore(self, text: ModelInput) -> object:
        return self._exact(self._reading.encoding([text])).numpy()

    def readable(self, example: Example) -> int:
        return self._reading.encoding.readable(example)

    def warnings(self) -> Sequence[str]:
        if self._off_topic <= self._scored / 2:
            return ()
        return (
            "For most texts the model gives all the label words together under 1% probability, "
            "so it is not answering the question. Change --prompt or --label-words.",
        )

    def _within_memory(self, rows: Sequence[Tokens]) -> torch.Tensor:
        while True:
            try:
                return self._scorer(rows).float().cpu()
            except RuntimeError as error:
                short = "out of memory" in str(error) or "allocate memory" in str(error)
                if not (short and self._budget.halve(max(len(row.ids) for row in rows))):
                    raise
