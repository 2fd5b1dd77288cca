"""Fits the judge's coefficients to people's ratings, and cross-validates them, for `judge.py`."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import mannwhitneyu

from wordflip.judge.changes import whole_edit
from wordflip.judge.review import Evidence, Reviewer, ruling
from wordflip.judge.scoring import Calibration

OUT = Path(__file__).parents[1] / "src/wordflip/judge/calibration.json"
CREDIT = (
    "Fitted by benchmarks/judge.py to ratings published by Herel, Cisneros and Mikolov, "
    "Preserving Semantics in Textual Adversarial Attacks, arXiv 2211.04205 (MIT licence)."
)
ACCEPTED = 2.5
PRECISION, KEPT = 0.85, 0.60
"""The cut goes where it clears both of these by most."""
FOLDS, SHRINKAGE = 5, 0.3


def fit(source: str, found: Sequence[Evidence], ratings: np.ndarray) -> Calibration:
    rows = [at for at, each in enumerate(found) if each.source == source and each.rewordings]
    signs = [(n, signs) for n, at in enumerate(rows) for _, signs in found[at].rewordings]
    names = list(signs[0][1])
    table = np.array([[each[name] for name in names] for _, each in signs])
    owners, lengths = [n for n, _ in signs], np.log([found[at].words for at in rows])
    # A mean rating near the line says less than one far from it.
    wanted = expit(4 * (ratings[rows] - (ACCEPTED - 0.05)))

    def log_odds(x: np.ndarray) -> np.ndarray:
        return x[2] * lengths - x[0] - x[1] * np.log(np.bincount(owners, np.exp(table @ x[3:])))

    def loss(x: np.ndarray) -> float:
        z = log_odds(x)
        return (np.logaddexp(0, z) - wanted * z).sum() + SHRINKAGE * (x[3:] ** 2).sum()

    bounds = [(None, None)] + [(0, None)] * (2 + len(names))
    x = minimize(loss, [0, 1, 0, *[0] * len(names)], bounds=bounds).x.round(3)
    fitted = Calibration(dict(zip(names, x[3:].tolist(), strict=True)), *x[:3].tolist())
    return replace(fitted, bias=round(fitted.bias + _cut(fitted, found, ratings >= ACCEPTED), 3))


def _cut(fitted: Calibration, found: Sequence[Evidence], good: np.ndarray) -> float:
    """In log-odds. It is folded into the bias, so that a score of 0.5 is the cut."""
    scores = np.zeros(len(found))
    for at, each in enumerate(found):
        if not each.faults:
            scores[at] = fitted.score([fitted.harm(s) for _, s in each.rewordings], each.words)

    def margin(cut: float) -> float:
        taken = scores >= cut
        return min(good[taken].mean() - PRECISION, (taken[good].mean() - KEPT) / 1.5)

    return float(logit(max(np.unique(scores[(scores > 0) & (scores < 1)]), key=margin)))


class Rated:
    """JSON lines with `text`, `adversarial` and `rating`, a mean from 1 to 4 for kept meaning."""

    def __init__(self, path: Path, judges: Sequence[Reviewer]) -> None:
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        self.ratings = np.array([row["rating"] for row in rows])
        # By the original, so that no text is on both sides of a split.
        self.folds = np.array([zlib.crc32(row["text"].encode()) % FOLDS for row in rows])
        pairs = [(row["text"], whole_edit(row["text"], row["adversarial"])) for row in rows]
        self.found = {judge.name: [judge.examine(*pair) for pair in pairs] for judge in judges}
        self.as_paraphrases = {
            judge.name: [
                judge.as_paraphrase(*pair, evidence)
                for pair, evidence in zip(pairs, self.found[judge.name], strict=True)
            ]
            for judge in judges
        }

    def fitted_on(self, chosen: np.ndarray) -> dict[str, Calibration]:
        at = np.flatnonzero(chosen)
        return {
            name: fit(name, [found[i] for i in at], self.ratings[at])
            for name, found in self.found.items()
        }

    def save(self) -> None:
        fitted = {name: asdict(each) for name, each in self.fitted_on(self.folds >= 0).items()}
        OUT.write_text(json.dumps({"credit": CREDIT, **fitted}, indent=2) + "\n")

    def cross_validated(self) -> Mapping[str, list[str]]:
        """Each measure, for each judge in turn."""
        held_out = [self.fitted_on(self.folds != fold) for fold in range(FOLDS)]
        good = self.ratings >= ACCEPTED
        areas, precisions, kept = [], [], []
        for name, found in self.found.items():
            rulings = [ruling(e, held_out[fold]) for e, fold in zip(found, self.folds, strict=True)]
            rulings = [
                whole if whole and whole.accepted and not by_words.accepted else by_words
                for by_words, whole in zip(rulings, self.as_paraphrases[name], strict=True)
            ]
            scores = np.array([each.score for each in rulings])
            taken = np.array([each.accepted for each in rulings])
            wins = mannwhitneyu(scores[good], scores[~good]).statistic
            areas.append(f"{wins / good.sum() / (~good).sum():.3f}")
            precisions.append(f"{good[taken].mean():.1%}")
            kept.append(f"{taken[good].mean():.1%}")
        return {
            "Area under the ROC curve": areas,
            "Of what it accepts, people accepted": precisions,
            "Of what people accepted, it keeps": kept,
        }
