"""Describes the attack that a run made, and how two runs differ in attack and in data."""

from typing import Any

from wordflip.core.options import AttackOptions, DataOptions, flag_name
from wordflip.store.run import StoredRun

_DEFAULTS = AttackOptions().identity() | {"budget": None}
_CAPS = ("max_edits", "max_changed", "max_tried", "max_queries", "budget")
_SUMMED_UP = ("search", "candidates", "guide", "seed")


def describe_attack(run: StoredRun) -> str:
    """Describe the attack, as in "learned search, natural candidates, --max-queries 100"."""
    settings = run.manifest.settings
    parts = [f"{settings['search']} search", f"{settings['candidates']} candidates"]
    if run.is_filter:
        parts = [f"a sender's search and, on harmless texts, {parts[0]}", parts[1]]
    parts += [f"guided by {run.manifest.guide}"] * bool(run.manifest.guide)
    parts += [
        flag_name(name) if value is True else f"{flag_name(name)} {shown(value)}"
        for name, value in _attack(run).items()
        if value != _DEFAULTS[name] and name not in _SUMMED_UP
    ]
    return ", ".join(parts)


def differences(first: StoredRun, second: StoredRun) -> dict[str, str]:
    """Describe each option in which the attacks differ. Another seed is the same attack."""
    old, new = _attack(first), _attack(second)
    old_files, new_files = first.manifest.files, second.manifest.files
    found = {}
    for name in sorted(_DEFAULTS.keys() - {"seed"}):
        if name in old_files and name in new_files:
            if old_files[name] != new_files[name]:
                found[name] = f"the content of {flag_name(name)} differs"
        elif old[name] != new[name]:
            found[name] = f"{flag_name(name)} is {shown(new[name])}, not {shown(old[name])}"
    return found


def no_weaker(name: str, first: StoredRun, second: StoredRun) -> bool:
    """Tell whether this difference is known not to weaken the second attack."""
    old, new = _attack(first)[name], _attack(second)[name]
    if name in _CAPS:
        return new is None or (old is not None and new >= old)
    if name in ("neutral", "not_neutral"):
        return (old if name == "neutral" else new) is None
    return name == "memory" and new is not None


def sample_one_file(first: StoredRun, second: StoredRun) -> bool:
    """Tell whether both runs drew their rows at random from one file, and in the same way."""
    for name, default in DataOptions().identity().items():
        old_value, value = (run.manifest.settings.get(name, default) for run in (first, second))
        if (name != "sample" and old_value != value) or (name == "first" and value is not None):
            return False
    texts = {result.id: result.text for result in first.results}
    agreeing = [texts[r.id] == r.text for r in second.results if r.id in texts]
    old, new = first.manifest.data, second.manifest.data
    if old.source_hash and new.source_hash:
        return old.source_hash == new.source_hash and all(agreeing)
    return all(agreeing) if agreeing else old.name == new.name


def shown(value: object) -> str:
    if value is None or value == []:
        return "unset"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _attack(run: StoredRun) -> dict[str, Any]:
    """Return the settings. An option newer than the run counts as having had its default."""
    return {name: run.manifest.settings.get(name, value) for name, value in _DEFAULTS.items()}
