"""The first half of the learned search: from the original text to any flip."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations, islice

import numpy as np
from scipy.special import expit

from wordflip.core.requests import Steps
from wordflip.search.learned.state import Point, Route, SearchState
from wordflip.search.learned.tuning import TUNING


def climb(
    state: SearchState, patience: float, least_chance: float, least_plateau_chance: float
) -> Steps[Point | None]:
    """Change the best set so far by the few moves that promise most, until the label flips.

    Each query starts from the best set and is not planned afresh, because on a transformer
    effects add up only roughly. The step grows after a gain and shrinks otherwise. Once
    stalled, the search sweeps through the edits that it has never tried, while there is a chance.
    """
    problem = state.problem
    best = Point([], problem.scores)
    start = mark = state.distance(best.scores)
    step = max(TUNING.least_step, state.length * TUNING.first_step)
    most = problem.max_edits
    limit = patience * (8 + 1.2 * math.sqrt(len(state.edits)))
    first_sweep = limit / 2
    limit *= min(max(1, len(state.edits) / TUNING.many_edits), TUNING.most_stretch)
    worth = math.sqrt(max(1, len(state.edits) / TUNING.usual_edits))
    unlimited = problem.fits is None and most >= state.word_count
    stalled = 0
    tight = problem.max_edits <= TUNING.tight_limit
    while stalled < limit * (TUNING.sweep_patience if tight or state.untried.any() else 1):
        route = state.route(best)
        if state.asked >= TUNING.fewest_queries:
            # A model whose scores have not yet moved may jump at an edit that is still untried.
            plateau = unlimited and mark < start
            least = least_plateau_chance if plateau else least_chance
            if chance_of_flip(state, best, route, plateau) * worth < least:
                return None
        weigh = partial(_likeliest, state, best, route)
        left = route.distance / start if start else 0  # an original may be an exact tie
        bold = TUNING.least_step_share * len(best.chosen) * min(1, 2 * left)
        propose = partial(_next_set, state, best, route, max(step, bold), most, start)
        sweep = partial(_sweep, state, best, route, most)
        if stalled < first_sweep:
            weigh_first = stalled % 2 and state.asked > 1
            ways = [weigh, propose, sweep] if weigh_first else [propose, sweep, weigh]
        elif stalled < limit:
            ways = [sweep, propose, weigh] if stalled % 2 else [weigh, propose, sweep]
        else:
            ways = [sweep, weigh] if stalled % 2 else [weigh, sweep]
        chosen = next(filter(None, (way() for way in ways)), None)
        if chosen is None:
            return None
        status, scores = yield from state.test(chosen)
        stalled += 1
        if status == "refused" and state.blamed[chosen].any():
            if state.blamed[best.chosen].any():
                best, mark = Point([], problem.scores), start
            continue
        if scores is None or status == "refused":  # too much: trade edits instead of adding them
            most = max(1, len(best.chosen), len(chosen) * 2 // 3)
            step = max(1, step * TUNING.step_shrinkage)
            continue
        if status == "flipped":
            return Point(chosen, scores)
        moves = len({*state.word_of[list(set(chosen) ^ set(best.chosen))].tolist()})
        change = route.direction @ (state.scale.point(scores) - state.scale.point(best.scores))
        if change <= TUNING.small_loss * route.distance:
            step = min(state.word_count, max(step, moves) * TUNING.step_growth)
        else:
            step = max(TUNING.least_step, min(step, moves + 1) * TUNING.step_shrinkage)
        if change < 0:
            best, most = Point(chosen, scores), min(problem.max_edits, most + 1)
            if state.distance(scores) < TUNING.progress * mark:
                mark, stalled = state.distance(scores), 0
    return None


def _next_set(
    state: SearchState, best: Point, route: Route, step: float, most: int, start: float
) -> list[int] | None:
    """The first new set that the sum of effects suggests, or the guide's pick of several."""
    proposals = _proposals(state, best, route, step, most, start)
    if not state.belief.guided:
        return next(proposals, None)
    sets = list(islice(proposals, TUNING.sets_read))
    if len(sets) < 2:
        return sets[0] if sets else None
    distance, spread = state.forecast_sets(sets, best, route)
    fee = TUNING.edit_fee * max(0, np.sort(state.best_per_word(route.gain)[1])[-3:].mean())
    cost = np.maximum(distance - spread / 2, -spread) + fee * np.array([*map(len, sets)])
    return sets[int(np.argmin(cost))]


