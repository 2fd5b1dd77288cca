"""Shows a suite's results: in the terminal, as JUnit XML, as Markdown, and as a page."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from wordflip.checks.results import SHOWN, CheckResult, FailedCase, Judged, SuiteResults
from wordflip.core.printing import plain, print_note, print_notes
from wordflip.gate.decision import Check, Decision, to_junit
from wordflip.report.comparison_text import escape_markdown, markdown_table
from wordflip.report.diff import Change, changes
from wordflip.report.page import static_page
from wordflip.report.terminal import print_grid

MOST_GROUPS = 40
"""Of one check, in the terminal and in Markdown. The page and the JSON have them all."""
MOST_MARKDOWN = 60_000
"""Characters. GitHub refuses a comment of over 65,536."""
CONTEXT = 150
_STYLES = {"Failed": "bold red", "Invalid": "bold red", "Known": "bold yellow"}
_ORDER = ("Failed", "Invalid", "Known", "Passed")


def by_result(results: SuiteResults) -> list[CheckResult]:
    return sorted(results.checks, key=lambda check: _ORDER.index(check.verdict))


def print_results(console: Console, results: SuiteResults) -> None:
    """Print the worst last, where it stays on the screen."""
    checks = sorted(results.checks, key=lambda check: -_ORDER.index(check.verdict))
    for check in () if results.problems else checks:
        style = _STYLES.get(check.verdict, "bold green")
        print_note(console, check.verdict, f"{check.name}. {check.message}", style)
        for failure in check.failures[:SHOWN] if check.outcome == "failed" else ():
            console.print(plain(f"  {failure}", "dim"), soft_wrap=True)
        if check.groups:
            grid = _grid("Group", check.groups[:MOST_GROUPS], results)
            print_grid(console, grid, words=["Result"])
            console.print(plain(_more_groups(check)))
    print_notes(console, "Invalid", results.problems, results.warnings)
    conclusion = f"{results.conclusion} Texts sent: {results.texts_sent:,}."
    console.print(plain(conclusion, "bold green" if results else "bold red"), soft_wrap=True)


def junit_of(results: SuiteResults) -> bytes:
    def said(check: CheckResult) -> str:
        shown = check.failures[:SHOWN] if check.outcome == "failed" else ()
        return " ".join([check.message, *results.problems, *(f"[{each}]" for each in shown)])

    checks = [Check(each.name, each.outcome, said(each)) for each in results.checks]
    empty = [Check("suite", "invalid", " ".join(results.problems))]
    return to_junit(Decision(checks or empty, results.warnings))


def markdown_of(results: SuiteResults) -> str:
    against = f", against the baseline {results.baseline}" * (results.baseline is not None)
    blocks = [
        "## Robustness checks",
        f"**{escape_markdown(results.conclusion)}**",
        escape_markdown(f"{results.suite} on {results.model}{against}."),
        *(f"> **Do not rely on this.** {escape_markdown(each)}" for each in results.problems),
    ]
    checks = [] if results.problems else by_result(results)
    header, *rows = _grid("Check", checks, results)
    limits = (f"{100 * check.limit:g}%" for check in checks)
    if checks:
        blocks.append(
            markdown_table(
                [[*header, "Limit"], *([*r, n] for r, n in zip(rows, limits, strict=True))]
            )
        )
    blocks += [f"**Warning.** {escape_markdown(warning)}" for warning in results.warnings]
    for check in checks:
        if check.verdict != "Passed" or check.groups or check.sampled_from:
            details = "\n\n".join(filter(None, _details(check, results)))
            if len(details) + sum(map(len, blocks)) > MOST_MARKDOWN:
                blocks.append("The rest is left out for length. `--html` writes it all.")
                break
            blocks.append(details)
    return "\n\n".join(blocks) + "\n"


def page_of(results: SuiteResults) -> str:
    return static_page("suite.html", results=results, checks=by_result(results), pieces=_pieces)


def _details(check: CheckResult, results: SuiteResults) -> Iterator[str]:
    yield f"### {check.verdict}: {escape_markdown(check.name)}"
    yield escape_markdown(check.message)
    shown = check.failures[:SHOWN] if check.outcome == "failed" and not results.filter else ()
    yield "\n".join(f"- E{escape_markdown(str(failure)[1:])}" for failure in shown)
    if check.groups:
        yield markdown_table(_grid("Group", check.groups[:MOST_GROUPS], results))
        yield _more_groups(check)


def _grid(title: str, judged: Sequence[Judged], results: SuiteResults) -> list[list[str]]:
    compared = results.baseline is not None
    rows = [[title, "Result", "Failed", *["Baseline"] * compared]]
    for each in judged:
        then = each.baseline.figure if each.baseline else "-"
        rows.append([each.name, each.verdict, each.figure, *[then] * compared])
    return rows


def _more_groups(check: CheckResult) -> str:
    more = len(check.groups) - MOST_GROUPS
    return f"And {more:,} more groups, which the page lists." * (more > 0)


def _pieces(case: FailedCase) -> Iterator[str | Change]:
    """Split a case into what it keeps of its row, with long stretches cut, and what it changes."""
    text, done = case.text if case.original is None else case.original, 0
    found: list[str | Change] = []
    for start, end, new in case.edits:
        found += [text[done:start], *changes(text[start:end], new)]
        done = end
    for piece in (*found, text[done:]):
        long = case.edits and isinstance(piece, str) and len(piece) > 3 * CONTEXT
        yield f"{piece[:CONTEXT]} […] {piece[-CONTEXT:]}" if long else piece
