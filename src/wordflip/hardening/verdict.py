"""Decides whether a hardened model is better, on evidence that its training did not make.

Agreement with the teacher is no evidence, and accuracy under our own attack passes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from wordflip.core.printing import counted, listed
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.figures import Figures
from wordflip.hardening.material import Training

SHOWN, SETTLED = 0.025, 0.05
"""One-sided p-values. The second is for labelled messages, on which only one figure is tested."""
ACCURACY_DROP, CLASS_DROP, FEWER_SURE = 0.015, 0.05, 0.15
MORE_WRONG, MORE_WITHOUT_CLASS = 0.01, 0.03
"""The changes for the worse that are borne."""
COLLAPSE, FEWEST_IN_CLASS = 0.5, 5
"""A class is also worse if so many rows, and that share of all that it had right, are lost."""
TEACHERS_LEAD, MOST_SIGNS = 0.03, 2

_HEADLINES = {
    "better": "The hardened model is better.",
    "unproven": "The hardened model is no worse, and probably better. The gain is unproven.",
    "not_better": "The hardened model is not better.",
}


@dataclass(frozen=True)
class SuiteChange:
    broken: Sequence[str] = ()
    fixed: Sequence[str] = ()
    """The names of checks."""
    texts_sent: int = 0


@dataclass(frozen=True)
class Verdict:
    figures: Figures
    training: Training = field(default_factory=Training)
    suite: SuiteChange = SuiteChange()
    has_messages: bool = False
    """If so, only labelled rows and messages can show a gain, and the styles cannot."""
    sheet_is_labelled: bool = False
    max_accuracy_drop: float | None = None
    is_guard: bool = False
    """A guard has learnt none of our edits, so random ones say something about it."""

    @cached_property
    def outcome(self) -> Literal["better", "unproven", "not_better"]:
        if any(self._harms()):
            return "not_better"
        if any(self._gains()):
            return "better"
        return "unproven" if any(self._signs()) and not self._is_refuted else "not_better"

    @property
    def _is_refuted(self) -> bool:
        """Whether the labelled sheet could have shown a gain. It has shown none."""
        messages = self.figures.messages
        differing = messages.rose + messages.fell if messages else 0
        return self.sheet_is_labelled and 0.5**differing <= SETTLED

    @property
    def passed(self) -> bool:
        return self.outcome != "not_better"

    @property
    def wants_labels(self) -> bool:
        """Whether labels on a sheet could still change the outcome of a model that has passed."""
        return self.passed and not (self.sheet_is_labelled or self._is_shown_on_messages)

    @property
    def _is_shown_on_messages(self) -> bool:
        return self.figures.messages is not None and self.figures.messages.rises(SETTLED)

    def _harms(self) -> Iterator[str]:
        figures, limit = self.figures, self.max_accuracy_drop
        if limit is not None and -figures.clean.change.value > limit + 1e-9:
            yield (
                f"Clean accuracy fell {figures.clean.moved}, which is more than the "
                f"{100 * limit:g} points of --max-accuracy-drop."
            )
        falling = (
            (figures.clean if limit is None else None, ACCURACY_DROP),
            (figures.kept_out, max(ACCURACY_DROP, limit or 0)),
            (figures.messages, ACCURACY_DROP),
        )
        rising = (
            (figures.confident_wrong, MORE_WRONG),
            (figures.confident_without_class, MORE_WITHOUT_CLASS),
        )
        yield from (_went(f) for f, borne in falling if f and f.falls(by=borne))
        yield from (_went(f) for f, borne in rising if f and f.rises(by=borne))
        if (sure := figures.confident_right) and sure.falls(SHOWN, max(FEWER_SURE, limit or 0)):
            yield _went(sure)  # or a model that is never sure would pass
        if worse := [name for name, f in figures.classes.items() if self._class_is_worse(f)]:
            yield f"It is clearly less accurate on {listed(worse)}."
        if self.suite.broken:
            yield f"It does worse on these checks of your suite: {listed(self.suite.broken)}."

    def _class_is_worse(self, figure: BeforeAfter) -> bool:
        if self.figures.sides:  # a filter must not pay for one side with the other
            return figure.falls(by=ACCURACY_DROP)
        lost = figure.fell - figure.rose
        collapsed = lost >= FEWEST_IN_CLASS and figure.after <= (1 - COLLAPSE) * figure.before
        return collapsed or figure.falls(SHOWN / len(self.figures.classes), CLASS_DROP)

    def _gains(self) -> Iterator[str]:
        figures = self.figures
        if figures.messages and self._is_shown_on_messages:
            yield _went(figures.messages)
        shown = (figures.clean, None if self.has_messages else figures.kept_out)
        yield from (_went(figure) for figure in shown if figure and figure.rises(SHOWN))
        if figures.confident_right and not figures.confident_right.falls():  # no mere timidity
            mistakes = (figures.confident_wrong, figures.confident_without_class)
            yield from (_went(figure) for figure in mistakes if figure and figure.falls(SHOWN))

    def _signs(self) -> Iterator[str]:
        """Yield the reasons to expect a gain that the evidence is too weak or too near to show."""
        figures, training = self.figures, self.training
        if training.taught:
            yield (
                f"It was taught {counted(training.taught, 'message')} of your traffic, and only "
                "labelled messages can show what that gains."
            )
        if figures.fixed:
            found = counted(len(figures.rules), "finding")
            yield f"It has fixed or clearly reduced {len(figures.fixed)} of {found}."
        evaded = (figure for side, figure in figures.sides.items() if side != "wrongly_blocked")
        rates = (*evaded, *(figures.chance.values() if self.is_guard else ()))
        yield from (_went(figure) for figure in rates if figure.change.direction < 0)
        if self.suite.fixed:
            yield f"It passes checks of your suite that failed before: {listed(self.suite.fixed)}."
        leaning = (figures.messages, figures.clean, figures.kept_out, training.set_aside)
        yield from (_went(figure) for figure in leaning if figure and figure.rises())

    def _doubts(self) -> list[str]:
        if not self.sheet_is_labelled:
            signs = [*self._signs()][:MOST_SIGNS]
            return signs or ["Nothing was gained that can be told from chance."]
        messages = self.figures.messages
        won, lost = (messages.rose, messages.fell) if messages else (0, 0)
        finding = "shows no clear gain" if self._is_refuted else "is too few to tell them apart"
        return [
            f"Of the labelled messages it alone has {won} right, and the original alone {lost}, "
            f"which {finding}."
        ]

    @property
    def reasons(self) -> list[str]:
        figures = self.figures
        said = [*self._harms()] or [*self._gains()] or self._doubts()
        if figures.attacked and figures.attacked.change.direction:
            said.append(f"{_went(figures.attacked)} That is by our own edits, and decides nothing.")
        if windows := self.training.windows:
            said.append(
                f"The guard's windows block {windows.extra_blocked:.1%} more of the harmless "
                f"training rows, and take {windows.calls:.1f} calls for each."
            )
        if (teacher := figures.teacher) and teacher.rises(SHOWN, TEACHERS_LEAD):
            said.append(
                f"The teacher, a classifier on a sentence encoder, is much better than the best "
                f"that was made of this model: {teacher.after:.1%} against {teacher.before:.1%}."
            )
        return said

    @property
    def headline(self) -> str:
        return _HEADLINES[self.outcome]

    def to_dict(self) -> dict[str, Any]:
        figures = self.figures
        named = {
            "original_accuracy": figures.clean,
            "attacked_accuracy": figures.attacked,
            "kept_out_accuracy": figures.kept_out,
            "traffic_accuracy": figures.messages,
            "confident_wrong": figures.confident_wrong,
            "confident_right": figures.confident_right,
            "confident_without_class": figures.confident_without_class,
            "teacher_accuracy": figures.teacher,
        }
        groups = {"classes": figures.classes, "chance": figures.chance, "rules": figures.rules}
        groups["filter"] = figures.sides
        of_training = {"remedies", "sharpness", "taught", "without_class", "windows", "rewrites"}
        return {
            "passed": self.passed,
            "outcome": self.outcome,
            **{key: figure and figure.to_dict() for key, figure in named.items()},
            **{key: {n: f.to_dict() for n, f in group.items()} for key, group in groups.items()},
            **self.training.model_dump(include=of_training),
        }


def _went(figure: BeforeAfter) -> str:
    return f"{figure.title} went {figure.moved}."
