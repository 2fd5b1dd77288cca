"""The engine's own CPU time per query, beside that of a linear victim, on Rotten Tomatoes.

    python benchmarks/overhead.py MATERIAL

"Own" is all of a run but the victim's calls: reading the data, WordNet look-ups, the search,
batching, checking scores and writing the run folder. Imports and loading the victim and WordNet
are left out. Each search runs in a new process, so that none gains from another's caches.
Exits 1 if the engine takes longer than the victim for any search.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from wordflip import Run
from wordflip.core.plugins import load_reference
from wordflip.runner.execute import execute
from wordflip.runner.job import Job

SEARCHES = ("greedy", "binary", "nary", "hybrid", "sentence")


def measure(material: Path, search: str) -> tuple[int, float, float]:
    """Queries, then CPU seconds inside the victim and outside it."""
    linear = load_reference(f"{material}/victims/linear.py:rotten_tomatoes")
    inside = 0.0

    def timed(texts: list[str]) -> object:
        nonlocal inside
        started = time.process_time()
        scores = linear(texts)
        inside += time.process_time() - started
        return scores

    options = {"search": search, "candidates": "wordnet"}
    with TemporaryDirectory() as scratch:
        warm_up = material / "data/rotten_tomatoes_validation.jsonl"
        execute(Job.of(warm_up, linear, options | {"first": 2}), Path(scratch, "warm-up"))
        started = time.process_time()
        job = Job.of(material / "data/rotten_tomatoes_test.jsonl", timed, options)
        execute(job, Path(scratch, "run"))
        whole = time.process_time() - started
        results = Run.load(Path(scratch, "run")).results
    return sum(result.queries for result in results), inside, whole - inside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    material = parser.parse_args().material
    missed = False
    print("| Search | Queries | Victim, µs a query | Engine, µs a query | Ratio |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for search in SEARCHES:
            queries, victim, own = fresh.submit(measure, material, search).result()
            missed |= own > victim
            print(
                f"| {search} | {queries} | {1e6 * victim / queries:.1f} "
                f"| {1e6 * own / queries:.1f} | {own / victim:.2f} |",
                flush=True,
            )
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
