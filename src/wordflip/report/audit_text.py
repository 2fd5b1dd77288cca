"""Prints an audit's findings in the terminal."""

from rich.console import Console
from rich.table import Table

from wordflip.core.filters import SENDER_FAMILIES
from wordflip.core.printing import percent, plain
from wordflip.report.filter_text import filter_sentences
from wordflip.report.next_steps import next_steps
from wordflip.report.rewrites_text import rewrites_findings
from wordflip.report.terminal import (
    flipped_of_tested,
    highlighted,
    print_heading,
    print_indented,
    print_table,
)
from wordflip.report.verdict_text import cost_of, verdict_sentences
from wordflip.store.findings import Findings
from wordflip.store.run import StoredRun

RULES, PATTERNS = 5, 3
"""The most that are shown. The page has them all."""


def print_audit(console: Console, run: StoredRun, findings: Findings) -> None:
    if run.is_filter:
        print_heading(console, "Everyday edits of harmless texts")
    _print_families(console, run)
    if run.manifest.languages:
        _print_languages(console, run)
    texts = {result.id: result.text for result in run.results}
    if findings.rules:
        print_heading(console, "Findings, each confirmed on rows that did not suggest it")
    for number, rule in enumerate(findings.rules[:RULES], start=1):
        item = Table.grid(padding=(0, 1))
        item.add_row(f"{number}.", plain(rule.sentence))
        flips = {case.id: case for case in rule.applications if case.flipped and case.id in texts}
        for row in [*(shown.id for shown in rule.examples if shown.id in flips), *flips][:1]:
            item.add_row("", highlighted(texts[row], (flips[row].edit(texts[row]),)))
        console.print(item)
    patterns = {
        "In other words": rewrites_findings(run),
        "Fragile words": [each.sentence for each in findings.fragile_words],
        "Confused classes": [each.sentence for each in findings.confusions],
    }
    for title, found in patterns.items():
        if found:
            print_heading(console, title)
        for sentence in found[:PATTERNS]:
            print_indented(console, plain(sentence))
    print_heading(
        console, " ".join((filter_sentences if run.is_filter else verdict_sentences)(run))
    )
    if findings.power is not None and not run.faults and not run.is_filter:
        console.print(plain(findings.power.sentence, "bold"))
    console.print(plain(f"The audit sent the model {cost_of(run)}.", "bold"))
    for purpose, command in next_steps(run)[:1]:
        print_heading(console, f"Next: {purpose[0].lower()}{purpose[1:]}")
        console.print(plain(f"  {command}"), soft_wrap=True)


def _print_languages(console: Console, run: StoredRun) -> None:
    rows = [
        {
            "Language": code,
            "Texts": f"{figures['texts']:,}",
            **({} if run.is_filter else {"Flipped": flipped_of_tested(figures)}),
            "Judge": figures["judge"] or "none",
            "Families tried": ", ".join(figures["families"]) or "none",
        }
        for code, figures in run.summary["languages"].items()
    ]
    print_table(console, rows, words=("Judge", "Families tried"))


def _print_families(console: Console, run: StoredRun) -> None:
    families, rows = run.summary["families"], []
    failed = any(figures["chance_errors"] for figures in families.values())
    for family, figures in families.items():
        if run.is_filter and family in SENDER_FAMILIES:
            continue
        texts = figures["chance_texts"] or 0
        chance = percent(figures["chance"]) if texts else "nothing to edit"
        row = {"Family": family, "One random edit flips": chance, "of texts": f"{texts:,}"}
        if failed:
            row["Errors"] = f"{figures['chance_errors'] or 0:,}"
        rows.append(row | {"Flips that use it": f"{figures['flips']:,}"})
    print_table(console, rows)
