"""How each judge agrees with people, and what it refuses and accepts.

    python benchmarks/judge.py MATERIAL [--readings FILE] [--pairs N] [--seed S] [--misses] [--fit]

MATERIAL is the folder described in docs/development.md.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from judge_cases import MAKERS, cases
from judge_ratings import Rated

from wordflip.judge.changes import whole_edit
from wordflip.judge.english.words import EnglishVocabulary
from wordflip.judge.models import Window, read_window
from wordflip.judge.paraphrase import LocalModels, ParaphraseJudge
from wordflip.judge.review import Reviewer
from wordflip.judge.scoring import Signs
from wordflip.language.en.grammar import ENGLISH
from wordflip.neural.fetching import ENTAILMENT, SIMILARITY, fetch


def remembered(path: Path | None) -> Callable[[Window], Signs]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    seen = {Window(*window): signs for window, signs in map(json.loads, lines)}

    def read(window: Window) -> Signs:
        if window not in seen:
            seen[window] = read_window(window)
            if path:
                with path.open("a") as file:
                    print(json.dumps([window, seen[window]]), file=file)
        return seen[window]

    return read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("--readings", type=Path, help="keeps what the models read between runs")
    parser.add_argument("--pairs", type=int, default=200, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="give each wrong ruling's reason")
    parser.add_argument("--fit", action="store_true", help="first rewrite calibration.json")
    given = parser.parse_args()
    fetch((ENTAILMENT, SIMILARITY), "The model judge")
    known = EnglishVocabulary(ENGLISH)
    judges = [
        Reviewer(known, paraphrases=ParaphraseJudge(known)),
        Reviewer(
            known, remembered(given.readings), paraphrases=ParaphraseJudge(known, LocalModels(True))
        ),
    ]

    rated = Rated(given.material / "validity/rated_flips.jsonl", judges)
    if given.fit:
        rated.save()
    print(f"| {len(rated.ratings)} rated flips | rules | model |\n|---|---|---|")
    for measure, values in rated.cross_validated().items():
        print("|", " | ".join([measure, *values]), "|")

    lines = (given.material / "validity/label_changes.jsonl").read_bytes().splitlines()
    sets = {
        "label change": (False, [(r["text"], r["adversarial"]) for r in map(json.loads, lines)])
    }
    for kind, (harmless, _) in MAKERS.items():
        sets[kind] = harmless, list(cases(given.material, kind, given.pairs, given.seed))
    print("\n| Pairs | Count | Should be | rules | model |\n|---|---|---|---|---|")
    for kind, (harmless, pairs) in sets.items():
        shares, misses = [], []
        for judge in judges:
            rulings = [judge.review(text, whole_edit(text, edited)) for text, edited in pairs]
            wrong = [ruling.reason for ruling in rulings if ruling.accepted != harmless]
            shares.append(f"{1 - len(wrong) / len(pairs):.1%} |")
            misses += [f"    {judge.name}: {reason}" for reason in sorted(set(wrong))]
        wanted = "accepted" if harmless else "refused"
        print(f"| {kind} | {len(pairs)} | {wanted} |", *shares, flush=True)
        if given.misses and misses:
            print(*misses, sep="\n")


if __name__ == "__main__":
    main()