def _proposals(
    state: SearchState, best: Point, route: Route, step: float, most: int, start: float
) -> Iterator[list[int]]:
    """Add, swap or drop up to `step` edits: as many as the flip is thought to need."""
    proposed = set()
    step = max(1, round(step))
    held = np.full(state.word_count, -1)  # -1 is "no edit", and indexes the appended zeros
    held[state.word_of[best.chosen]] = best.chosen
    first, last = TUNING.fees
    share = max(last, first / (1 + state.asked / TUNING.fee_halving_queries))
    tight = state.problem.max_edits <= TUNING.tight_limit
    for attempt in TUNING.tight_attempts if tight else range(20):
        luck = state.random.standard_normal(len(state.edits)) * (TUNING.jitter + 0.1 * attempt)
        bonus = route.spread * (TUNING.optimism + luck)
        bonus[best.chosen] = 0
        value = route.gain + bonus
        wanted, tops = state.best_per_word(value)
        fee = share * np.sort(tops)[-max(3, step) :].mean()  # an edit must earn its place
        wanted[tops <= fee] = -1
        worth, hoped = np.append(value - fee, 0), np.append(route.gain + bonus / 2, 0)
        moves = np.flatnonzero(wanted != held)
        moves = moves[np.argsort(worth[held[moves]] - worth[wanted[moves]], kind="stable")][:step]
        reach = np.maximum.accumulate(np.cumsum(hoped[wanted[moves]] - hoped[held[moves]]))
        moves = moves[: np.searchsorted(reach, route.distance + TUNING.overshoot * start) + 1]
        after = held.copy()
        after[moves] = wanted[moves]
        after = after[after >= 0]
        chosen = state.compatible(after[np.argsort(-value[after], kind="stable")], most)
        if state.is_new(chosen) and frozenset(chosen) not in proposed:
            proposed.add(frozenset(chosen))
            yield chosen


def _sweep(state: SearchState, best: Point, route: Route, most: int) -> list[int] | None:
    """An untried edit on every word that the best set leaves alone, and at last on its own."""
    fresh = state.ranked(np.where(state.untried, route.gain + route.spread, -np.inf))
    # Under a cap one of them must make room, and a stalled belief cannot say which.
    kept = state.random.permutation(np.array(best.chosen, int))
    elsewhere = fresh[~np.isin(state.word_of[fresh], state.word_of[kept])]
    if len(elsewhere):
        order = [*kept[: most - 1], *elsewhere]
    else:
        order = [*fresh, *kept[~np.isin(state.word_of[kept], state.word_of[fresh])]]
    chosen = state.compatible(np.array(order, int), most)
    return chosen if len(fresh) and state.is_new(chosen) else None


def _likeliest(state: SearchState, best: Point, route: Route) -> list[int] | None:
    """Under a tight limit, the small sets of the best edits are few enough to weigh them all."""
    if state.problem.max_edits > TUNING.tight_limit:
        return None
    top = np.argsort(-route.gain - route.spread, kind="stable")[: max(TUNING.tight_shortlists)]
    rows, words = _small_sets(len(top), state.problem.max_edits), state.word_of[top]
    clash = words[:, None] == words
    paired = top[: TUNING.tight_shortlists[1]].tolist()
    known = [[(one, other) in state.clashes for other in paired] for one in paired]
    clash[: len(paired), : len(paired)] |= known
    rows = rows[np.einsum("ij,ij->i", rows @ clash.astype(float), rows) == rows.sum(axis=1)]
    distance, spread = state.forecast_rows(top, rows, best, route)
    ranked = (top[rows[at] > 0].tolist() for at in np.argsort(distance / spread, kind="stable"))
    fitting = (each for each in ranked if state.is_new(each) and state.go_together(each))
    most = 2 * TUNING.sets_read if state.belief.guided else 1
    sets: list[list[int]] = list(islice(fitting, most))
    if len(sets) < 2:
        return sets[0] if sets else None
    distance, spread = state.forecast_sets(sets, best, route)
    return sets[int(np.argmin(distance / spread))]


@cache
def _small_sets(edits: int, most: int) -> np.ndarray:
    """Return a row of ones and zeros for each small set of the best few of so many edits."""
    sizes = enumerate(TUNING.tight_shortlists[:most], start=1)
    sets = (each for size, count in sizes for each in combinations(range(edits)[:count], size))
    return np.array([np.bincount(each, minlength=edits) for each in sets], float)


def chance_of_flip(state: SearchState, best: Point, route: Route, plateau: bool) -> float:
    """Return the chance that the next query flips the text, by which the search gives up.

    It is a logistic fit to some 20,000 steps of searches on validation rows: on linear models and
    a transformer, with and without limits. Two things tell nearly all that can be told: how many
    queries have failed, and how far the most hopeful set of edits is expected to fall short.

    With no limits, a search that has made progress soon edits every word that helps, and reaches a
    `plateau`. There the distance left and the share of edits still untried tell more.
    """
    _, distance, gain, spread = route
    doubt = spread.copy()
    doubt[best.chosen] = 0
    hope = gain + 2 * doubt
    plan = state.ranked(hope)[: state.problem.max_edits]
    plan = plan[hope[plan] > 0]
    short = distance - gain[plan].sum() + gain[best.chosen].sum()
    deviations = short / (np.linalg.norm(doubt[plan]) + 0.01 * state.scale.unit)
    if plateau:
        nearness = math.log(max(distance, 0) / state.scale.unit + 0.05)
        signs = 1, math.log1p(state.asked), math.asinh(deviations), nearness, state.untried.mean()
        return float(expit(np.dot(TUNING.plateau_chance_fit, signs)))
    level, per_query, per_deviation = TUNING.chance_fit
    level += TUNING.guided_chance * state.belief.guided
    odds = level + per_query * math.log1p(state.asked) + per_deviation * math.asinh(deviations)
    return float(expit(odds))
