"""The learned search against a model that gives only a label.

A label that has not flipped says almost nothing, so there is no climbing: the memory alone
ranks the edits, a group grows until the label flips, and words are given back by halves.
"""

import math

import numpy as np

from wordflip.core.requests import Steps
from wordflip.search.learned.board import Board, Point


def grow(board: Board, patience: float) -> Steps[Point | None]:
    """Double the group of best-ranked edits up to the whole text, then draw other whole ones."""
    problem = board.problem
    outlook = board.outlook(Point([], problem.scores))
    most = min(problem.max_edits, board.word_count)
    size = min(most, max(1, board.length // 16))
    draws = 0
    while draws < patience * (12 + 2 * math.sqrt(len(board.edits))):
        value = outlook.gain
        if draws:  # ever less trust in the memory, and on every other draw, the untried first
            value = value + outlook.spread * board.random.standard_normal(len(value)) * draws**0.5
            value = value + board.untried * np.ptp(value) * (draws % 2)
        order = board.ranked(value)
        if draws % 3 == 2:  # some edits push the wrong way, so leave part of the text alone
            order = order[: max(1, 2 * len(order) // 3)]
        chosen = board.compatible(order, size)
        if board.is_new(chosen):
            status, scores = yield from board.ask(chosen)
            if status == "refused" and board.blamed[chosen].any():
                outlook = board.outlook(Point([], problem.scores))
            elif scores is None or status == "refused":
                most = max(1, 2 * len(chosen) // 3)
            elif status == "flipped":
                return Point(chosen, scores)
        draws += size >= most
        size = min(most, 2 * size)
    return None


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
