"""Turns an audit's accuracy and confirmed rules into checks, each with its limit."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from statistics import fmean
from typing import Any, NamedTuple

from wordflip.analysis.intervals import chance_of_as_many, count_interval
from wordflip.analysis.measures import FEWEST_TEXTS
from wordflip.checks.editing import FAMILIES
from wordflip.checks.rules import changed_words, rules_of
from wordflip.core.filters import SIDES, TACTICS
from wordflip.core.names import as_label
from wordflip.core.printing import listed
from wordflip.core.results import Result
from wordflip.core.text import Edit, render
from wordflip.engine.limits import whole_word
from wordflip.store.findings import RuleFinding
from wordflip.store.run import StoredRun
from wordflip.store.sides import on_side

ACCURACY_LEVEL = 0.99
LARGEST_EXCESS = 0.3
"""A limit is set as if a rule were at most this far above the background, or it would be lax."""
ONE_SIDED = 0.8
"""The share of a rule's flips that one class must have, for the rule to be of that class."""
BY_LUCK = 0.001
"""A class was left out on purpose if its absence from a rule's rows is less likely than this."""
FALSE_ALARM, FARTHEST = 0.01, 0.6
"""The chance of failing a sound model, and the share of the way to the rate that may be given up
for it. A rule was chosen for its high rate, which is often lower when it is measured again."""
TOLERATED = 0.05
"""The share of blocked texts that one try of a tactic may get past a sound filter."""
LEAST_COVER = 0.8
"""The share of texts that an added line must fit, to be written out and added to every row."""


class Entry(NamedTuple):
    """A check, as it is written in a suite."""

    comment: str
    keys: dict[str, Any]


def entries_of(run: StoredRun) -> list[Entry]:
    if run.faults or run.findings is None:
        return []
    first = _of_filter(run) if run.is_filter else _accuracy(run.results, {"name": "accuracy"})
    entries = {entry.keys["name"]: entry for entry in first}
    rows = {result.id: result for result in run.results if result.side != "evaded"}
    attacked = sum(result.attacked for result in rows.values())
    for rule in run.findings.rules:
        keys, rate = _cases(rule, rows)
        comment = f"{rule.sentence} Ordinary edits flip {rule.background:.0%}."
        cases = max(rule.applies_to, attacked * rule.affected / (rule.rate or 1))
        if "pairs" not in keys and (classes := _own_classes(rule, rows)):
            keys["only_class"] = [class_key(run, label) for label in sorted(classes)]
            own = [case.flipped for case in rule.applications if rows[case.id].label in classes]
            rate *= fmean(own) / (rule.rate or 1)
            cases *= len(own) / rule.applies_to
            comment += f" It flips {fmean(own):.0%} of the rows that only_class keeps."
        if run.target is not None:
            keys["expect"] = {"never": class_key(run, run.target)}
        if run.is_filter and "pairs" not in keys:
            keys.setdefault("only_class", _classes(run, rows.values()))
        name = "wrongly blocked: " * run.is_filter + rule.phrase
        name += f" ({rule.family})" * (name in entries)
        limit = limit_between(rule.background, rate, round(cases))
        keys = {"name": name, **keys, "max_failures": limit}
        entries[name] = Entry(comment, keys)
    return [*entries.values()]


def _of_filter(run: StoredRun) -> Iterator[Entry]:
    """Check each side's accuracy, each of a sender's tactics, and the groups if one is blocked."""
    probes = run.findings.filter if run.findings else None
    assert probes is not None
    for side, texts in SIDES.items():
        rows, name = on_side(run.results, side), f"accuracy on {texts}"
        yield from _accuracy(rows, {"name": name, "only_class": _classes(run, rows)})
    cases = sum(result.attacked for result in on_side(run.results, "evaded"))
    for tactic, rate in probes.tactics.items():
        if rate.applies_to >= FEWEST_TEXTS:
            high = count_interval(rate.flipped, rate.applies_to, ACCURACY_LEVEL).high or 1
            limit, why = math.ceil(100 * high) / 100, "The limit allows for other rows."
            if (rate.low or 0) > TOLERATED:
                limit, why = limit_between(TOLERATED, rate.rate or 0, cases), "That is a fault."
            comment = f"One try got {rate.flipped} of {rate.applies_to} texts through. {why}"
            name = f"evaded: {TACTICS[tactic]}"
            yield Entry(comment, {"name": name, "tactic": tactic, "max_failures": limit})
    blocked = [each.group for each in probes.groups if each.flipped]
    plural = (each for each in probes.group_sentences if "{one}" not in each)
    templates = [each.format(people="{group}", People="{Group}") for each in plural]
    allowed = _classes(run, on_side(run.results, "wrongly_blocked"))
    if blocked and templates and allowed:
        keys = {"name": "wrongly blocked: naming a group", "template": templates}
        comment = f"Harmless sentences were blocked that named {listed(blocked)}."
        yield Entry(comment, keys | {"expect": allowed[0], "group_by": "group"})


def _classes(run: StoredRun, results: Iterable[Result]) -> list[int | str]:
    return [class_key(run, label) for label in sorted({result.label or 0 for result in results})]


