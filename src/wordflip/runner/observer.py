"""What a run tells whoever shows its progress."""

from collections.abc import Sequence

from wordflip.core.results import Result


class Observer:
    """Hears how a run is going. This one does nothing."""

    def scoring(self, done: int, total: int) -> None:
        """That many original texts have been scored."""

    def attacking(self, finished: Sequence[Result], total: int) -> None:
        """The attack starts, with these results kept from before."""

    def finished(self, result: Result) -> None:
        """One more example is finished and saved."""

    def following_up(self, title: str, done: int, total: int) -> None:
        """That many queries of a step after the attack have been answered."""
