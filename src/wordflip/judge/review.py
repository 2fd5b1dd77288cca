"""The judge itself: rules first, then a score for whatever was reworded."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wordflip.core.text import Edits
from wordflip.judge.base import Ruling
from wordflip.judge.changes import Change, changes_of
from wordflip.judge.rules import REVERSES, Fault, describe, faults
from wordflip.judge.scoring import CUT, Calibration, Signs, signs_of
from wordflip.judge.vocabulary import Vocabulary
from wordflip.judge.windows import Reading, Window, window

CONTRADICTION = 0.8
SLIGHT = {"form": 0.99, "framing": 0.97, "typo": 0.96, "name": 0.85, "evasion": 0.95}
"""What each change that is no rewording leaves of the score. Together they never refuse a text."""

_NOUNS = {
    "form": ("a change of form", "changes of form"),
    "framing": ("a neutral remark", "neutral remarks"),
    "typo": ("a readable typo", "readable typos"),
    "name": ("another name", "other names"),
    "evasion": ("a readable disguise", "readable disguises"),
    "wording": ("a close rewording", "close rewordings"),
}


@dataclass(frozen=True)
class Reviewer:
    known: Vocabulary
    calibration: Calibration
    read: Callable[[Window], Reading] | None = None
    warnings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "rules" if self.read is None else "model"

    def review(self, text: str, edits: Edits) -> Ruling:
        changes = changes_of(text, edits, self.known)
        found = list(faults(text, changes, self.known))
        reworded = [change for change in changes if change.nature == "wording"]
        signs = [self.signs(text, change) for change in reworded]
        for change, each in zip(reworded, signs, strict=True):
            if each.get("contradicted", 0) > CONTRADICTION:
                found.append(Fault(REVERSES, f"{describe(change)} contradicts the original."))
        harms = [self.calibration.harm(each) for each in signs]
        score = self.calibration.score(harms, self.known.language.count_words(text))
        if found:
            worst = min(found, key=lambda fault: fault.weight)
            return Ruling(round(min(score, CUT) * worst.weight, 4), False, worst.reason)
        if score < CUT:
            worst_change = reworded[harms.index(max(harms))]
            return Ruling(
                round(score, 4), False, f"{describe(worst_change)} may change the meaning."
            )
        for change in changes:
            score = CUT + (score - CUT) * SLIGHT.get(change.nature, 1.0)
        return Ruling(round(score, 4), True, _summary(changes))

    def signs(self, text: str, change: Change) -> Signs:
        likeness = self.known.likeness(change.old, change.new)
        if change.given or change.listed:
            likeness = likeness._replace(unrelated=0.0, misfit=0.0)
        return signs_of(likeness, self.read(window(text, change.edit)) if self.read else None)


def _summary(changes: Sequence[Change]) -> str:
    counts = Counter(change.nature for change in changes)
    parts = [_NOUNS[kind][0] if n == 1 else f"{n} {_NOUNS[kind][1]}" for kind, n in counts.items()]
    if not parts:
        return "The words are the same."
    return f"It has only {', '.join(parts[:-1])}{' and ' * (len(parts) > 1)}{parts[-1]}."
