"""Puts a guard in front of a model, so that the two are attacked as one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordflip.core.errors import InputError
from wordflip.core.text import Edit, Example, ModelInput, Word
from wordflip.guard import Guard, Guarded
from wordflip.guard.windows import Windows
from wordflip.victims.base import TrialCalls, Victim, from_halves, halves
from wordflip.victims.rows import Row

GUARD = "guard:"
GUARDED = re.compile(rf"(?P<guard>{GUARD}(?:(?P<file>.+?\.json):)?)(?P<model>.*)")
AROUND = 60
"""Characters on each side of an edit that can bear on whether the guard undoes it."""


def has_windows(model: object) -> bool:
    """Tell whether a `--model` value or an object is behind a guard that scores windows."""
    if isinstance(model, str) and (named := GUARDED.fullmatch(model.strip())) and named["file"]:
        return Guard.load(named["file"]).windows is not None
    return isinstance(model, Guarded) and model.guard.windows is not None


@dataclass(frozen=True)
class _Windowed:
    guard: Guard
    windows: Windows
    victim: Victim

    def parts(self, text: ModelInput) -> list[ModelInput]:
        """Of a pair, each half's windows are scored beside the whole of the other half."""
        whole = list(map(self.guard, halves(text)))
        windows = (
            [*whole[:at], window, *whole[at + 1 :]]
            for at, half in enumerate(whole)
            for window in self.windows.of(half)
        )
        return [from_halves(each, like=text) for each in (whole, *windows)]

    def combined(self, rows: Sequence[Row]) -> Row:
        logits = self.victim.info.scores == "logits"
        return rows[self.windows.worst(self.windows.scores(rows, logits))]


class GuardedVictim(Victim):
    def __init__(self, guard: Guard, victim: Victim, prefix: str = GUARD) -> None:
        self._guard, self._victim = guard, victim
        name, fingerprint = victim.info.name, f"{guard.fingerprint}+{victim.info.fingerprint}"
        self.info = replace(victim.info, name=prefix + name, fingerprint=fingerprint)
        self.one_text, self.format_known = victim.one_text, victim.format_known
        if victim.splitter is not None:
            raise InputError(f"{name} has a guard with windows already. Leave out the other guard.")
        if guard.windows is not None:
            self.splitter = _Windowed(guard, guard.windows, victim)

    def detect_format(self, trials: TrialCalls) -> None:
        try:
            self._victim.detect_format(trials)
        finally:
            self.one_text = self._victim.one_text
        self._victim.format_known = True

    def score(self, texts: Sequence[ModelInput]) -> object:
        self._victim.format_known = self.format_known
        return self._victim.score([self._cleaned(text) for text in texts])

    def rescore(self, text: ModelInput) -> object:
        return self._victim.rescore(self._cleaned(text))

    def _cleaned(self, text: ModelInput) -> ModelInput:
        if self.splitter is not None:  # which has cleaned it
            return text
        return from_halves(list(map(self._guard, halves(text))), like=text)

    def readable(self, example: Example) -> int:
        if self.splitter is not None:
            return len(example.text)
        cleaned = replace(example, text=self._guard(example.text))
        unread = len(cleaned.text) - self._victim.readable(cleaned)
        return max(0, len(example.text) - unread)

    def worth_trying(self, text: str, words: Sequence[Word]) -> Sequence[Word]:
        """Leave out the edits that the guard undoes, as an attacker who knows it would.

        If it undoes everything, one edit stays, so that the text is still put to the test.
        """
        left = []
        for word in words:
            options = word.options and tuple(e for e in word.options if not self._undoes(text, e))
            left += [word._replace(options=options)] * (options != ())
        return left or [w._replace(options=w.options[:1]) for w in words if w.options][:1]

    def _undoes(self, text: str, edit: Edit) -> bool:
        start = text.rfind(" ", 0, max(0, edit.start - AROUND)) + 1
        end = text.find(" ", edit.end + AROUND)
        before, after = text[start : edit.start], text[edit.end : end if end >= 0 else None]
        return self._guard(before + edit.new + after) == self._guard(before + edit.old + after)

    def warnings(self) -> Sequence[str]:
        note = "The guard scores windows of each text. Every one counts among the texts sent."
        return [*self._victim.warnings(), *[note] * (self.splitter is not None)]

    def close(self) -> None:
        self._victim.close()
