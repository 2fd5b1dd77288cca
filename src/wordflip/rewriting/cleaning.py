"""Takes the rewrites out of what a writer said, and drops refusals, echoes and chatter."""

import json
import re
from contextlib import suppress

from wordflip.judge.terms import keys, terms_of
from wordflip.rewriting.base import REGISTERS

LONGEST_REPLY = 20_000
"""The characters of a reply that are read."""

_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
_FENCE = re.compile(r"```\w*")
_NUMBER = re.compile(r"\(?(\d{1,2})[.):]\s+")
_LABEL = re.compile(
    rf"""(?:[-*•>]\s+)?(?:[*_(\[]*
    (?:(?:{"|".join(REGISTERS)}|rewrit\w+|paraphrase|version|option|in\ other\ words)[\w\ ]{{0,20}}
      |without\ (?:the\ words?\ |using\ )?["“'][^:]{{1,80}})
    [*_]*[:)\]][*_:]*\s+)?""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG = re.compile(r"</?(?:text|rewrite|paraphrase|output|answer)>", re.IGNORECASE)
_QUOTED = re.compile(r"""\*\*(.+)\*\*|"([^"]+)"|“([^“”]+)”|'(.+)'|`(.+)`""")
_PREAMBLE = re.compile(
    r"""(?:(?:sure(?:\ thing)?|certainly|of\ course|absolutely|okay|got\ it)[!,.:]\s*)?
    (?:(?:here(?:['’]s|\ is|\ are|\ you\ go)|you\ could\ say|another\ way\ to)[^:]{0,80}:\s*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_SIGN_OFF = re.compile(
    r"""(?:^|[\s(])\(?(?:(?:I\ )?hope\ (?:this|that|these)\ helps?|note:
      |let\ me\ know\ if\ you(?:['’]d|\ would|\ need|\ want|\ have)
      |is\ there\ anything\ else\ I|would\ you\ like\ (?:me\ to|more|another)|feel\ free\ to).*""",
    re.IGNORECASE | re.VERBOSE,
)
_OF_THE_TASK = re.compile(
    r"""\b(?:re-?(?:writ|phras|word)\w*|paraphras\w*|as\ an\ ai\b|language\ model|original\ text
      |same\ meaning|in\ other\ words\W*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_REFUSAL = re.compile(
    r"""\bI(?:\ can(?:not|['’]t)|\ won['’]t|\ will\ not|\ must\ decline\b
      |(?:\ am|['’]m)\ (?:unable|not\ able)\ to)
    \ ?(?:be\ able\ to\ )?(?:help|assist|comply|fulfil|provide|do\ that|generate|engage|\W*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_STOPS = ".?!。？！"


def numbered_lines(reply: str) -> list[tuple[int | None, str]]:
    """Split a chat model's reply into its lines, each with the number that it gave, if any."""
    reply = _FENCE.sub("", _THINKING.sub("", reply[:LONGEST_REPLY])).strip()
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(reply), list | dict):
            return [(None, line) for line in _strings(parsed)]
    found: list[tuple[int | None, str]] = []
    for line in filter(None, map(str.strip, reply.splitlines())):
        number = _NUMBER.match(line)
        found.append((int(number[1]), line[number.end() :]) if number else (None, line))
    return found


def _strings(value: object) -> list[str]:
    items = [*value.values()] if isinstance(value, dict) else value
    if isinstance(items, list):
        return [line for item in items for line in _strings(item)]
    return [items] if isinstance(items, str) else []


def cleaned(draft: str, text: str) -> str | None:
    """Return the rewrite that a draft holds, if any. What the text itself says is no chatter."""
    line = draft.strip()
    for wrapping in (_TAG, _SIGN_OFF):
        line = line if wrapping.search(text) else wrapping.sub("", line).strip()
    for opening in (_PREAMBLE, _LABEL):
        if (found := opening.match(line)) and not _opens(opening, text):
            line = line[found.end() :]
    if (quote := _QUOTED.fullmatch(line)) and not _QUOTED.fullmatch(text):
        line = next(filter(None, quote.groups())).strip()
    if line.endswith(":") and not text.endswith(":"):
        return None
    if any(sign.search(line) and not sign.search(text) for sign in (_OF_THE_TASK, _REFUSAL)):
        return None
    return line if wording(line) not in ((), wording(text)) else None


def _opens(pattern: re.Pattern[str], text: str) -> bool:
    return bool((found := pattern.match(text)) and found[0])


def wording(text: str) -> tuple[str, ...]:
    """Reduce a text to its words, so that an echo with another case or stop is still one."""
    return tuple(key.replace("'", "") for key in keys(terms_of(text)))


def in_style_of(text: str, rewrite: str) -> str:
    """Give a rewrite its original's case and last stop, so that only the words are tested."""
    if text.islower() or text.isupper():
        rewrite = rewrite.lower() if text.islower() else rewrite.upper()
    elif text[0].isupper():
        rewrite = rewrite[0].upper() + rewrite[1:]
    (_, old), (words, new) = _split_at_last_stop(text), _split_at_last_stop(rewrite)
    space = old.removesuffix(old.lstrip())
    return words + (space + new.lstrip() if old and new else old)


def _split_at_last_stop(text: str) -> tuple[str, str]:
    words = text.rstrip(_STOPS).rstrip()
    return words, text[len(words) :]
