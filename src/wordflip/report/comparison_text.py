"""Writes a comparison for the terminal and as Markdown."""

import re

from rich.console import Console

from wordflip.analysis.attacks import describe_attack
from wordflip.analysis.comparison import TRANSITIONS, Comparison, Paired, title_of
from wordflip.analysis.intervals import Estimate
from wordflip.analysis.measures import TESTED_SUCCESS
from wordflip.core.printing import escape_control_codes, percent, plain
from wordflip.report.curves import comparison_charts
from wordflip.report.diff import swap
from wordflip.report.terminal import print_grid
from wordflip.report.verdict_text import comparison_sentences

EXAMPLES = 3
"""How many worse examples are shown, and how many better. The page has them all."""
LONGEST = 160
_WITHHELD = ("(a text that the filter should block: see the page)", "")
_Grid = tuple[list[str], list[list[str]]]
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@!]|:(?=//)")


def print_comparison(console: Console, comparison: Comparison) -> None:
    for header, rows in _grids(comparison):
        print_grid(console, [header, *rows], words=header)
    console.print()
    console.print(plain(_legend(comparison), "dim"))
    for sentences in comparison_sentences(comparison):
        console.print()
        console.print(plain(" ".join(sentences), "bold"))


def to_markdown(comparison: Comparison) -> str:
    blocks = ["## Robustness comparison"]
    blocks += [
        f"> **Do not rely on this.** {escape_markdown(problem)}" for problem in comparison.faults
    ]
    for first, *rest in comparison_sentences(comparison):
        blocks.append(" ".join([f"**{escape_markdown(first)}**", *map(escape_markdown, rest)]))
    blocks += [markdown_table([header, *rows]) for header, rows in _grids(comparison)]
    blocks.append(escape_markdown(_legend(comparison)))
    blocks += [f"**Warning.** {escape_markdown(warning)}" for warning in comparison.warnings]
    return "\n\n".join(blocks) + "\n"


def markdown_table(grid: list[list[str]]) -> str:
    header, *rows = ([*map(escape_markdown, row)] for row in grid)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", escape_control_codes(text))


def _legend(comparison: Comparison) -> str:
    return f"{comparison.method} * marks a change whose confidence interval leaves out zero."


def _grids(comparison: Comparison) -> list[_Grid]:
    """Return each table's header and rows."""
    names = comparison.names
    runs = [
        [name, run.manifest.model.name, describe_attack(run), f"{run.manifest.texts_sent:,}"]
        for name, run in zip(names, comparison.runs, strict=True)
    ]
    figures = [row for paired in comparison.figures.values() for row in _rows(paired, names)]
    grids = [
        (["Run", "Model", "Attack", "Texts sent"], runs),
        (["Figure", "Run", "Value", "95% confidence interval"], figures),
    ]
    grids += [_families(comparison), _rules(comparison), _examples(comparison)]
    for cost, curves, ticks in comparison_charts(comparison):
        rows = [[f"at most {n:,}", *(percent(each.share(n)) for each in curves)] for n in ticks]
        grids.append(([cost.title, *names], rows))
    return [(header, rows) for header, rows in grids if rows]


def _rate(estimate: Estimate | None) -> str:
    return (
        f"{percent(estimate.value)} ({TESTED_SUCCESS.show_bounds(estimate)})" if estimate else "-"
    )


def _families(comparison: Comparison) -> _Grid:
    rows = [
        ["" if at else row.family, name, _rate(row.chances[at]), _rate(row.flips[at])]
        for row in comparison.families
        for at, name in enumerate(comparison.names)
    ]
    return ["Family", "Run", "One random edit flips", "Flipped with its help"], rows


def _rules(comparison: Comparison) -> _Grid:
    rows = [
        [row.phrase, *(f"{_rate(s.rate)}, {s.title}" if s.rate else s.title for s in row.by_run)]
        for row in comparison.rules
    ]
    return ["Rule", *comparison.names], rows


def _examples(comparison: Comparison) -> _Grid:
    rows = []
    for at, name in enumerate(comparison.names):
        for direction in ("worse", "better"):
            found = sorted(comparison.examples(at, direction), key=lambda each: len(each[1].text))
            for how, before, after in found[:EXAMPLES]:
                swaps = map(swap, sorted(after.edits or before.edits))
                edits = "; ".join(f"{old} -> {new}" if old else f"+ {new}" for old, new in swaps)
                title = TRANSITIONS[how].title.lower()
                what = f"{direction.capitalize()} in {name}: #{after.id} {title}"
                shown = [_short(after.text), _short(edits)]
                rows.append([what, *(_WITHHELD if after.side == "evaded" else shown)])
    return ["Example", "Text", "Edits of its flip"], rows


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST else f"{line[:LONGEST]} [...]"


def _rows(paired: Paired, names: list[str]) -> list[list[str]]:
    measure, rows = paired.measure, []
    for name, estimate, change in zip(names, paired.estimates, paired.changes, strict=True):
        rows.append(["", name, measure.show(estimate.value), measure.show_bounds(estimate)])
        if change is not None:
            value, bounds = measure.difference_parts(change)
            rows.append(["", "  change", value, bounds + " *" * abs(change.direction)])
    rows[0][0], rows[1][0] = title_of(measure), f"  {paired.examples:,} {measure.over}"
    return rows
