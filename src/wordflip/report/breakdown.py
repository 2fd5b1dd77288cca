"""The groups that the page breaks a run into: texts by length, and edits by substitution."""

from collections.abc import Sequence

from wordflip.core.results import Result
from wordflip.core.text import Edit

LENGTH_GROUPS = 4
ENOUGH_FOR_A_GROUP = 10


def length_groups(results: Sequence[Result]) -> list[tuple[int, int]]:
    """The least and most words of groups of about equal size. One length is never parted."""
    lengths = sorted(result.words for result in results)
    count = min(LENGTH_GROUPS, max(1, len(lengths) // ENOUGH_FOR_A_GROUP))
    longest = {lengths[len(lengths) * (n + 1) // count - 1] for n in range(count) if lengths}
    groups, done = [], -1
    for most in sorted(longest):
        groups.append((next(length for length in lengths if length > done), most))
        done = most
    return groups


def swap(edit: Edit) -> tuple[str, str]:
    """What to count an edit as: "An odd" for "A strange" is "odd" for "strange".

    Letter case, the words that stay and a repaired article are left out, unless they are all
    that changed.
    """
    old, new = edit.old.lower().split(), edit.new.lower().split()
    if old == new:
        return edit.old, edit.new
    if old[1:] and new[1:] and {old[0], new[0]} == {"a", "an"} and old[1:] != new[1:]:
        del old[0], new[0]
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    if not old:  # the marks that join a phrase to its text differ from text to text
        return "", " ".join(new).strip(" .,") or " ".join(new)
    return " ".join(old), " ".join(new)
