"""Draws the edits that make a row a case of a family or a rule, for audits and suites alike."""

import random
from collections.abc import Iterator, Sequence

from wordflip.candidates.base import Ask, ContextualSource
from wordflip.core.text import Edit, Edits, Example
from wordflip.engine.attempt import selectable
from wordflip.engine.scheduler import Engine
from wordflip.runner.filters import knowledge_of
from wordflip.search.evading.tactics import Tactics, joined


def seeded_rng(seed: int, *what: object) -> random.Random:
    """Return a random generator that depends only on the seed and on what it is for."""
    return random.Random(repr((seed, *what)))


def shuffled_edits(engine: Engine, example: Example, rng: random.Random) -> Iterator[Edit]:
    """Yield the edits on offer for a row. The first that fits a rule is a random case of it.

    A place is drawn first and then an edit there, so a word with many typos counts once.
    """
    sites = [list(options) for options in _options(engine, example)]
    rng.shuffle(sites)
    for options in sites:
        rng.shuffle(options)
        yield from options


def tactic_edits(engine: Engine, example: Example, tactic: str, seed: int) -> Edits:
    """Return the edits of one plain use of a sender's tactic. There are none if it does not fit."""
    assert engine.rules.evading is not None
    (rules, _, sender), text = engine.rules.evading, example.text
    limits, readable = rules.constraints.on(text), engine.gateway.victim.readable(example)
    words = selectable(rules.candidates.words(text), limits, readable)
    rng = seeded_rng(seed, text, tactic)
    tactics = Tactics(text, words, knowledge_of(sender), limits.max_edits, rng)
    return joined(tactics.within_limits(tactics.alone(tactic)))


def _options(engine: Engine, example: Example) -> Sequence[Sequence[Edit]]:
    rules, text = engine.rules, example.text
    source, limits = rules.candidates, rules.constraints.on(text)
    readable = engine.gateway.victim.readable(example)
    words = selectable(source.words(text), limits, readable, example.pair)
    found = [word.options for word in words if word.options]
    asks = [Ask(text, word, ()) for word in words if word.options is None]
    if asks and isinstance(source, ContextualSource):
        found += map(limits.permitted, source.suggest(asks))
    return found
