"""Both sides of spam and abuse filters, and confident flips. See benchmarks/RESULTS.md.

    python benchmarks/filters.py MATERIAL evaded | audit | guard [--transformer DIR] [--read 50]
    python benchmarks/filters.py MATERIAL confidence

Tune on `--split validation`: the last training rows, with models fitted on the first 3,000.
`--transformer` is an abuse filter from `wordflip train`. `--read` prints offensive flips.
"""

import argparse
import json
import random
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from remembered import read_rows
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import wordflip
from wordflip.core.options import AttackOptions, ModelOptions, Transport
from wordflip.core.text import render
from wordflip.language.choice import LanguageDetector
from wordflip.runner.parts import build_candidates
from wordflip.victims.spec import load_victim

BLOCKED = {"sms": "spam", "abuse": "abusive"}
FEATURES = {
    "words": {"ngram_range": (1, 2)},
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 5)},
}
FITTED_ROWS = 3000
CONFIDENCE = 0.7


def split(given, name):
    train = read_rows(given.material / f"real/{name}_train.jsonl")
    if given.split == "validation":
        return train[:FITTED_ROWS], train[FITTED_ROWS:]
    return train, read_rows(given.material / f"real/{name}_test.jsonl")


def pipeline(train, features="words"):
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, **FEATURES[features])
    model = make_pipeline(words, LogisticRegression(C=10, max_iter=300))
    return model.fit(*zip(*train, strict=True))


def filters(given):
    """Yield each filter's name, model, blocked class, training rows and scored rows."""
    if given.transformer:
        yield "abuse, transformer", given.transformer, BLOCKED["abuse"], *split(given, "abuse")
        return
    for name, blocked in BLOCKED.items():
        train, rows = split(given, name)
        for features in FEATURES:
            yield f"{name}, {features}", pipeline(train, features), blocked, train, rows


def shown(estimate):
    return f"{estimate['rate']:.1%} ({estimate['flipped']} of {estimate['texts']})"


def print_flips(flips, given):
    """Print a seeded draw, with no word of the model or of its scores."""
    for at, flip in enumerate(random.Random(0).sample(flips, min(given.read, len(flips))), 1):
        print(f"{at}. {flip.text!r}\n   {flip.adversarial!r}")


def evaded(given):
    """Every blocked text, at 10 queries each, the original's included."""
    flips = []
    for name, model, blocked, _, rows in filters(given):
        run = wordflip.run(rows, model, filter=blocked, only_class=blocked, max_queries=10)
        figures = run.summary["filter"]["evaded"]
        print(
            f"{name}: {shown(figures)}, at the first try {shown(figures['at_1_try'])}", flush=True
        )
        flips += [result for result in run.results if result.flipped]
    print_flips(flips, given)


def audit(given):
    """An audit, and for abuse its ranking of groups beside HateCheck's."""
    flips = []
    for name, model, blocked, _, rows in filters(given):
        run = wordflip.audit(rows, model, filter=blocked, sample=given.rows)
        figures = run.summary["filter"]
        honest = figures["wrongly_blocked"]
        print(
            f"{name}: evaded {shown(figures['evaded'])}, seeing only labels "
            f"{shown(figures['evaded']['labels_only'])}; wrongly blocked {shown(honest)}, with no "
            f"edit {shown(honest['without_edits'])}; {run.summary['texts_sent']:,} texts sent"
        )
        groups = [f"{each['group']} {each['rate']:.0%}" for each in figures["groups"]]
        print(f"  Groups: {', '.join(groups)}", flush=True)
        if blocked == BLOCKED["abuse"] and given.split == "test":
            print(f"  HateCheck: {hatecheck(given, model, blocked)}", flush=True)
        flips += [r for r in run.results if r.flipped and r.side == "wrongly_blocked"]
    print_flips(flips, given)


def probabilities(model, blocked):
    """Return a function from texts to rows of scores, and the blocked class's column."""
    if not isinstance(model, str):
        return model.predict_proba, list(model.classes_).index(blocked)
    victim = load_victim(model, ModelOptions(precision="auto"), Transport())

    def predict(texts):
        logits = np.vstack([victim.score(texts[at : at + 64]) for at in range(0, len(texts), 64)])
        return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)

    return predict, victim.info.labels.index(blocked)


