"""What rewrites cost, how they rank models, and which local model writes them best.

    python benchmarks/rewrites.py MATERIAL writers [--rows N]
    python benchmarks/rewrites.py MATERIAL ranking [--rows N] [--rewriter SPEC]
    python benchmarks/rewrites.py MATERIAL flips [--rows N] [--seed S] [--rewriter SPEC]

MATERIAL is the folder described in docs/development.md. The times are those of a first run only if
WORDFLIP_CACHE names an empty folder.
"""

import argparse
import json
import random
import time
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

import wordflip
from wordflip.core.options import GUIDE_MODEL
from wordflip.language.en.grammar import ENGLISH
from wordflip.neural.encoder import Encoder
from wordflip.neural.fetching import SIMILARITY
from wordflip.rewriting.base import REGISTERS, Request, Variant
from wordflip.rewriting.choice import DEFAULT_MODEL
from wordflip.rewriting.rewriter import Rewriter
from wordflip.rewriting.words import avoidable

WRITERS = (
    "google/flan-t5-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    DEFAULT_MODEL,
)
DOMAINS = {"real/clinc": 1, "data/banking": 0.75, "data/rotten_tomatoes": 0.35}
"""With each one's share of --rows, which makes them take about equally long."""
FLIPS = 100


@cache
def rows_of(path: Path) -> list[tuple[str, str]]:
    rows = map(json.loads, path.with_suffix(".jsonl").read_bytes().splitlines())
    return [(row["text"], f"class {row['label']}") for row in rows]


def words():
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)


def characters():
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)


def encoder(name):
    """Each text is embedded once, as its vector varies a little with the batch."""
    seen = {}

    def embed(texts):
        if new := [text for text in dict.fromkeys(texts) if text not in seen]:
            seen.update(zip(new, Encoder(name)(new), strict=True))
        return np.array([seen[text] for text in texts])

    return FunctionTransformer(embed)


def regression(features, strength=10):
    return make_pipeline(features, LogisticRegression(C=strength, max_iter=300, tol=1e-3))


MODELS = {
    "Words": lambda: regression(words()),
    "Words, naive Bayes": lambda: make_pipeline(words(), MultinomialNB(alpha=0.1)),
    "Characters": lambda: regression(characters()),
    "Words and characters": lambda: regression(make_union(words(), characters())),
    "e5-small-v2": lambda: regression(encoder(GUIDE_MODEL), 100),
    "all-MiniLM-L6-v2": lambda: regression(encoder(SIMILARITY)),
}
PIPELINES = [*product([*MODELS][:4], (1, 5))]
"""Those whose flips are read: each fitted on all the training rows, and on every fifth."""


def fitted(name: str, material: Path, data: str, step: int = 1):
    return MODELS[name]().fit(*zip(*rows_of(material / f"{data}_train")[::step], strict=True))


def audit(given: argparse.Namespace, data: str, model, sample: int) -> wordflip.Run:
    rows = rows_of(given.material / f"{data}_test")
    options = {
        "families": "rewrites",
        "rewriter": given.rewriter,
        "sample": sample,
        "seed": given.seed,
    }
    with warnings.catch_warnings(action="ignore"):
        return wordflip.audit(rows, model.predict_proba, labels=model.classes_, **options)


def writers(given: argparse.Namespace) -> None:
    """Ask each for what an audit would, aimed at each row's rarest words."""
    labelled = rows_of(given.material / "real/clinc_train")
    texts, labels = zip(*random.Random(0).sample(labelled, given.rows), strict=True)
    requests = []
    for at, text in enumerate(texts):
        aims = sorted((term.key for term in avoidable(text, ENGLISH)), key=ENGLISH.zipf)[:2]
        registers = map(Variant, REGISTERS[at % 2 :: 2])
        requests.append(Request(text, (*(Variant(avoid=(word,)) for word in aims), *registers)))
    print("| Model | Seconds a text | Accepted a text | Share accepted | Texts with an aimed one |")
    print("|---|---|---|---|---|")
    for name in WRITERS:
        with Rewriter(name, "none") as unjudged:
            started = time.process_time()
            unjudged.rewrite(requests)
            seconds = (time.process_time() - started) / len(texts)
        with Rewriter(name, "model") as rewriter:
            rewriter.learn_classes(labelled)
            found, tally = rewriter.rewrite(requests, labels), rewriter.tally
        share = tally.accepted / (tally.accepted + tally.dropped + tally.refused + tally.drifted)
        aimed = np.mean([any(each.variant.avoid for each in own) for own in found])
        figures = f"{seconds:.2f} | {tally.accepted / len(texts):.2f} | {share:.0%} | {aimed:.0%}"
        print(f"| {name} | {figures} |", flush=True)


def ranking(given: argparse.Namespace) -> None:
    texts, labels = zip(*rows_of(given.material / "real/clinc_crowd"), strict=True)
    on_rewrites, on_crowd = [], []
    print("| Model | As they stand | Rewrites | `clinc_crowd` | Rewriter's texts | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for name in MODELS:
        model = fitted(name, given.material, "real/clinc")
        started = time.process_time()
        figures = audit(given, "real/clinc", model, given.rows).summary["rewrites"]
        cost = f"{figures['texts_sent']} | {time.process_time() - started:.0f}"
        on_rewrites.append(figures["accuracy"]["rate"])
        on_crowd.append(model.score(texts, labels))
        shares = figures["accuracy"]["original"], on_rewrites[-1], on_crowd[-1]
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares), cost, "|", flush=True)
    pearson, spearman = (each(on_rewrites, on_crowd).statistic for each in (pearsonr, spearmanr))
    gap = 100 * (np.mean(on_rewrites) - np.mean(on_crowd))
    print(f"\nPearson {pearson:.2f}, Spearman {spearman:.2f}, mean gap {gap:.1f} points")


def flips(given: argparse.Namespace) -> None:
    """Print the pipelines' flips to be read blind: shuffled, with no class and no score."""
    rng, found, drawn = random.Random(0), {}, []
    for data, share in DOMAINS.items():
        models = (fitted(name, given.material, data, step) for name, step in PIPELINES)
        runs = (audit(given, data, model, round(share * given.rows)) for model in models)
        found[data] = sorted({r.edits[0][2:] for run in runs for r in run.results if r.flipped})
    for left, own in zip((3, 2, 1), sorted(found.values(), key=len), strict=True):
        drawn += rng.sample(own, min(len(own), (FLIPS - len(drawn)) // left))
    rng.shuffle(drawn)
    print("Flips:", *(f"{data} {len(own)}" for data, own in found.items()))
    for number, (old, new) in enumerate(drawn, 1):
        print(f"{number}\t{old}\t{new}")


def main() -> None:
    parts = {"writers": writers, "ranking": ranking, "flips": flips}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rewriter", default="default")
    given = parser.parse_args()
    parts[given.part](given)


if __name__ == "__main__":
    main()
