"""Divides a log's messages among teaching, training on their labels, and the verdict."""

import logging
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wordflip.core.printing import counted
from wordflip.core.text import Example
from wordflip.data.dataset import Dataset
from wordflip.data.traffic import SPOT_CHECK, Message, Traffic, key_of

MOST_MESSAGES = 3000
MOST_COMPARED = 600
"""The first so many messages are those on which the two models' answers may be compared."""


class LabelledMessage(NamedTuple):
    text: str
    label: int
    """A class, or `NO_CLASS`."""


@dataclass(frozen=True)
class Messages:
    unlabelled: Sequence[Message] = ()
    """In random order."""
    training: Sequence[LabelledMessage] = ()
    judging: Sequence[LabelledMessage] = ()


def distinct_messages(traffic: Traffic | None, test: Dataset) -> list[Message]:
    """List each message once. Those that are test rows are left out, as training would see them."""
    found: dict[str, Message] = {}
    for message in traffic.messages if traffic else ():
        found.setdefault(key_of(message.text), message)
    tested = [found.pop(key) for e in test.examples if found and (key := key_of(e.text)) in found]
    if tested:
        logging.getLogger("wordflip").warning(
            "The traffic has %s of --test, and those are not trained on.",
            counted(len(tested), "row"),
        )
    return [*found.values()]


def is_for_judging(key: str, traffic: Traffic) -> bool:
    """Say whether a labelled message is kept for the verdict.

    A suspect was chosen because the original seems to get it wrong, so any other model would look
    better on it. Spot checks are drawn at random. Of other messages, half are kept.
    """
    if key in traffic.chosen_as:
        return traffic.chosen_as[key] == SPOT_CHECK
    return zlib.crc32(key.encode(errors="replace")) % 2 == 0


def messages_to_score(
    messages: Sequence[Message], traffic: Traffic | None, on_sheet: Collection[str]
) -> list[Example]:
    """List the messages on which the verdict may need the original's answer."""
    labelled = {*traffic.labels} - {*on_sheet} if traffic else set()
    unlabelled = [m for m in messages if key_of(m.text) not in labelled]
    judging = [
        m
        for m in messages
        if traffic and (key := key_of(m.text)) in labelled and is_for_judging(key, traffic)
    ]
    return [Example(*message) for message in (*unlabelled[:MOST_COMPARED], *judging)]


def divide(messages: Sequence[Message], traffic: Traffic, labels: Mapping[str, int]) -> Messages:
    """`labels` are by `key_of` a message. One for a message outside the sample is trained on."""
    texts = {key_of(message.text): message.text for message in messages}
    sampled = {key_of(message.text) for message in traffic.messages}
    training, judging = [], []
    for key, label in sorted(labels.items()):
        if key in texts and is_for_judging(key, traffic):
            judging.append(LabelledMessage(texts[key], label))
        elif key in texts or key not in sampled:
            training.append(LabelledMessage(texts.get(key, key), label))
    unlabelled = [message for message in messages if key_of(message.text) not in labels]
    return Messages(unlabelled[:MOST_MESSAGES], training, judging)
