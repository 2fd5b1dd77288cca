"""Two one-thread workers against one one-thread process: DistilBERT on Rotten Tomatoes.

    python benchmarks/workers.py MATERIAL [--rows 40] [--search hybrid]

Times are the wall time of the attack, as the manifest records it: scoring the originals counts,
and starting Ray and loading models do not. Needs two idle cores. Exits 1 below 1.7 times.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from wordflip import Run
from wordflip.core.options import DEMO_MODEL
from wordflip.runner.execute import execute
from wordflip.runner.job import Job
from wordflip.victims.spec import load_victim

TARGET = 1.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    parser.add_argument("--rows", type=int, default=40)
    parser.add_argument("--search", default="hybrid")
    given = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"  # before torch loads
    data = given.material / "data/rotten_tomatoes_test.jsonl"
    options = {
        "first": given.rows,
        "search": given.search,
        "candidates": "wordnet",
        "device": "cpu",
    }
    jobs = [Job.of(data, DEMO_MODEL, options | {"workers": workers}) for workers in (1, 2)]
    victim = load_victim(DEMO_MODEL, jobs[0].model_options, jobs[0].transport)

    print("| Workers | Flipped | Queries | Texts sent | Seconds |")
    print("|---|---|---|---|---|")
    seconds = []
    for job in jobs:
        with TemporaryDirectory() as scratch:
            execute(job, Path(scratch), victim=victim)
            run = Run.load(scratch)
        seconds.append(run.manifest.seconds)
        print(
            f"| {job.transport.workers} | {run.summary['flipped']} "
            f"| {sum(result.queries for result in run.results)} | {run.manifest.texts_sent} "
            f"| {seconds[-1]:.1f} |",
            flush=True,
        )
    print(f"\nTwo workers are {seconds[0] / seconds[1]:.2f} times as fast (target {TARGET}).")
    sys.exit(0 if seconds[0] >= TARGET * seconds[1] else 1)


if __name__ == "__main__":
    main()
