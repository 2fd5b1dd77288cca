"""Prints a run in the terminal."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from wordflip.analysis.attacks import describe_attack
from wordflip.analysis.measures import SUCCESS, TESTED_SUCCESS
from wordflip.core.printing import escape_control_codes, number, percent, plain, print_notes
from wordflip.core.results import Result
from wordflip.core.text import Edits
from wordflip.report.rewrites_text import rewrites_cost
from wordflip.report.verdict_text import cost_by_purpose, cost_of
from wordflip.store.run import StoredRun

CONTEXT = 90
"""Characters shown on each side of an edit."""
MOST_CLASSES = 10


def print_run(console: Console, run: StoredRun, examples: int = 3) -> None:
    for result in smallest_flips(run)[:examples]:
        print_example(console, run, result)
    print_rows(console, _summary_rows(run))
    _print_classes(console, run)


def smallest_flips(run: StoredRun) -> list[Result]:
    return sorted((r for r in run.results if r.flipped), key=lambda r: (len(r.edits), r.id))


def print_verdict(console: Console, run: StoredRun) -> None:
    print_notes(console, f"{run.state.capitalize()} run", run.faults, run.cautions)


def print_rows(console: Console, rows: dict[str, str]) -> None:
    """Print names and values. Lines break at spaces only, so that a path can be copied whole."""
    margin = max(map(len, rows)) + 2
    wrapper = textwrap.TextWrapper(
        max(20, console.width - margin), break_long_words=False, break_on_hyphens=False
    )
    for name, value in rows.items():
        style = "bold" if name.startswith("Success rate") else ""
        for at, line in enumerate(wrapper.wrap(escape_control_codes(value))):
            title = ("" if at else name).ljust(margin)
            console.print(Text.assemble((title, "dim"), (line, style)), soft_wrap=True)


def _summary_rows(run: StoredRun) -> dict[str, str]:
    s, success = run.summary, _success_title(run)
    unflipped = ("unsure", "resisted", "out_of_budget", "nothing_to_edit", "refused")
    outcomes = [f"{s[key]} {key.replace('_', ' ')}" for key in unflipped if s[key]]
    counts = (("attacked", s["attacked"]), ("skipped", s["skipped"]), ("errors", s["errors"]))
    rows = {
        "Model": run.manifest.model.name,
        "Data": run.manifest.data.name,
        "Attack": describe_attack(run),
        "Examples": f"{s['examples']}: " + ", ".join(f"{n} {name}" for name, n in counts),
        "Outcomes": ", ".join([f"{s['flipped']} flipped", *outcomes]),
        "Untested": f"{s['untested']}: no edit was tried, or every flip was refused"
        if s["untested"]
        else "-",
        success: percent(s["tested_success_rate"]),
        "Unsure": f"{s['unsure']}: not flipped, but an edit pushed the answer below "
        f"--min-confidence {run.manifest.settings.get('min_confidence')}"
        if s["unsure"]
        else "-",
        "Miss rate": _miss_rate(run),
        "Original accuracy": percent(s["original_accuracy"]),
        "Accuracy under attack": percent(s["attacked_accuracy"]),
        "Queries per attack": f"{number(s['queries_per_attack'])} (per success "
        f"{number(s['queries_per_success'])}, per failure {number(s['queries_per_failure'])})",
        "Words changed": percent(s["changed_share"]),
        "Flips that held": percent(s["flips_held"]),
        "Similarity": number(s["similarity"], 3),
        "Texts sent": cost_of(run).replace(" texts", ""),
        "Rewriter": rewrites_cost(run) or "-",
    }
    if run.findings is not None:
        rows["Texts sent"] += f" ({cost_by_purpose(run)})"
    if run.target is not None and s["attacked_accuracy"] is not None:
        rows["Accuracy under attack"] += f" (without the target, {run.class_name(run.target)})"
    if s["distinct_texts"] < s["attacked"]:
        rows["Examples"] += f"; {s['distinct_texts']} distinct texts attacked"
    return {name: value for name, value in rows.items() if value != "-" or name == success}


def _success_title(run: StoredRun) -> str:
    """Use the short name where no text is untested, as both rates are then the same."""
    return (TESTED_SUCCESS if run.summary["untested"] else SUCCESS).title


def _miss_rate(run: StoredRun) -> str:
    if run.manifest.settings["search"] == "exhaustive" and run.summary["resisted"]:
        return "0% of the texts that resisted: every edit set within the limits was tried"
    if run.findings is None or (misses := run.findings.misses) is None:
        return "-"
    return (
        f"{misses.rate:.0%} (95% confidence interval {misses.low:.0%} to {misses.high:.0%}): "
        f"a deeper search flipped {misses.flipped} of {misses.applies_to} texts that had held"
    )


def _print_classes(console: Console, run: StoredRun) -> None:
    """Print the weakest classes first, and those that were not tested last."""
    classes, rows = run.summary["classes"], []
    if len(classes) < 2:
        return
    rates = {run.class_name(at): rate for at, rate in TESTED_SUCCESS.by_class(run.results).items()}
    labelled = run.summary["original_accuracy"] is not None
    for name in [*(rates | classes)][:MOST_CLASSES]:
        figures = classes[name]
        row = {"Class" if labelled else "Answer": name, "Flipped": flipped_of_tested(figures)}
        row[_success_title(run)] = percent(rates[name].value) if name in rates else "not tested"
        if labelled:
            row["Accuracy"] = percent(figures["original_accuracy"])
            row["Under attack"] = percent(figures["attacked_accuracy"])
        rows.append(row)
    print_table(console, rows)
    if len(classes) > MOST_CLASSES:
        note = f"The {MOST_CLASSES} weakest of {len(classes)} classes"
        note += f", of which {idle} not tested" if (idle := len(classes) - len(rates)) else ""
        console.print(plain(f"{note}. --json and the page have them all.", "dim"))


def print_example(console: Console, run: StoredRun, result: Result) -> None:
    def answer(index: int | None, scores: Sequence[float] | None) -> str:
        score = run.score(scores, index)
        return run.class_name(index) + ("" if score is None else f" {score:.0%}")

    before = answer(result.predicted_before, result.scores_before)
    after = answer(result.predicted_after, result.scores_after)
    heading = plain(f"#{result.id}  {before} -> {after}", "bold")
    console.print(heading + Text(f"  {result.queries} queries", style="not bold dim"))
    print_change(console, result.text, result.edits)


def flipped_of_tested(figures: Mapping[str, Any]) -> str:
    return f"{figures['flipped']:,} of {figures['attacked'] - figures['untested']:,}"


def print_table(
    console: Console, rows: Sequence[Mapping[str, str]], words: Sequence[str] = ()
) -> None:
    """Print rows of cells by column title."""
    if rows:
        print_grid(console, [[*rows[0]], *(row.values() for row in rows)], words)


def print_grid(console: Console, lines: Sequence[Iterable[str]], words: Sequence[str] = ()) -> None:
    """Print titles and then rows. All but the first column and `words` hold figures."""
    table = Table(box=None, padding=(0, 2, 0, 0), header_style="dim")
    for at, title in enumerate(lines[0]):
        numeric = at > 0 and title not in words
        table.add_column(plain(title), justify="right" if numeric else "left", overflow="fold")
    for line in lines[1:]:
        table.add_row(*map(plain, line))
    console.print("", table)


def print_heading(console: Console, title: str) -> None:
    console.print()
    console.print(plain(title, "bold"))


def print_indented(console: Console, text: Text, indent: int = 3) -> None:
    console.print(Padding(text, (0, 0, 0, indent), expand=False))


def print_change(console: Console, text: str, edits: Edits) -> None:
    sides = Table.grid(padding=(0, 1))
    sides.add_row(Text("  -", "red"), highlighted(text, edits, "old", "bold red"))
    sides.add_row(Text("  +", "green"), highlighted(text, edits))
    console.print(sides)
    console.print()


def highlighted(text: str, edits: Edits, side: str = "new", style: str = "bold green") -> Text:
    """Render the text before or after its edits, with long unchanged stretches cut."""

    def shortened(part: str) -> str:
        long = len(part) > 2 * CONTEXT + 20
        return escape_control_codes(f"{part[:CONTEXT]} [...] {part[-CONTEXT:]}" if long else part)

    line, done = Text(overflow="fold"), 0
    for edit in sorted(edits):
        line.append(shortened(text[done : edit.start]))
        line.append(escape_control_codes(getattr(edit, side)), style)
        done = edit.end
    return line.append(shortened(text[done:]))
