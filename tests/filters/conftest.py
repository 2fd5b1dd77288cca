import pytest
from filters import sweets

import wordflip

QUICK = {"labels": sweets.LABELS, "filter": "sweets", "families": "framing", "judge": "rules"}
QUICK |= {"guide": "none", "max_queries": 14}


@pytest.fixture(scope="session")
def audit(tmp_path_factory):
    """Audits a filter of sweets into a folder."""

    def run(model=sweets.scores, data=None, name="run", **options):
        options = {"out": tmp_path_factory.mktemp("filter") / name} | QUICK | options
        return wordflip.audit(sweets.rows(45) if data is None else data, model, **options)

    return run


@pytest.fixture(scope="session")
def weak(audit):
    return audit(name="weak")


@pytest.fixture(scope="session")
def strict(audit):
    """Nothing gets past it, and it blocks harmless texts as `weak` does."""
    return audit(sweets.unbeatable, name="strict")
