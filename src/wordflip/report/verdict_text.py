"""States the result of a run or a comparison in a few sentences, for every kind of output."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from string import Template
from typing import Any, NamedTuple

from wordflip.analysis.attacks import differences
from wordflip.analysis.comparison import Comparison
from wordflip.analysis.measures import (
    FEWEST_TEXTS,
    ORIGINAL_ACCURACY,
    TESTED_SUCCESS,
    Measure,
    moved,
)
from wordflip.analysis.side_by_side import RuleRow
from wordflip.core.printing import counted, listed
from wordflip.report.filter_text import comparison_of_filters
from wordflip.store.findings import Findings, Rate
from wordflip.store.run import StoredRun

MOST_NAMED = 3
_PURPOSES = {"chance": "chance", "findings": "findings", "misses": "the miss rate"}
_NOW = {
    "confirmed": "confirmed again",
    "merged": "confirmed again",
    "unconfirmed": "tested and not confirmed",
    "not_tested": "not tested (wordflip replay tests them)",
}


class Sentence(NamedTuple):
    """The forms of a sentence where a count is 0, 1 and more. The last given stands for the rest.

    The counts change with a reader's marks, so a page's script fills in the same templates.
    """

    count_name: str
    forms: list[str]


def verdict_sentences(run: StoredRun) -> list[str]:
    """Return the headline, and then the reasons. None of them calls a model robust."""
    edits = [len(result.edits) for result in run.results if result.flipped]
    counts = {"always": 0, "tested": 0, "untested": run.summary["untested"]}
    counts["rules"] = len(run.findings.rules) if run.findings else 0
    shown = {}
    if success := TESTED_SUCCESS.estimate(run.results):
        counts |= {"tested": success.n, "flips": len(edits), "edits": round(median(edits or [0]))}
        shown = {"rate": f"{success.value:.0%}", "bounds": TESTED_SUCCESS.show_bounds(success)}
    shown |= {name: f"{count:,}" for name, count in counts.items()}
    chosen = (forms[: counts[name] + 1][-1] for name, forms in templates(run) if name in counts)
    return [Template(form).safe_substitute(shown) for form in chosen if form]


def cost_of(run: StoredRun) -> str:
    """State all that was sent to the model, which is what a run costs its user."""
    sent, rows = run.manifest.texts_sent, len(run.results)
    finished = rows and rows == len(run.manifest.planned_ids)
    return counted(sent, "text") + (f", {sent / rows:,.1f} for each row" if finished else "")


def cost_by_purpose(run: StoredRun) -> str:
    """Divide the texts sent among an audit's steps."""
    steps = {
        _PURPOSES.get(name, f"the {name}"): count
        for key, count in run.summary.items()
        if (name := key.removeprefix("queries_for_")) != key and count
    }
    rest = run.manifest.texts_sent - sum(steps.values())
    steps = {"the originals, the search and checks of the model": rest, **steps}
    return ", ".join(f"{count:,} for {name}" for name, count in steps.items() if count > 0)


def templates(run: StoredRun) -> Iterator[Sentence]:
    if run.state == "invalid":
        yield Sentence("always", ["This run is invalid, so it says nothing about the model."])
        return
    if run.state == "incomplete":
        yield Sentence("always", ["This run is unfinished, so its figures may still change."])
    texts = "$tested texts" + " that it had right" * any(r.labelled for r in run.results)
    interval = "(95% confidence interval $bounds)"
    none = f"No edit was found that changes the model's answer on {texts} {interval}."
    some = f"Small edits changed the model's answer on $flips of {texts}: $rate {interval}."
    no_proof = "That is no proof that there is none."
    if run.manifest.settings["search"] == "exhaustive" and not run.summary["out_of_budget"]:
        no_proof = "Every edit set within the limits was tried. That says nothing of other edits."
    typical = "A typical flip took $edits edit"
    untested = "left out as untested, because no edit could be tried or every flip was refused."
    yield Sentence("tested", ["No text has been tested.", ""])
    yield Sentence("flips", [none, some])
    yield Sentence("edits", [no_proof, f"{typical}.", f"{typical}s."])
    yield Sentence("untested", ["", f"1 text is {untested}", f"$untested texts are {untested}"])
    if run.findings is not None:
        yield from _audit_templates(run.findings)


def _audit_templates(findings: Findings) -> Iterator[Sentence]:
    if (misses := findings.misses) is not None:
        missed = (
            f"A deeper search flipped {misses.flipped} of {misses.applies_to} texts that had held, "
            f"so the search may have missed {misses.low:.0%} to {misses.high:.0%} of those "
            f"{misses.unflipped:,}."
        )
        yield Sentence("always", [missed])
    if found := worst_chance(findings):
        family, chance = found
        worst = f"With no search, one random edit ({family}) flips {chance.rate:.1%} of texts."
        yield Sentence("always", [worst])
    none = "No single rule was confirmed."
    if not findings.proposing_ids:
        none = "There are too few texts to look for rules."
    yield Sentence(
        "rules", [none, "1 weakness was confirmed.", "$rules weaknesses were confirmed."]
    )


