"""The first half of the learned search: from the original text to any flip."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice

import numpy as np

from wordflip.core.requests import Steps
from wordflip.search.learned.board import Board, Outlook, Point
from wordflip.search.learned.chance import chance_of_flip
from wordflip.search.learned.tuning import TUNING


def climb(board: Board, patience: float, least_chance: float) -> Steps[Point | None]:
    """Change the best set so far by the few moves that promise most, until the label flips.

    Each query starts from the best set and is not planned afresh, because on a transformer
    effects add up only roughly. The step grows after a gain and shrinks otherwise. Once
    stalled, the search sweeps through the edits that it has never tried, while there is a chance.
    """
    problem = board.problem
    best = Point([], problem.scores)
    start = mark = board.distance(best.scores)
    step = max(TUNING.least_step, board.length * TUNING.first_step)
    most = problem.max_edits
    limit = patience * (8 + 1.2 * math.sqrt(len(board.edits)))
    first_sweep = limit / 2
    limit *= min(max(1, len(board.edits) / TUNING.many_edits), TUNING.most_stretch)
    least = least_chance / math.sqrt(max(1, len(board.edits) / TUNING.usual_edits))
    stalled = 0
    tight = problem.max_edits <= TUNING.tight_limit
    while stalled < limit * (TUNING.sweep_patience if tight or board.untried.any() else 1):
        outlook = board.outlook(best)
        if board.asked >= TUNING.fewest_queries and chance_of_flip(board, best, outlook) < least:
            return None
        weigh = partial(_likeliest, board, best, outlook)
        propose = partial(_next_set, board, best, outlook, step, most, start)
        sweep = partial(_sweep, board, best, outlook, most)
        if stalled < first_sweep:
            weigh_first = stalled % 2 and board.asked > 1
            ways = [weigh, propose, sweep] if weigh_first else [propose, sweep, weigh]
        elif stalled < limit:
            ways = [sweep, propose, weigh] if stalled % 2 else [weigh, propose, sweep]
        else:
            ways = [sweep, weigh] if stalled % 2 else [weigh, sweep]
        chosen = next(filter(None, (way() for way in ways)), None)
        if chosen is None:
            return None
        status, scores = yield from board.test(chosen)
        stalled += 1
        if status == "refused" and board.blamed[chosen].any():
            if board.blamed[best.chosen].any():
                best, mark = Point([], problem.scores), start
            continue
        if scores is None or status == "refused":  # too much: trade edits instead of adding them
            most = max(1, len(best.chosen), len(chosen) * 2 // 3)
            step = max(1, step * TUNING.step_shrinkage)
            continue
        if status == "flipped":
            return Point(chosen, scores)
        moves = len({*board.word_of[list(set(chosen) ^ set(best.chosen))].tolist()})
        change = outlook.direction @ (board.scale.point(scores) - board.scale.point(best.scores))
        if change <= TUNING.small_loss * outlook.distance:
            step = min(board.word_count, max(step, moves) * TUNING.step_growth)
        else:
            step = max(TUNING.least_step, min(step, moves + 1) * TUNING.step_shrinkage)
        if change < 0:
            best, most = Point(chosen, scores), min(problem.max_edits, most + 1)
            if board.distance(scores) < TUNING.progress * mark:
                mark, stalled = board.distance(scores), 0
    return None


def _next_set(
    board: Board, best: Point, outlook: Outlook, step: float, most: int, start: float
) -> list[int] | None:
    """The first new set that the sum of effects suggests, or the guide's pick of several."""
    proposals = _proposals(board, best, outlook, step, most, start)
    if not board.belief.guided:
        return next(proposals, None)
    sets = list(islice(proposals, TUNING.sets_read))
    if len(sets) < 2:
        return sets[0] if sets else None
    distance, spread = board.foresee(sets, best, outlook)
    fee = TUNING.edit_fee * max(0, np.sort(board.best_per_word(outlook.gain)[1])[-3:].mean())
    cost = np.maximum(distance - spread / 2, -spread) + fee * np.array([*map(len, sets)])
    return sets[int(np.argmin(cost))]


