"""Makes the edited texts of a check from the rows of a suite's data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from wordflip.checks.format import MOST_CASES, Check, Suite
from wordflip.checks.offers import seeded_rng, shuffled_edits, tactic_edits
from wordflip.checks.rules import rules_of
from wordflip.core.errors import InputError, did_you_mean
from wordflip.core.filters import TACTICS
from wordflip.core.options import AttackOptions
from wordflip.core.text import Edit, Edits, Example
from wordflip.data.dataset import Dataset
from wordflip.engine.attempt import Rules
from wordflip.engine.limits import Constraints, whole_word
from wordflip.engine.scheduler import Engine
from wordflip.language.base import cased_like
from wordflip.language.tokens import as_whole_words
from wordflip.runner.languages import detector_for
from wordflip.runner.parts import build_candidates
from wordflip.runner.registry import EVERYDAY
from wordflip.traffic.styles import built_in_style

Editor: TypeAlias = Callable[[Engine, Example], Sequence[Edits]]
"""Gives a row's cases, each as its edits. A row that it would leave as it is has none."""

FAMILIES = (*EVERYDAY, "evasion", "everyday")
"""A suite names no file of code, and no source that needs settings of its own."""


def editor_for(check: Check, suite: Suite, data: Dataset, seed: int) -> Editor:
    if len(check.append or check.prepend or ()) * len(data.examples) > MOST_CASES:
        raise InputError(f"This check has over {MOST_CASES:,} cases. Take fewer rows by `sample`.")
    if ends := check.append:
        return lambda _, row: [(Edit(len(row.text), len(row.text), "", new),) for new in ends]
    if check.prepend:
        cases = [(Edit(0, 0, "", new),) for new in check.prepend]
        return lambda _, row: cases
    if check.swap:
        return _swapping({pair[0]: pair[1] for pair in check.swap})
    if tactic := check.tactic:
        if tactic not in TACTICS:
            hint = did_you_mean(tactic, TACTICS, f"Choose from: {', '.join(TACTICS)}.")
            raise InputError(f"There is no tactic '{tactic}'. {hint}")
        return lambda engine, row: [*filter(None, [tactic_edits(engine, row, tactic, seed)])]
    if check.family and check.family not in FAMILIES:
        hint = did_you_mean(check.family, FAMILIES, f"Choose from: {', '.join(FAMILIES)}.")
        raise InputError(f"There is no family '{check.family}'. {hint}")
    options = AttackOptions(candidates=check.family or "everyday", language=suite.language)
    constraints = constraints_of(suite, data)
    if check.style:
        return _in_style(check.style, constraints, seed)
    # As in an audit, this lets a masked LM offer synonyms outside English. Nothing is judged.
    source = build_candidates(replace(options, judge="auto"), None, constraints.detector)
    kinds = {kind for each in source.families.values() for kind in each}
    if check.kind and check.kind not in kinds:
        hint = did_you_mean(check.kind, kinds, f"It has: {', '.join(sorted(kinds)) or 'none'}.")
        raise InputError(f"The family '{check.family}' has no kind '{check.kind}'. {hint}")
    return _of_family(check, Rules(source, constraints), seed)


def constraints_of(suite: Suite, data: Dataset) -> Constraints:
    options = AttackOptions(candidates="everyday", language=suite.language)
    protected = (*map(whole_word, suite.protect), *map(re.compile, suite.protect_pattern))
    return Constraints(protected=protected, detector=detector_for(data, options))


def _swapping(swaps: dict[str, str]) -> Editor:
    """A word in lower case matches in any case and keeps its capitals. Any other is exact."""
    olds = sorted(swaps, key=lambda old: (-len(old), old == old.lower()))
    forms = (f"((?{'i' * (old == old.lower())}:{re.escape(old)}))" for old in olds)
    pattern = re.compile(as_whole_words("|".join(forms)))

    def edit(match: re.Match[str]) -> Edit:
        old = olds[(match.lastindex or 1) - 1]
        new = swaps[old] if match[0] == old else cased_like(match[0], swaps[old])
        return Edit(*match.span(), match[0], new)

    def cases(_: Engine, row: Example) -> list[Edits]:
        edits = tuple(e for e in map(edit, pattern.finditer(row.text)) if e.old != e.new)
        return [edits] if edits else []

    return cases


def _in_style(name: str, constraints: Constraints, seed: int) -> Editor:
    style = built_in_style(name)

    def cases(_: Engine, row: Example) -> list[Edits]:
        if constraints.detector(row.text).code != style.language.code:
            return []
        edits = style.edits(row.text, seeded_rng(seed, row.text), constraints.protected)
        return [edits] if edits else []

    return cases


def _of_family(check: Check, rules: Rules, seed: int) -> Editor:
    """Draw by a row's text and not its place, so that it keeps its case when other rows change."""
    keys = set(check.rules)

    def fits(edit: Edit, text: str) -> bool:
        if check.kind and check.kind not in edit.kind.split():
            return False
        return not keys or any(rule.key in keys for rule in rules_of(edit, text))

    def cases(engine: Engine, row: Example) -> list[Edits]:
        edits = shuffled_edits(replace(engine, rules=rules), row, seeded_rng(seed, row.text))
        return next(([(edit,)] for edit in edits if fits(edit, row.text)), [])

    return cases
