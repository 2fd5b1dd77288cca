"""Plants one fault at a time in a sound model, and counts how often an audit names it.

    python benchmarks/findings.py $MATERIAL [--seeds 10] [--base recall|noisy|linear] [FAULT ...]

The sound model recalls the training text that shares the most rare words with its input, so no
small edit moves it. `noisy` adds to each text's score a fixed draw of its own, so that any edit
flips a few texts and none flips more than another. `linear` has real weaknesses of its own.
"""

import argparse
import json
import random
import re
import runpy
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import wordflip

FAULTS = {
    "none": (r"(?!)", None),
    "link": (r"https?://|www\.", r"link|http|www"),
    "greeting": (r"(?i)^(hi|hello|hey|dear|good (morning|evening|afternoon))\b", r"greeting"),
    "capitals": (r"\b[A-Z]{4,}\b", r"capitals"),
    "synonym": (r"(?i)\bflick\b", r"flick"),
    "name": (
        r"(?i)\b(mohamm[ae]d|muhammad|ahmed|ali|omar|fatima|aisha|hassan|khalid|layla|yusuf)\b",
        r"Arabic",
    ),
}
"""What sets each off, and what its finding must say."""


def recalling(rows, noise):
    holders = defaultdict(list)
    for at, row in enumerate(rows):
        for word in set(re.findall(r"\w+", row["text"].lower())):
            holders[word].append(at)

    def margin(text):
        votes = Counter()
        for word in set(re.findall(r"\w+", text.lower())):
            if len(held := holders.get(word, ())) < 30:
                votes.update(dict.fromkeys(held, 1 / (1 + len(held))))
        at = min(votes, key=lambda key: (-votes[key], key), default=0)
        sure = 0.3 + 3 * random.Random(at).random()
        wobble = random.Random(zlib.crc32(text.encode())).gauss(0, noise)
        return (2 * rows[at]["label"] - 1) * sure + wobble

    return margin


def planted(margin, trigger):
    def predict(texts):
        margins = np.array([margin(t) + 8 * bool(re.search(trigger, t)) for t in texts])
        return np.column_stack([-margins, margins]) / 2

    return predict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("faults", nargs="*", default=list(FAULTS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--base", default="recall", choices=("recall", "noisy", "linear"))
    args = parser.parse_intermixed_args()
    lines = (args.material / "data/rotten_tomatoes_validation.jsonl").read_text().splitlines()
    # A text must be long enough to be recalled whatever three edits do to it.
    everything = [row for row in map(json.loads, lines) if len(row["text"].split()) > 11]
    linear = runpy.run_path(str(args.material / "victims/linear.py"))["rotten_tomatoes"]
    for fault in args.faults:
        trigger, said = FAULTS[fault]
        hits = 0
        for seed in range(args.seeds):
            rows = random.Random(seed).sample(everything, 300)
            margin = recalling(rows, 0.5 * (args.base == "noisy"))
            if args.base == "linear":
                margin = lambda text: float(np.diff(np.log(linear([text])[0]))[0])  # noqa: E731
            data = [(row["text"], row["label"]) for row in rows]
            model = planted(margin, trigger)
            run = wordflip.audit(data, model, scores="logits", judge="rules", seed=seed)
            top = [rule.sentence for rule in run.findings.rules[:3]]
            hits += any(re.search(said, each) for each in top) if said else not top
            print(f"  {fault}, seed {seed}, {run.summary['texts_sent']} texts: {top}", flush=True)
        outcome = "among the top three" if said else "no rule confirmed"
        print(f"{fault}: {outcome} in {hits} of {args.seeds} seeds", flush=True)


if __name__ == "__main__":
    main()
