"""Any Python function from a list of texts to rows of class scores."""

from collections.abc import Callable, Sequence
from typing import Any

from wordflip.core.text import ModelInput
from wordflip.victims.base import Victim, VictimInfo


class FunctionVictim(Victim):
    def __init__(
        self, function: Callable[[list[Any]], object], name: str, fingerprint: str
    ) -> None:
        self._function = function
        self.info = VictimInfo(name=name, fingerprint=fingerprint)

    def score(self, texts: Sequence[ModelInput]) -> object:
        return self._function(list(texts))
