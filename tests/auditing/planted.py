"""A model that no small edit moves, and one fault at a time planted in it."""

import random
import re

import numpy as np
import toys

import wordflip

FILLERS = ["We saw it last week.", "It runs for two hours.", "My brother came along.", ""]


def rows(count, seed=0):
    """Each text ends in a code that gives its class, and that no family edits."""
    rng = random.Random(seed)
    return [
        (
            f"The {rng.choice(['film', *toys.NOUNS])} is about a {rng.choice(toys.NOUNS)}. "
            f"{rng.choice(FILLERS)} It was x{at % 2}q{at}z",
            at % 2,
        )
        for at in range(count)
    ]


class Planted:
    def __init__(self, trigger="(?!)", noise=0.0, share=1.0):
        self.trigger, self.noise, self.share, self.sent = re.compile(trigger), noise, share, []

    def margin(self, text):
        label, number = map(int, re.search(r"(?i)x(\d)q(\d+)z", text).groups())
        sure, prone = random.Random(number).random() + 0.5, random.Random(~number).random()
        wobble = random.Random(text).gauss(0, self.noise)
        set_off = prone < self.share and self.trigger.search(text)
        return (2 * label - 1) * sure + wobble + 9 * bool(set_off)

    def predict(self, texts):
        self.sent += texts
        margins = np.array([self.margin(text) for text in texts])
        return np.column_stack([-margins, margins]) / 2


def audit(model, count=80, **options):
    defaults = {"judge": "rules", "max_queries": 16, "labels": "no,yes", "scores": "logits"}
    return wordflip.audit(rows(count), lambda texts: model.predict(texts), **defaults | options)
