"""The gate, comparisons, replays, suites and pages keep a filter's sides apart."""

import pytest
from filters import sweets
from rich.console import Console

import wordflip
from wordflip.report.filter_terminal import print_filter

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def lenient(audit):
    """It is evaded as `weak` is, and blocks no harmless text."""
    return audit(sweets.fair, name="lenient")


def outcomes(decision):
    return {check.name: check.outcome for check in decision.checks if check.name != "run"}


def test_either_side_fails_a_limit_that_the_total_meets(lenient, strict):
    for run, failing in ((lenient, "evaded"), (strict, "wrongly_blocked")):
        assert run.summary["tested_success_rate"] < 0.7
        expected = {"evaded": "passed", "wrongly_blocked": "passed"} | {failing: "failed"}
        assert outcomes(wordflip.check(run, max_success_rate=0.7)) == expected
        assert wordflip.check(run, max_success_rate=0.7, **{f"max_{failing}": 1})
        assert not wordflip.check(run, min_attacked_accuracy=0.3)


def test_a_side_without_texts_passes_no_gate(audit):
    run = audit(sweets.unbeatable, only_class="sweets", max_queries=3)
    assert wordflip.check(run, max_success_rate=0.5).outcome == "invalid"
    plain = wordflip.run(sweets.rows(45), sweets.scores, labels=sweets.LABELS, candidates="framing")
    assert wordflip.check(plain, max_evaded=1).outcome == "invalid"


def test_a_gain_on_one_side_hides_no_loss_on_the_other(lenient, strict, tmp_path):
    decision = wordflip.check(lenient, baseline=strict)
    assert outcomes(decision)["baseline_evaded"] == "failed"
    assert outcomes(decision)["baseline_wrongly_blocked"] == "passed"
    compared = wordflip.compare(strict, lenient, markdown=tmp_path / "c.md")
    assert (
        "is worse (evaded; evaded at the first try), and better (wrongly" in compared["verdict"][0]
    )
    assert compared["runs"][1]["evaded"]["change"]["value"] == 1
    assert not any(word in (tmp_path / "c.md").read_text() for word in sweets.SWEETS)


def test_a_replay_holds_each_side_to_the_limit(weak):
    decision = wordflip.replay(weak, sweets.fair, labels=sweets.LABELS, max_success_rate=0.6)
    assert decision.figures["success_rate"] < 0.6 and decision.outcome == "failed"


def test_the_audits_suite_checks_each_side_and_counts_as_the_audit_did(weak):
    def checks(model):
        return {each.name: each for each in wordflip.test(weak.folder / "suite.toml", model).checks}

    found, wrapping = checks(sweets.scores), weak.findings.filter.tactics["wrapping"]
    wrapped = found["evaded: quoting or wrapping the text"]
    assert (wrapped.cases, wrapped.failed) == (wrapping.applies_to, wrapping.flipped)
    assert [found[f"accuracy on {t}"].cases for t in ("texts to block", "harmless texts")] == [
        15,
        30,
    ]
    for model, side in ((sweets.fair, "evaded"), (sweets.unbeatable, "wrongly blocked")):
        failed = [name for name, each in checks(model).items() if each.outcome == "failed"]
        assert {name.partition(":")[0] for name in failed} == {side}


def test_the_terminal_and_the_notebook_give_no_total(lenient):
    console = Console(width=200, record=True, quiet=False)
    print_filter(console, lenient, 1)
    for shown in (console.export_text(), lenient._repr_html_()):
        assert "15 of 15" in shown and "0 of 30" in shown and "15 of 45" not in shown
