"""Precomputes the pages' data, so that their script only adds up when a flip is marked.

A text is sent once, and each flip as its changes.
"""

import json
from collections.abc import Container, Sequence
from typing import Any

from wordflip.analysis.marking import REASON, Flips, recount_pattern, recount_rule
from wordflip.analysis.measures import SHOWN, estimate_of
from wordflip.core.associations import SetApart
from wordflip.core.filters import SENDER_FAMILIES
from wordflip.core.printing import escape_control_codes
from wordflip.core.results import Refusal, Result
from wordflip.core.text import Edit, Edits
from wordflip.report.curves import charts
from wordflip.report.daily_use import at_stake, forecasts
from wordflip.report.diff import changes, swap
from wordflip.report.shortcuts import shortcuts_of
from wordflip.report.verdict_text import templates
from wordflip.store.findings import Confusion, FragileWord, RuleFinding
from wordflip.store.forecast import Written
from wordflip.store.marks import FORMAT_VERSION, Mark, run_key
from wordflip.store.run import StoredRun
from wordflip.store.summary import repeated
from wordflip.store.validity import MOST_UNTESTED

LENGTH_GROUPS = 4
ENOUGH_FOR_A_GROUP = 10
OUTCOMES = {
    "flipped": ("Flipped", "An edit within the limits changed the answer."),
    "unsure": ("Unsure", "Not flipped, but an edit pushed the answer below --min-confidence."),
    "resisted": ("Resisted", "The search ended without a flip."),
    "out_of_budget": ("Out of budget", "The queries ran out before a flip was found."),
    "refused": ("Refused", "Untested: every flip was turned down as unfair."),
    "nothing_to_edit": ("Nothing to edit", "Untested: no word could be changed."),
    "not_tried": ("No edit tried", "Untested: the limits were met before any edit."),
    "misclassified": ("Skipped", "Already wrong, or already the target, with no edit."),
    "error": ("Error", "The model failed. Neither flipped nor resisted."),
}
"""The statuses and one more, so that a text with no edit tried never reads as resisting."""


def run_data(run: StoredRun, marked: Sequence[str], columns: Container[str]) -> dict[str, Any]:
    """Build the data from a run without marks. `marked` holds those that the page starts with."""
    flips, repeats = Flips(run), repeated(run.results)
    rows = [example(run, r, columns) | attempt(run, r) for r in run.results]
    chances = run.findings.chance if run.findings else {}
    for row, result in zip(rows, run.results, strict=True):
        if result.id in repeats:
            row["repeats"] = repeats[result.id]
        if result.flipped:
            row["ifMarked"] = [outcome(run, each) for each in flips.if_marked(result)]
    return {
        "run": run_key(run.manifest),
        "marksVersion": FORMAT_VERSION,
        "marks": marked,
        "reason": REASON,
        "mostUntested": MOST_UNTESTED * run.summary["attacked"],
        "labelled": any(result.labelled for result in run.results),
        "filter": run.is_filter and {"senderFamilies": SENDER_FAMILIES},
        "repeats": bool(repeats),
        "verdict": list(templates(run)),
        "measures": [{"key": m.key, "kind": m.kind, "over": m.over} for m in SHOWN],
        "outcomes": list(OUTCOMES.items()),
        "families": list(run.summary["families"]),
        "chance": {
            f: (e := estimate_of(c)) and e._asdict() | {"hits": c.flipped}
            for f, c in chances.items()
        },
        "lengths": length_groups(run.results),
        "charts": charts([(run, run.results)]),
        "findings": (found := run.findings)
        and {
            "rules": [_rule(run, rule, flips) for rule in found.rules],
            "unconfirmed": [_rule(run, rule, flips) for rule in found.unconfirmed],
            "words": [_pattern(word, flips) for word in found.fragile_words],
            "confusions": [_pattern(pair, flips) for pair in found.confusions],
        },
        "styles": [
            [_written(run, shown) for shown in forecast.examples]
            for forecast in (forecasts(found) if found else {}).values()
        ],
        "shortcuts": [
            [{"id": r.id} | edited_text(run, r, flip) for r, flip in shortcut.examples]
            for shortcut in shortcuts_of(run)
            if shortcut.flips
        ],
        "examples": rows,
    }


