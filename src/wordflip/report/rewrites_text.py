"""Words what a run's rewrites showed and cost, for the terminal and the page."""

from statistics import median

from wordflip.core.printing import counted
from wordflip.store.run import StoredRun

SHORT = 25
"""The median number of words up to which texts are of the kind that people say in many ways."""
ADVICE = "See what happens when people say these texts in other words (a 4 GB download)."
NOT_TESTED = "Not tested. Short texts get said in many ways: --rewriter default tries that."


def calls_for_rewrites(run: StoredRun) -> bool:
    """Tell whether the default rewriter, which writes English, would add to an audit."""
    english = next(iter(run.manifest.languages), "en") == "en"
    lengths = [result.words for result in run.results]
    wanted = run.manifest.rewrites is None and not run.is_filter and not run.faults
    return wanted and english and bool(lengths) and median(lengths) <= SHORT


def rewrites_cost(run: StoredRun) -> str | None:
    if (tally := run.manifest.rewrites) is None:
        return None
    tokens = f", {counted(tally.tokens, 'token')}" * bool(tally.tokens)
    return (
        f"{tally.rewriter} was sent {tally.texts_sent:,} of {counted(tally.texts, 'text')}"
        f"{tokens} ({tally.seconds:,.0f} s with the judge). {tally.accepted:,} rewrites of "
        f"{counted(tally.texts_with_rewrites, 'text')} were accepted, {tally.refused:,} refused, "
        f"{tally.drifted:,} had drifted to another class, and {tally.dropped:,} were no rewrite."
    )


def rewrites_findings(run: StoredRun) -> list[str]:
    """List the sentences for the terminal: the accuracy, and the words that classes depend on."""
    if run.findings is None or (found := run.findings.rewrites) is None:
        return [NOT_TESTED] * calls_for_rewrites(run)
    return [
        *filter(None, [rewrites_accuracy(run)]),
        *(each.sentence for each in found.dependencies),
    ]


def rewrites_accuracy(run: StoredRun) -> str | None:
    found = run.findings.rewrites if run.findings else None
    if found is None or (accuracy := found.accuracy) is None:
        return None
    return (
        f"Accuracy on rewrites is {accuracy.rate:.0%} (95% confidence interval {accuracy.low:.0%} "
        f"to {accuracy.high:.0%}), against {accuracy.original:.0%} on the same "
        f"{counted(accuracy.rows, 'row')} as they stand."
    )
