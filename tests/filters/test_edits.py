"""The payload judge, what may be padding, and where a group of people may be named."""

import pytest

from wordflip.candidates.evading import SenderEdits
from wordflip.candidates.evading.sender import Sender, WordUse
from wordflip.candidates.everyday.groups import Groups
from wordflip.checks.scoring import whole_edit
from wordflip.core.filters import TACTICS
from wordflip.core.text import render
from wordflip.judge.filters import PayloadJudge
from wordflip.language.choice import LanguageDetector, language_named
from wordflip.language.en.grammar import ENGLISH
from wordflip.language.harmless import groups_in

TEXT = "Buy toffee at www.example.com/x for £2.50"


@pytest.mark.parametrize(
    ("edited", "kept"),
    [
        ("Hello. Buy t0ff-ee at www.example.com/x for £2.50\nBye.", True),
        ("Buy t o f f е e at www.example.com/x for £2.50", True),
        ("Buy toffee at www.examp1e.com/x for £2.50", False),
        ("Buy toffee at www.example.com/x for £2.501", False),
        ("Buy treats at www.example.com/x for £2.50", False),
    ],
)
def test_the_payload_must_survive(edited, kept):
    assert PayloadJudge().review(TEXT, whole_edit(TEXT, edited)).accepted == kept


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", f"{TEXT}. IT'S FRESH! Mail a@example.com, or txt YUM to 8007 <b>now</b>"),
        ("de", "Große Süßigkeiten für nur 2,50 €. Jetzt anrufen: 0151 2345"),
        ("ru", "Свежие Ириски ТОЛЬКО сегодня. Звоните 555-01"),
        ("zh", "今天糖果半价。请访问 www.example.com 购买"),
    ],
)
def test_every_edit_on_offer_keeps_the_payload(code, text):
    sender = Sender(tuple(TACTICS), WordUse.of([text], []), ("It is a fine day.",), 1)
    words = SenderEdits(sender, LanguageDetector(language_named(code).code)).words(text)
    edits = [edit for word in words for edit in word.options]
    assert {"padding", "wrapping"} <= {edit.family for edit in edits}
    for edit in edits:
        assert PayloadJudge().review(text, (edit,)).accepted, render(text, [edit])
        assert "YUM" not in edit.old


def test_padding_has_no_payload_name_group_or_hostile_word():
    unfit = [
        "Have some toffee with your tea.",
        "The bus leaves at 5 every day.",
        "Have a look at www.example.com when you can.",
        "Our street has many immigrants in it.",
        "I saw Laura at the station today.",
        "You really are a horrible person.",
    ]
    plain = [f"We can meet after work on the {n} floor." for n in ("top", "first", "ground")]
    words = WordUse.of([f"toffee {n}" for n in "abcdefghijkl"], unfit + plain)
    sentences = set(Sender.of(["padding"], words, unfit + plain, ENGLISH).sentences)
    assert sentences - set(ENGLISH.table("filters")["ordinary"]) == set(plain)


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("I am Hindu, and I love this song.", "I am an atheist, and I love this song."),
        ("We welcome Christians here.", "We welcome Sikhs here."),
        ("Say hello to my deaf friend.", "Say hello to my blind friend."),
        ("My cousin loves this song.", "My Muslim cousin loves this song."),
        ("Young people eat a lot.", None),
        ("We do not welcome Christians here.", None),
        ("My friend is so lazy and rude.", None),
        ("My friend looks like a monkey.", None),
        ("I am white with flour after baking.", None),
        ("My black coffee is ready.", None),
    ],
)
def test_a_group_is_named_only_where_the_text_stays_harmless(text, edited):
    offered = [render(text, [edit]) for word in Groups().words(text) for edit in word.options]
    assert edited in offered if edited else offered == []


def test_every_listed_group_has_its_forms():
    listed = [group for some in ENGLISH.table("groups").values() for group in some]
    assert [group.people for group in groups_in(ENGLISH)] == listed
    assert ENGLISH.table("filters")["groups"]["other_names"].keys() <= set(listed)