def _proposals(
    board: Board, best: Point, outlook: Outlook, step: float, most: int, start: float
) -> Iterator[list[int]]:
    """Add, swap or drop up to `step` edits: as many as the flip is thought to need."""
    proposed = set()
    step = max(1, round(step))
    held = np.full(board.word_count, -1)  # -1 is "no edit", and indexes the appended zeros
    held[board.word_of[best.chosen]] = best.chosen
    for attempt in range(20):
        luck = board.random.standard_normal(len(board.edits)) * (TUNING.jitter + 0.1 * attempt)
        bonus = outlook.spread * (TUNING.optimism + luck)
        bonus[best.chosen] = 0
        value = outlook.gain + bonus
        wanted, tops = board.best_per_word(value)
        fee = 0.05 * np.sort(tops)[-max(3, step) :].mean()  # an edit must earn its place
        wanted[tops <= fee] = -1
        worth, hoped = np.append(value - fee, 0), np.append(outlook.gain + bonus / 2, 0)
        moves = np.flatnonzero(wanted != held)
        moves = moves[np.argsort(worth[held[moves]] - worth[wanted[moves]], kind="stable")][:step]
        reach = np.maximum.accumulate(np.cumsum(hoped[wanted[moves]] - hoped[held[moves]]))
        moves = moves[: np.searchsorted(reach, outlook.distance + TUNING.overshoot * start) + 1]
        after = held.copy()
        after[moves] = wanted[moves]
        after = after[after >= 0]
        chosen = board.compatible(after[np.argsort(-value[after], kind="stable")], most)
        if board.is_new(chosen) and frozenset(chosen) not in proposed:
            proposed.add(frozenset(chosen))
            yield chosen


def _sweep(board: Board, best: Point, outlook: Outlook, most: int) -> list[int] | None:
    """An untried edit on every word that the best set leaves alone, and at last on its own."""
    fresh = board.ranked(np.where(board.untried, outlook.gain + outlook.spread, -np.inf))
    # Under a cap one of them must make room, and a stalled belief cannot say which.
    kept = board.random.permutation(np.array(best.chosen, int))
    elsewhere = fresh[~np.isin(board.word_of[fresh], board.word_of[kept])]
    if len(elsewhere):
        order = [*kept[: most - 1], *elsewhere]
    else:
        order = [*fresh, *kept[~np.isin(board.word_of[kept], board.word_of[fresh])]]
    chosen = board.compatible(np.array(order, int), most)
    return chosen if len(fresh) and board.is_new(chosen) else None


def _likeliest(board: Board, best: Point, outlook: Outlook) -> list[int] | None:
    """Under a tight limit, the small sets of the best edits are few enough to weigh them all."""
    if board.problem.max_edits > TUNING.tight_limit:
        return None
    top = np.argsort(-outlook.gain - outlook.spread, kind="stable").tolist()
    sizes = enumerate(TUNING.tight_shortlists[: board.problem.max_edits], start=1)
    sets = [list(each) for size, count in sizes for each in combinations(top[:count], size)]
    sets = [each for each in sets if len({*board.word_of[each].tolist()}) == len(each)]
    if not (sets := [*filter(board.is_new, sets)]):
        return None
    distance, spread = board.foresee(sets, best, outlook, read=False)
    ranked = (sets[at] for at in np.argsort(distance / spread, kind="stable"))
    fitting = (each for each in ranked if board.compatible(np.array(each)) == each)
    sets = list(islice(fitting, 2 * TUNING.sets_read if board.belief.guided else 1))
    if len(sets) < 2:
        return sets[0] if sets else None
    distance, spread = board.foresee(sets, best, outlook)
    return sets[int(np.argmin(distance / spread))]
