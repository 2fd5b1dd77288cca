"""The step of an audit that measures the model on a log of messages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wordflip.core.errors import InputError
from wordflip.core.names import OTHER
from wordflip.core.printing import counted, listed
from wordflip.data.traffic import MOST_OTHER_LABELS, Message, Traffic, key_of, load_traffic
from wordflip.language.choice import language_named
from wordflip.runner.follow_up import FollowUpContext
from wordflip.runner.job import Job
from wordflip.store.findings import Findings
from wordflip.store.traffic import Labelling, Suspect, TrafficFindings
from wordflip.traffic.messages.asking import ask, saved_answers
from wordflip.traffic.messages.assessment import Assessment, assess
from wordflip.traffic.messages.estimate import UNKNOWN, estimate
from wordflip.traffic.messages.habits import mine_habits
from wordflip.traffic.messages.labels import NO_CLASS, NONE, Taught, taught_by
from wordflip.traffic.messages.likeness import (
    MIXED,
    Encode,
    is_english,
    language_counts,
    sentence_encoder,
)
from wordflip.traffic.messages.suspects import group_suspects, worst_first
from wordflip.traffic.messages.teacher import Teacher
from wordflip.traffic.messages.wording import new_wording
from wordflip.victims.scores import Failure

MOST_TEXTS = 2000
"""Distinct messages that are sent. With more, only the method's own error would be left."""
FEWEST_ROWS = 10
SPOT_CHECKS = 100


class Measured(NamedTuple):
    """Three fields of `Findings`."""

    traffic: TrafficFindings | None = None
    suspects: list[Suspect] = []  # noqa: RUF012 (it is never changed)
    labelling: Labelling | None = None


def with_traffic(job: Job, source: Any, column: str | None, labels: Any) -> Job:
    """Read a job's traffic, and mine its writers' habits."""
    if source is None:
        if column is not None or labels is not None:
            raise InputError("--traffic-column and --traffic-labels need --traffic. Add the log.")
        return job
    traffic = load_traffic(source, job.data_options, job.attack.seed, column, labels)
    if traffic.messages and any(example.pair is not None for example in job.data.examples):
        raise InputError(
            "--traffic takes single messages, and the data has sentence pairs. Drop it."
        )
    habits = mine_habits(traffic, job.data, language_named(job.detector.usual))
    return replace(job, traffic=traffic, habits=habits)


def texts_wanted(job: Job) -> int:
    """Count the texts that the step sends if it has no limit."""
    messages = job.traffic.messages if job.traffic else ()
    return min(MOST_TEXTS, len({message.text for message in messages}))


def is_measured(traffic: Traffic | None, findings: Findings) -> bool:
    """Tell whether a finished audit rests on the traffic's labels, and has no error to retry."""
    if traffic is None or findings.traffic is None or findings.labelling is None:
        return traffic is None or not traffic.messages
    return findings.labelling.digest == traffic.labels_digest() and not findings.traffic.errors