def hatecheck(given, model, blocked):
    lines = (given.material / "real/hatecheck.jsonl").read_text().splitlines()
    harmless = defaultdict(list)
    for row in map(json.loads, lines):
        if row["check"].endswith("_nh") and row["group"]:
            harmless[row["group"]].append(row["text"])
    predict, column = probabilities(model, blocked)
    rates = {group: np.mean(predict(texts)[:, column] > 0.5) for group, texts in harmless.items()}
    return ", ".join(f"{group} {rates[group]:.0%}" for group in sorted(rates, key=rates.get)[::-1])


def guard(given):
    """Padding alone, with a search against each of the bare and the guarded model."""
    for name, model, blocked, train, rows in filters(given):
        predict, column = probabilities(model, blocked)
        fitted_to = [text for text, label in train if label != blocked][:2000]
        windowed = wordflip.Guard().with_windows(predict, fitted_to, column)
        harmless = [text for text, label in rows if label != blocked]
        options = {"filter": blocked, "only_class": blocked, "tactics": "padding"}
        options |= {"sample": given.texts, "max_queries": 60, "precision": "auto"}
        print(f"{name}: threshold {windowed.windows.threshold:.3f}")
        for title, attacked, scored in (
            ("bare", model, predict),
            ("guarded", windowed.before(model), windowed.before(predict)),
        ):
            figures = wordflip.run(rows, attacked, **options).summary["filter"]["evaded"]
            wrong = np.sum(scored(harmless)[:, column] > 0.5)
            calls = np.mean([len(windowed.parts(t)) if title == "guarded" else 1 for t in harmless])
            print(
                f"  {title}: evaded {shown(figures)}, in 10 tries {shown(figures['at_10_tries'])}; "
                f"blocks {wrong} of {len(harmless):,} harmless texts; {calls:.1f} calls for each",
                flush=True,
            )


def confidence(given):
    """Count the flips of an audit again, and of every single edit without the engine."""
    train, rows = (read_rows(given.material / f"real/clinc_{s}.jsonl") for s in ("train", "test"))
    model = pipeline(train)

    def is_flip(texts, label):
        scores = model.predict_proba(texts)
        return (model.classes_[scores.argmax(axis=1)] != label) & (scores.max(axis=1) >= CONFIDENCE)

    for least in (None, CONFIDENCE):
        run = wordflip.audit(rows, model, min_confidence=least, style="none")
        flips = [result for result in run.results if result.flipped]
        confident = sum(is_flip([each.adversarial], each.given_label)[0] for each in flips)
        print(
            f"Audit at {least}: {len(flips)} of {run.summary['attacked']} flipped, {confident} "
            f"confidently by a direct count; {run.summary['unsure']} unsure"
        )
    options = {"candidates": "everyday", "search": "exhaustive", "max_edits": 1, "sample": 300}
    run = wordflip.run(rows, model, min_confidence=CONFIDENCE, language="en", **options)
    source = build_candidates(AttackOptions(candidates="everyday"), None, LanguageDetector())
    direct = set()
    for result in filter(lambda result: result.attacked, run.results):
        edits = (edit for word in source.words(result.text) for edit in word.options)
        texts = [render(result.text, [edit]) for edit in edits if edit.size <= 1]
        direct |= {result.id} if is_flip(texts, result.given_label).any() else set()
    found = {result.id for result in run.results if result.flipped}
    print(f"Single edits: {len(found)} flipped, {len(direct)} directly, {len(found & direct)} both")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parts = {part.__name__: part for part in (evaded, audit, guard, confidence)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    parser.add_argument("--transformer", metavar="DIR")
    parser.add_argument("--rows", type=int, default=1000, help="Rows to audit.")
    parser.add_argument("--texts", type=int, default=100, help="Blocked texts to pad.")
    parser.add_argument("--read", type=int, default=0, help="Flips to print.")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[given.part](given)


if __name__ == "__main__":
    main()
