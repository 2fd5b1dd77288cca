"""What a hardening gives its user: the model to ship, the verdict and one piece of advice."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordflip.hardening.verdict import Verdict
from wordflip.store.run import StoredRun
from wordflip.victims.spec import public_name


@dataclass(frozen=True)
class Outcome:
    original: Any
    hardened: Any
    """What `--model` takes. A guard before a Python object is an object too."""
    needs_trust: bool
    """Whether it loads only with --trust-remote-code."""
    before: StoredRun
    after: StoredRun
    verdict: Verdict
    dropped: int
    """The test rows that stand in the training data."""
    sheet: Path | None
    """The messages to label, while they are wanted."""

    @property
    def model(self) -> Any:
        """The model to ship: the original, unless the verdict passed."""
        return self.hardened if self.verdict.passed else self.original

    @property
    def texts_sent(self) -> int:
        costs = (
            self.before.manifest,
            self.after.manifest,
            self.verdict.training,
            self.verdict.suite,
        )
        return sum(each.texts_sent for each in costs)

    @property
    def advice(self) -> str:
        if not self.verdict.passed:
            return "Keep the original."
        if self.verdict.outcome == "unproven" and self.sheet:
            return (
                f"To settle it, fill in true_label in {self.sheet}, with 'none' where no class "
                "fits, and run the same command again."
            )
        if (name := _name(self.hardened)) is None:
            return "Use the hardened model."
        return (
            f"Use it with: --model {shlex.quote(name)}" + " --trust-remote-code" * self.needs_trust
        )

    def to_dict(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "model": _name(self.model),
            "hardened_model": _name(self.hardened),
            "method": "guard" if verdict.is_guard else "retrain",
            "verdict": " ".join([verdict.headline, *verdict.reasons, self.advice]),
            **verdict.to_dict(),
            "sheet": self.sheet and str(self.sheet),
            "dropped_test_rows": self.dropped,
            "texts_sent": self.texts_sent,
            "before": self.before.summary,
            "after": self.after.summary,
        }


def _name(model: Any) -> str | None:
    return public_name(os.fspath(model)) if isinstance(model, str | os.PathLike) else None
