"""A bank's intents, a model that knows each by one word, and a rewriter that knows others."""

import warnings

import numpy as np

import wordflip

CLASSES = ["other", "salary", "card"]
OTHER_WORDS = {"salary": "earnings", "show": "display", "order": "request"}
ACCOUNTS = ["joint", "travel", "student", "business", "holiday", "family", "main", "new", "old"]
ROWS = [
    *((f"show the salary in my {name} account", "salary") for name in ACCOUNTS),
    *((f"order a card for my {name} account", "card") for name in ACCOUNTS),
    *((f"print the salary slip for my {name} job", "salary") for name in ACCOUNTS),
    *((f"close my {name} account", "other") for name in ACCOUNTS),
]


class Model:
    def __init__(self, keywords=("salary", "card")):
        self.keywords, self.texts = keywords, []

    def __call__(self, texts):
        self.texts += texts
        odds = np.array([[2, *(1 + 9 * (k in text) for k in self.keywords)] for text in texts])
        return odds / odds.sum(axis=1, keepdims=True)


def rewrite(text, avoid=(), register=None):
    """Does without the words that it is told to, or else asks politely."""
    if not avoid:
        return f"kindly {text.replace('my', 'my own')}" if register == "polite" else None
    return " ".join(OTHER_WORDS.get(w, w) if w in avoid else w for w in text.split())


def audit(rewriter=rewrite, model=None, rows=ROWS, run=wordflip.audit, **options):
    usual = {"labels": CLASSES, "judge": "rules", "language": "en"}
    usual |= {"families": "rewrites"} if run is wordflip.audit else {}
    with warnings.catch_warnings(action="ignore"):  # the tests read them from the run
        return run(rows, model or Model(), rewriter=rewriter, **usual | options)


def flips(run):
    return {result.text: result.adversarial for result in run.results if result.flipped}
