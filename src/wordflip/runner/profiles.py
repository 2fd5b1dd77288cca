"""Applies a profile's defaults, and finds the options that a run would ignore."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.options import AttackOptions, flag_name
from wordflip.core.plugins import is_reference
from wordflip.core.profiles import ATTACK, PLAIN, Profile
from wordflip.core.text import REWRITES
from wordflip.language.choice import language_named
from wordflip.runner.parts import has_rewrites, settings_of, sources_in
from wordflip.runner.registry import RECIPES, SEARCHES, SOURCES
from wordflip.store.folder import predates_profiles

_LEARNED = ("effort", "give_up", "learn", "memory", "guide")
SEARCH_SETTINGS = {
    "branches": "--search nary or hybrid, or sentence without --bins",
    "threshold": "--search hybrid, sentence or dynamic-hybrid",
    "bins": "--search dynamic, dynamic-hybrid or sentence",
    "max_tried": "--max-edits, which limits every search",
    **dict.fromkeys(_LEARNED, "--search learned"),
}
SOURCE_SETTINGS = {
    "mlm_model": "--candidates mlm, or a recipe such as bae",
    "vectors": "a recipe such as textfooler or genetic",
    "thesaurus": "--candidates everyday on texts that are not English",
    "rewriter": "--candidates rewrites",
    "candidate_settings": "--candidates file.py:name",
}
"""The options that only some parts read, each with what a user may have meant."""


def choose_profile(profile: Profile, given: Mapping[str, Any], out: Path | None) -> Profile:
    """Return the profile that applies to these options, for a run in the folder `out`."""
    if profile is ATTACK and (given.get("candidates"), given.get("recipe")) != (None, None):
        profile = Profile(given.get("recipe") or ATTACK.name)
    if out is None or given.get("fresh") or not predates_profiles(out):
        return profile
    if profile is not ATTACK:
        return profile._replace(name=None)
    logging.getLogger("wordflip").warning(
        "%s keeps the weaker defaults that it began with. --fresh starts again with everyday "
        "edits and the judge.",
        out,
    )
    return PLAIN


def with_defaults(options: AttackOptions, given: Mapping[str, Any]) -> AttackOptions:
    """Fill in the options that are still open, from the recipe if there is one."""
    recipe = options.recipe
    if recipe is not None and recipe not in RECIPES:
        raise InputError(f"There is no recipe '{recipe}'. Choose from: {', '.join(RECIPES)}.")
    defaults = {"search": recipe or "learned", "candidates": recipe or "natural"}
    if not recipe and language_named(options.language or "en").code != "en":
        defaults["candidates"] = "everyday"
    defaults |= RECIPES[recipe].defaults if recipe else {}
    filled: dict[str, Any] = {
        k: v
        for k, v in defaults.items()
        if getattr(options, k) is getattr(AttackOptions, k) and given.get(k) is None
    }
    if recipe and options.min_similarity == 0:
        filled["min_similarity"] = None  # lifts the recipe's limit, and the encoder's cost with it
    return _with_rewrites(replace(options, **filled), given)


def _with_rewrites(options: AttackOptions, given: Mapping[str, Any]) -> AttackOptions:
    """A rewriter brings its family, and that the judge: a model's rewrites are often wrong."""
    candidates = options.candidates
    if options.rewriter is not None and options.recipe is None and not has_rewrites(candidates):
        listed = [*sources_in(candidates), REWRITES]
        named = isinstance(candidates, str) and sources_in(f"{candidates},{REWRITES}") == listed
        options = replace(options, candidates=f"{candidates},{REWRITES}" if named else listed)
    if has_rewrites(options.candidates) and given.get("judge") is None:
        return replace(options, judge="auto")
    return options


def check_goal(options: AttackOptions) -> None:
    if options.target is not None and options.goal_label is not None:
        raise InputError("Give --target or --goal-label, not both.")
    if options.keep_answer and (options.target is not None or options.goal_label is not None):
        raise InputError("Keeping the answer is a goal of its own. Drop --target and --goal-label.")
    if not 0 < options.cutoff < 1:
        raise InputError("--cutoff must be above 0 and below 1.")


def refuse_ignored(options: AttackOptions, profile: Profile, english: bool) -> list[str]:
    """Refuse an option that would be ignored, or under a nameless profile return warnings."""
    changed = {
        name
        for name, default in vars(AttackOptions()).items()
        if getattr(options, name) not in (default, profile.defaults.get(name, default))
    }
    unread = [(name, why) for name, why in _unread(options, english) if name in changed]
    if profile.name is None:
        return [f"{flag_name(name)} is ignored: {why}" for name, why in unread]
    for name, why in (*unread, *_without_effect(options)):
        if name in changed:
            raise InputError(f"{flag_name(name)} would be ignored: {why}")
    return []


def _unread(options: AttackOptions, english: bool) -> Iterator[tuple[str, str]]:
    """Yield each option that the chosen search or sources do not read, with the reason."""
    read = settings_of(options.search, SEARCHES)
    if options.bins is not None:
        read.discard("branches")
    for name, fix in SEARCH_SETTINGS.items():
        if name not in read:
            yield name, f"{_named(options.search)} search does not read it. Drop it, or use {fix}."

    for source in sources_in(options.candidates):
        built_in = isinstance(source, str) and source in SOURCES
        own = settings_of(source, SOURCES) if built_in else {"max_candidates"}
        if not isinstance(source, str) or is_reference(source):
            own.add("candidate_settings")
        if "rewrites" in own:
            own.add("rewriter")
        if not english and source in ("synonyms", "mlm"):
            own |= {"mlm_model", "thesaurus"}
        if "max_candidates" not in own:
            yield "max_candidates", f"{source} has fixed edits. Drop it, or use --max-queries."
        read |= own
    for name, fix in SOURCE_SETTINGS.items():
        if name not in read:
            yield name, f"these candidates do not read it. Drop it, or use {fix}."


def _named(search: object) -> str:
    return f"the {search}" if isinstance(search, str) and search in SEARCHES else "this"


def _without_effect(options: AttackOptions) -> Iterator[tuple[str, str]]:
    """Yield each option that works only with another, where that one is missing."""
    measures_similarity = options.similarity or options.min_similarity is not None
    for name, needed, present in (
        ("round_up", "--max-changed", options.max_changed is not None),
        ("cutoff", "--goal-label", options.goal_label is not None),
        ("similarity_model", "--similarity or --min-similarity", measures_similarity),
        ("neutral", "--judge", options.everyday_limits or options.judge != "none"),
    ):
        if not present:
            yield name, f"it works only with {needed}. Drop it, or add that."
