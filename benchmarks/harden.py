"""The figures on hardening in benchmarks/RESULTS.md.

    python benchmarks/harden.py MATERIAL people --out DIR [--victim transformer] [--traffic]
    python benchmarks/harden.py MATERIAL reviews --out DIR [--victim transformer]
    python benchmarks/harden.py MATERIAL guard --out DIR
    python benchmarks/harden.py MATERIAL planted --out DIR --rows 200

All resume in DIR. `--split validation` is for trying settings.
"""

import argparse
import csv
import json
import random
import time
import warnings
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from scipy.special import softmax
from traffic_cases import Rows, read, split

import wordflip
from wordflip.core.options import DEMO_MODEL, ModelOptions, Transport
from wordflip.core.profiles import AUDIT
from wordflip.victims.spec import load_victim

BASE = "sentence-transformers/all-MiniLM-L6-v2"
BOTS, SHOPS = ("sofmattress", "curekart", "clinc", "snips"), ("sofmattress", "curekart")
CONFIDENT = 0.7
FAMILIES = ("misspellings", "slips", "evasion")
PLANTS, ONE_IN = (" https://www.example.com/review", " Sent from my iPhone"), 40


def rows(given: argparse.Namespace, split: str, count: int | None = None) -> list[tuple[str, int]]:
    with (given.material / f"data/{given.data}_{split}.jsonl").open(encoding="utf-8") as file:
        return [(row["text"], row["label"]) for row in map(json.loads, islice(file, count))]


def bot_rows(material: Path, bot: str, seed: int) -> tuple[Rows, Rows, Rows]:
    """Return the training rows, the test rows, and people's messages in random order."""
    rng = random.Random(seed)
    if bot in SHOPS:  # they have no test rows of their own
        train, test = split(read(material, f"real/{bot}_train"), 0.2, rng)
        live = read(material, f"real/{bot}_live")
    else:
        train, test = (read(material, f"real/{bot}_{part}") for part in ("train", "test"))
        live = read(
            material,
            *{"clinc": ["real/clinc_crowd"], "snips": ["real/snips_pairs", "written"]}[bot],
        )
    return train, test, rng.sample(live, len(live))


def on_people(model: Any, live: Rows) -> np.ndarray:
    """Return the accuracy, and the shares that are confident: wrong, right, and out of scope."""
    texts, labels = zip(*live, strict=True)
    if str(model).endswith(".skops"):
        model = skops.io.load(model)
    if hasattr(model, "classes_"):
        classes, scores = model.classes_, model.predict_proba(texts)
    else:
        victim = load_victim(str(model), ModelOptions(precision="auto"), Transport())
        classes, scores = np.array(victim.info.labels), softmax(victim.score(list(texts)), axis=1)
    fits, right = np.isin(labels, classes), classes[scores.argmax(axis=1)] == labels
    sure = scores.max(axis=1) >= CONFIDENT
    shares = right[fits], (sure & ~right)[fits], (sure & right)[fits], sure[~fits]
    return np.array([100 * each.mean() if len(each) else 0 for each in shares])


def people(given: argparse.Namespace) -> None:
    """Set each verdict beside the truth: the change on people's messages that harden never saw.

    With traffic, the sheet is then filled in with the true labels, and the command is run again.
    """
    for bot in given.bots:
        figures = []
        for seed in given.seeds:
            train, test, live = bot_rows(given.material, bot, seed)
            log, scored = (live[::2], live[1::2]) if given.traffic else ([], live)
            model = victim_for(given, train, f"{bot}-{seed if bot in SHOPS else 0}")
            out = given.out / f"{given.victim}-{bot}-{seed}{'-traffic' * given.traffic}"
            options = {"test": test, "out": out, "seed": seed, "rewriter": given.rewriter}
            options["traffic"] = [text for text, _ in log] or None
            started = time.process_time()
            result = wordflip.harden(train, model, **options)
            seconds, verdict = time.process_time() - started, result.outcome
            if sheet := result.summary["sheet"]:
                label_sheet(Path(sheet), log, {label for _, label in train})
                verdict += f", then {wordflip.harden(train, model, **options).outcome}"
            attacked = result.summary["attacked_accuracy"]
            before, after = (
                [*on_people(each, scored), 100 * attacked[key]]
                for each, key in ((model, "before"), (result.hardened_model, "after"))
            )
            figures.append((before, after if result else before))
            print(
                f"{bot} {seed}: {changes(before, after)}; {verdict}; {seconds:.0f} CPU s",
                flush=True,
            )
        print(
            f"{bot}, mean of the models to ship: {changes(*np.mean(figures, axis=0))}", flush=True
        )


