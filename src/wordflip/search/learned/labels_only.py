"""The learned search against a model that gives only a label.

A label that has not flipped says only that the edits fell short, so there is no climbing: the
belief ranks the edits, a group grows until the label flips, and words are given back by halves.
"""

import math

import numpy as np

from wordflip.core.requests import Steps
from wordflip.search.learned.board import Board, Outlook, Point
from wordflip.search.learned.tuning import TUNING


def grow(board: Board, patience: float) -> Steps[Point | None]:
    """Double the group of best-ranked edits up to the whole text, then draw other whole ones."""
    problem = board.problem
    original = Point([], problem.scores)
    most = min(problem.max_edits, board.word_count)
    size = min(most, max(1, board.length // 16))
    draws = 0
    while draws < patience * (24 + 4 * math.sqrt(len(board.edits))):
        if chosen := _group(board, original, size, draws):
            status, scores = yield from board.test(chosen)
            if status == "flipped" and scores:
                return Point(chosen, scores)
            if status != "held" and not board.blamed[chosen].any():
                most = max(1, 2 * len(chosen) // 3)
        draws += size >= most
        size = min(most, 2 * size)
    return None


def _group(board: Board, original: Point, size: int, draws: int) -> list[int] | None:
    """A new group, if one is drawn. A guide reads several, and its scores choose among them."""
    outlook = board.outlook(original)
    noises = [draws**0.5] + [max(1, draws) ** 0.5] * (TUNING.sets_read - 1) * board.belief.guided
    drawn = (_draw(board, outlook, size, draws, noise) for noise in noises)
    groups = [group for group in drawn if board.is_new(group)]
    if len(groups) < 2:
        return groups[0] if groups else None
    distance, spread = board.foresee(groups, original, outlook)
    return groups[int(np.argmin(distance - spread / 2))]


def _draw(board: Board, outlook: Outlook, size: int, draws: int, noise: float) -> list[int]:
    """Ever less trust in the belief, and on every other draw, the untried first."""
    value = outlook.gain + outlook.spread * board.random.standard_normal(len(board.edits)) * noise
    order = board.ranked(value + board.untried * np.ptp(value) * (draws % 2))
    if draws % 3 == 2:  # some edits push the wrong way, so leave part of the text alone
        order = order[: max(1, 2 * len(order) // 3)]
    return board.compatible(order, size)


def halve_back(board: Board, flip: Point) -> Steps[None]:
    """Undo runs of edits, weakest first and ever shorter, until each was once found necessary."""
    kept = flip.chosen[::-1]
    run = len(kept)
    while run > 1:
        run, at = (min(run, len(kept)) + 1) // 2, 0
        while at < len(kept):
            fewer = kept[:at] + kept[at + run :]
            if board.is_new(fewer) and (yield from board.ask(fewer)).flipped:
                kept = fewer
            else:
                at += run
