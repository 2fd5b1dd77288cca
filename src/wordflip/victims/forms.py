"""Models that may be called in more than one way, and how the right way is found."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Protocol

from wordflip.core.text import ModelInput
from wordflip.victims.base import Victim


class Refused(Exception):
    """The server will not take these texts. The gateway halves the batch to find out which."""

    def __init__(self, reason: str, reply: str = "") -> None:
        super().__init__(reason)
        self.reply = reply
        """The server's whole answer. Never shown: it may echo a key."""


class TooLarge(Refused, MemoryError):
    """The gateway keeps to smaller batches from here on, as it does when memory runs out."""

    def __init__(self, reason: str, limit: int | None = None) -> None:
        super().__init__(reason)
        self.limit = limit


class NoAnswer(Refused):
    """The model took the request, but named no class."""


class Trials(Protocol):
    """A victim's first calls. They go through the gateway, so that each text is counted."""

    @property
    def batch(self) -> Sequence[ModelInput]:
        """The first batch that the run needs."""

    @property
    def samples(self) -> Sequence[ModelInput]:
        """One or two texts that are unlikely to be at fault themselves."""

    @property
    def resumed(self) -> bool:
        """The model has scored the first sample before, so one wrong answer may be a text's."""

    def ask(self, texts: Sequence[ModelInput], patient: bool = False) -> BaseException | None:
        """Call `score`, and say what went wrong. Only a patient call is retried after a 500."""


class Adapting(Victim):
    """Finds out, from its first calls, in which form its model takes texts."""

    settled = False
    one_text = False
    """Each call takes a single text."""

    @abstractmethod
    def settle(self, trials: Trials) -> None:
        """Return in the form that works, or raise an error that says what was tried."""
