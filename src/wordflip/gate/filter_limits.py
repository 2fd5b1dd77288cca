"""Checks each side of a filter by itself, because a total could hide either."""

from collections.abc import Mapping

from wordflip.analysis.measures import ATTACKED_ACCURACY, BY_SIDE, FEWEST_TEXTS, Measure
from wordflip.core.filters import SIDES, Side
from wordflip.gate.decision import Check
from wordflip.gate.limits import Limit, check_rows
from wordflip.store.run import StoredRun
from wordflip.store.sides import tested
from wordflip.store.summary import distinct
from wordflip.store.validity import MOST_UNTESTED


def check_sides(
    run: StoredRun, shares: Mapping[Side, float], accuracy: float | None, warnings: list[str]
) -> list[Check]:
    """Limit the flips of each side in `shares`, and both sides' accuracy under attack."""
    if not run.is_filter:
        message = "The run is of no filter, so it has no sides to limit. Audit with --filter CLASS."
        return [Check(side, "invalid", message) for side in shares]
    checks = [_check(run, side, BY_SIDE[side], share, warnings) for side, share in shares.items()]
    if accuracy is not None:
        checks += [_check(run, side, ATTACKED_ACCURACY, accuracy, warnings) for side in BY_SIDE]
    if any(check.outcome == "failed" for check in checks):  # the limit is broken in any case
        warnings += [check.message for check in checks if check.outcome == "invalid"]
        return [check for check in checks if check.outcome != "invalid"]
    return checks


def _check(
    run: StoredRun, side: Side, measure: Measure, share: float, warnings: list[str]
) -> Check:
    name, title = measure.name, measure.title
    if measure is ATTACKED_ACCURACY:
        name, title = f"{name}[{side}]", f"{title} for {SIDES[side]}"
    # An error on a text with no label may be of either side.
    rows = [result for result in run.results if result.side in (side, None)]
    texts, untested = len(distinct(tested(rows))), sum(result.untested for result in rows)
    enough = texts >= FEWEST_TEXTS and untested <= MOST_UNTESTED * (untested + len(tested(rows)))
    estimate = measure.estimate(rows)
    # A few texts can show that a side is weak, but never that it is sound.
    if estimate and (enough or Limit(share, measure.worse).broken_by(measure.best(estimate))):
        return check_rows(name, title, measure, share, rows, warnings)
    if enough:
        return Check(name, "invalid", "The data has no labels, so there is no accuracy.")
    message = (
        f"Too few {SIDES[side]} were tested to judge by: {texts}, beside {untested} untested. The "
        f"gate needs {FEWEST_TEXTS}, and three quarters of those attacked. Audit more of them."
    )
    return Check(name, "invalid", message)
