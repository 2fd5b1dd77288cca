"""What each source of candidates achieves, and a sample of its edits to read.

    python benchmarks/candidates.py MATERIAL table [SOURCE ...] [--first N]
    python benchmarks/candidates.py MATERIAL edits SOURCE [--seed S] [--rows N]

MATERIAL is the folder described in docs/development.md.
"""

import argparse
import random
from pathlib import Path

import wordflip
from wordflip.core.options import DEMO_MODEL
from wordflip.runner.registry import RECIPES, SOURCES

DATA_SETS = {"ag_news": 5, "rotten_tomatoes": 2, "yelp": 1.5, "imdb": 0.5}
"""Each with its multiple of --rows. Those that give the fewest edits come first."""
TABLE_ROWS = 200
EDITS = 100
CONTEXT = 45


def table(material: Path, sources: list[str], first: int) -> None:
    print("| Candidates | Success % | Queries per attack | Words changed % | Similarity |")
    print("|---|---|---|---|---|")
    for source in sources:
        summary = wordflip.run(
            material / "data/rotten_tomatoes_test.jsonl",
            DEMO_MODEL,
            first=first,
            candidates=source,
            similarity=True,
        ).summary
        print(
            f"| `{source}` | {100 * summary['success_rate']:.1f} "
            f"| {summary['queries_per_attack']:.1f} | {100 * summary['changed_share']:.1f} "
            f"| {summary['similarity']:.3f} |",
            flush=True,
        )


def edits(material: Path, source: str, seed: int, rows: int) -> None:
    """Edits drawn from flips, not from all on offer: a search favours those that shift meaning."""
    rng = random.Random(seed)
    wanted = EDITS
    for done, (data, multiple) in enumerate(DATA_SETS.items()):
        run = wordflip.run(
            material / f"data/{data}_validation.jsonl",
            f"{material}/victims/linear.py:{data}",
            sample=round(rows * multiple),
            seed=seed,
            candidates=source,
        )
        made = [(result, edit) for result in run.results for edit in result.edits]
        made.sort(key=lambda pair: (pair[0].id, pair[1]))
        print(f"{data}: success {run.summary['success_rate']:.2f}, {len(made)} edits")
        drawn = rng.sample(made, min(wanted // (len(DATA_SETS) - done), len(made)))
        wanted -= len(drawn)
        for result, (start, end, old, new) in drawn:
            before, after = result.text[max(0, start - CONTEXT) : start], result.text[end:]
            print(f"{result.id}\t{before}[{old} -> {new}]{after[:CONTEXT]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("what", choices=["table", "edits"])
    parser.add_argument("sources", nargs="*", default=[s for s in SOURCES if s not in RECIPES])
    parser.add_argument("--first", type=int, default=TABLE_ROWS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, default=80)
    args = parser.parse_args()
    if args.what == "table":
        table(args.material, args.sources, args.first)
    else:
        edits(args.material, args.sources[0], args.seed, args.rows)


if __name__ == "__main__":
    main()
