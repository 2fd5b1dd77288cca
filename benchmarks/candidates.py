"""What each source of candidates achieves.

    python benchmarks/candidates.py MATERIAL [SOURCE ...] [--first N]

MATERIAL is the folder described in docs/development.md.
"""

import argparse
from pathlib import Path

import wordflip
from wordflip.core.options import DEMO_MODEL

SOURCES = ["natural", "natural-mlm", "typos", "mlm", "wordnet"]
TABLE_ROWS = 200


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("sources", nargs="*", default=SOURCES)
    parser.add_argument("--first", type=int, default=TABLE_ROWS)
    args = parser.parse_args()
    table(args.material, args.sources, args.first)


if __name__ == "__main__":
    main()
