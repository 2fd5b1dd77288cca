"""A small sentiment model to try wordflip on, with no download: naive Bayes on reviews.csv."""

import csv
import math
import re
from collections import Counter
from pathlib import Path

CLASSES = ("negative", "positive")


def words(text):
    return re.findall(r"[a-z']+", text.lower())


counts = {name: Counter() for name in CLASSES}
with Path(__file__).with_name("reviews.csv").open(encoding="utf-8", newline="") as file:
    for row in csv.DictReader(file):
        counts[row["label"]].update(words(row["text"]))


def predict(texts):
    """For each text, a dict of the classes' probabilities."""
    negative, positive = (counts[name] for name in CLASSES)
    rows = []
    for text in texts:
        lean = sum(math.log((positive[word] + 1) / (negative[word] + 1)) for word in words(text))
        chance = (1 + math.tanh(lean / 2)) / 2
        rows.append({"negative": 1 - chance, "positive": chance})
    return rows
