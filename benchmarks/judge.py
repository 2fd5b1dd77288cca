"""What each judge refuses and accepts. scripts/fit_judge.py compares them with people.

    python benchmarks/judge.py MATERIAL [--judge rules|model] [--pairs N] [--seed S] [--misses]

MATERIAL is the folder described in docs/development.md.
"""

import argparse
import json
from pathlib import Path

from judge_cases import MAKERS, cases

from wordflip.judge.changes import whole_edit
from wordflip.judge.choice import load_judge
from wordflip.language.en.grammar import ENGLISH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("--judge", choices=("rules", "model"), action="append")
    parser.add_argument("--pairs", type=int, default=200, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="give each wrong ruling's reason")
    given = parser.parse_args()
    judges = [load_judge(name, ENGLISH, None) for name in given.judge or ("rules", "model")]
    lines = (given.material / "validity/label_changes.jsonl").read_bytes().splitlines()
    sets = {
        "label change": (False, [(r["text"], r["adversarial"]) for r in map(json.loads, lines)])
    }
    for kind, (harmless, _) in MAKERS.items():
        sets[kind] = harmless, list(cases(given.material, kind, given.pairs, given.seed))

    print("| Pairs | Count | Should be |", *(f"{judge.name} |" for judge in judges))
    print("|---" * (3 + len(judges)) + "|")
    for kind, (harmless, pairs) in sets.items():
        shares, misses = [], []
        for judge in judges:
            rulings = [judge.review(text, whole_edit(text, edited)) for text, edited in pairs]
            wrong = [ruling.reason for ruling in rulings if ruling.accepted != harmless]
            shares.append(f"{1 - len(wrong) / len(pairs):.1%} |")
            misses += [f"    {judge.name}: {reason}" for reason in sorted(set(wrong))]
        print(f"| {kind} | {len(pairs)} | {'accepted' if harmless else 'refused'} |", *shares)
        if given.misses and misses:
            print(*misses, sep="\n")


if __name__ == "__main__":
    main()
