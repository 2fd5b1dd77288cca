"""How long the page of an audit of 10,000 examples takes to open, search and mark in Chromium.

    python benchmarks/page.py MATERIAL

A linear victim is audited on 200 rows, and the records and the rules' trials are repeated under new
ids. Opening is timed by the page's own clock, from the start of navigation to the first frame after
the examples are listed. Each figure is the median over new tabs. Exits 1 if a page takes more than
a second to open.
"""

import argparse
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import wordflip
from wordflip.report.page import run_page
from wordflip.store.findings import RuleFinding
from wordflip.store.run import StoredRun

EXAMPLES, AUDITED, TABS = 10_000, 200, 5
COPIES = range(0, EXAMPLES, AUDITED)
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
OPENED = f"""addEventListener("load", () => {{
    window.opened = {PAINTED}.then(() => performance.now());
}})"""
SEARCH = """const box = document.getElementById("search");
    box.value = "good story"; box.dispatchEvent(new Event("input"))"""
MARK = """document.querySelector(".example .mark").click()"""


def large_audit(material: Path, name: str, scratch: Path) -> StoredRun:
    data, model = material / f"data/{name}_validation.jsonl", f"{material}/victims/linear.py:{name}"
    run = wordflip.audit(data, model, first=AUDITED, judge="rules", out=scratch / name)
    assert run.findings is not None

    def repeated(rule: RuleFinding) -> RuleFinding:
        trials = [case._replace(id=case.id + by) for by in COPIES for case in rule.applications]
        counts = {"flipped": sum(case.flipped for case in trials), "applies_to": len(trials)}
        return rule.model_copy(update={"applications": trials, **counts})

    rules = {key: [*map(repeated, getattr(run.findings, key))] for key in ("rules", "unconfirmed")}
    results = [replace(result, id=result.id + by) for by in COPIES for result in run.results]
    manifest = run.manifest.model_copy(update={"planned_ids": [result.id for result in results]})
    return StoredRun(run.folder, manifest, results, run.findings.model_copy(update=rules))


def milliseconds(browser: Browser, path: Path) -> list[float]:
    """To open, the processor time of that in the page's thread, to search and to mark."""
    tab = browser.new_page()
    tools = tab.context.new_cdp_session(tab)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    tab.add_init_script(OPENED)
    tab.goto(path.as_uri())
    taken = [tab.evaluate("opened")]
    metrics = tools.send("Performance.getMetrics")["metrics"]
    taken += [1000 * each["value"] for each in metrics if each["name"] == "ThreadTime"]
    assert tab.inner_text("#showing") == f"1 to 20 of {EXAMPLES:,} examples"
    for action in (SEARCH, MARK):
        timed = f"const at = performance.now(); {action}; await {PAINTED}"
        taken.append(tab.evaluate(f"async () => {{ {timed}; return performance.now() - at; }}"))
    tab.close()
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path)
    material, slowest = parser.parse_args().material, 0.0
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{name}.html") for name in ("rotten_tomatoes", "imdb")]
        for path in paths:
            page = run_page(large_audit(material, path.stem, Path(scratch)))
            path.write_text(page, encoding="utf-8")
        print("| Texts | File, MB | Opens, ms | Its CPU time, ms | Search, ms | Mark, ms |")
        print("|---" * 6 + "|")
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            for path in paths:
                tabs = [milliseconds(browser, path) for _ in range(TABS)]
                times = [median(each) for each in zip(*tabs, strict=True)]
                cells = [
                    path.stem,
                    f"{path.stat().st_size / 1e6:.1f}",
                    *map("{:.0f}".format, times),
                ]
                print(f"| {' | '.join(cells)} |")
                slowest = max(slowest, times[0])
    sys.exit(slowest > 1000)


if __name__ == "__main__":
    main()
