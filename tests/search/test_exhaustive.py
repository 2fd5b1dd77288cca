"""`--search exhaustive`, whose "resisted" is a proof, and the default search held against it."""

import random
from itertools import combinations

import pytest
import toys

import wordflip
from wordflip.search.exhaustive import lowest_first

TABLE = {"good": ["fine", "nice"], "film": ["movie", "flick"], "long": ["lengthy"]}
TEXT = "A good film, if long."


def needing(*words):
    """Flips only when all the words are there, and gives no hint before."""
    return lambda texts: [[0.9, 0.1] if all(w in t for w in words) else [0.2, 0.8] for t in texts]


def attack(model, **options):
    return wordflip.attack(TEXT, model, candidates=TABLE, search="exhaustive", **options)


@pytest.mark.parametrize("seed", range(20))
def test_every_combination_comes_once_and_the_cheapest_first(seed):
    rng = random.Random(seed)
    costs = sorted(rng.randint(0, 9) for _ in range(rng.randint(3, 9)))
    size = rng.randint(1, 3)
    found = list(lowest_first(costs, size))
    assert sorted(found) == list(combinations(range(len(costs)), size))
    totals = [sum(costs[at] for at in each) for each in found]
    assert totals == sorted(totals)


@pytest.mark.parametrize("labels_only", [False, True])
def test_it_finds_the_one_set_that_flips(labels_only):
    result = attack(needing("nice", "lengthy"), max_edits=3, labels_only=labels_only)
    assert result.adversarial == "A nice film, if lengthy."


def test_resisted_means_that_every_set_was_asked():
    model = needing("nice", "flick", "lengthy")
    result = attack(model, max_edits=2)
    assert (result.status, result.queries) == ("resisted", 1 + 5 + 8)
    assert attack(model, max_edits=2, max_queries=13).status == "out_of_budget"
    assert attack(model, max_edits=3).flipped


@pytest.mark.parametrize("limit", [{}, {"max_edits": 4}])
def test_it_needs_a_small_limit(limit):
    with pytest.raises(wordflip.InputError, match="--max-edits 3 or fewer"):
        attack(needing("nice"), **limit)


def test_a_text_with_too_many_sets_is_refused_at_once_unless_it_has_a_budget():
    options = {"candidates": TABLE, "search": "exhaustive", "max_edits": 3}
    with pytest.raises(wordflip.InputError, match="--max-queries"):
        wordflip.attack(TEXT * 50, needing("nice"), **options)
    assert wordflip.attack(TEXT * 50, needing("nice"), max_queries=9, **options).flipped


def test_the_default_search_finds_what_it_finds_and_never_a_smaller_flip():
    rows = [(text.split(".")[0], label) for text, label in toys.reviews(40)]
    options = {"candidates": "wordnet", "max_candidates": 6, "max_edits": 2}
    proof = wordflip.run(rows, toys.sentiment, search="exhaustive", **options).results
    found = wordflip.run(rows, toys.sentiment, **options).results
    assert 10 < sum(result.flipped for result in proof) < len(rows)
    assert sum(r.flipped for r in found) >= 0.95 * sum(r.flipped for r in proof)
    for ours, least in zip(found, proof, strict=True):
        assert not ours.flipped or 0 < len(least.edits) <= len(ours.edits)
