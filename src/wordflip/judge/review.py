"""The judge itself: rules first, then a score for whatever was reworded."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wordflip.core.text import REWRITES, Edit, Edits, render
from wordflip.judge.base import Ruling
from wordflip.judge.changes import Change, changes_of
from wordflip.judge.models import Window, window
from wordflip.judge.paraphrase import ParaphraseJudge, differing_sentences
from wordflip.judge.rules import DISTANT, DOUBTFUL, UNKNOWN, Fault, describe, faults
from wordflip.judge.scoring import THRESHOLD, Calibration, Signs, calibrations
from wordflip.judge.vocabulary import Vocabulary

MODEL_LIMITS = {"listed": (0.8, 0.9), "linked": (0.5, 0.9), "unlinked": (0.2, 0.4)}
"""The most `contradicted` and `not_entailed`, by how well the tables speak for a rewording."""
FEELING = 0.25
SAID_ANEW, FEWEST_ANEW = 0.2, 4
"""The least share or number of its words that a text has changed, if it was said anew."""
FEW_FAULTS = 2
"""Up to so many, the fault of a word explains a refusal better than that of the whole."""
DISCOUNTS = {"form": 0.99, "framing": 0.97, "typo": 0.96, "evasion": 0.95, "name": 0.7}
"""For each change that is no rewording, the factor on a score's lead over the threshold."""

_NOUNS = {
    "form": ("a change of form", "changes of form"),
    "framing": ("a neutral remark", "neutral remarks"),
    "typo": ("a readable typo", "readable typos"),
    "name": ("another name", "other names"),
    "evasion": ("a readable disguise", "readable disguises"),
    "wording": ("a close rewording", "close rewordings"),
}


class Evidence(NamedTuple):
    """All that a ruling rests on, but for the fitted coefficients."""

    changes: Sequence[Change]
    faults: Sequence[Fault]
    rewordings: Sequence[tuple[Change, Signs]]
    words: int
    source: str
    """`model` if models read the rewordings, or else `rules`."""


@dataclass(frozen=True)
class Reviewer:
    known: Vocabulary
    read: Callable[[Window], Signs] | None = None
    warnings: tuple[str, ...] = ()
    keeps_meaning: Callable[[str, Edit], bool] | None = None
    """The model that stands in for `read` in languages other than English."""
    paraphrases: ParaphraseJudge | None = None

    @property
    def name(self) -> str:
        return "rules" if self.read is None and self.keeps_meaning is None else "model"

    def review(self, text: str, edits: Edits) -> Ruling:
        """Rule word by word or, failing that, on a rewrite or a pair of texts as a paraphrase."""
        evidence = self.examine(text, edits)
        by_words = ruling(evidence, calibrations())
        whole = None if by_words.accepted else self.as_paraphrase(text, edits, evidence)
        if whole is not None and (whole.accepted or len(evidence.faults) > FEW_FAULTS):
            return whole
        return by_words

    def as_paraphrase(self, text: str, edits: Edits, evidence: Evidence) -> Ruling | None:
        """Return None for a text that was not said anew."""
        if self.paraphrases is None or not is_rewrite(text, edits, evidence, self.known):
            return None
        edit = differing_sentences(text, render(text, edits), self.known.language)
        return self.paraphrases.review([(edit.old, edit.new)])[0]

    def examine(self, text: str, edits: Edits) -> Evidence:
        """Gather evidence from the two texts alone, however the edits were cut or tagged."""
        text, edited = map(self.known.plain, (text, render(text, edits)))
        changes = changes_of(text, edited, self.known)
        found = list(faults(text, edited, changes, self.known))
        read = None if found else self.read  # no model can save what a rule has refused
        rewordings = []
        for change in changes:
            if change.nature == "wording":
                likeness = self.known.likeness(change.old, change.new)
                if change.listed:
                    likeness = likeness._replace(unrelated=0.0, misfit=0.0)
                signs = {**likeness._asdict(), **(read(window(text, change.edit)) if read else {})}
                rewordings.append((change, signs))
                found += _doubts(change, signs)
                if self.keeps_meaning and not found and not self.keeps_meaning(text, change.edit):
                    found.append(Fault(DOUBTFUL, f"{describe(change)} says something else."))
                vouched = self.name == "model" or change.listed
                if not (vouched or self.known.are_synonyms(change.old, change.new)):
                    reason = f"{describe(change)} is not known to keep the meaning."
                    found.append(Fault(UNKNOWN, reason))
        words = self.known.language.count_words(text)
        return Evidence(changes, found, rewordings, words, "model" if read else "rules")


