"""Fits the judge of paraphrases to people's ratings, and cross-validates it by source text.

    python benchmarks/judge_paraphrases.py MATERIAL [--fit]

MATERIAL is the folder described in docs/development.md. The models' readings are kept in the
rewrites' cache, so a second run is quick.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from judge import remembered
from scipy.optimize import minimize

from wordflip.judge.changes import whole_edit
from wordflip.judge.choice import vocabulary_of
from wordflip.judge.paraphrase import LocalModels, ParaphraseJudge, Reading, ruling
from wordflip.judge.review import Reviewer, is_rewrite
from wordflip.judge.scoring import Calibration
from wordflip.language.en.grammar import ENGLISH
from wordflip.rewriting.cache import CachedModels, RewriteCache

OUT = Path(__file__).parents[1] / "src/wordflip/judge/paraphrases.json"
CREDIT = (
    "Fitted by benchmarks/judge_paraphrases.py to the ratings of ParaQuality: Yaghoub-Zadeh-Fard, "
    "Benatallah, Chai Barukh and Zamanirad, NAACL 2019."
)
SIGNS = {
    "rules": ("lost", "added", "other_question"),
    "model": ("dissimilar", "says_more", "says_less", "other_question"),
    "multilingual": ("dissimilar",),
}
KEPT, LET_THROUGH = 0.60, 0.25
"""The cut goes where it clears both by most. If none does, it holds to the second."""


class Rated:
    """One judge's evidence on the rated pairs."""

    def __init__(self, rows: list[dict], words: Reviewer, whole: ParaphraseJudge, name: str):
        self.names = SIGNS[name]
        pairs = [(row["text"], row["adversarial"]) for row in rows]
        self.good = np.array([row["ratings"] == ["Correct"] for row in rows])
        self.readings = whole.examine(pairs)
        edited = [(text, whole_edit(text, new)) for text, new in pairs]
        self.by_words = np.array([words.review(*each).accepted for each in edited])
        self.reached = np.array(
            [is_rewrite(*each, words.examine(*each), words.known) for each in edited]
        )

    def scores(self, fitted: Calibration) -> np.ndarray:
        whole = np.array([self._score(reading, fitted) for reading in self.readings])
        return np.where(self.by_words, 1.0, whole * self.reached)

    def fit(self, chosen: np.ndarray) -> Calibration:
        rows = [at for at in np.flatnonzero(chosen) if not self.readings[at].faults]
        table = np.array([[self.readings[at].signs[name] for name in self.names] for at in rows])

        def loss(x: np.ndarray) -> float:
            odds = x[0] + table @ x[1:]
            return (np.logaddexp(0, odds) - odds * ~self.good[rows]).sum() + (x[1:] ** 2).sum()

        bounds = [(None, None)] + [(0, None)] * len(self.names)
        x = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.round(3).tolist()
        fitted = Calibration(dict(zip(self.names, x[1:], strict=True)), x[0], 1, 0)
        scores, good = self.scores(fitted)[chosen], self.good[chosen]

        def margin(cut: float) -> float:
            room = LET_THROUGH - (scores[~good] >= cut).mean()
            kept = (scores[good] >= cut).mean() - KEPT
            return -1 if room < 0 else min(room, kept)

        cut = max(np.unique(scores[(scores > 0) & (scores < 1)]), key=margin)
        return replace(fitted, bias=round(fitted.bias + float(np.log(cut / (1 - cut))), 3))

    @staticmethod
    def _score(reading: Reading, fitted: Calibration) -> float:
        return 0.0 if reading.faults else ruling(reading, fitted).score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("--readings", type=Path, help="keeps what the models read of single words")
    parser.add_argument("--fit", action="store_true", help="rewrite paraphrases.json")
    given = parser.parse_args()
    lines = (given.material / "real/rated_paraphrases.jsonl").read_bytes().splitlines()
    rows = [json.loads(line) for line in lines]
    rows = [r for r in rows if r["ratings"] == ["Correct"] or "Semantic Error" in r["ratings"]]
    sources = np.array([row["text"] for row in rows])
    known, cache = vocabulary_of(ENGLISH), RewriteCache.open()
    rules, model = Reviewer(known), Reviewer(known, remembered(given.readings))
    judges = {"rules": (rules, None), "model": (model, True), "multilingual": (rules, False)}

    fitted = {}
    print("| Judge | Correct, accepted | Semantic Error, accepted |\n|---|---|---|")
    for name, (words, english) in judges.items():
        models = None if english is None else CachedModels(LocalModels(english), cache)
        rated = Rated(rows, words, ParaphraseJudge(known, models), name)
        taken = np.zeros(len(rows), bool)
        for source in set(sources):
            held_out = sources == source
            taken[held_out] = rated.scores(rated.fit(~held_out))[held_out] >= 0.5
        shares = (f"{taken[of].mean():.1%} of {of.sum():,}" for of in (rated.good, ~rated.good))
        print(f"| {name} |", " | ".join(shares), "|", flush=True)
        fitted[name] = asdict(rated.fit(np.ones(len(rows), bool)))
    if given.fit:
        OUT.write_text(json.dumps({"credit": CREDIT, **fitted}, indent=2) + "\n")


if __name__ == "__main__":
    main()
