"""Hides the e-mail addresses and long numbers in people's messages."""

import random
import re

ADDRESS, NUMBER = "[email]", "[number]"

_PRIVATE = re.compile(
    r"""(?P<address>[\w.+%'-]{1,64}[@＠][\w-]{1,63}(?:\.[\w-]{1,63})*)
      | \+?\(?\d(?:[\s().\-/–]{0,3}\d){5,}""",
    re.VERBOSE,
)


def mask_private(text: str) -> str:
    """Replace each e-mail address, and each number of six digits or more, however it is spaced."""
    return _PRIVATE.sub(lambda match: ADDRESS if match["address"] else NUMBER, text)


def replace_private(text: str, rng: random.Random) -> str:
    """Put made-up ones of the same form in their place, so that a model can learn the form."""

    def made_up(match: re.Match[str]) -> str:
        if match["address"]:
            return "name@example.com"
        return re.sub(r"\d", lambda _: str(rng.randrange(10)), match[0])

    return _PRIVATE.sub(made_up, text)
