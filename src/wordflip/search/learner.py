"""How a search that learns across examples plugs into a run."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from wordflip.core.goals import Scores
from wordflip.core.requests import Search
from wordflip.core.text import Edits


class Lesson(NamedTuple):
    """One finished example: every counted query, as its edits and the scores that came back."""

    text: str
    scores: Scores
    trials: Sequence[tuple[Edits, Scores]]


@runtime_checkable
class Learner(Protocol):
    """Takes a run in waves. Its state depends only on the calls made, in the order made."""

    def begin(self, originals: Sequence[tuple[str, Scores]], independent: bool) -> None:
        """See every original text's scores. `independent` marks a multi-label model."""

    def wave_sizes(self, examples: int) -> list[int]:
        """How to cut that many examples into waves."""

    def search(self) -> Search:
        """The search for the next wave. It must not change while the wave runs."""

    def learn(self, lessons: Sequence[Lesson]) -> None:
        """Take in a finished wave, in id order."""

    def export(self) -> bytes:
        """What a later run can start from."""
