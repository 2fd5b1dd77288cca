"""The findings that a hardening is to fix, and the cases of them that training never sees."""

import logging
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from wordflip.checks.rules import changed_words, rules_of
from wordflip.core.errors import InputError
from wordflip.core.text import Edit, Word
from wordflip.engine.attempt import Rules, selectable
from wordflip.language.tokens import LETTERS
from wordflip.runner.job import Job
from wordflip.store.findings import RuleFinding
from wordflip.store.run import StoredRun

GENERATED_FAMILIES = ("slips", "evasion")
"""They are drawn from no list, so a model cannot learn them by heart."""
ONE_IN = 4
ROWS_SURVEYED = 500

_log = logging.getLogger("wordflip")


@dataclass(frozen=True)
class EditSplit:
    """Divides the findings' edits into those to train on and those kept out for the verdict."""

    findings: tuple[str, ...] = ()
    """The keys of the findings to fix."""
    phrases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each finding about a whole kind of edit, the phrases that it is measured on."""

    def is_finding(self, edit: Edit, text: str) -> bool:
        return bool(self.findings) and any(r.key in self.findings for r in rules_of(edit, text))

    def is_kept_out(self, edit: Edit) -> bool:
        return bool(self.phrases) and phrase_of(edit) in self._all_phrases

    def measures(self, finding: str, edit: Edit) -> bool:
        """Say whether the verdict may measure a finding with this case of it."""
        return finding not in self.phrases or phrase_of(edit) in self.phrases[finding]

    @cached_property
    def _all_phrases(self) -> frozenset[str]:
        return frozenset(chain(*self.phrases.values()))


def load_audit(source: StoredRun | str | Path) -> StoredRun:
    run = source if isinstance(source, StoredRun) else StoredRun.load(Path(source))
    if run.findings is None:
        raise InputError(f"--from {source} has no findings. Give a finished wordflip audit.")
    if not run.findings.rules:
        _log.warning("The audit of --from confirmed no rule to fix.")
    return run


def findings_to_fix(audit: StoredRun, job: Job) -> list[RuleFinding]:
    """Return the audit's rules, less those whose edits the job's labels show not to be neutral.

    The audit may have had too few rows to see that, or no labels.
    """
    assert audit.findings is not None
    if (neutrality := job.neutrality(audit.manifest.model.classes)) is None:
        return audit.findings.rules
    rows, faults = {result.id: result for result in audit.results}, []
    for rule in audit.findings.rules:
        flips = [(rows[case.id], case) for case in rule.applications if case.flipped]
        objections = [
            neutrality.objection(row.text, Edit(*case.edit(row.text), rule.family), row.label or 0)
            for row, case in flips
        ]
        if 2 * len(found := [*filter(None, objections)]) <= len(flips):
            faults.append(rule)
            continue
        _log.warning(
            "The model may be right about %s, so that finding is left as it is. %s If that should "
            "not decide the class, pass --neutral %s.",
            rule.phrase,
            found[0].sentence(audit.class_name),
            found[0].name,
        )
    return faults


def phrase_of(edit: Edit) -> str:
    """Return the words that an edit puts in, or else those that it takes out."""
    old, new = changed_words(edit.old, edit.new)
    return f"{edit.family}/{new or old}"


def choose_phrases(job: Job, findings: Collection[str]) -> dict[str, list[str]]:
    """Choose a quarter of the phrases of each finding about a whole kind of edit, such as links.

    A finding that names one phrase is fixed by learning that phrase, so it is always trained on.
    """
    cases: dict[str, set[str]] = defaultdict(set)
    named: set[str] = set()
    rules = training_rules(job)
    for example in job.data.examples[: ROWS_SURVEYED if findings else 0]:
        for edit in chain(*(word.options or () for word in editable_words(example.text, rules))):
            for rule in rules_of(edit, example.text):
                if rule.key in findings and rule.family not in GENERATED_FAMILIES:
                    (named if rule.new or rule.place else cases[rule.key]).add(phrase_of(edit))
    return {key: _quarter_of(found, named) for key, found in cases.items() if len(found) > 1}


def _quarter_of(phrases: set[str], named: set[str]) -> list[str]:
    """A word that several phrases share, as links share "www", stays in one that is trained on."""
    words = {phrase: set(LETTERS.findall(phrase)) for phrase in phrases}
    uses = Counter(chain(*words.values()))
    shared, chosen = {word for word, count in uses.items() if count > 1}, []
    for phrase in sorted(sorted(phrases - named), key=_hash):
        if all(uses[word] > 1 for word in words[phrase] & shared):
            chosen.append(phrase)
            uses.subtract(words[phrase])
    return chosen[: math.ceil(len(phrases) / ONE_IN)]


def training_rules(job: Job) -> Rules:
    """Build the audit's sources and limits without its models, which would outcost the training."""
    return replace(job, attack=replace(job.attack, judge="rules")).rules(False)


def editable_words(text: str, rules: Rules) -> Sequence[Word]:
    return selectable(rules.candidates.words(text), rules.constraints.on(text), len(text))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
