"""Writes copies of training rows: as people write, and with the edits of the findings to fix."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from wordflip.candidates.everyday.slips import any_slip
from wordflip.checks.offers import seeded_rng
from wordflip.core.text import Edit, Edits, render
from wordflip.hardening.findings import EditSplit, editable_words, training_rules
from wordflip.hardening.inputs import LabelledRow
from wordflip.judge.neutrality import Neutrality
from wordflip.language.tokens import WORD
from wordflip.runner.job import Job
from wordflip.traffic.styles import built_in_style
from wordflip.traffic.styles.style import Style

TRAINED_STYLES, KEPT_OUT_STYLES = ("typed", "social"), ("spoken", "learner")
SLIP_RATE = 0.08
"""The share of words that get a slip in a language that has no style."""
VARIED_CASES = 0.75
"""The share of a finding's framings in which some words are garbled."""
WIDE_WORDS = 6
"""An edit that spans more words, as a change of case does, leaves no room for others."""
MOST_FRAMINGS, CHARACTERS_CACHED = 32, 4_000_000
"""These bound memory: the framings kept for one text, and the texts whose edits are kept."""


class EverydayEdits(NamedTuple):
    """The audit's edits that training may make in one text."""

    choices: list[Edits]
    """Each holds one family's edits at one place."""
    framings: list[Edit]
    """What may be put before the text, after it or between its words."""
    wide: list[Edit]
    findings: list[Edit]
    """The cases of the findings that are to be fixed."""


class Copier:
    def __init__(
        self, job: Job, classes: Sequence[str], split: EditSplit, fitted: Sequence[Style] = ()
    ) -> None:
        """`fitted` has the styles of the user's own pairs."""
        self.split, self.seed, self.detector = split, job.attack.seed, job.detector
        self._rules = training_rules(job)
        self._neutrality = job.neutrality(classes) or Neutrality([])
        self._styles = [*fitted, *map(built_in_style, TRAINED_STYLES)]
        examples = job.data.examples
        length = sum(len(example.text) + 200 for example in examples) / len(examples)
        self.everyday_edits = lru_cache(int(CHARACTERS_CACHED / length))(self._everyday_edits)

    def styled(self, text: str, rng: random.Random) -> str:
        """Write a text once, at the rates at which people err. It may come out unchanged."""
        language = self.detector(text)
        if styles := [style for style in self._styles if style.language.code == language.code]:
            protected = self._rules.constraints.protected
            return render(text, rng.choice(styles).edits(text, rng, protected))
        slips = (
            Edit(start, end, text[start:end], any_slip(text[start:end], language, rng) or "")
            for start, end in language.editable_words(text)
            if rng.random() < SLIP_RATE
        )
        return render(text, self._rules.constraints.on(text).permitted([e for e in slips if e.new]))

    def with_finding(self, row: LabelledRow, rng: random.Random) -> str:
        """Apply a case of a finding, if one applies."""
        edit = self.finding_in(row, rng)
        return render(row.example.text, [edit] if edit else [])

    def finding_in(self, row: LabelledRow, rng: random.Random) -> Edit | None:
        cases = self.everyday_edits(row.example.text).findings if self.split.findings else ()
        edit = _varied(rng.choice(cases), rng) if cases else None
        return edit if edit and self.is_neutral(row, edit) else None

    def is_neutral(self, row: LabelledRow, edit: Edit) -> bool:
        """A link that goes with scams, put into a harmless row, would teach a wrong label."""
        return not self._neutrality.objection(row.example.text, edit, row.label)

    def _everyday_edits(self, text: str) -> EverydayEdits:
        found = EverydayEdits([], [], [], [])
        for word in editable_words(text, self._rules):
            families = defaultdict(list)
            for edit in word.options or ():
                if self.split.is_kept_out(edit):
                    continue
                if self.split.is_finding(edit, text):
                    found.findings.append(edit)
                if word.start == word.end:
                    found.framings.append(edit)
                elif edit.old.count(" ") >= WIDE_WORDS:
                    found.wide.append(edit)
                elif edit.family != "slips" or "slips" not in families:  # one marks the place
                    families[edit.family].append(edit)
            found.choices.extend(map(tuple, families.values()))
        seeded_rng(self.seed, "offers", text).shuffle(found.framings)
        del found.framings[MOST_FRAMINGS:]
        return found


def _varied(case: Edit, rng: random.Random) -> Edit:
    """Garble some words of a finding's framing, so that each must be harmless by itself."""
    start, end, old, new = case
    if case.family != "framing" or rng.random() >= VARIED_CASES:
        return case

    def garbled(word: regex.Match[str]) -> str:
        keep = word.end() > len(new) - len(old) or rng.random() < 0.5  # an opener ends in `old`
        return word[0] if keep else "".join(rng.sample(word[0], len(word[0])))

    return Edit(start, end, old, WORD.sub(garbled, new), case.family, case.kind)
