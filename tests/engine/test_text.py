"""Properties of edits, and of the limits on them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordflip.core.text import TOKEN, Edit, Example, deletion, render, with_edit
from wordflip.engine.limits import Constraints, whole_word
from wordflip.language.en.grammar import ENGLISH

seeded = settings(derandomize=True, deadline=None, database=None)
TEXT = st.text("ab é😍\n\t'\u0301春", max_size=30)


@st.composite
def edited(draw):
    """A text and edits that do not overlap, in any order."""
    text = draw(TEXT)
    cuts = sorted(draw(st.sets(st.integers(0, len(text)))))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    edits = [Edit(start, end, text[start:end], draw(TEXT)) for start, end in spans]
    return text, tuple(draw(st.permutations(edits)))


@seeded
@given(edited())
def test_rendering_equals_splicing_from_the_right(case):
    text, edits = case
    expected = text
    for edit in sorted(edits, reverse=True):
        expected = expected[: edit.start] + edit.new + expected[edit.end :]
    assert render(text, edits) == expected


@seeded
@given(edited(), st.data())
def test_a_new_edit_drops_just_those_that_it_overlaps(case, data):
    text, edits = case
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    new = Edit(start, end, text[start:end], "NEW")
    merged = with_edit(edits, new)
    assert set(merged) == {new, *(edit for edit in edits if not edit.overlaps(new))}
    assert "NEW" in render(text, merged)


@seeded
@given(TEXT.filter(str.strip), st.data())
def test_deleting_words_removes_those_words_alone(text, data):
    words = list(TOKEN.finditer(text))
    first, last = sorted(data.draw(st.integers(0, len(words) - 1)) for _ in range(2))
    cut = deletion(text, words[first].start(), words[last].end())
    assert cut.old == text[cut.start : cut.end]
    assert render(text, [cut]).split() == text.split()[:first] + text.split()[last + 1 :]


@seeded
@given(st.integers(1, 300), st.integers(0, 100))
def test_a_share_of_words_is_an_inclusive_limit(words, percent):
    text = "word " * words
    assert ENGLISH.count_words(text) == words
    assert Constraints(max_changed=percent / 100).on(text).max_edits == words * percent // 100


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        render("a good film", [Edit(0, 6, "a good", "x"), Edit(2, 6, "good", "y")])


def test_an_edit_that_reaches_into_a_protected_word_is_not_allowed():
    limits = Constraints(protected=(whole_word("a"),)).on("A good bad film")
    sets = [(Edit(0, 6, "A good", "An able"),), (Edit(7, 10, "bad", "poor"),), ()]
    assert limits.allow(sets) == [False, True, False]


def test_a_pair_keeps_its_order():
    assert Example(0, "x", pair="fixed").model_input("new") == ("new", "fixed")
    given = Example(0, "x", pair="fixed", pair_first=True).model_input("new")
    assert given == ("fixed", "new")
    assert given.pair_first
