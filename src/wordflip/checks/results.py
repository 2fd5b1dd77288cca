"""A suite's results: what `test --json` prints, `--save` writes and `--baseline` reads."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, computed_field

from wordflip.core.printing import counted, escape_control_codes, percent
from wordflip.gate.decision import EXIT_CODES, Outcome
from wordflip.store.journal import read_versioned

FORMAT_VERSION = 1
SHOWN, LONGEST = 3, 200
"""The failing cases in a message, and the characters of each."""


class FailedCase(BaseModel):
    row: int
    text: str
    original: str | None
    """The text that it was made from, if it is an edit."""
    pair: str | None
    edits: list[tuple[int, int, str]]
    expected: str
    got: str
    groups: list[str]
    baseline: Literal["passed", "failed"] | None
    """None if the baseline did not have this case."""

    @property
    def excerpt(self) -> str:
        """The text or, of a long one, the part around its first edit."""
        first = self.edits[0][0] if self.edits else 0
        start = max(0, min(first - LONGEST // 3, len(self.text) - LONGEST))
        end = start + LONGEST
        return "…" * (start > 0) + self.text[start:end] + "…" * (end < len(self.text))

    def __str__(self) -> str:
        return escape_control_codes(f"expected {self.expected}, got {self.got}: {self.excerpt}")


class Counts(BaseModel):
    cases: int = 0
    failed: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        return self.failed / self.cases if self.cases else None

    @property
    def figure(self) -> str:
        return f"{self.failed:,} of {self.cases:,} ({percent(self.rate)})"


class Judged(Counts):
    """A check, or one group of its cases."""

    name: str
    errors: int = 0
    outcome: Outcome = "invalid"
    known: bool = False
    """Whether it passed only because it is no worse than in the baseline."""
    baseline: Counts | None = None
    shared: int = 0
    """The cases that the baseline had too, among which the next two are counted."""
    newly_failed: int = 0
    fixed: int = 0

    @property
    def verdict(self) -> str:
        return "Known" if self.known else self.outcome.capitalize()


class GroupResult(Judged):
    column: str


class CheckResult(Judged):
    """One check's result. It is true only if the check passed."""

    kind: str
    limit: float
    message: str = "It has no cases, as there are no rows."
    sampled_from: int | None = None
    groups: list[GroupResult] = []
    failures: list[FailedCase] = []
    """The first few, with the new ones before those that the baseline knew."""

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __str__(self) -> str:
        shown = self.failures[:SHOWN] if self.outcome == "failed" else ()
        said = escape_control_codes(f"{self.verdict}: {self.name}. {self.message}")
        return "\n".join([said, *(f"  {each}" for each in shown)])

    def __repr__(self) -> str:
        return f"<{self}>"

    def spoilt(self) -> Self:
        """Return the result as it stands for a model that does not work."""
        message = "It cannot be judged, as the model does not work."
        invalid = {"outcome": "invalid", "known": False}
        groups = [group.model_copy(update=invalid) for group in self.groups]
        return self.model_copy(update=invalid | {"message": message, "groups": groups})


class Digests(BaseModel):
    """A hash of each of a check's cases, with spaces between."""

    passed: str
    failed: str


class SuiteResults(BaseModel):
    """A suite's results. They are true only if it passed, so a test can assert them."""

    format_version: int = FORMAT_VERSION
    suite: str
    model: str = ""
    baseline: str | None = None
    """The model of the results that these were compared with."""
    filter: bool = False
    """Whether the suite is a filter's, whose texts may be offensive."""
    texts_sent: int = 0
    problems: list[str] = []
    """Why no check can be judged."""
    warnings: list[str] = []
    checks: list[CheckResult] = []
    digests: dict[str, Digests] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome:
        outcomes = (check.outcome for check in self.checks)
        return max(outcomes, key=EXIT_CODES.__getitem__, default="invalid")

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.outcome]

    @property
    def conclusion(self) -> str:
        if self.problems:
            return "The suite did not pass: there is no sound evidence to judge by."
        verdicts, total = [check.verdict for check in self.checks], len(self.checks)
        words = {"Failed": "failed", "Invalid": "could not be judged", "Passed": "passed"}
        words["Known"] = "had only known failures"
        parts = [f"{n} {said}" for verdict, said in words.items() if (n := verdicts.count(verdict))]
        start = {"passed": "passed", "failed": "failed", "invalid": "did not pass"}[self.outcome]
        return f"The suite {start}. Of {counted(total, 'check')}, {', '.join(parts)}."

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def __str__(self) -> str:
        notes = [f"Invalid: {note}" for note in self.problems]
        notes += [f"Warning: {note}" for note in self.warnings]
        checks = () if self.problems else map(str, self.checks)
        return "\n".join([*checks, *map(escape_control_codes, notes), self.conclusion])

    def __repr__(self) -> str:
        return f"<{self.conclusion}>"

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def load(cls, path: Path) -> Self:
        advice = "Give a file that `wordflip test --save` wrote."
        return read_versioned(path, cls, FORMAT_VERSION, "is not a suite's results", advice)
