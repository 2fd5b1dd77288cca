"""Steps through JSON a value at a time, so that a long array is never held whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

from wordflip.core.errors import InputError
from wordflip.data.stored import PIECE, File

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_MARGIN = 16
"""A value or a fault this near the end of what has been read may be only the place of the cut."""


class Scanner:
    def __init__(self, file: File, encoding: str, longest: int) -> None:
        """`longest` is the limit on one value, in characters."""
        self._name, self._longest = file.name, longest
        self._pieces = file.pieces(encoding)
        self._text, self._at, self._lines_before = "", 0, 0

    def peek(self) -> str:
        """The next character that is not white space, or '' at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self._text) - _MARGIN or error.msg.startswith("Unterminated")
                if not (cut and self._read_more()):
                    raise self._fault(error.msg, error.pos) from None
            except (ValueError, RecursionError):
                raise self._fault("it is too large or too deep", self._at) from None
            else:
                if end <= len(self._text) - _MARGIN or not self._read_more():
                    self._at = end
                    return value

    def values(self) -> Iterator[Any]:
        """To the end of the file, as in JSON Lines."""
        while self.peek():
            yield self.value()

    def items(self) -> Iterator[Any]:
        """Of the array that comes next."""
        return (self.value() for _ in self._entries("[", "]"))

    def members(self) -> Iterator[str]:
        """The keys of the object that comes next. The caller reads the value after each."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._fault("Expecting property name enclosed in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._take(",")
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._fault(f"Expecting '{mark}'", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        """Doubles what is pending, so that a long value is parsed only a few times."""
        pending = len(self._text) - self._at
        if pending > self._longest:
            raise InputError(
                f"Line {self._line(self._at)} of {self._name} starts a value that is over the "
                f"limit of {self._longest:,} characters. Save one object for each row."
            )
        added, wanted = [], max(PIECE, min(pending, self._longest - pending))
        for piece in self._pieces:
            added.append(piece)
            if (wanted := wanted - len(piece)) <= 0:
                break
        if added:
            self._lines_before = self._line(self._at) - 1
            self._text, self._at = "".join([self._text[self._at :], *added]), 0
        return bool(added)

    def _line(self, at: int) -> int:
        return self._lines_before + self._text.count("\n", 0, at) + 1

    def _fault(self, reason: str, at: int) -> InputError:
        line, start = self._line(at), self._line(self._at)
        within = f", in the value that starts on line {start}" if start < line else ""
        return InputError(
            f"Line {line} of {self._name} is not valid JSON ({reason}{within}). Fix that line."
        )
