"""Puts a filter's two sides into words, for the terminal and the pages. It gives no total."""

from collections.abc import Iterator, Mapping
from typing import Any

from wordflip.analysis.comparison import Comparison
from wordflip.analysis.intervals import Estimate
from wordflip.analysis.measures import BY_SIDE, FILTER_MEASURES, moved, with_interval
from wordflip.core.filters import SIDES, Side
from wordflip.core.printing import counted
from wordflip.store.run import StoredRun

MEANINGS: Mapping[Side, str] = {
    "evaded": "A sender edits a blocked text until it gets through, and keeps it readable.",
    "wrongly_blocked": "An honest person's text is stopped after an everyday edit.",
}
_UNEDITED: Mapping[Side, str] = {
    "evaded": "Let through with no edit",
    "wrongly_blocked": "Blocked with no edit",
}


def estimate_in(figures: Mapping[str, Any]) -> Estimate | None:
    """Read one of the estimates in a summary's `filter`."""
    known = figures["rate"] is not None
    return Estimate(*(figures[key] for key in ("rate", "low", "high", "texts"))) if known else None


def side_rows(run: StoredRun, side: Side) -> Iterator[tuple[str, int | None, Mapping[str, Any]]]:
    """Yield each of a side's figures, with its title and the tries that it is limited to."""
    figures = run.summary["filter"][side]
    if side == "evaded":
        blind = figures["labels_only"]
        yield "At the first try", 1, figures["at_1_try"]
        yield "Within 10 tries", 10, figures["at_10_tries"]
        yield f"Seeing only labels, in {blind['tries']} tries", blind["tries"], blind
    yield "At the full budget", None, figures
    if figures["without_edits"]["texts"]:
        yield _UNEDITED[side], 0, figures["without_edits"]


def side_notes(run: StoredRun, side: Side) -> list[str]:
    """Say what a side's rate leaves out."""
    figures, notes = run.summary["filter"][side], []
    if figures["unsure"]:
        least = run.manifest.settings["min_confidence"]
        unsure = counted(figures["unsure"], "more text")
        notes.append(f"For {unsure}, an edit only pushed the answer below a confidence of {least}.")
    if figures["untested"]:
        notes.append(f"Left out as untested: {counted(figures['untested'], 'text')}.")
    if side == "evaded" and (short := figures["at_10_tries"]["cut_short"]):
        notes.append(f"The queries ran out before 10 tries on {counted(short, 'text')}.")
    return notes


def filter_sentences(run: StoredRun) -> list[str]:
    if run.state == "invalid":
        return ["This run is invalid, so it says nothing about the filter."]
    said = ["This run is unfinished, so its figures may still change."] * bool(run.faults)
    for side, measure in BY_SIDE.items():
        figures = run.summary["filter"][side]
        if (estimate := estimate_in(figures)) is None:
            said.append(f"{measure.title}: not measured, as no {SIDES[side]} were tested.")
        else:
            share = f"{figures['flipped']:,} of {estimate.n:,} {SIDES[side]}"
            said.append(f"{measure.title}: {share}, or {with_interval(estimate)}.")
    return said


def threshold_note(run: StoredRun) -> str:
    threshold, least = run.summary["filter"]["threshold"], run.manifest.settings["min_confidence"]
    aim = "the filter's own decision"
    if threshold is not None:
        about = "about " * (threshold != run.manifest.settings["cutoff"])
        aim = f"one threshold, {about}{threshold:.2g}"
    aim += f", and at a confidence of {least}" if least else ""
    return (
        f"The search aimed at {aim}. The other thresholds are counted from answers already paid "
        "for, so their rates are lower bounds: a search aimed there may find more."
    )


def comparison_of_filters(comparison: Comparison, at: int) -> list[str]:
    """Return a headline and its reasons, for one run against the first."""
    first, name = comparison.names[0], comparison.names[at]
    trends: dict[int, list[str]] = {1: [], -1: []}
    said = []
    for measure in FILTER_MEASURES:
        if (paired := comparison.figures.get(measure)) and (change := paired.changes[at]):
            old, new = paired.estimates[0].value, paired.estimates[at].value
            said.append(f"{measure.title} went {moved(old, new, change)}.")
            if change.direction:
                trends[change.direction].append(measure.title.lower())
        elif measure in BY_SIDE.values():
            said.append(f"{measure.title} cannot be compared: no such text was tested in each run.")
    if thin := [comparison.names[n] for n in (0, at) if comparison.runs[n].verdict.untested]:
        return [f"{thin[-1]} is largely untested, so {name} cannot be ranked.", *said]
    both = ((1, "worse"), (-1, "better"))
    ways = [f"{way} ({'; '.join(trends[sign])})" for sign, way in both if trends[sign]]
    trend = ", and ".join(ways) or "not clearly better or worse on either side"
    return [f"Against {first}, {name} is {trend}.", *said]
