"""The defaults of `attack`, `audit` and the recipes, and the refusal of what they would ignore."""

import json

import pytest
import toys
from typer.testing import CliRunner

import wordflip
from wordflip import InputError
from wordflip.cli import build_app
from wordflip.core.options import AttackOptions, flag_name
from wordflip.core.profiles import ATTACK
from wordflip.runner.job import Job
from wordflip.runner.parts import build_candidates
from wordflip.runner.profiles import SEARCH_SETTINGS, SOURCE_SETTINGS
from wordflip.runner.registry import RECIPES

ROWS = toys.reviews(6)
TEXT = "I didn't think that 20 scenes made a good story."
VALUES = {
    "branches": 4,
    "threshold": 0.3,
    "bins": "imdb",
    "max_tried": 2,
    "effort": 4,
    "give_up": 0.1,
    "learn": False,
    "memory": "earlier",
    "guide": "auto",
    "max_candidates": 1,
    "mlm_model": "another",
    "vectors": "vectors.txt",
    "thesaurus": "th.dat",
    "candidate_settings": {"width": 2},
    "rewriter": "pairs.jsonl",
    "round_up": True,
    "cutoff": 0.3,
    "similarity_model": "another",
    "neutral": "link",
}
READ = {
    "pwws": "max_tried max_candidates",
    "clare": "max_tried max_candidates mlm_model similarity_model",
    "textfooler": "max_tried max_candidates vectors similarity_model",
    "bert-attack": "max_tried max_candidates mlm_model round_up",
    "deepwordbug": "max_tried max_candidates",
    "bae": "max_tried max_candidates mlm_model similarity_model",
    "textbugger": "max_tried vectors similarity_model",
    "morpheus": "max_tried",
    "pruthi": "max_candidates",
    "checklist": "max_candidates",
    "charmer": "",
    "genetic": "max_candidates vectors round_up",
    "faster-genetic": "max_candidates vectors round_up",
    "iga": "max_candidates vectors round_up",
    "pso": "max_candidates",
    "bad-characters": "",
    "bba": "max_candidates",
    "texthacker": "max_candidates vectors",
    "input-reduction": "",
}

pytestmark = pytest.mark.filterwarnings("ignore:Largely untested")


def job(**options):
    return Job.of([TEXT], toys.sentiment, options, ATTACK)


def cli(*words):
    shared = ["--text", "A good and funny film.", "--model", toys.MODEL, "--json"]
    return CliRunner().invoke(build_app(), [*map(str, words), *shared])


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_takes_each_setting_or_refuses_it_with_a_fix(recipe):
    assert VALUES.keys() >= {*SEARCH_SETTINGS, *SOURCE_SETTINGS}
    for name, value in VALUES.items():
        if name in READ[recipe].split():
            assert getattr(job(recipe=recipe, **{name: value}).attack, name) == value
        else:
            with pytest.raises(InputError, match=f"^{flag_name(name)} would be ignored.*Drop it"):
                job(recipe=recipe, **{name: value})


@pytest.mark.parametrize(
    "recipe", [name for name, read in READ.items() if "max_c" in read and "mlm" not in read]
)
def test_a_recipe_that_takes_max_candidates_keeps_to_it(recipe):
    def most(**options):
        source = build_candidates(AttackOptions(candidates=recipe, **options))
        return max(len(word.options) for word in source.words(TEXT))

    assert most() > most(max_candidates=1) == 1


@pytest.mark.parametrize(
    ("options", "refused"),
    [
        ({"search": "nary", "branches": 4, "threshold": 0.3}, "--threshold"),
        ({"search": "sentence", "branches": 4, "bins": "imdb"}, "--branches"),
        ({"max_tried": 3}, "--max-tried"),
        ({"candidates": "typos,morpheus", "max_candidates": 2}, "--max-candidates"),
        ({"search": "nary", "branches": 4, "max_tried": 9, "effort": 2}, None),
        ({"recipe": "charmer", "candidates": "typos", "max_candidates": 2}, None),
        ({"recipe": "pso", "search": "hybrid", "threshold": 0.3}, None),
    ],
)
def test_what_is_refused_follows_the_parts_that_are_chosen(options, refused):
    if refused is None:
        assert not job(**options).warnings
    else:
        with pytest.raises(InputError, match=f"^{refused} would be ignored"):
            job(**options)


def test_an_audit_refuses_only_what_the_user_gave(tmp_path):
    quick = ("audit", "--judge", "rules", "--families", "slips", "--search", "greedy")
    assert "--effort would be" in str(cli(*quick, "--effort", 4).exception)
    assert cli(*quick, "--no-everyday-limits", "--out", tmp_path).exit_code == 0
    manifest = wordflip.Run.load(tmp_path).manifest
    assert manifest.settings["everyday_limits"] is False
    assert not any("ignored" in warning for warning in manifest.warnings)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ("everyday", True, "auto")),
        ({"search": "hybrid", "candidates": None}, ("everyday", True, "auto")),
        ({"judge": "none", "everyday_limits": False}, ("everyday", False, "none")),
        ({"candidates": "natural"}, ("natural", False, "none")),
        ({"candidates": "everyday"}, ("everyday", False, "none")),
        ({"recipe": "pwws"}, ("pwws", False, "none")),
    ],
)
def test_an_attack_has_an_audits_edits_unless_it_names_its_own(options, expected):
    attack = job(**options).attack
    assert (attack.candidates, attack.everyday_limits, attack.judge) == expected


def test_the_default_attack_flips_what_an_audit_flips(tmp_path):
    audit = wordflip.audit(ROWS, toys.sentiment, judge="rules")
    run = wordflip.run(ROWS, toys.sentiment, judge="rules")
    assert run.summary["flipped"] >= audit.summary["flipped"] > 0
    assert cli("attack", "--judge", "rules", "--out", tmp_path).exit_code == 0
    assert wordflip.Run.load(tmp_path).manifest.settings == run.manifest.settings


def test_a_new_run_with_named_candidates_is_not_resumed_as_the_default(tmp_path):
    wordflip.run(ROWS, toys.sentiment, candidates="natural", out=tmp_path)
    with pytest.raises(InputError, match="--candidates was natural and is now everyday"):
        wordflip.run(ROWS, toys.sentiment, judge="none", out=tmp_path)


def test_set_gives_a_typed_setting_that_beats_the_recipes(tmp_path):
    done = cli(
        "attack", "--recipe", "input-reduction", "--set", "keep-answer=no", "--out", tmp_path
    )
    assert json.loads(done.stdout)["attacked"] == 1
    assert wordflip.Run.load(tmp_path).manifest.settings["keep_answer"] is False


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--set round_up=maybe", "valid boolean"),
        ("--set population=3", "Choose from: keep_answer, round_up"),
        ("--no-round-up", "Use --set round_up=false"),
        ("--keep-answer", "Use --set keep_answer=true"),
    ],
)
def test_a_wrong_setting_or_a_former_flag_gets_the_right_form(flags, said, tmp_path):
    error = cli("attack", "--recipe", "genetic", "--out", tmp_path, *flags.split()).exception
    assert isinstance(error, InputError) and said in str(error)
