"""What a training is given, and the record of what it did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from wordflip.core.errors import RunStopped
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.core.writing import write_atomically
from wordflip.data.traffic import Message
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.copies import Copier
from wordflip.hardening.folder import REMEDIES
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.options import HardenOptions
from wordflip.hardening.rewording import Rewording
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.store.journal import read_versioned

FORMAT_VERSION = 1
CONFIDENT = 0.7


@dataclass(frozen=True)
class Material:
    """No test row is trained on or set aside. `job` has them only to tell which edits, and which
    of the traffic's habits, are neutral.
    """

    rows: Sequence[LabelledRow]
    """Those of TRAIN, and messages that a person gave a class."""
    classes: Mapping[int, str]
    """Each label's name."""
    model_classes: Sequence[str]
    """They differ from those under --goal-label."""
    copier: Copier
    job: Job
    options: HardenOptions
    observer: Observer
    messages: Sequence[Message] = ()
    """Unlabelled, and in random order."""
    without_class: Sequence[str] = ()
    """Messages of which a person said that they fit no class."""
    all_fit: bool = False
    """Whether one of the classes is for everything else."""
    rewording: Rewording | None = None

    def rewrites_of(self, rows: Sequence[LabelledRow]) -> list[LabelledRow]:
        return self.rewording.of(rows) if self.rewording and self.options.edits else []

    @property
    def threshold(self) -> float:
        return confidence_threshold(self.job)


def confidence_threshold(job: Job) -> float:
    """Return the probability from which an answer counts as confident."""
    return job.attack.min_confidence or CONFIDENT


class Remedy(BaseModel):
    name: str
    accuracy: float
    """On the rows set aside, clean and in the styles, with the remedies kept before it."""
    kept: bool


class WindowCosts(BaseModel):
    extra_blocked: float
    calls: float


class Training(BaseModel):
    format_version: int = FORMAT_VERSION
    remedies: list[Remedy] = []
    set_aside: BeforeAfter | None = None
    """From doing nothing to the remedies that were kept."""
    teacher: BeforeAfter | None = None
    """From those remedies to the teacher."""
    teachers_answers: dict[int, int] | None = None
    """By a test row's id."""
    sharpness: float = 1.0
    """The factor on the new model's logits."""
    taught: int = 0
    without_class: int = 0
    """The messages that were taught a class, and those that seemed to fit none."""
    unseen: dict[int, tuple[int, float, float]] = {}
    """By a message's id: the answer and confidence of a model that was not taught it, and the
    chance that it fits a class."""
    rewrites: RewriteTally | None = None
    windows: WindowCosts | None = None
    texts_sent: int = 0
    """To fit a guard's windows."""

    def save(self, out: Path) -> None:
        write_atomically(out / REMEDIES, self.model_dump_json().encode(), RunStopped)

    @classmethod
    def load(cls, out: Path) -> Self:
        """A plain guard has no such record, and nor has a hardening of version 1."""
        if not (path := out / REMEDIES).exists():
            return cls()
        return read_versioned(path, cls, FORMAT_VERSION, "is damaged", "Run again with --fresh.")
