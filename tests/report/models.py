"""Variants of the toy model, each sound or broken in one way."""

import re
import zlib

import numpy as np
import toys

from wordflip.victims.base import Victim, VictimInfo


def sturdy(texts):
    """Long texts always get their true label: their tone is read from any one known word."""
    scores = toys.sentiment(texts)
    for row, text in zip(scores, texts, strict=True):
        tones = [w in toys.GOOD for w in re.findall("[a-z]+", text) if w in toys.GOOD + toys.BAD]
        if tones:
            row[:] = 0.2 * row + 0.8 * np.eye(2)[int(tones[0])]
    return scores


def link_shy(texts):
    """Sturdy, but any link makes a text negative."""
    scores = sturdy(texts)
    scores[[bool(re.search(r"https?:|www\.", text)) for text in texts]] = 0.99, 0.01
    return scores


def chatty(texts):
    print("scoring", len(texts))
    return toys.sentiment(texts)


def constant(texts):
    return [[0.7, 0.3]] * len(texts)


def jittery_constant(texts):
    shifts = [zlib.crc32(text.encode()) / 2**32 / 10 for text in texts]
    return [[0.7 + shift, 0.3 - shift] for shift in shifts]


def reversed_order(texts):
    return toys.sentiment(texts)[:, ::-1]


def words(texts):
    return [("negative", "positive")[top] for top in toys.sentiment(texts).argmax(axis=1)]


def verdicts(texts):
    return [{"negative": "skip", "positive": "watch"}[word] for word in words(texts)]


def by_name(texts):
    return [{"POS": good, "NEG": bad} for bad, good in toys.sentiment(texts)]


def small_logit(texts):
    """Near the boundary these lie between 0 and 1, like probabilities."""
    return toys.logits(texts)[:, 1] / 2


def three_way(texts):
    """Negative, neutral and positive."""
    return np.insert(toys.logits(texts), 1, 0.1, axis=1)


def tags(texts):
    """Independent scores for spam, which never applies, and for praise."""
    return np.stack([np.full(len(texts), 0.95), toys.sentiment(texts)[:, 1]], axis=1)


def tags_reversed(texts):
    return tags(texts)[:, ::-1]


def second_half(pairs):
    return toys.sentiment([second for _, second in pairs])


def fragile(texts):
    if any(zlib.crc32(text.encode()) % 3 == 0 for text in texts):
        raise RuntimeError("the model fell over")
    return toys.sentiment(texts)


def down(texts):
    raise RuntimeError("the model is down")


class Batchy(Victim):
    """Like a neural model, at the extreme: only a text scored alone gets its exact scores."""

    info = VictimInfo(name="batchy", fingerprint="batchy", noise=0.01)

    def score(self, texts):
        return reversed_order(texts) if len(texts) > 1 else toys.sentiment(texts)


def jittery_praise(texts):
    return [row[::-1] for row in jittery_constant(texts)]


def gloomy(texts):
    """Leans to negative, so only the flips of positive texts still work."""
    return toys.logits(texts) + np.array([5, 0])