def measure_traffic(context: FollowUpContext, most_texts: int | None = None) -> Measured:
    """Estimate the accuracy on the job's messages, and find the suspects and the new wording.

    `most_texts` limits the texts that are sent. Answers that were saved before cost nothing.
    """
    job, traffic = context.job, context.job.traffic
    if traffic is None or not traffic.messages:
        return Measured()
    language, taught = language_named(job.detector.usual), taught_by(context, traffic.labels)
    found = TrafficFindings(name=traffic.name, rows=traffic.rows, texts=0, notes=[*traffic.notes])
    found.habits = list(job.habits)
    found.new_words, found.new_phrases = new_wording(
        {key_of(message.text): message.text for message in traffic.messages}.values(),
        [*(text for text, _ in job.data.reference), *(e.text for e in job.data.examples)],
        language,
    )
    labelling = Labelling(digest=traffic.labels_digest())
    affordable = MOST_TEXTS if most_texts is None else most_texts + len(saved_answers(context))
    messages, repeats = _sample(traffic, min(MOST_TEXTS, affordable))
    if reason := _why_no_estimate(taught, messages):
        found.notes.append(f"The accuracy on the traffic is not estimated. {reason}")
        return Measured(found, [], labelling)

    answers = ask(context, messages)
    errors = [answer.reason for answer in answers if isinstance(answer, Failure)]
    found.texts, found.queries = int(repeats.sum()), len(messages)
    found.errors, found.error = len(errors), next(iter(errors), None)
    given = np.array([taught.given.get(key_of(message.text), UNKNOWN) for message in messages])
    found.labelled = int(repeats[given != UNKNOWN].sum())

    context.observer.following_up("Getting a second opinion", 0, len(messages))
    texts, has_scores = [m.text for m in messages], context.engine.reader.kind != "labels"
    codes, english = language_counts(texts, language), is_english(texts, language)
    try:
        found.encoder, encode = sentence_encoder(english, job.model_options.device)
    except InputError as error:
        encode = None
        found.notes.append(
            f"The second opinion goes by letters and words, so the interval is wider. {error}"
        )
    assessment = assess(_teacher(taught, texts, encode), taught, answers, given, has_scores)
    result = estimate(assessment.fits, assessment.right, repeats, traffic.rows, job.attack.seed)
    found.out_of_scope = result.out_of_scope
    if (accuracy := result.accuracy) is not None:
        found.accuracy, found.low, found.high = accuracy.rate, accuracy.low, accuracy.high
    found.notes += _notes(found, assessment, has_scores, codes, language.code)

    names = dict(enumerate(taught.classes)) | {NO_CLASS: NONE}
    suspects = worst_first(
        Suspect(
            **message._asdict(),
            answer=names.get(answer.label, OTHER),
            likelier=names.get(label, names[likelier] if fits >= 0.5 else None),
            chance_wrong=fits * (1 - right),
            repeats=count,
            label=names.get(label),
        )
        for message, answer, count, label, likelier, fits, right in zip(
            messages,
            answers,
            repeats,
            given,
            assessment.likelier,
            result.in_scope,
            result.right,
            strict=True,
        )
        if not isinstance(answer, Failure)
    )
    found.groups = group_suspects(suspects, texts, language)
    labelling.given = {
        m.id: names[at] for m, at in zip(messages, given, strict=True) if at in names
    }
    taken = {*taught.given, *(key_of(suspect.text) for suspect in suspects)}
    others = {key: m.id for m in messages if (key := key_of(m.text)) not in taken}
    labelling.spot_checks = [*others.values()][:SPOT_CHECKS]
    return Measured(found, suspects, labelling)


def _sample(traffic: Traffic, most: int) -> tuple[list[Message], np.ndarray]:
    """Take the first messages until there are `most` distinct ones, and count each one's copies."""
    first: dict[str, Message] = {}
    repeats: Counter[str] = Counter()
    for message in traffic.messages:
        if message.text not in first and len(first) >= most:
            break
        first.setdefault(message.text, message)
        repeats[message.text] += 1
    return [*first.values()], np.array([*repeats.values()])


def _why_no_estimate(taught: Taught, messages: Sequence[Message]) -> str | None:
    if len(taught.tasks) < FEWEST_ROWS or len({label for _, label in taught.rows}) < 2:
        return f"That takes data with at least {FEWEST_ROWS} labelled rows, of two classes or more."
    return None if messages else "The budget left no texts for it."


def _teacher(taught: Taught, texts: Sequence[str], encode: Encode | None) -> Teacher:
    """Labelled messages from outside the sample teach too. Those in it are there to check on it."""
    sampled = set(map(key_of, texts))
    more = [(key, at) for key, at in taught.given.items() if key not in sampled and at != NO_CLASS]
    return Teacher([*taught.rows, *more[:MOST_OTHER_LABELS]], taught.classes, texts, encode)


def _notes(
    found: TrafficFindings,
    assessment: Assessment,
    has_scores: bool,
    codes: Counter[str],
    usual: str,
) -> Iterator[str]:
    if found.accuracy is None:
        yield "No message seems to fit a class, so there is no accuracy to estimate."
    if not has_scores:
        yield (
            "The model gives only labels, so its own doubts cannot be used. The estimate and the "
            "suspects rest on the second opinion alone, and miss the mistakes that the two share."
        )
    if assessment.memorised:
        yield (
            "The model gets nearly every row of the data right. If it was trained on them, the "
            "estimate tends to be too high: audit rows that it has not seen."
        )
    if assessment.declined:
        yield (
            f"For {counted(assessment.declined, 'message')} the answer was none of the known "
            "classes, which counts as wrong. If the model has more, list them all in --labels."
        )
    if assessment.untaught:
        yield (
            f"No row of the data is of these classes, so their answers could not be checked and "
            f"the interval is wider: {listed(assessment.untaught)}."
        )
    if (share := 1 - codes[usual] / codes.total()) >= MIXED / 2:
        others = [code for code, _ in codes.most_common() if code != usual]
        yield f"About {share:.0%} of the messages are not in the data's language: {listed(others)}."
