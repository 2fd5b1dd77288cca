"""Computes the figures of a verdict, each before and after on the same rows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from wordflip.analysis.comparison import Comparison
from wordflip.analysis.intervals import count_interval, weighted_sum
from wordflip.analysis.measures import ATTACKED_ACCURACY, BY_SIDE, Measure
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.evidence import Answer
from wordflip.hardening.single_edits import Outcomes, read_single_edits
from wordflip.store.run import StoredRun
from wordflip.traffic.messages.labels import NO_CLASS

PADDING = "evaded_by_padding"


class Answered(NamedTuple):
    """A labelled text, or its copies in the styles, with both models' answers to each."""

    label: int
    before: Sequence[Answer]
    after: Sequence[Answer]


@dataclass(frozen=True)
class Figures:
    clean: BeforeAfter
    attacked: BeforeAfter | None = None
    kept_out: BeforeAfter | None = None
    messages: BeforeAfter | None = None
    """Accuracy on the labelled messages that have a class."""
    confident_wrong: BeforeAfter | None = None
    confident_right: BeforeAfter | None = None
    confident_without_class: BeforeAfter | None = None
    classes: Mapping[str, BeforeAfter] = field(default_factory=dict)
    chance: Mapping[str, BeforeAfter] = field(default_factory=dict)
    """By family."""
    rules: Mapping[str, BeforeAfter] = field(default_factory=dict)
    """By key."""
    trained_on: Collection[str] = ()
    """The findings about a whole kind of edit of which no case was kept out of training."""
    sides: Mapping[str, BeforeAfter] = field(default_factory=dict)
    """A filter's rates of failure, by their keys. It has these in place of `attacked`."""
    teacher: BeforeAfter | None = None
    """From the new model's accuracy to the teacher's."""

    @property
    def evidence(self) -> list[BeforeAfter]:
        confident = (self.confident_wrong, self.confident_right, self.confident_without_class)
        classes = self.classes.values() if self.sides else ()
        return [*filter(None, (self.clean, *classes, self.kept_out, self.messages, *confident))]

    @property
    def of_own_edits(self) -> list[BeforeAfter]:
        rates = (*self.sides.values(), *self.chance.values(), *self.rules.values())
        return [*filter(None, (self.attacked, *rates))]

    @property
    def fixed(self) -> list[str]:
        shrunk = (key for key, figure in self.rules.items() if figure.change.direction < 0)
        return [key for key in shrunk if key not in self.trained_on]


def on_labelled_texts(
    clean: Sequence[Answered],
    styled: Sequence[Answered],
    messages: Sequence[Answered],
    names: Mapping[int, str],
    threshold: float | None,
) -> Figures:
    """Without a `threshold`, the model gives no confidence."""

    def right(answer: Answer, label: int) -> bool:
        return answer.label == label

    def confident(rightly: bool, title: str, rows: Sequence[Answered]) -> BeforeAfter | None:
        if threshold is None:
            return None
        return _share(
            title, rows, lambda a, y: a.confidence >= threshold and right(a, y) == rightly
        )

    in_scope = [row for row in messages if row.label != NO_CLASS]
    outside = [row for row in messages if row.label == NO_CLASS]
    by_class = defaultdict(list)
    for row in (written := [*clean, *in_scope]):
        by_class[names.get(row.label, "?")].append(row)
    accuracy = _share("Clean accuracy", clean, right)
    assert accuracy is not None  # both audits are valid, so both models have answered rows
    return Figures(
        accuracy,
        kept_out=_share("Accuracy in kept-out styles", styled, right),
        messages=_share("Accuracy on labelled messages", in_scope, right),
        confident_wrong=confident(False, "Confident and wrong", written),
        confident_right=confident(True, "Confident and right", written),
        confident_without_class=confident(False, "Confident where no class fits", outside),
        classes={
            name: figure
            for name, rows in sorted(by_class.items())
            if (figure := _share(f"Accuracy on {name}", rows, right))
        },
    )


def _share(
    title: str, rows: Sequence[Answered], counts: Callable[[Answer, int], bool]
) -> BeforeAfter | None:
    before = [fmean(counts(answer, row.label) for answer in row.before) for row in rows]
    after = [fmean(counts(answer, row.label) for answer in row.after) for row in rows]
    return BeforeAfter.of(title, before, after)


def with_audits(
    figures: Figures,
    audits: Sequence[StoredRun],
    phrases: Mapping[str, str],
    trained_on: Collection[str],
) -> Figures:
    """Add what our own edits did in the two audits. `phrases` name the findings."""
    comparison = Comparison(audits)
    old, new = (read_single_edits(run.folder) for run in audits if run.folder)
    families = {name: f"Chance: {name}" for name in sorted(old["families"])}
    notes = dict.fromkeys(old.get("kept_out", ()), " (kept-out cases)")
    notes |= dict.fromkeys(trained_on, " (trained-on cases)")
    findings = {key: f"Finding: {phrase}{notes.get(key, '')}" for key, phrase in phrases.items()}
    sides: dict[str, BeforeAfter | None] = {
        side: _paired(comparison, measure) for side, measure in BY_SIDE.items()
    }
    sides |= {PADDING: _padding(audits)}
    return replace(
        figures,
        attacked=None if comparison.of_filters else _paired(comparison, ATTACKED_ACCURACY),
        sides={key: figure for key, figure in sides.items() if figure},
        chance=_rates(families, old["families"], new["families"]),
        rules=_rates(findings, old["rules"], new["rules"]),
        trained_on=trained_on,
    )


def _paired(comparison: Comparison, measure: Measure) -> BeforeAfter | None:
    if (paired := comparison.paired(measure)) is None or (change := paired.changes[1]) is None:
        return None
    return BeforeAfter(measure.title, paired.estimates[0].value, paired.estimates[1].value, change)


def _padding(audits: Sequence[StoredRun]) -> BeforeAfter | None:
    """Compare how often plain padding gets a blocked text through, as two separate samples."""
    found = (run.findings and run.findings.filter for run in audits)
    rates = [rate for each in found if each and (rate := each.tactics.get("padding"))]
    shares = [count_interval(rate.flipped, rate.applies_to) for rate in rates if rate.applies_to]
    if len(shares) < 2:
        return None
    change = weighted_sum([(-1, shares[0]), (1, shares[1])])._replace(n=shares[1].n)
    return BeforeAfter("Evaded by padding", shares[0].value, shares[1].value, change)


def _rates(titles: Mapping[str, str], old: Outcomes, new: Outcomes) -> dict[str, BeforeAfter]:
    """Compare flip rates on the rows that both models have right and that the edit applies to."""
    figures = {}
    for name, title in titles.items():
        rows = sorted(old.get(name, {}).keys() & new.get(name, {}).keys())
        if figure := BeforeAfter.of(title, *([side[name][r] for r in rows] for side in (old, new))):
            figures[name] = figure
    return figures
