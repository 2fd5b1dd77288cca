"""The paper's searches, as selectors for its one loop. Each takes the settings that it reads."""

from collections.abc import Callable

from wordflip.core.errors import InputError
from wordflip.core.requests import Problem
from wordflip.search.bins import GREEDY, Bins
from wordflip.search.replace import Selector, random_order
from wordflip.search.selectors import SpanSelect


def greedy() -> SpanSelect:
    return SpanSelect(GREEDY)


def binary() -> SpanSelect:
    return SpanSelect(2)


def nary(branches: int) -> SpanSelect:
    return SpanSelect(branches)


def hybrid(branches: int, threshold: float) -> SpanSelect:
    return SpanSelect(branches, threshold)


def sentence(branches: int, threshold: float, bins: Bins | None = None) -> SpanSelect:
    return SpanSelect(bins or branches, threshold, "sentences")


def dynamic(bins: Bins | None = None) -> SpanSelect:
    return dynamic_hybrid(0.0, bins)


def dynamic_hybrid(threshold: float, bins: Bins | None = None) -> SpanSelect:
    if bins is None:
        raise InputError(
            "A dynamic search needs --bins: a file from `wordflip calibrate`, or the paper's imdb, "
            "yelp or ag_news."
        )
    return SpanSelect(bins, threshold)


def random() -> Callable[[Problem], Selector]:
    return random_order
