"""A sender's search for a way past a filter.

Its first tries read no score, and nothing is carried from one text to the next. So a flip among
them is one that a sender reaches who sees only whether a text was blocked. Later tries vary the
best so far, and are chosen by Bayesian linear regression on the scores (an upper confidence bound).
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wordflip.core.filters import USUAL_QUERIES
from wordflip.core.requests import Problem, Steps, try_until_flip
from wordflip.core.text import Edit, render
from wordflip.search.evading.tactics import OF_WORDS, Knowledge, Tactics, joined

PATIENCE = 100
"""Tries in a row that are repeats or barred, after which there is taken to be no other."""
VARIANTS, PARENTS, REMEMBERED = 24, 3, 60
NOISE, OPTIMISM = 0.5, 0.15


@dataclass(frozen=True)
class EvadingSearch:
    known: Knowledge
    blind_tries: int | None
    """The tries before it reads a score, whatever a budget leaves a text. None for all."""

    def __call__(self, problem: Problem) -> Steps[None]:
        rng = random.Random(problem.seed)
        tactics = Tactics(problem.text, problem.words, self.known, problem.max_edits, rng)
        blind, seen = tactics.blind(), {problem.text}
        tried: list[tuple[float, list[Edit]]] = []
        idle = 0
        while len(tried) < (problem.max_queries or USUAL_QUERIES) and idle < PATIENCE:
            sighted = self.blind_tries is not None and len(tried) >= self.blind_tries
            proposals = _promising(tactics, tried) if sighted else islice(blind, 1)
            idle += 1
            for pieces in map(tactics.within_limits, proposals):
                if (text := render(problem.text, joined(pieces))) in seen:
                    continue
                seen.add(text)
                (answer,) = yield from try_until_flip([joined(pieces)])
                if answer.flipped:
                    return (yield from _simplify(pieces))
                if answer.scores is not None:
                    tried.append((problem.goal.margin(answer.scores), pieces))
                    idle = 0
                    break


def _simplify(pieces: Sequence[Edit]) -> Steps[None]:
    """Find whether one of a flip's families is enough by itself."""
    families = dict.fromkeys(piece.family for piece in pieces)
    alone = [joined(piece for piece in pieces if piece.family == each) for each in families]
    if alone[1:]:
        yield from try_until_flip(sorted(alone, key=len))


def _promising(tactics: Tactics, tried: Sequence[tuple[float, list[Edit]]]) -> list[list[Edit]]:
    """Vary the best tries, and rank the variants by the lowest margin that they may have."""
    best = sorted(tried, key=lambda each: each[0])[:REMEMBERED]
    margins = np.array([margin for margin, _ in best])
    parents = [pieces for _, pieces in best[:PARENTS]]
    variants = [tactics.within_limits(_varied(tactics, parents)) for _ in range(VARIANTS)]
    old, new = ([{*_features(each)} for each in sets] for sets in ((p for _, p in best), variants))
    kernel = np.array([[1.0 + len(one & other) for other in old] for one in (*old, *new)])
    inverse = np.linalg.inv(kernel[: len(old)] + NOISE * np.eye(len(old)))
    shared = kernel[len(old) :]
    expected = shared @ inverse @ (margins - margins.mean())
    variance = [1 + len(each) for each in new] - ((shared @ inverse) * shared).sum(axis=1)
    hope = expected - OPTIMISM * margins.std() * np.sqrt(variance.clip(0))
    return [variants[at] for at in np.argsort(hope.round(6), kind="stable")]


def _varied(tactics: Tactics, parents: Sequence[list[Edit]]) -> list[Edit]:
    """Put something new before the pieces of a good try, which so give way to it at a limit."""
    rng = tactics.rng
    pieces = [each for each in rng.choice((parents[0], *parents)) if rng.random() > 0.15]
    wrapped = [each for each in pieces if each.family == "wrapping"]
    pieces = [each for each in pieces if each.family != "wrapping"]
    new = rng.choice(
        (
            tactics.any_sentence() + tactics.any_sentence(),
            [rng.choice(rng.choice(tactics.sites))] if tactics.sites else [],
            tactics.disguises(rng.randint(1, 4), rng.choice(OF_WORDS)),
            [each for each in rng.choice(parents) if each.family == "padding"],
        )
    )
    return wrapped * (len(wrapped) == 2) + new + pieces


def _features(pieces: Sequence[Edit]) -> Iterator[object]:
    for piece in pieces:
        yield from (piece.kind, piece.new.strip(), (piece.start, piece.family))
        if piece.old:
            yield piece.old.lower()
