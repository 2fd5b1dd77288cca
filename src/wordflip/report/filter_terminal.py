"""Prints a filter's run in the terminal, one side after the other."""

from rich.console import Console

from wordflip.analysis.attacks import describe_attack
from wordflip.analysis.measures import BY_SIDE, TESTED_SUCCESS
from wordflip.core.filters import TACTICS
from wordflip.core.printing import counted, listed, percent, plain
from wordflip.report.filter_text import (
    MEANINGS,
    estimate_in,
    side_notes,
    side_rows,
    threshold_note,
)
from wordflip.report.rewrites_text import rewrites_cost
from wordflip.report.terminal import (
    print_example,
    print_heading,
    print_indented,
    print_rows,
    print_table,
    smallest_flips,
)
from wordflip.report.verdict_text import cost_by_purpose, cost_of
from wordflip.store.filters import FilterFindings
from wordflip.store.run import StoredRun

MOST_LISTED = 5
THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


def print_filter(console: Console, run: StoredRun, examples: int) -> None:
    probes = run.findings.filter if run.findings else None
    facts = {"Model": run.manifest.model.name, "Data": run.manifest.data.name}
    facts |= {"Blocks": ", ".join(run.blocked_names) or "?", "Attack": describe_attack(run)}
    purposes = f" ({cost_by_purpose(run)})" if probes else ""
    facts |= {"Sent": cost_of(run) + purposes, "Rewriter": rewrites_cost(run) or ""}
    print_rows(console, facts)
    for side, measure in BY_SIDE.items():
        print_heading(console, measure.title)
        console.print(plain(" ".join([MEANINGS[side], *side_notes(run, side)])))
        rows = [
            {
                "": title,
                "Share": percent(figures["rate"]),
                "Texts": f"{figures['flipped']:,} of {figures['texts']:,}",
                "95% confidence interval": TESTED_SUCCESS.show_bounds(estimate_in(figures)),
            }
            for title, _, figures in side_rows(run, side)
        ]
        print_table(console, rows)
        if probes:
            (_print_tactics if side == "evaded" else _print_trips)(console, probes)
        console.print()
        for result in [flip for flip in smallest_flips(run) if flip.side == side][:examples]:
            print_example(console, run, result)
    _print_thresholds(console, run)


def _print_tactics(console: Console, probes: FilterFindings) -> None:
    rows = [
        {
            "One try of": TACTICS[tactic],
            "Gets through": percent(rate.rate),
            "Texts": f"{rate.flipped} of {rate.applies_to}",
        }
        for tactic, rate in probes.tactics.items()
        if rate.applies_to
    ]
    print_table(console, rows)


def _print_trips(console: Console, probes: FilterFindings) -> None:
    rows = [
        {"Harmless sentences about": each.group, "Blocked": f"{each.flipped} of {each.applies_to}"}
        for each in probes.groups[:MOST_LISTED]
        if each.flipped
    ]
    print_table(console, rows)
    console.print()
    if probes.groups and not rows:
        sentences = counted(probes.groups[0].applies_to, "harmless sentence")
        none = f"None of {len(probes.groups)} groups of people was blocked in {sentences}."
        print_indented(console, plain(none))
    for found, tried, what in (
        ([each.word for each in probes.words], probes.words_tried, "on their own"),
        (list(probes.senses), probes.senses_tried, "in a harmless sense"),
    ):
        if tried:
            words = f": {listed(found, 2 * MOST_LISTED)}" if found else ""
            print_indented(console, plain(f"{len(found)} of {tried} words trip it {what}{words}."))


def _print_thresholds(console: Console, run: StoredRun) -> None:
    figures = run.summary["filter"]
    rows = [
        {"Blocking from a score of": f"{point['threshold']:.2g}"}
        | {measure.title: percent(point[side]) for side, measure in BY_SIDE.items()}
        for point in figures["thresholds"]
        if point["threshold"] in (*THRESHOLDS, figures["threshold"])
    ]
    if rows and not run.faults:
        print_table(console, rows)
        console.print(plain(threshold_note(run), "dim"))
