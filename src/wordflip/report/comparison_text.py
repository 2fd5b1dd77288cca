"""A comparison for the terminal and as Markdown."""

import re

from rich import box
from rich.console import Console
from rich.table import Table

from wordflip.report.attacks import describe_attack
from wordflip.report.comparison import Comparison, Paired
from wordflip.report.terminal import inert, percent, plain

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@!]|:(?=//)")


def print_comparison(console: Console, comparison: Comparison) -> None:
    for header, rows in _grids(comparison):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for title in header:
            table.add_column(plain(title), overflow="fold")
        for row in rows:
            table.add_row(*map(plain, row))
        console.print(table)
        console.print()
    console.print(plain(_key(comparison), "dim"))


def to_markdown(comparison: Comparison) -> str:
    blocks = ["## Robustness comparison"]
    blocks += [f"> **Do not rely on this.** {_escaped(fault)}" for fault in comparison.faults]
    for header, rows in _grids(comparison):
        lines = [map(_escaped, header), ["---"] * len(header), *(map(_escaped, r) for r in rows)]
        blocks.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    blocks.append(_escaped(_key(comparison)))
    blocks += [f"**Warning.** {_escaped(warning)}" for warning in comparison.warnings]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", inert(text))


def _key(comparison: Comparison) -> str:
    return (
        f"Examples shared: {len(comparison.shared):,}. Each figure is over those that count for it "
        "in every run. Changes are paired, against "
        f"{comparison.names[0]}; * marks one whose interval leaves out zero."
    )


def _grids(comparison: Comparison) -> list[tuple[list[str], list[list[str]]]]:
    """Each table's header and rows."""
    names = comparison.names
    runs = [
        [name, run.manifest.model.name, describe_attack(run)]
        for name, run in zip(names, comparison.runs, strict=True)
    ]
    figures = [row for paired in comparison.figures for row in _rows(paired, names)]
    grids = [
        (["Run", "Model", "Attack"], runs),
        (["Figure", "Run", "Value", "95% interval"], figures),
    ]
    for chart in comparison.charts:
        rows = [[f"at most {t.limit:,}", *map(percent, t.shares)] for t in chart.ticks]
        grids.append(([chart.cost.title, *names], rows))
    return grids


def _rows(paired: Paired, names: list[str]) -> list[list[str]]:
    measure, rows = paired.measure, []
    for name, estimate, change in zip(names, paired.estimates, paired.changes, strict=True):
        rows.append(["", name, measure.show(estimate.value), measure.show_bounds(estimate)])
        if change is not None:
            value, bounds = measure.difference_parts(change)
            rows.append(["", "  change", value, bounds + " *" * abs(change.direction)])
    rows[0][0], rows[1][0] = measure.title, f"  {paired.examples:,} {measure.over}"
    return rows