def worst_chance(findings: Findings) -> tuple[str, Rate] | None:
    """Rank by the lower confidence bound, so that a few texts never speak for a model."""
    rates = [(f, c) for f, c in findings.chance.items() if c.rate and c.applies_to >= FEWEST_TEXTS]
    return max(rates, key=lambda each: each[1].low or 0, default=None)


def comparison_sentences(comparison: Comparison) -> list[list[str]]:
    """Return a headline and then its reasons, for each run after the first."""
    if comparison.faults:
        return [["These runs cannot be compared, because one is invalid or unfinished."]]
    if comparison.of_filters:
        later = range(1, len(comparison.runs))
        return [[*comparison_of_filters(comparison, at), *_counts(comparison, at)] for at in later]
    return [
        [_headline(comparison, at), *_figures(comparison, at), *_counts(comparison, at)]
        for at in range(1, len(comparison.runs))
    ]


def with_verdict(comparison: Comparison) -> dict[str, Any]:
    """Return what `compare --json` prints and `wordflip.compare` returns."""
    verdict = [" ".join(sentences) for sentences in comparison_sentences(comparison)]
    return {"verdict": verdict, **comparison.to_dict()}


def _direction(comparison: Comparison, measure: Measure, at: int) -> int | None:
    change = paired.changes[at] if (paired := comparison.figures.get(measure)) else None
    return change.direction if change else None


def _headline(comparison: Comparison, at: int) -> str:
    first, name = comparison.names[0], comparison.names[at]
    old, new = comparison.runs[0], comparison.runs[at]
    direction = _direction(comparison, TESTED_SUCCESS, at)
    if direction is None:
        return f"No text was tested in every run, so {name} cannot be compared with {first}."
    # The run with fewer flips may owe them to texts that were never put to the test.
    ahead = {1: [0], -1: [at], 0: [0, at]}[direction]
    if thin := [comparison.names[n] for n in ahead if comparison.runs[n].verdict.untested]:
        return f"{thin[-1]} is largely untested, so {name} cannot be ranked against {first}."
    # A total that is no worse can hide less accuracy, a worse class or a worse rule.
    drawbacks = ["it is less accurate"] * (_direction(comparison, ORIGINAL_ACCURACY, at) == -1)
    if classes := list(dict.fromkeys(change.name for change in comparison.worse_classes[at])):
        drawbacks.append(f"it got worse on {listed(classes, MOST_NAMED)}")
    drawbacks += [f"{r.phrase} flips it more often" for r in comparison.rules if r.worse_in(at)][:1]
    but = f", but {', and '.join(drawbacks)}" if drawbacks and direction <= 0 else ""
    if not direction:
        return f"{name} is not clearly easier or harder to flip than {first}{but}."
    if differences(old, new):
        more = "more" if direction > 0 else "fewer"
        return f"{name} has {more} flips than {first}, under another attack{but}."
    return f"{name} is {'easier' if direction > 0 else 'harder'} to flip than {first}{but}."


def _figures(comparison: Comparison, at: int) -> list[str]:
    titles = {TESTED_SUCCESS: "The share of tested texts flipped"}
    if _direction(comparison, ORIGINAL_ACCURACY, at):
        titles[ORIGINAL_ACCURACY] = "Accuracy with no edit"
    said = [
        f"{title} went {moved(paired.estimates[0].value, paired.estimates[at].value, change)}."
        for measure, title in titles.items()
        if (paired := comparison.figures.get(measure)) and (change := paired.changes[at])
    ]
    return said + [change.sentence for change in comparison.worse_classes[at][:MOST_NAMED]]


def _counts(comparison: Comparison, at: int) -> list[str]:
    worse, better = (len(comparison.examples(at, direction)) for direction in ("worse", "better"))
    noun = "shared example" if comparison.by_samples else "example"
    said = [f"{counted(worse, noun)} got worse and {better:,} got better."]
    if unclear := len(comparison.examples(at, "unclear")):
        said.append(
            f"For {unclear:,} more it is unknown: one run flipped them, and in the other they were "
            "untested or out of budget. wordflip replay tries one run's flips on the other model."
        )
    earlier = [row.by_run[at] for row in comparison.rules if row.by_run[0].status == "confirmed"]
    if counts := Counter(_NOW[each.status] for each in earlier):
        told = ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))
        said.append(f"The findings of {comparison.names[0]}: {told}.")
    if fresh := [_new_rule(row, at) for row in comparison.rules if row.new_in(at)]:
        more = f"; and {len(fresh) - MOST_NAMED} more" * (len(fresh) > MOST_NAMED)
        told = "; ".join(fresh[:MOST_NAMED]) + more
        said.append(f"Confirmed in {comparison.names[at]} and not before: {told}.")
    return said


def _new_rule(row: RuleRow, at: int) -> str:
    old, new = (row.by_run[n].rate for n in (0, at))
    before = f"{old.value:.0%}" if old else "not tested"
    return f"{row.phrase} ({new.value:.0%}, {before} before)" if new else row.phrase
