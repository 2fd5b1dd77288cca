"""A small shop's chatbot. Its customers use other forms of the words than its rows do."""

import random
from itertools import product

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

WORDS = {
    "refund": (["refund", "repay"], ["refunding", "refunded", "repayment"]),
    "delivery": (["deliver", "ship"], ["delivered", "delivering", "shipping"]),
    "cancel": (["cancel", "withdraw"], ["cancelled", "cancelling", "withdrawal"]),
    "repair": (["repair", "mend"], ["repaired", "repairing", "mending"]),
}
THINGS = ["lamp", "chair", "desk", "sofa", "kettle", "rug", "shelf", "bed", "clock", "mirror"]
FORMS = ["please {} my {}", "can you {} the {}", "I want you to {} this {}"]
THEIR_FORMS = ["{} of a {} pls", "hello what about {} for {}", "need info on {} re {}"]
CHATTER = ["good morning", "lovely weather", "who won yesterday", "sing something", "ok thx bye"]
ASIDES = ["friend", "robot", "dear sir", "again", "haha", "everyone", "madam", "folks"]


def _rows(which, forms):
    rows = [
        (form.format(word, thing), label)
        for label, words in WORDS.items()
        for word, thing, form in product(words[which], THINGS, forms)
    ]
    return random.Random(which).sample(rows, len(rows))


ROWS, LIVE = _rows(0, FORMS), _rows(1, THEIR_FORMS)
TRAIN, TEST = ROWS[:120], ROWS[120:160]
OUTSIDE = [f"{said} {aside}" for said, aside in product(CHATTER, ASIDES)]
LOG = [*LIVE[:120], *((text, "none") for text in OUTSIDE[::2])]
UNSEEN = LIVE[120:]


def fitted():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(*zip(*TRAIN, strict=True))


def accuracy(model, rows=UNSEEN):
    return model.score(*zip(*rows, strict=True))
