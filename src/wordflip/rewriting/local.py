"""Rewrites with a language model on this machine.

A causal model continues a list of examples, so it has no occasion to refuse or to chat. Words to
avoid are barred as it writes.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from wordflip.core.errors import InputError, explaining, needs_extra
from wordflip.language.base import Language
from wordflip.rewriting.base import Drafts, Request, Span, Variant, Writer, one_line, quoted
from wordflip.rewriting.words import has_form_of

if TYPE_CHECKING:
    from wordflip.neural.decoding import Decoder, Stem

TEMPERATURE = 0.9
EXAMPLES = """\
Each message is rewritten in other words. A rewrite says exactly the same, leaves nothing out, and \
keeps all names and numbers.

Message: How do I get my parcel sent to a different address?
Without "parcel": How can I have my package delivered to another address?
Terse: Redirecting a parcel, how?
Indirect: I'd like my delivery to go somewhere else, if there is a way.

Message: the printer on floor 3 is not working
Polite: sorry to trouble you, but floor 3's printer does not seem to print
Without "printer" or "working": the machine that prints on floor 3 won't run
Chatty: ugh, so that printer up on floor 3 just doesn't wanna do its job

Message: A dull book with a predictable ending.
Terse: Boring read, obvious finish.
Without "ending": A dull book, and you can guess how it turns out.
Polite: I am afraid I found it a rather slow read whose close holds few surprises.

Message: what is the price of a ticket to Leeds
Chatty: hey, how much would it set me back to get to Leeds
Indirect: i was wondering about the fare to Leeds
Without "price" or "ticket": how much do i have to pay to travel to Leeds

Message:"""
INSTRUCTION = "Paraphrase:"
"""For an encoder-decoder model, such as T5."""

_WORD = re.compile(r"\w+")
_WRITES = re.compile("CausalLM|LMHeadModel|ConditionalGeneration|MTModel")


class LocalWriter(Writer):
    aims = is_model = True

    def __init__(self, name: str, device: str | None, english_only: bool = False) -> None:
        """Find the model at once. Its weights are loaded only for a text that is not cached."""
        with needs_extra("hf", f"The rewriter '{name}'"):
            from wordflip.victims.hf.checkpoint import find_checkpoint

            self._source = find_checkpoint(name).name
            from transformers import AutoConfig

        self.name, self._device, self._english_only = name, device, english_only
        with self._explained():
            config = AutoConfig.from_pretrained(self._source, trust_remote_code=False)
        self._causal = not config.is_encoder_decoder
        self.registers = 2 * self._causal
        _check_writes(name, config.architectures or ())

    def fingerprint(self) -> str:
        files = sorted(Path(self._source).glob("*")) if Path(self._source).is_dir() else ()
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        known = [self._source, stamps, EXAMPLES if self._causal else INSTRUCTION, TEMPERATURE]
        return hashlib.sha256(json.dumps(known).encode()).hexdigest()[:16]

    def passages(self, text: str, language: Language) -> list[Span]:
        usable = language.english or not self._english_only
        return super().passages(text, language) if usable else []

    def write(self, requests: Sequence[Request]) -> Iterator[Drafts]:
        for at, lines in self._decoder.continuations(map(self._stem, requests)):
            yield requests[at], [[line] for line in lines]

    @cached_property
    def _decoder(self) -> "Decoder":
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

        from wordflip.neural.decoding import decoder_for
        from wordflip.neural.encoder import load_model
        from wordflip.neural.hardware import keep_freed_memory

        keep_freed_memory()
        kind = AutoModelForCausalLM if self._causal else AutoModelForSeq2SeqLM
        with self._explained():  # past the cache of loaded models, so that it is freed after use
            loaded = load_model.__wrapped__(
                kind, self._source, self._device, quick=True, trust_remote_code=False
            )
        return decoder_for(*loaded, EXAMPLES if self._causal else INSTRUCTION)

    def _stem(self, request: Request) -> "Stem":
        from wordflip.neural.decoding import Branch, Stem

        text = one_line(request.text)
        most = 12 + len(text.encode()) // 3
        branches = [
            Branch(
                _cue(variant) * self._causal,
                _constraint(text, variant),
                most,
                TEMPERATURE * bool(variant.sample),
                repr((text, variant)),
            )
            for variant in request.variants
        ]
        return Stem(f" {text}" + "\n" * self._causal, branches)

    def _explained(self) -> AbstractContextManager[None]:
        advice = "Give --rewriter a language model that writes text, or see docs/rewrites.md."
        return explaining(f"The rewriter {self.name} did not load", advice)

    def close(self) -> None:
        self.__dict__.pop("_decoder", None)


def _check_writes(name: str, architectures: Sequence[str]) -> None:
    """Refuse a classifier or an encoder, which would load with a random head."""
    if architectures and not any(map(_WRITES.search, architectures)):
        raise InputError(
            f"{name} is a {architectures[0]}, which writes no text. Give --rewriter a causal or "
            "an encoder-decoder language model."
        )


def _cue(variant: Variant) -> str:
    parts = [variant.register, f"without {quoted(variant.avoid)}" * bool(variant.avoid)]
    cue = ", ".join(filter(None, parts)) or "in other words"
    return f"{cue[0].upper()}{cue[1:]}:"


def _constraint(text: str, variant: Variant) -> Callable[[str], bool]:
    """Bar the words to avoid. With none, bar the text's first word there, or it is copied."""
    first = [] if variant.avoid else _WORD.findall(text.lower())[:1]

    def allows(line: str) -> bool:
        words = _WORD.findall(line.lower())
        if first and words[:1] == first:
            return False
        return bool(words or not line.endswith("\n")) and not has_form_of(words, variant.avoid)

    return allows
