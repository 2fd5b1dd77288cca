"""Every search with every source, and what sets each published one apart."""

import ast
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import toys

import wordflip
from wordflip.core.goals import Untargeted
from wordflip.core.options import AttackOptions, ModelOptions, Transport
from wordflip.core.text import REWRITES, Edit, Example, render
from wordflip.engine.attempt import Rules, Task
from wordflip.engine.gateway import Gateway
from wordflip.engine.limits import Constraints
from wordflip.engine.meter import Meter
from wordflip.engine.scheduler import Engine
from wordflip.runner.parts import build_candidates, build_search
from wordflip.runner.registry import SEARCHES, SOURCES
from wordflip.search.published.process import GaussianProcess
from wordflip.victims.scores import ScoreReader
from wordflip.victims.spec import load_victim

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXT = "John didn't mind it, because of the wonderful story and 2 clever scenes."
REWRITTEN = tuple(
    Edit(
        0,
        len(TEXT),
        TEXT,
        f"With its {praise} and 2 smart scenes, John had no quarrel.",
        REWRITES,
        "",
        1,
    )
    for praise in ("lovely tale", "terrific plot")
)


class Remembering:
    """A masked LM is asked once about each word, whichever search wants it."""

    def __init__(self, name):
        options = AttackOptions(candidates=name, mlm_model="distilbert/distilbert-base-uncased")
        self._source = build_candidates(options, rewrites={TEXT: REWRITTEN})
        self.words = cache(self._source.words)
        self._one = cache(lambda ask: self._source.suggest([ask])[0])

    def suggest(self, asks):
        return [self._one(ask._replace(edits=())) for ask in asks]


@pytest.mark.parametrize("source", SOURCES)
def test_every_search_with_every_source(source):
    candidates, tried = Remembering(source), 0
    for name in SEARCHES:
        sent = []

        def model(texts, sent=sent):
            sent.extend(texts)
            return toys.logits(texts)

        victim = load_victim(model, ModelOptions(), Transport())
        reader = ScoreReader("logits", ("no", "yes"), 2)
        (scores,) = reader.read([toys.logits([TEXT])[0].tolist()])
        rules = Rules(candidates, Constraints(max_edits=3), max_queries=30)
        engine = Engine(Gateway(victim, Transport(), Meter()), reader, rules)
        search = build_search(AttackOptions(search=name, bins="imdb", learn=False, max_edits=3))
        ((result, *_),) = engine.run([Task(Example(0, TEXT), 1, scores, Untargeted(1))], search)
        assert result.status != "error" and not result.unoffered, name
        assert result.queries - 1 <= len(set(sent)) <= 29, name
        if result.flipped:
            assert render(TEXT, result.edits) == result.adversarial and result.words_changed <= 3
            assert toys.logits([result.adversarial]).argmax() == 0
        tried += result.edit_tried
    assert tried > len(SEARCHES) / 2 or source == "charmer"  # most spend it on its many places


@pytest.mark.parametrize("search", ["genetic", "iga", "pso", "bad-characters", "bba", "texthacker"])
def test_a_search_over_whole_texts_finds_a_pair_that_helps_only_together_and_repeats(search):
    def model(texts):
        return [[0.0, 2.0 - 3 * ("b1" in t and "e2" in t) - 0.1 * ("b1" in t)] for t in texts]

    swaps = {word: [f"{word[0]}1", f"{word[0]}2"] for word in ("aa", "bb", "cc", "dd", "ee")}
    options = {"search": search, "candidates": swaps, "scores": "logits", "max_edits": 3}
    first, again = (wordflip.attack("aa bb cc dd ee", model, **options) for _ in range(2))
    assert first.flipped and first == again
    assert search not in ("bba", "texthacker") or first.adversarial == "aa b1 cc dd e2"


def test_the_process_learns_which_site_matters():
    seen = np.random.default_rng(0).integers(0, 3, (40, 6))
    process = GaussianProcess(6)
    for _ in range(6):
        process.fit(seen, (seen[:, 4] == 2).astype(float))
    assert process.log_weights.argmax() == 4
    choices = np.array([[0, 0, 0, 0, choice, 0] for choice in range(3)])
    assert process.likeliest(choices)[0] == 2 and sorted(process.batch(choices, 3, 3)) == [0, 1, 2]


