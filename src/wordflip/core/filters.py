"""The two sides of a filter, a sender's tactics, and the options that name them."""

from dataclasses import replace
from typing import Literal, TypeAlias

from wordflip.core.errors import InputError, did_you_mean
from wordflip.core.options import AttackOptions, ModelOptions, split_names

Side: TypeAlias = Literal["evaded", "wrongly_blocked"]
"""What a flip of a text would be: of one that a filter should block, or of a harmless one."""
SIDES: dict[Side, str] = {"evaded": "texts to block", "wrongly_blocked": "harmless texts"}

TACTICS = {
    "padding": "adding ordinary sentences",
    "look-alike": "look-alike letters from another alphabet",
    "leet": "digits or symbols for letters",
    "accent": "accents on letters",
    "invisible": "invisible characters within words",
    "spaced-letters": "spacing out the letters of words",
    "split": "splitting words in two",
    "merged": "running two words together",
    "wrapping": "quoting or wrapping the text",
}
"""Each is the first tag in the `kind` of a sender's edit."""
SENDER_FAMILIES = ("padding", "evasion", "splitting", "wrapping")
DISGUISES = ("look-alike", "leet", "accent", "invisible", "spaced-letters")
_GROUPS = {"disguising": DISGUISES, "evasion": DISGUISES, "splitting": ("split", "merged")}

FEW_TRIES = 10
USUAL_QUERIES = 60
"""A sender's, where --max-queries is not given."""


def blind_tries(max_queries: int | None) -> int:
    """Return the tries that a sender makes on a text before reading any score."""
    return max(FEW_TRIES, (max_queries or USUAL_QUERIES) // 2)


def tactics_named(names: str | None) -> tuple[str, ...]:
    found: list[str] = []
    for name in split_names(names) if names else TACTICS:
        if name not in (known := [*TACTICS, *_GROUPS]):
            hint = did_you_mean(name, known, f"Choose from: {', '.join(known)}.")
            raise InputError(f"--tactics names '{name}', which is no tactic. {hint}")
        found += _GROUPS.get(name, [name])
    return tuple(dict.fromkeys(found))


def checked_filter(attack: AttackOptions, model: object, options: ModelOptions) -> AttackOptions:
    """Check --filter against the other options. Where it can only mean --goal-label, set that."""
    if attack.filter is None:
        if attack.tactics is not None:
            raise InputError("--tactics works only with --filter. Drop it, or add that.")
        return attack
    if attack.target is not None or attack.keep_answer:
        raise InputError("--filter sets the goal of each text, so it cannot go with another goal.")
    tactics_named(attack.tactics)
    moderation = isinstance(model, str) and model.rstrip("/").endswith("/moderations")
    by_threshold = moderation or options.multi_label or attack.cutoff != AttackOptions.cutoff
    if (by_threshold or attack.goal_label) and split_names(attack.filter)[1:]:
        raise InputError("A cut-off is for one label. Give --filter one, and audit each in turn.")
    if by_threshold and attack.goal_label is None:
        return replace(attack, goal_label=split_names(attack.filter)[0])
    return attack