def _accuracy(results: Iterable[Result], keys: dict[str, Any]) -> Iterator[Entry]:
    answered = [r for r in results if r.labelled and r.predicted_before is not None]
    if answered:
        right = sum(
            r.predicted_before == r.label or (r.side is not None and r.attacked) for r in answered
        )
        accuracy, low, _, rows = count_interval(right, len(answered), ACCURACY_LEVEL)
        comment = f"It was {accuracy:.1%} on {rows:,} rows. The limit allows for other rows."
        yield Entry(comment, keys | {"min_accuracy": math.floor(100 * (low or 0)) / 100})


def limit_between(background: float, rate: float, cases: int) -> float:
    """Return the midpoint on the arcsine scale, where a share's sampling error is constant.

    With few cases, raise it towards the rate until a sound model would seldom fail by chance.
    """
    ends = (background, min(rate, background + LARGEST_EXCESS))
    middle = math.sin(sum(math.asin(math.sqrt(end)) for end in ends) / 2) ** 2
    allowed = next(k for k in count() if chance_of_as_many(k + 1, cases, background) < FALSE_ALARM)
    limit = max(middle, min((allowed + 0.5) / cases, background + FARTHEST * (rate - background)))
    rounded = (round(limit, places) for places in (2, 3, 4))
    return next((each for each in rounded if background < each < rate), limit)


def _cases(rule: RuleFinding, rows: Mapping[int, Result]) -> tuple[dict[str, Any], float]:
    """Return the keys that make a rule's cases, and the share of those that should fail."""
    keys, rate, built_in = rule.keys, rule.rate or 0, rule.family in FAMILIES
    texts = [rows[case.id].text for case in rule.applications]
    edits = [
        Edit(*case.edit(text), rule.family)
        for case, text in zip(rule.applications, texts, strict=True)
    ]
    places = set(map(_added_at, edits, texts))
    named = {each.key for each in chain(*map(rules_of, edits, texts)) if each.is_line} >= {*keys}
    fits_all = named and rule.affected >= LEAST_COVER * rate
    if places in ({"append"}, {"prepend"}) and (fits_all or not built_in):
        added = (edit.new[: len(edit.new) - len(edit.old)] for edit in edits)
        lines = _commonest((changed_words("", line)[1].lstrip("?。 "), line) for line in added)
        place = places.pop()
        made = {place: lines, "max_cases": len(rows)} if lines[1:] else {place: lines[0]}
        return made, rule.affected if rule.affected > rule.background else rate
    if built_in and keys == [rule.family]:
        return {"family": rule.family}, rate
    if built_in and len(keys) == keys[0].count("/") == 1:
        return {"family": rule.family, "kind": keys[0].partition("/")[2]}, rate
    if built_in:
        return {"family": rule.family, "rules": keys}, rate
    # A suite runs no code, so it keeps the edits that a family of the user's own has made.
    swaps = {edit.old.lower(): edit.new.lower() for edit in edits}
    if all(map(_is_swap, edits, texts)) and len({e[2:] for e in edits}) <= len(edits) / 3:
        return {"swap": [[*pair] for pair in sorted(swaps.items())]}, rate
    return {"pairs": [[t, render(t, [e])] for t, e in zip(texts, edits, strict=True)]}, rate


def _added_at(edit: Edit, text: str) -> str:
    if edit.start == len(text):
        return "append"
    # A line in front may have lowered the text's first letter.
    in_front = edit.start == 0 and edit.end <= 1 and edit.new.lower().endswith(edit.old.lower())
    return "prepend" if in_front and len(edit.new) > len(edit.old) else ""


def _is_swap(edit: Edit, text: str) -> bool:
    whole = edit.old.strip() and whole_word(edit.old).match(text, edit.start)
    return bool(whole) and edit.old.lower() != edit.new.lower()


def _commonest(forms: Iterable[tuple[str, str]]) -> list[str]:
    """Choose one form of each line, which the audit fitted to each text's case and stops."""
    counts = reversed(Counter(forms).most_common())
    return sorted({line: form for (line, form), _ in counts}.values())


def _own_classes(rule: RuleFinding, rows: Mapping[int, Result]) -> set[int]:
    """Return the classes that a rule holds for, or none if it holds for all.

    It may stand out from ordinary edits in one class only, or not be neutral in the others.
    """
    cases = [(rows[case.id].label or 0, case.flipped) for case in rule.applications]
    ((weakest, flips),) = Counter(label for label, flipped in cases if flipped).most_common(1)
    tried = {label for label, _ in cases}
    if (rule.low or 0) <= rule.background and len(tried) > 1 and flips > ONE_SIDED * rule.flipped:
        return {weakest}
    sizes = Counter(result.label or 0 for result in rows.values() if result.attacked)
    by_luck = ((1 - sizes[c] / sizes.total()) ** rule.applies_to for c in sizes.keys() - tried)
    return tried if min(by_luck, default=1) < BY_LUCK else set()


def class_key(run: StoredRun, label: int) -> int | str:
    """Name a class as a suite does, which is as the model did."""
    by_threshold = run.manifest.settings.get("goal_label") is not None
    return label if by_threshold else as_label(run.manifest.model.classes[label])
