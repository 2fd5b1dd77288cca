import pytest

from wordflip.candidates.base import Ask
from wordflip.core.options import AttackOptions
from wordflip.runner.parts import build_candidates

MLM = "distilbert/distilbert-base-uncased"

SYNONYMS = {
    "good": ["fine", "excellent", "very fine"],
    "great": ["grand"],
    "best": ["finest"],
    "bad": ["poor"],
    "awful": ["dire"],
    "dull": ["flat", "uninspired"],
    "boring": ["tedious"],
    "weak": ["frail"],
    "funny": ["comic"],
    "clever": ["astute"],
    "thin": ["slight"],
    "charming": ["winsome"],
    "lovely": ["pretty"],
    "enjoy": ["relish"],
    "film": ["movie"],
    "plot": ["story line"],
    "worn": ["used"],
    "cafe": ["diner"],
    "didn": ["fragment"],
    "br": ["fragment"],
    "amp": ["fragment"],
}


@pytest.fixture(scope="session")
def choose():
    """From a source's name to the options that select it."""

    def options(name):
        if name in ("mlm", "natural-mlm"):
            pytest.importorskip("transformers")
            return {"candidates": name, "mlm_model": MLM}
        return {"candidates": {"list": SYNONYMS, "function": SYNONYMS.get}.get(name, name)}

    return options


@pytest.fixture(scope="session")
def offered(choose):
    """Every edit that a source offers in a text, grouped by word."""

    def by_word(name, text, **options):
        source = build_candidates(AttackOptions(**choose(name), **options))
        words = source.words(text)
        if words and words[0].options is None:
            return source.suggest([Ask(text, word, ()) for word in words])
        return [word.options for word in words]

    return by_word
