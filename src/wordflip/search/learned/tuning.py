"""Every constant that tunes the learned search."""

from dataclasses import dataclass
from typing import NamedTuple


class Effort(NamedTuple):
    patience: float
    """Scales how long the search goes on without getting nearer a flip."""
    worth_a_query: float
    """The edits that a query must be expected to save, in a text of 20 words."""
    misses: float
    """Scales how many such queries may fail in a row. Zero gives nothing back."""


EFFORTS = (
    Effort(1.0, 1.0, 0),
    Effort(1.0, 0.4, 3),
    Effort(1.0, 0.19, 6),
    Effort(2.0, 0.03, 10),
    Effort(3.0, 0.0003, 24),
)


@dataclass(frozen=True)
class Tuning:
    optimism: float = 1.1
    """An edit is valued this many standard deviations above its mean, so new ones get a turn."""
    jitter: float = 0.25
    """Standard deviations of chance added to that, so that the search does not circle."""
    surprise_share: float = 0.7
    """Where one edit of a word did something unexpected, its untried edits may do so too: their
    spread grows by this share of the surprise, which fades as more of them are tried."""
    first_step: float = 1 / 5
    """The most edits in the first query, as a share of the text's words."""
    least_step: int = 2
    step_growth: float = 1.5
    step_shrinkage: float = 0.8
    small_loss: float = 0.03
    """A loss under this share of the way left, or no change at all, calls for a bolder step too."""
    overshoot: float = 0.05
    """Aim past the boundary by this share of the way: a near miss costs a whole query."""
    progress: float = 0.85
    """Getting down to this share of the distance renews the search's patience."""
    many_edits: int = 350
    """Past this many edits on offer, patience stretches in proportion. A long text can take dozens
    of edits before its score stirs."""
    most_stretch: float = 3
    rival_classes: int = 4
    """The runners-up that an untargeted attack considers."""

    odds_freedom: int = 4
    """Of the Student's t that gives the odds of a smaller flip. A Gaussian is too sure."""
    bar_doubling_queries: int = 15
    """What a query must save rises as a text uses them up: there the belief promises too much."""
    most_bar_rise: float = 1.6
    sizes_weighed: int = 12

    largest_wave: int = 64
    originals_per_block: int = 100
    most_originals: int = 2000
    most_trials: int = 120
    """Of one lesson. A longer one is thinned evenly."""
    lessons_kept: int = 300
    """Older lessons stay in the memory, but are not redone."""
    largest_effect: float = 30
    """In units of a typical text's evidence. A model that jumps, as a keyword rule does, fits no
    sum of effects, and with no bound on its jumps and on the variances the fit runs away."""
    most_growth: float = 300
    """Of a variance over its starting value."""
    largest_dense: int = 20_000
    """The most cells in a block that is faster to solve as a plain array."""
    noise_prior_queries: float = 2.0
    """A text is taken to be as noisy as others until more queries than this say otherwise."""
    headroom: float = 1.05
    """A saturated model's ceiling, over the highest logit seen."""
    enough_texts: int = 10
    """With fewer originals than this, their spread says little about the model."""
    drift: float = 0.1
    """The share of a stored feature's variance that is reopened: the model may have changed."""


TUNING = Tuning()
