"""The learned search against the paper's best, with ablations.

    python benchmarks/learned.py MATERIAL --out DIR [--victims linear mlp distilbert]

Every run is kept under DIR, so the benchmark resumes and the slow baselines run once.
MATERIAL is the folder described in docs/development.md.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import wordflip
from wordflip.candidates.wordnet import WordNetSource
from wordflip.core.options import DEMO_MODEL
from wordflip.core.plugins import load_reference

ROWS = {  # data, rows, and how many times fewer queries are aimed at
    "linear": [
        ("imdb", 300, 10),
        ("yelp", 300, 10),
        ("ag_news", 300, 4.5),
        ("rotten_tomatoes", 300, 3.5),
    ],
    "mlp": [("yelp", 300, 8), ("ag_news", 300, 4)],
    "distilbert": [("rotten_tomatoes", 200, 3), ("yelp", 60, 5)],
}
VARIANTS: dict[str, dict[str, Any]] = {
    "baseline": {"search": "sentence", "branches": 3},
    "learned": {},
    "no-memory": {"learn": False},
    "no-giving-back": {"effort": 0},
    "highest-effort": {"effort": 4},
}


@cache
def mlp(train: Path) -> Any:
    """A small neural net over words and word pairs."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline

    rows = [json.loads(line) for line in train.read_text(encoding="utf-8").splitlines()]
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_features=30_000, sublinear_tf=True),
        MLPClassifier(
            (32,), learning_rate_init=0.003, early_stopping=True, n_iter_no_change=2, random_state=0
        ),
    ).fit([row["text"] for row in rows], [row["label"] for row in rows])


def table(args: argparse.Namespace) -> None:
    print("Cells: success % / queries per attack / words changed %\n")
    print(f"| Victim | Data | {' | '.join(args.variants)} | Saving | Target met |")
    print("|---" * (len(args.variants) + 4) + "|")
    for victim in args.victims:
        for data, rows, target in ROWS[victim]:
            if args.data and data not in args.data:
                continue
            model: Any = DEMO_MODEL
            if victim == "linear":
                model = f"{args.material}/victims/linear.py:{data}"
            elif victim == "mlp":
                model = mlp(args.material / f"data/{data}_train.jsonl")
            figures = {}
            for variant in args.variants:
                out = args.out / f"{victim}-{data}-{variant}"
                if (out / "manifest.json").exists() and wordflip.Run.load(out).state == "complete":
                    summary = wordflip.Run.load(out).summary
                else:
                    file, options = args.material / f"data/{data}_test.jsonl", VARIANTS[variant]
                    run = wordflip.run(
                        file, model, out=out, first=rows, candidates="wordnet", **options
                    )
                    summary = run.summary
                success, changed = 100 * summary["success_rate"], 100 * summary["changed_share"]
                figures[variant] = (success, summary["queries_per_attack"], changed)
            cells = [" / ".join(f"{x:.1f}" for x in figures[variant]) for variant in args.variants]
            print(
                f"| {victim} | {data} | {' | '.join(cells)} | {outcome(figures, target)} |",
                flush=True,
            )


def outcome(figures: dict[str, tuple[float, float, float]], target: float) -> str:
    if not {"baseline", "learned"} <= figures.keys():
        return "- | -"
    theirs, ours = figures["baseline"], figures["learned"]
    saving = theirs[1] / ours[1]
    met = saving >= target and ours[0] >= theirs[0] - 1 and ours[2] <= theirs[2] + 0.5
    return f"{saving:.1f}× (target {target}×) | {'yes' if met else 'NO'}"


def cost(material: Path, sizes: Sequence[int]) -> None:
    """CPU time outside the victim and the WordNet look-up. The engine's time is included."""
    elsewhere = 0.0

    def timed(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: Any) -> object:
            nonlocal elsewhere
            started = time.process_time()
            answer = function(*arguments)
            elsewhere += time.process_time() - started
            return answer

        return call

    victim = timed(load_reference(f"{material}/victims/linear.py:imdb"))
    WordNetSource.words = timed(WordNetSource.words)
    data = material / "data/imdb_train.jsonl"  # the only file with enough rows
    wordflip.run(data, victim, first=5, candidates="wordnet")  # loads the tables
    print("| Examples | ms per query | ms per example | Peak memory, MB |\n|---|---|---|---|")
    for size in sizes:
        elsewhere, started = 0.0, time.process_time()
        run = wordflip.run(data, victim, first=size, candidates="wordnet")
        own = 1000 * (time.process_time() - started - elsewhere)
        queries = sum(result.queries for result in run.results)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {size} | {own / queries:.2f} | {own / size:.1f} | {peak:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/learned"))
    parser.add_argument("--victims", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS), default=list(VARIANTS))
    parser.add_argument("--data", nargs="+", help="only these data sets")
    parser.add_argument("--cost", action="store_true", help="time and memory, instead of the table")
    args = parser.parse_args()
    if args.cost:
        cost(args.material, (300, 3000))
    else:
        table(args)


if __name__ == "__main__":
    main()
