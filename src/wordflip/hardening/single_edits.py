"""Saves what one random edit did to each row, so that two audits can be paired row by row."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wordflip.auditing.findings import FindingsStep
from wordflip.auditing.offers import Offers
from wordflip.auditing.trials import EditTester
from wordflip.core.errors import RunStopped
from wordflip.core.text import Edit
from wordflip.core.writing import write_atomically
from wordflip.hardening.findings import EditSplit
from wordflip.runner.follow_up import FollowUpContext

SINGLE_EDITS = "single-edits.json"
ROWS_FOR_A_RULE = 200

Outcomes = dict[str, dict[str, bool]]
"""For each family, or each rule's key, whether the edit flipped each row, by its id."""


class SingleEditsStep(FindingsStep):
    """Also saves the single edits."""

    def __init__(self, split: EditSplit, findings: Mapping[str, Sequence[str]]) -> None:
        """`findings` has the keys of each finding's rules."""
        super().__init__()
        self._split, self._findings = split, findings

    def is_done(self, folder: Path) -> bool:
        return super().is_done(folder) and (folder / SINGLE_EDITS).exists()

    def follow(self, context: FollowUpContext) -> None:
        tasks = {task.example.id: task for task in self.tasks}
        offers = Offers(context.engine, tasks.values(), self._split.measures)
        tester = EditTester(context)
        early = {task.example.id for task in context.tasks[:ROWS_FOR_A_RULE]}
        by_key = {rule.key: edits for rule, edits in offers.by_rule.items()}

        def cases(keys: Sequence[str]) -> dict[int, Edit]:
            """Give each row one of a finding's rules, in turn."""
            fitting = {k: [by_key[r][k] for r in keys if k in by_key.get(r, ())] for k in tasks}
            edits = {k: each[k % len(each)] for k, each in fitting.items() if each}
            return {k: e for k, e in edits.items() if k in early or len(edits) < len(early)}

        rules = {key: edits for key, keys in self._findings.items() if (edits := cases(keys))}
        wanted = {"families": offers.by_family, "rules": rules}
        found: dict[str, Any] = {"families": {}, "rules": {}, "kept_out": self._split.phrases}
        for part, groups in wanted.items():
            for name, edits in groups.items():
                trials = tester.test([(tasks[k], e) for k, e in edits.items()], "Measuring chance")
                found[part][name] = {str(t.task.example.id): t.flipped for t in trials if t}
        write_atomically(context.folder.path / SINGLE_EDITS, json.dumps(found).encode(), RunStopped)
        super().follow(context)


def read_single_edits(folder: Path) -> dict[str, Any]:
    """Return nothing if they are not saved yet. Those of release 0.1 have no `kept_out`."""
    path = folder / SINGLE_EDITS
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