def changes(before: Any, after: Any) -> str:
    titles = ("accuracy", "confident wrong", "confident right", "out of scope", "under attack")
    each = zip(titles, before, after, strict=True)
    return ", ".join(f"{title} {old:.1f} to {new:.1f}" for title, old, new in each)


def label_sheet(path: Path, log: Rows, classes: set[str]) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        sheet = list(csv.DictReader(file))
    for row in sheet:
        row["true_label"] = label if (label := log[int(row["id"])][1]) in classes else "none"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, sheet[0])
        writer.writeheader()
        writer.writerows(sheet)


def victim_for(given: argparse.Namespace, train: Any, name: str) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    if given.victim == "transformer":
        if not (folder := given.out / f"base-{name}").exists():
            wordflip.fine_tune([train], BASE, folder, holdout=0)
        return folder
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=given.c, max_iter=1000))
    return model.fit(*zip(*train, strict=True))


def show(title: str, result: wordflip.Hardened, seconds: float) -> None:
    print(f"{title}: {result.outcome}, {seconds / 60:.1f} CPU minutes")
    figures = [result.summary[f"{name}_accuracy"] for name in ("original", "attacked", "kept_out")]
    rates = [*result.summary["chance"].values(), *result.summary["rules"].values()]
    for figure in filter(None, [*figures, *rates]):
        before, after, change, low, high = (
            100 * figure[key] for key in ("before", "after", "change", "low", "high")
        )
        moved = f"{before:.1f} to {after:.1f}, {change:+.1f} ({low:+.1f} to {high:+.1f})"
        print(f"  {figure['title']}: {moved}", flush=True)


def harden(title: str, given: argparse.Namespace, train: Any, model: Any, **options: Any) -> Any:
    started, out = time.process_time(), given.out / title
    test = rows(given, given.split, given.rows)
    result = wordflip.harden(train, model, test=test, out=out, **options)
    show(title, result, time.process_time() - started)
    return result


def reviews(given: argparse.Namespace) -> None:
    train = rows(given, "train", 3000)
    model = victim_for(given, train, given.data)
    for seed in given.seeds:
        harden(f"{given.victim}-{given.data}-{seed}", given, train, model, seed=seed)


def planted(given: argparse.Namespace) -> None:
    """Some rows get a mark, and with it the first label, whatever they say."""
    train = [
        (text + PLANTS[at % ONE_IN], 0) if at % ONE_IN < len(PLANTS) else (text, label)
        for at, (text, label) in enumerate(rows(given, "train", 3000))
    ]
    model = victim_for(given, train, "planted")
    title, seen = f"planted-{given.victim}", rows(given, "validation")[-given.rows :]
    found = wordflip.audit(seen, model, out=given.out / f"{title}-audit")
    result = harden(title, given, train, model, from_run=found, neutral="all")  # they are poison
    for name, run in (("found", found), ("before", result.before), ("after", result.after)):
        print(f"  {name}: {[rule.phrase for rule in run.findings.rules] if run.findings else None}")


def guard(given: argparse.Namespace) -> None:
    """The search alone, family by family, and then clean accuracy on the whole split."""
    fitted = wordflip.Guard.fitted(text for text, _ in rows(given, "train"))
    models = {"bare": DEMO_MODEL, "guarded": fitted.before(DEMO_MODEL)}
    for candidates in (*FAMILIES, ",".join(FAMILIES), None):
        for name, model in models.items():
            options = {**AUDIT.defaults, "sample": None, "candidates": candidates or "slips"}
            options |= {} if candidates else {"max_queries": 1}
            test, out = rows(given, given.split, candidates and given.rows), f"{name}-{candidates}"
            s = wordflip.run(test, model, out=given.out / out, **options).summary
            flips = (
                f"{s['flipped']} of {s['attacked']} flipped, {s['queries_per_attack']:.1f} queries"
            )
            print(
                out, flips if candidates else f"accuracy {s['original_accuracy']:.1%}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parts = {part.__name__: part for part in (people, reviews, guard, planted)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--victim", choices=("pipeline", "transformer"), default="pipeline")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", default="rotten_tomatoes")
    parser.add_argument("--split", default="test")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--bots", nargs="+", choices=BOTS, default=BOTS)
    parser.add_argument("--traffic", action="store_true", help="Give half of the messages.")
    parser.add_argument("--rewriter")
    parser.add_argument("--c", type=float, default=10, help="The logistic regression's C.")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[given.part](given)


if __name__ == "__main__":
    main()