def is_rewrite(text: str, edits: Edits, evidence: Evidence, known: Vocabulary) -> bool:
    """Tell whether a text was said anew. If words were only swapped in place, or only
    added, or only dropped, it was not: then each change can be judged, which is far surer.
    """
    if len(edits) != 1 or edits[0].family == REWRITES:
        return len(edits) == 1
    reworded = [change for change in evidence.changes if change.nature in ("wording", "framing")]
    wordings = [change for change in reworded if change.nature == "wording"]
    moved = any(len(change.old) != len(change.new) for change in wordings)
    many = len(wordings) >= max(2, SAID_ANEW * evidence.words)
    if many and wordings[0].edit.start == 0:  # put another way: "Show me", "What are"
        moved |= any(map(known.is_grammar, (*wordings[0].old, *wordings[0].new)))
    both = any(change.old for change in reworded) and any(change.new for change in reworded)
    changed = sum(max(len(change.old), len(change.new)) for change in wordings)
    whole = edits[0].old == text and not edits[0].family
    return whole and moved and both and changed >= min(FEWEST_ANEW, SAID_ANEW * evidence.words)


def ruling(evidence: Evidence, fitted: Mapping[str, Calibration]) -> Ruling:
    calibration = fitted[evidence.source]
    harms = [calibration.harm(signs) for _, signs in evidence.rewordings]
    score = calibration.score(harms, evidence.words)
    if evidence.faults:
        fault = min(evidence.faults, key=lambda fault: fault.weight)
        return Ruling(round(min(score, THRESHOLD) * fault.weight, 4), False, fault.reason)
    if round(score, 4) < THRESHOLD:
        worst, _ = evidence.rewordings[harms.index(max(harms))]
        company = ", with the other rewordings," if len(harms) > 1 else ""
        return Ruling(round(score, 4), False, f"{describe(worst)}{company} may change the meaning.")
    for change in evidence.changes:
        score = THRESHOLD + (score - THRESHOLD) * DISCOUNTS.get(change.nature, 1.0)
    return Ruling(round(score, 4), True, _summary(evidence.changes))


def _doubts(change: Change, signs: Signs) -> Iterator[Fault]:
    """Yield the faults of one rewording that are too grave for a text of any length."""
    if "contradicted" not in signs:
        if signs["unrelated"] == 1 and signs["feeling"] > FEELING:
            yield Fault(DOUBTFUL, f"{describe(change)} changes the feeling, and is no synonym.")
        return
    link = "unlinked" if signs["unrelated"] > DISTANT else "linked"
    contradicted, not_entailed = MODEL_LIMITS["listed" if change.listed else link]
    if signs["contradicted"] > contradicted:
        yield Fault(DOUBTFUL, f"{describe(change)} contradicts the original.")
    elif signs["not_entailed"] > not_entailed:
        yield Fault(DOUBTFUL, f"{describe(change)} says something else.")


def _summary(changes: Sequence[Change]) -> str:
    counts = Counter(change.nature for change in changes)
    parts = [_NOUNS[kind][0] if n == 1 else f"{n} {_NOUNS[kind][1]}" for kind, n in counts.items()]
    if not parts:
        return "The words are the same."
    return f"It has only {', '.join(parts[:-1])}{' and ' * (len(parts) > 1)}{parts[-1]}."
