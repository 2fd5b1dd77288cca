"""What a run's rewrites cost, and what became of them."""

from dataclasses import dataclass


@dataclass
class RewriteTally:
    rewriter: str
    judge: str = "none"
    """`model`, `rules` or `none`."""
    texts: int = 0
    texts_with_rewrites: int = 0
    texts_sent: int = 0
    """To the rewriter. The others came from the cache, or had nothing that it could take."""
    tokens: int = 0
    """Read and written, where a server reports them."""
    seconds: float = 0.0
    """Spent on writing and judging."""
    accepted: int = 0
    dropped: int = 0
    """Refusals, echoes, chatter and repeats."""
    refused: int = 0
    """By the judge."""
    drifted: int = 0
    """To another class."""
    queries: int = 0
    """The victim's, to learn what to aim at."""
