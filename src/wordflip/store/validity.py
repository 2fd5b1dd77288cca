"""Decides whether a run's figures can be trusted. A broken run must never look robust."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wordflip.core.options import FAST_PATH_MISLED
from wordflip.core.results import Result
from wordflip.store.findings import Findings
from wordflip.store.manifest import Manifest
from wordflip.store.summary import distinct

ENOUGH_ROWS = 20
"""With fewer rows, a test for low accuracy would give too many false positives."""
MOST_ERRORS = 0.05
MOST_UNTESTED = 0.25
MOST_REPEATS, FEWEST_REPEATS = 0.1, 5
"""The share and the number of repeated rows from which they are warned of."""


@dataclass(frozen=True)
class Validity:
    problems: tuple[str, ...]
    """Why the run is invalid."""
    incomplete: str | None
    """Why it is unfinished."""
    untested: str | None
    """Why a valid run says little about the model. No gate passes such a run."""
    warnings: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether the run is finished and valid."""
        return not self.problems and self.incomplete is None


class Answered(NamedTuple):
    """A labelled original: the label as the data gives it, its class, and the model's answer."""

    given: int | str
    label: int
    answer: int


def clean_problems(
    rows: Sequence[Answered], classes: Sequence[str], fewest: int = ENOUGH_ROWS
) -> list[str]:
    """List the problems that the model's answers to the original texts reveal."""
    if len(rows) < fewest:
        return []
    labels, answers = {row.label for row in rows}, {row.answer for row in rows}
    if len(answers) == 1 and len(labels) > 1:
        return [
            f"The model gives the same answer, '{classes[answers.pop()]}', for all {len(rows)} "
            "texts, whatever their label. A constant model cannot be flipped, but it is not "
            "robust. Check that it is trained and that it receives the texts."
        ]
    accuracy = sum(row.label == row.answer for row in rows) / len(rows)
    chance = 1 / (len(labels) if len(labels) > 1 else len(classes))
    if accuracy > chance:
        return []
    return [
        f"The model's accuracy on the original texts is {accuracy:.0%}, no better than chance "
        f"({chance:.0%}). {_better_mapping(rows, accuracy)}"
    ]


def _better_mapping(rows: Sequence[Answered], accuracy: float) -> str:
    mapping: dict[int | str, int] = {}
    agreed = 0
    for (given, answer), count in Counter((r.given, r.answer) for r in rows).most_common():
        if given not in mapping and answer not in mapping.values():
            mapping[given] = answer
            agreed += count
    if agreed / len(rows) <= accuracy:
        return "Check the model, the label column and --label-map."
    flag = ",".join(sorted(f"{given}={answer}" for given, answer in mapping.items()))
    return (
        f"Its classes may be in another order than the data's: with the mapping "
        f"--label-map {flag} its accuracy would be {agreed / len(rows):.0%}."
    )


