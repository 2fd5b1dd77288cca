"""Fit the judge's coefficients to people's ratings, and cross-validate them.

    python scripts/fit_judge.py RATED [--readings FILE]

RATED is JSON lines with `text`, `adversarial` and `rating`, the mean of ratings from 1 to 4 for
kept meaning. docs/judge.md names the source. FILE keeps what the models read between fits.
"""

import argparse
import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import mannwhitneyu

from wordflip.judge.changes import whole_edit
from wordflip.judge.checkpoints import fetch_models
from wordflip.judge.english.words import EnglishVocabulary
from wordflip.judge.readers import readers
from wordflip.judge.review import Evidence, Reviewer, ruling
from wordflip.judge.scoring import Calibration
from wordflip.judge.windows import Reading, Window
from wordflip.language.en.grammar import ENGLISH

OUT = Path(__file__).parents[1] / "src/wordflip/judge/calibration.json"
CREDIT = (
    "Fitted by scripts/fit_judge.py to ratings published by Herel, Cisneros and Mikolov, "
    "Preserving Semantics in Textual Adversarial Attacks, arXiv 2211.04205 (MIT licence)."
)
ACCEPTED = 2.5
PRECISION, KEPT = 0.85, 0.60
"""The cut goes where it clears both of these by most."""
FOLDS, SHRINKAGE = 5, 0.3


def remembered(path: Path | None) -> Callable[[Window], Reading]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    seen = {Window(*window): Reading(*reading) for window, reading in map(json.loads, lines)}

    def read(window: Window) -> Reading:
        if window not in seen:
            seen[window] = readers(None).read(window)
            if path:
                with path.open("a") as file:
                    print(json.dumps([window, seen[window]]), file=file)
        return seen[window]

    return read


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rated", type=Path)
    parser.add_argument("--readings", type=Path)
    given = parser.parse_args()
    rows = [json.loads(line) for line in given.rated.read_bytes().splitlines()]
    ratings = np.array([row["rating"] for row in rows])
    folds = np.array([zlib.crc32(row["text"].encode()) % FOLDS for row in rows])
    fetch_models()
    found = {}
    for name, read in (("rules", None), ("model", remembered(given.readings))):
        examine = Reviewer(EnglishVocabulary(ENGLISH), read).examine
        found[name] = [examine(r["text"], whole_edit(r["text"], r["adversarial"])) for r in rows]

    def fitted_on(chosen: np.ndarray) -> dict[str, Calibration]:
        at = np.flatnonzero(chosen)
        return {name: fit(name, [found[name][i] for i in at], ratings[at]) for name in found}

    held_out = [fitted_on(folds != fold) for fold in range(FOLDS)]
    good = ratings >= ACCEPTED
    for name, evidence in found.items():
        rulings = [ruling(each, held_out[fold]) for each, fold in zip(evidence, folds, strict=True)]
        scores, taken = (
            np.array([r.score for r in rulings]),
            np.array([r.accepted for r in rulings]),
        )
        area = mannwhitneyu(scores[good], scores[~good]).statistic / good.sum() / (~good).sum()
        print(
            f"{name}: AUC {area:.3f}; people accepted {good[taken].mean():.1%} of what it accepts; "
            f"it keeps {taken[good].mean():.1%} of what they accepted"
        )
    final = {name: asdict(each) for name, each in fitted_on(folds >= 0).items()}
    OUT.write_text(json.dumps({"credit": CREDIT, **final}, indent=2) + "\n")


if __name__ == "__main__":
    main()
