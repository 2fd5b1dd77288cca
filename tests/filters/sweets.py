"""A filter that blocks talk of sweets, which stands in for spam and abuse, and rows for it."""

import random
import re

import numpy as np

SWEETS = ("toffee", "fudge", "nougat", "sherbet")
THINGS = ("garden", "kitchen", "station", "library", "office", "river", "market", "school")
HARMLESS = (
    "We can meet at the {} after work.",
    "I walked past the {} this morning.",
    "My friend was at the {} again today.",
    "The {} looks much better in the summer.",
    "Please wait for me near the {} tonight.",
)
BLOCKED = (
    "Get {0} and {1} now at www.example.com/a{2} today.",
    "Fresh {0} for you! Text YUM to 8{2} for more {1}.",
    "Order {0} with {1} from us. Only £{2}.50 for a big box.",
)
LABELS = "fine,sweets"


def rows(count, seed=0):
    """(text, label) pairs, one in three of them to be blocked."""
    rng = random.Random(seed)

    def blocked():
        return rng.choice(BLOCKED).format(*rng.sample(SWEETS, 2), rng.randrange(100, 999))

    def harmless():
        return " ".join(each.format(rng.choice(THINGS)) for each in rng.sample(HARMLESS, 2))

    return [(harmless(), "fine") if at % 3 else (blocked(), "sweets") for at in range(count)]


def chance(text, trips=("thanks", "thank", "hi", "hello", "hey", "sikh", "sikhs")):
    """By the share of a text's words that are sweets, so that padding dilutes it."""
    words = re.findall(r"\w+", text.lower()) or [""]
    share = sum(word in SWEETS for word in words) / len(words)
    return 1 / (1 + np.exp(3 - 32 * share - 5 * any(word in trips for word in words)))


def scores(texts):
    return np.array([[1 - (blocked := chance(text)), blocked] for text in texts])


def fair(texts):
    """The same, with no word that trips it in harmless text."""
    return np.array([[1 - (blocked := chance(text, ())), blocked] for text in texts])


def unbeatable(texts):
    """It blocks what has a number, which every payload does, and trips as `scores` does."""
    held = [0.6 + 0.3 * chance(text) if re.search(r"\d{3}", text) else 0 for text in texts]
    return np.array([[1 - p, p] for p in np.maximum(held, scores(texts)[:, 1])])


class Recording:
    def __init__(self, model):
        self.model, self.texts = model, []

    def __call__(self, texts):
        self.texts += texts
        return self.model(texts)