def test_the_bayesian_attack_reaches_a_late_block_of_a_long_text():
    text = " ".join(["the plot seems so", *["plain"] * 90, "wonderful"])
    swaps = {"plain": ["flat"], "wonderful": ["awful film"]}.get

    def model(texts):
        return [[0.0, 1.0 if "wonderful" in text else -1.0] for text in texts]

    result = wordflip.attack(text, model, search="bba", candidates=swaps, scores="logits")
    assert [edit.old for edit in result.edits] == ["wonderful"] and result.queries < 40


def test_texthacker_needs_only_labels():
    def labels(texts):
        return toys.sentiment(texts).argmax(axis=1)

    run = wordflip.run(
        toys.reviews(8), labels, recipe="texthacker", labels_only=True, max_queries=200
    )
    assert run.summary["flipped"] >= 4 and run.summary["changed_share"] < 0.4


@pytest.mark.parametrize("search", ["learned", "texthacker"])
def test_with_labels_only_a_flip_within_the_limit_is_found_from_beyond_it(search):
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]

    def label(texts):
        return [int(not all(f"{word}x" in text for word in words[3::8])) for text in texts]

    options = {"search": search, "candidates": {word: [word + "x"] for word in words}}
    options |= {"labels_only": True, "labels": "no,yes", "max_edits": 3, "max_queries": 300}
    result = wordflip.attack(" ".join(words), label, **options)
    assert [edit.old for edit in result.edits] == words[3::8]


def test_the_genetic_recipes_round_their_limit_up_so_a_short_text_is_tried():
    options = {"recipe": "genetic", "candidates": {"wonderful": ["dull"]}}
    assert wordflip.attack("A wonderful film.", toys.sentiment, **options).flipped
    with pytest.warns(UserWarning, match="Largely untested"):
        kept = wordflip.attack("A wonderful film.", toys.sentiment, round_up=False, **options)
    assert not kept.flipped


def test_charmer_changes_one_character_at_a_time():
    result = wordflip.attack("A wonderful film.", toys.sentiment, recipe="charmer")
    (edit,) = result.edits
    assert len(edit.old) <= 1 >= len(edit.new) and 1 < edit.start < 12


def test_input_reduction_keeps_the_answer_and_says_so():
    with pytest.warns(UserWarning, match="With keep_answer"):
        result = wordflip.attack(TEXT, toys.sentiment, recipe="input-reduction")
    assert result.flipped and result.predicted_after == result.predicted_before == 1
    assert len(result.edits) >= 5 and all(edit.new == "" for edit in result.edits)


@pytest.mark.parametrize(
    ("name", "some", "never"),
    [
        ("morpheus", {"scenes>scene", "story>stories", "clever>cleverer"}, "the"),
        ("checklist", {"didn't>did not", ".>"}, "story"),
        ("pruthi", {"story>sotry", "story>stry", "story>stiry"}, "it"),
        ("bad-characters", {"story>s\u200btory", "story>stоry", "story>sa\btory"}, "2"),
        ("textbugger", {"story>tale"}, "the"),
    ],
)
def test_what_each_source_offers(name, some, never):
    edits = [edit for word in Remembering(name).words(TEXT) for edit in word.options]
    assert some <= {f"{edit.old}>{edit.new}" for edit in edits}
    assert never not in {edit.old for edit in edits if edit.kind != "swap"}


def test_pruthi_adds_one_letter_at_each_inner_place():
    (word,) = Remembering("pruthi").words("story")
    longer = [edit.new for edit in word.options if len(edit.new) == 6]
    assert [new[:at] + new[at + 1 :] for at, new in enumerate(longer, 1)] == ["story"] * 3


def test_settings_reach_a_search_and_wrong_ones_are_named():
    def attack(**settings):
        options = {"search": "genetic", "candidates": "typos", "max_edits": 1}
        return wordflip.attack(TEXT, toys.sentiment, search_settings=settings, **options)

    assert attack(population=1, generations=1).queries < attack().queries
    for settings, said in (({"size": 3}, "population, generations"), ({"population": 0}, "from 1")):
        with pytest.raises(wordflip.InputError, match=said):
            attack(**settings)


def test_the_published_searches_are_small_and_know_no_engine():
    for file in Path(wordflip.__file__).parent.glob("search/published/*.py"):
        source = file.read_text()
        homes = {n.module for n in ast.walk(ast.parse(source)) if isinstance(n, ast.ImportFrom)}
        assert not [home for home in homes if re.match(r"wordflip\.(?!core|search)", home)]
        assert len(source.splitlines()) <= 150
