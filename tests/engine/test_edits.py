"""Edits of any size and family, at sites that overlap, under every built-in search."""

import re

import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st

import wordflip
from wordflip import Edit, Word
from wordflip.core.text import Conflict, render
from wordflip.engine.limits import Constraints, whole_word
from wordflip.language.en.grammar import ENGLISH
from wordflip.runner.registry import SEARCHES

pytestmark = pytest.mark.filterwarnings("ignore:Largely untested")

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
TEXT = "The story is good and the New York cast is great"
REWRITE = "What a dull, weak, awful mess it all turned out"


def chosen(search):
    return {"search": search} | ({"bins": "imdb"} if search.startswith("dynamic") else {})


class Offer:
    """A site for each edit given."""

    def __init__(self, *edits):
        self.edits = edits

    def words(self, text):
        return [Word(edit.start, edit.end, (edit,)) for edit in self.edits]


class Overlapping:
    """Each word, the phrase that it starts and the gap before it."""

    def words(self, text):
        found = list(re.finditer(r"\w+", text))
        edits = [Edit(*m.span(), m[0], "okay", kind="word") for m in found]
        edits += [Edit(m.start(), m.start(), "", "rather ", kind="gap") for m in found]
        for first, second in zip(found, found[1:], strict=False):  # noqa: RUF007
            a, b = first.start(), second.end()
            edits.append(Edit(a, b, text[a:b], "so weak", kind="phrase"))
        return Offer(*edits).words(text)


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("good", "fine", 1),
        ("", "really ", 1),
        ("really ", "", 1),
        ("a good", "an excellent", 1),
        ("cancel", "call it off", 1),
        ("good", "not half as bad as that", 4),
        ("", "if you ask me ", 4),
        ("very good", "superb", 2),
        (TEXT, TEXT.replace("good", "fine").replace("cast", "crew"), 2),
        (TEXT, REWRITE, 11),
        (TEXT, "Bad", 11),
    ],
)
def test_an_edits_size_is_the_words_that_really_change(old, new, size):
    assert ENGLISH.size_of(Edit(0, len(old), old, new)) == size


@pytest.mark.parametrize("limit", [{"max_changed": 0.2}, {"max_edits": 10}])
@pytest.mark.parametrize("search", ["learned", "hybrid", "pwws"])
def test_a_rewritten_sentence_is_not_one_word(search, limit):
    options = {"search": search, "candidates": Offer(Edit(0, len(TEXT), TEXT, REWRITE))}
    free = wordflip.attack(TEXT, toys.sentiment, **options)
    assert (free.adversarial, free.changed_share) == (REWRITE, 1)
    assert free.to_dict()["edits"][0]["size"] == 11
    assert wordflip.attack(TEXT, toys.sentiment, **options, **limit).status == "nothing_to_edit"


def test_a_search_cannot_slip_a_rewrite_of_its_own_past_a_limit():
    statuses = []

    def rewriting(problem):
        (answer,) = yield from wordflip.try_all([(Edit(0, len(TEXT), TEXT, REWRITE),)])
        statuses.append(answer.status)

    for most in (0.2, 1):
        wordflip.attack(
            TEXT, toys.sentiment, search=rewriting, candidates="typos", max_changed=most
        )
    assert statuses == ["barred", "flipped"]


@pytest.mark.parametrize(
    ("before", "new", "allowed"),
    [
        ("The story is good and the ", "awful bad dull ", True),
        ("The story is good and the ", "awful bad dull", False),  # would run on into "New"
        ("The story is good and the New", " awful bad dull", False),
        ("The story is good and the New ", "awful bad dull ", False),
        ("The story is good and the New York", " awful bad dull", True),
        ("The story is good and the New York", "er, awful bad dull", False),
    ],
)
def test_nothing_is_inserted_into_a_protected_phrase(before, new, allowed):
    source = Offer(Edit(len(before), len(before), "", new + " awful " * new.endswith(" ")))
    options = {"candidates": source, "search": "greedy"}
    assert wordflip.attack(TEXT + " but silly", toys.sentiment, **options).flipped
    result = wordflip.attack(TEXT + " but silly", toys.sentiment, protect="new york", **options)
    assert result.flipped == allowed


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_takes_sites_that_overlap(search):
    rows = [(TEXT, 1), ("A clever, funny and wonderful New York film.", 1)]
    most = 3 if search == "exhaustive" else 6
    options = {"candidates": Overlapping(), "max_edits": most, "protect": "New York"}
    for result in wordflip.run(rows, toys.sentiment, **options, **chosen(search)).results:
        assert result.flipped
        assert render(result.text, result.edits) == result.adversarial
        assert "New York" in result.adversarial
        assert sum(map(ENGLISH.size_of, result.edits)) == result.words_changed <= most
        assert {edit.family for edit in result.edits} == {"Overlapping"}
        assert {edit.kind for edit in result.edits} <= {"word", "gap", "phrase"}


def test_family_kind_and_size_survive_the_run_folder(tmp_path):
    source = Offer(Edit(0, len(TEXT), TEXT, REWRITE, family="rewrite", kind="whole"))
    wordflip.run([(TEXT, 1)], toys.sentiment, candidates=source, out=tmp_path)
    run = wordflip.Run.load(tmp_path)
    (edit,) = run.results[0].edits
    assert (edit.family, edit.kind, edit.size) == ("rewrite", "whole", 11)
    assert run.summary["changed_share"] == 1


@st.composite
def any_edits(draw):
    """A text, and edits that may well conflict: insertions, deletions and replacements."""
    text = " ".join(draw(st.lists(st.sampled_from(["ab", "New", "York", "é😍"]), min_size=1)))[:40]
    ends = st.tuples(st.integers(0, len(text)), st.integers(0, 6))
    spans = [(a, min(a + n, len(text))) for a, n in draw(st.lists(ends, min_size=1, max_size=3))]
    new = st.sampled_from(["", "x", " x", "x ", ", x y z w "])
    return text, tuple(Edit(a, b, text[a:b], draw(new)) for a, b in spans)


@seeded
@given(any_edits())
def test_edits_fail_to_render_exactly_when_two_of_them_overlap(case):
    text, edits = case
    pairs = [(a, b) for at, a in enumerate(edits) for b in edits[:at]]
    assert all(a.overlaps(b) == b.overlaps(a) for a, b in pairs)
    if any(a.overlaps(b) for a, b in pairs):
        with pytest.raises(Conflict):
            render(text, edits)
    else:
        assert render(text, edits) == render(text, edits[::-1])
        assert len(render(text, edits)) == len(text) + sum(len(e.new) - len(e.old) for e in edits)


@seeded
@given(any_edits(), st.integers(1, 4))
def test_an_allowed_set_keeps_every_protected_phrase_and_the_limit(case, most):
    text, edits = case
    limits = Constraints(max_edits=most, protected=(whole_word("new york"),)).on(text)
    if limits.allow([edits]) == [True]:
        assert render(text, edits).count("New York") >= text.count("New York")
        assert len(edits) <= sum(map(ENGLISH.size_of, edits)) <= most