def assess(
    manifest: Manifest, results: Sequence[Result], findings: Findings | None = None
) -> Validity:
    """Assess a run from its records each time, so that a truncated folder is never trusted."""
    planned = len(manifest.planned_ids)
    missing = len(set(manifest.planned_ids) - {result.id for result in results})
    attacked = [result for result in results if result.attacked]
    errors = [result for result in results if result.status == "error"]
    problems, warnings = list(manifest.problems), list(manifest.warnings)
    if FAST_PATH_MISLED in warnings:  # a model can only warn
        warnings.remove(FAST_PATH_MISLED)
        problems.append(FAST_PATH_MISLED)

    if errors:
        said = (
            f"The model failed on {len(errors)} of {planned} examples, which count neither as "
            f"flipped nor as resisted. Run the same command to retry them. One error: "
            f"{errors[0].note}"
        )
        wanted = planned - sum(result.status == "misclassified" for result in results)
        (problems if len(errors) > MOST_ERRORS * wanted else warnings).append(said)
    if findings is not None and findings.errors:
        (problems if _too_many_errors(findings) else warnings).append(
            f"The model failed on {findings.errors} of the texts that measure chance and "
            f"findings. Run the same command to retry them. One error: {findings.error}"
        )
    for style, forecast in findings.forecast.items() if findings else ():
        if forecast.asked and forecast.rate is None and not forecast.errors:
            warnings.append(
                f"No texts were left for the {style} forecast. Raise --budget, and add --fresh."
            )
        if forecast.errors:
            too_many = forecast.errors > max(1, MOST_ERRORS * forecast.queries)
            (problems if too_many else warnings).append(
                f"The model failed on {forecast.errors} of the texts for the {style} forecast. Run "
                f"the same command to retry them. One error: {forecast.error}"
            )
    if findings is not None and (traffic := findings.traffic) is not None and traffic.errors:
        (problems if traffic.errors > MOST_ERRORS * traffic.queries else warnings).append(
            f"The model failed on {traffic.errors} of the traffic's messages, which count as wrong "
            f"answers. Run the same command to retry them. {traffic.error}"
        )
    untested = None
    if not missing and not problems:
        problems += _nothing_attacked(results)
    if not missing and not problems and (texts := _texts_scored_alike(results)):
        if manifest.model.output == "labels" and planned < ENOUGH_ROWS:
            untested = (
                f"Largely untested: the model gave the same label for all {texts} texts that it "
                "was sent, so it either resists or is constant. Add texts of another class."
            )
        else:
            problems.append(
                f"The model gave the same scores for all {texts} texts that it was sent. A "
                "constant model cannot be flipped, but it is not robust. Check that it receives "
                "the texts."
            )
    labelled = [r for r in results if r.labelled and r.predicted_before is not None]
    one_answer = len({result.predicted_before for result in labelled}) == 1
    if one_answer and len({r.label for r in labelled}) > 1 and not missing and not problems:
        warnings.append(
            f"The model gave the same answer for all {len(labelled)} texts, whatever their label. "
            f"It may be broken rather than robust: {ENOUGH_ROWS} rows or more would tell."
        )
    if unoffered := sum(bool(result.unoffered) for result in results):
        warnings.append(
            f"{unoffered} of the flips use edits that the source of candidates never offered, so "
            "they cannot be compared with another search's on the same candidates."
        )
    if manifest.settings.get("keep_answer"):
        warnings.append(
            "With keep_answer, a text counts as flipped when it was edited and the answer "
            "stayed. The figure to read is the share of words changed."
        )
    if cut := sum(result.unread_words > 0 for result in results):
        warnings.append(
            f"{cut} of the texts run past the {manifest.model.max_length} tokens that the model "
            "reads. No query was spent on the words beyond."
        )
    texts = len(distinct(attacked))
    if len(attacked) - texts >= max(FEWEST_REPEATS, MOST_REPEATS * len(attacked)):
        warnings.append(
            f"Many texts are repeats: the {len(attacked):,} attacked examples hold {texts:,} "
            "distinct texts. Every row counts, but repeats narrow no confidence interval."
        )

    incomplete = None
    if missing or manifest.state == "incomplete":
        advice = manifest.stopped or "Run the same command with the same --out to resume."
        incomplete = f"{planned - missing} of {planned} examples are finished. {advice}"
    refused = sum(result.status == "refused" for result in attacked)
    idle = sum(result.untested for result in attacked) - refused
    if idle + refused > MOST_UNTESTED * len(attacked):
        reasons = {
            f"for {idle} of {len(attacked)} attacked examples no edit was tried: they had nothing "
            "to edit, the limits allowed none, or --max-queries ran out while words were still "
            "being ranked": idle,
            f"for {refused} of {len(attacked)} attacked examples the answer changed, but every "
            "such edit was refused as unfair, so they show neither a weakness nor "
            "strength": refused,
        }
        untested = f"Largely untested: {'; and '.join(filter(reasons.get, reasons))}."
    return Validity(tuple(dict.fromkeys(problems)), incomplete, untested, tuple(warnings))


def _too_many_errors(findings: Findings) -> bool:
    """Check the errors in total and for each family and rule, as they may hide a weakness."""
    rates = (*findings.chance.values(), *findings.rules, *findings.unconfirmed)
    asked = findings.queries_for_chance + findings.queries_for_findings
    if (probes := findings.filter) is not None:
        rates, asked = (*rates, *probes.tactics.values(), *probes.groups), asked + probes.queries
    return findings.errors > MOST_ERRORS * asked or any(
        rate.errors > max(1, MOST_ERRORS * (rate.applies_to + rate.errors)) for rate in rates
    )


def _nothing_attacked(results: Sequence[Result]) -> list[str]:
    if not any(result.attacked for result in results):
        return [
            "Nothing was attacked: the model already gets every example wrong, or already gives "
            "the target. Check the labels and --label-map."
        ]
    if all(result.scores_before is None for result in results):
        return ["Nothing was attacked: the budget allows no query. Raise --max-queries."]
    return []


def _texts_scored_alike(results: Sequence[Result]) -> int:
    """Count the texts scored, if there were several and all got the same scores. Else 0."""
    scored = [result for result in results if result.scores_before is not None]
    texts = len({result.text for result in scored}) + sum(r.queries - 1 for r in scored)
    same = len({result.scores_before for result in scored}) == 1
    return texts if texts > 2 and same and not any(r.scores_moved for r in scored) else 0
