"""The judge of paraphrases."""

import pytest

from wordflip.judge.changes import whole_edit
from wordflip.judge.choice import load_judge, vocabulary_of
from wordflip.judge.invariants import broken_invariants
from wordflip.language.choice import language_named
from wordflip.language.en.grammar import ENGLISH
from wordflip.rewriting.base import Request
from wordflip.rewriting.rewriter import Rewriter

SAME = [
    ("How much does it cost to send $50 to Anna?", "What is the price of sending Anna $50?"),
    ("My card has not arrived in London.", "The card still hasn't reached me in London."),
    ("Book a table for two on Friday", "I would like to reserve a table on Friday for 2"),
]
DIFFERENT = [
    ("Send 50 to Anna", "Transfer 500 to Anna", "a number"),
    ("Send $50 to Anna", "Transfer £50 to Anna", "a unit"),
    ("Wake me at 6am", "Set an alarm for 6 pm", "a unit"),
    ("Cancel order AB1234", "I want order AB1235 stopped", "a code"),
    ("Book it for Friday", "Make the booking for Monday", "a date"),
    ("send the money to anna", "transfer the funds to maria", "a name"),
    ("Is the shop at Acme open?", "Can I visit the shop now?", "drops a name"),
    ("Track {order_id} for me", "Where is my order?", "drops a name or a code"),
    ("My card has not arrived", "I have received my card", "drops a negation"),
    ("I like this film", "This isn't a film that I like", "adds a negation"),
    ("turn on the lights", "i want the lights switched off", "the opposite"),
    ("move it from savings to checking", "take it from my checking to savings", "round"),
    ("Tell Anna to pay Omar", "Tell Omar to pay Anna", "trade places"),
    ("what is your name", "tell me my name", "whose"),
    ("show my balance", "what is my balanse", "no word"),
]


@pytest.mark.parametrize(("old", "new", "reason"), [*((*pair, None) for pair in SAME), *DIFFERENT])
def test_what_a_paraphrase_must_keep(old, new, reason):
    faults = [fault.reason for fault in broken_invariants(old, new, vocabulary_of(ENGLISH))]
    assert any(reason in fault for fault in faults) if reason else not faults


def test_other_languages_keep_numbers_and_negation():
    known, old = vocabulary_of(language_named("de")), "Ich habe meine 2 Karten nicht bekommen."
    assert not [*broken_invariants(old, "Meine 2 Karten sind nicht angekommen.", known)]
    assert [*broken_invariants(old, "Meine 2 Karten sind angekommen.", known)]
    assert [*broken_invariants(old, "Meine 3 Karten sind nicht angekommen.", known)]


@pytest.mark.parametrize("wanted", ["rules", pytest.param("model", marks=pytest.mark.slow)])
def test_a_pair_that_was_said_anew_is_judged_whole(wanted):
    def accepts(old, new):
        return load_judge(wanted, ENGLISH, None).review(old, whole_edit(old, new)).accepted

    before = "I rang twice. " * 30
    assert accepts(*SAME[0]) and accepts(*(before + side for side in SAME[0]))
    assert not accepts(SAME[0][0], "Has Anna been sent the letter about the $50?")
    assert not accepts("The acting is fine but the plot is awful.", "I found the acting fine.")


@pytest.mark.slow
def test_a_word_to_avoid_must_be_replaced_and_not_dropped():
    drafts = ["My throwaway virtual card is broken.", "My virtual card is broken."]
    with Rewriter(lambda text, avoid: drafts, "model") as rewriter:
        (found,) = rewriter.rewrite([Request("My disposable virtual card is broken.")])
    assert [each.edit.new for each in found] == drafts[:1]


@pytest.mark.slow
def test_a_rewrite_that_drifts_to_another_class_is_refused():
    things = ("phone", "gas", "water", "cable")
    rows = [(f"how much is my {each} bill", "amount") for each in things]
    rows += [(f"how much is the minimum payment on my {each} bill", "least") for each in things]
    drafts = ["what does my gas bill come to", "how much is the payment on my gas bill at least"]

    def accepted(labelled):
        with Rewriter(lambda text: drafts, "model") as rewriter:
            rewriter.learn_classes(labelled)
            (found,) = rewriter.rewrite([Request(rows[1][0])], ["amount"])
        return [each.edit.new for each in found]

    assert accepted([]) == drafts
    assert accepted(rows) == drafts[:1]