def length_groups(results: Sequence[Result]) -> list[tuple[int, int]]:
    """Split the lengths into ranges with about equally many texts. No length is in two."""
    lengths = sorted(result.words for result in results)
    count = min(LENGTH_GROUPS, max(1, len(lengths) // ENOUGH_FOR_A_GROUP))
    longest = {lengths[len(lengths) * (n + 1) // count - 1] for n in range(count) if lengths}
    groups, done = [], -1
    for most in sorted(longest):
        groups.append((next(length for length in lengths if length > done), most))
        done = most
    return groups


def _pattern(pattern: FragileWord | Confusion, flips: Flips) -> dict[str, Any]:
    """Describe a pattern, with its sentence for each number of marked texts."""
    if isinstance(pattern, FragileWord):
        key, name = f"word:{pattern.word}", pattern.word
    else:
        classes = pattern.from_class, pattern.to_class
        key, name = f"classes:{'>'.join(classes)}", " → ".join(classes)
    return {
        "key": key,
        "name": name,
        "ids": pattern.ids,
        "evidence": [mark.key for mark in flips.evidence(pattern)],
        "sentences": [recount_pattern(pattern, marked) for marked in range(len(pattern.ids))],
    }


def _rule(run: StoredRun, rule: RuleFinding, flips: Flips) -> dict[str, Any]:
    """Describe a rule, with its figures for each number of marked flips."""
    recounts = (recount_rule(rule, marked) for marked in range(rule.flipped + 1))
    trials = [flips.trials[case] for case in rule.applications if case in flips.trials]
    return rule.model_dump(exclude={"applications", "examples", "background"}) | {
        "shown": [shown.id for shown in rule.examples],
        "figures": [
            {"hits": now.flipped, "sentence": now.sentence, "stands": stands}
            | {"stake": at_stake(run, now)}
            | (rate._asdict() if (rate := estimate_of(now)) else {"n": 0})
            for now, stands in recounts
        ],
        "cases": [
            {"id": trial.id, "key": Mark.of(trial).key if trial.flipped else None}
            | edited_text(run, trial, trial)
            | {"swaps": [*map(swap, trial.edits)]}
            for trial in trials
        ],
    }


def _written(run: StoredRun, shown: Written) -> dict[str, Any]:
    edits = tuple(Edit(*span, family="style") for span in shown.spans)
    after = answer(run, shown.after, None)
    return {"id": shown.id, "changes": _placed(shown.text, edits), "answer": after}


def visible(value: Any) -> Any:
    """Spell out control codes, but not white space, in a text or all through a JSON value."""
    if isinstance(value, dict):
        return {visible(key): visible(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [visible(each) for each in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    return "".join(each if each in "\t\n\r" else escape_control_codes(each) for each in value)


def without_empty(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, [], {})}


def example(run: StoredRun, result: Result, shown: Container[str]) -> dict[str, Any]:
    """Return what all runs of a row have in common. `shown` names the other columns to give."""
    columns = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in result.columns.items()
        if name in shown and value not in (None, "")
    }
    return without_empty(
        id=result.id,
        text=result.text,
        label=None if result.label is None else run.class_name(result.label),
        words=result.words,
        side=result.side,
        pair=result.pair,
        language=result.language,
        columns=columns,
    )


def attempt(run: StoredRun, result: Result) -> dict[str, Any]:
    """Return what one run's attack made of a row."""
    refusals = [edited_text(run, result, r) | {"reason": r.reason} for r in result.refusals]
    before = answer(run, result.predicted_before, result.scores_before)
    found = outcome(run, result) | {"queries": result.queries}
    for each in result.unsure:
        after = [run.class_name(each.predicted_after), round(each.probability, 6)]
        found["unsure"] = {"changes": _placed(result.text, each.edits), "answer": after}
    return found | without_empty(answer=before, note=result.note, refusals=refusals)


def outcome(run: StoredRun, result: Result) -> dict[str, Any]:
    """Return all that a mark can change: the status, the flip and each measure's value."""
    idle = result.untested and result.status in ("resisted", "out_of_budget")
    found: dict[str, Any] = {
        "outcome": "not_tried" if idle else result.status,
        "untested": +result.untested,
        "values": [None if (value := measure.of(result)) is None else +value for measure in SHOWN],
    }
    if result.flipped:
        found["flip"] = edited_text(run, result, result) | without_empty(
            key=Mark.of(result).key,
            edits=len(result.edits),
            families=result.families,
            swaps=list(dict.fromkeys(map(swap, result.edits))),
            queries=result.queries_to_flip or result.queries,
            similarity=result.similarity,
        )
    return found


def edited_text(run: StoredRun, row: Result, edited: Result | Refusal | SetApart) -> dict[str, Any]:
    scores = edited.scores_after if isinstance(edited, Result) else None
    after = answer(run, edited.predicted_after, scores)
    return {"changes": _placed(row.text, edited.edits), "answer": after}


def answer(run: StoredRun, index: int | None, scores: tuple[float, ...] | None) -> Any:
    score = run.score(scores, index)
    return None if index is None else [run.class_name(index), score and round(score, 6)]


def _placed(text: str, edits: Edits) -> list[list[Any]]:
    """Return each change with its place in the visible text, in UTF-16 units as in JavaScript."""
    found, done, at = [], 0, 0
    for edit in sorted(edits):
        at += _units(visible(text[done : edit.start]))
        old = visible(text[edit.start : edit.end])
        for piece in changes(old, visible(edit.new), edit.family):
            if not isinstance(piece, str):
                found.append([at, *piece])
            at += _units(piece if isinstance(piece, str) else piece.old)
        done = edit.end
    return found


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
