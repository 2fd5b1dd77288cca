"""The verdict, from made-up answers."""

from dataclasses import replace

import pytest

from wordflip.analysis.intervals import Estimate
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.evidence import Answer
from wordflip.hardening.figures import Answered, on_labelled_texts
from wordflip.hardening.material import Training
from wordflip.hardening.verdict import SuiteChange, Verdict
from wordflip.traffic.messages.labels import NO_CLASS

SURE, UNSURE = 0.9, 0.4
NAMES = {at: f"class {at}" for at in range(11)}


def rows(count, before=True, after=True, label=None, sure=(UNSURE, UNSURE)):
    """Rows of ten classes, which each model has right or wrong."""
    labels = [at % 10 if label is None else label for at in range(count)]
    return [
        Answered(y, *([Answer(y if right else 99, p)] for right, p in zip((before, after), sure)))  # noqa: B905
        for y in labels
    ]


def won(count, lost=0):
    return rows(count, before=False) + rows(lost, after=False)


def figures(clean=(), styled=(), messages=(), same=300):
    return on_labelled_texts([*rows(same), *clean], [*rows(same), *styled], messages, NAMES, 0.7)


def moved(by):
    return BeforeAfter("A rate", 0.5, 0.5 + by, Estimate(by, by - 0.05, by + 0.05, 300))


TAUGHT = {"training": Training(taught=100), "has_messages": True}
LESS_WRONG = rows(9, False, False, sure=(SURE, UNSURE))
GAIN = {"messages": won(20, 2)}


@pytest.mark.parametrize(
    ("evidence", "more", "outcome", "said"),
    [
        ({}, {}, "not_better", "Nothing was gained"),
        ({"clean": won(15, 2)}, {}, "better", "Clean accuracy went"),
        ({"styled": won(15, 2)}, {}, "better", "kept-out styles went"),
        ({"styled": won(15, 2)}, TAUGHT, "unproven", "only labelled messages"),
        ({"clean": won(6, 2)}, {}, "unproven", "Clean accuracy went"),
        ({"messages": won(1, 1)}, TAUGHT | {"sheet_is_labelled": True}, "unproven", "too few"),
        ({"clean": LESS_WRONG}, {}, "better", "Confident and wrong went"),
        ({"clean": LESS_WRONG + rows(9, sure=(SURE, UNSURE))}, {}, "not_better", "Nothing"),
        (GAIN, TAUGHT, "better", "labelled messages went"),
        ({"messages": won(3, 9)}, TAUGHT, "not_better", "labelled messages went"),
        (
            {"messages": won(8, 6)},
            TAUGHT | {"sheet_is_labelled": True},
            "not_better",
            "has 8 right",
        ),
        ({"clean": won(2, 12), **GAIN}, {}, "not_better", "Clean accuracy went"),
        ({"clean": won(0, 1), "same": 40, **GAIN}, {}, "better", "labelled messages"),
        (
            {"clean": won(0, 1), "same": 40, **GAIN},
            {"max_accuracy_drop": 0.015},
            "not_better",
            "1.5",
        ),
        ({"clean": won(2, 12), **GAIN}, {"max_accuracy_drop": 0.05}, "better", "labelled messages"),
        ({"styled": won(2, 12), **GAIN}, {}, "not_better", "kept-out styles went"),
        ({"clean": won(40) + rows(6, after=False, label=10)}, {}, "not_better", "on class 10"),
        (
            {"clean": won(40) + rows(9, False, False, sure=(UNSURE, SURE))},
            {},
            "not_better",
            "wrong",
        ),
        ({"clean": won(40) + rows(90, sure=(SURE, UNSURE))}, {}, "not_better", "and right"),
        (
            {"messages": won(20) + rows(5, False, False, NO_CLASS, (UNSURE, SURE))},
            {},
            "not_better",
            "no class fits",
        ),
        (GAIN, {"suite": SuiteChange(broken=["footer"])}, "not_better", "suite: footer"),
        ({}, {"suite": SuiteChange(fixed=["footer"])}, "unproven", "failed before: footer"),
    ],
)
def test_the_outcome_and_its_reason(evidence, more, outcome, said):
    verdict = Verdict(figures(**evidence), **more)
    assert verdict.outcome == outcome and said in " ".join(verdict.reasons)
    assert verdict.to_dict()["passed"] == (outcome != "not_better")


def test_our_own_attack_passes_nothing():
    verdict = Verdict(replace(figures(), attacked=moved(0.4), chance={"slips": moved(-0.4)}))
    assert not verdict.passed and "decides nothing" in verdict.reasons[-1]


def test_fewer_flips_by_random_edits_speak_only_for_a_guard():
    fewer = replace(figures(), chance={"slips": moved(-0.4)})
    assert Verdict(fewer, is_guard=True).outcome == "unproven" and not Verdict(fewer).passed


def test_a_fixed_finding_counts_only_if_its_cases_were_kept_out_and_proves_nothing():
    fixed = replace(figures(), rules={"framing/link": moved(-0.4)})
    assert Verdict(fixed).outcome == "unproven"
    assert not Verdict(replace(fixed, trained_on={"framing/link"})).passed


def test_a_filter_may_not_pay_for_one_side_with_the_other():
    sides = {"evaded": moved(-0.4)}
    assert Verdict(replace(figures(), sides=sides)).outcome == "unproven"
    blocking = figures(rows(3, after=False, label=0) + rows(9, before=False, label=1))
    assert Verdict(blocking).passed and not Verdict(replace(blocking, sides=sides)).passed


@pytest.mark.parametrize(("teacher", "told"), [(won(30, 5), True), (won(6, 5), False)])
def test_a_much_better_teacher_is_named_and_decides_nothing(teacher, told):
    verdict = Verdict(replace(figures(), teacher=figures(teacher).clean))
    assert ("sentence encoder" in verdict.reasons[-1]) == told and not verdict.passed
