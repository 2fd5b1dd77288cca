"""Writes many short continuations of one prompt with a language model, under constraints."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache

CHOICES = 40
"""The likeliest tokens, among which one that is allowed is chosen."""
FEWEST_LINES, MOST_LINES = 56, 72
"""Written at once. Fewer wait for the weights to be read, and more make attention dear."""
_SHARED = -1


class Branch(NamedTuple):
    """One continuation to write, up to the end of its line."""

    cue: str
    allows: Callable[[str], bool]
    """Whether the line may begin so. It ends with a line break once it is finished."""
    most_tokens: int
    temperature: float = 0.0
    seed: str = ""


class Stem(NamedTuple):
    """What follows the prompt's prefix, and is shared by some continuations."""

    text: str
    branches: Sequence[Branch]


class _Token(NamedTuple):
    id: int
    position: int
    stem: int
    branch: int


@dataclass
class _Line:
    branch: Branch
    tokenizer: Any
    ids: list[int] = field(default_factory=list)
    text: str = ""
    ended: bool = False

    def __post_init__(self) -> None:
        self._rng = random.Random(self.branch.seed)

    @property
    def finished(self) -> str:
        """The line, or nothing if it was cut short."""
        return self.text.strip() if self.text.endswith("\n") else ""

    def extend(self, logits: list[float], ids: list[int], ends: set[int]) -> None:
        """Add the best token that is allowed. Gumbel noise on the logits makes it a sample."""
        if heat := self.branch.temperature:
            logits = [each - heat * math.log(self._rng.expovariate(1)) for each in logits]
        self.ended = True
        for _, token in sorted(zip(logits, ids, strict=True), reverse=True):
            text = self.tokenizer.decode([*self.ids, token], skip_special_tokens=True)
            text = "".join((text + "\n" * (token in ends)).partition("\n")[:2])
            if self.branch.allows(text):
                self.ids, self.text = [*self.ids, token], text
                self.ended = text.endswith("\n") or len(self.ids) >= self.branch.most_tokens
                return


class Decoder:
    """Serves any model that can generate, by giving each continuation a row of its own."""

    def __init__(self, tokenizer: Any, model: Any, prefix: str) -> None:
        self._tokenizer, self._model, self._prefix = tokenizer, model, prefix
        self._ends = set(tokenizer.all_special_ids)

    def continuations(self, stems: Iterable[Stem]) -> Iterator[tuple[int, list[str]]]:
        """Yield each stem's number with its lines, as soon as they are written."""
        waiting = enumerate(stems)
        while batch := _taken(waiting, MOST_LINES // 4):
            lines = {at: self._lines(stem) for at, stem in batch}
            prompts = [self._prefix + s.text + each.cue for _, s in batch for each in s.branches]
            self._generate(prompts, [line for own in lines.values() for line in own])
            yield from ((at, [line.finished for line in own]) for at, own in lines.items())

    def _lines(self, stem: Stem) -> list[_Line]:
        return [_Line(branch, self._tokenizer) for branch in stem.branches]

    def _extend(self, lines: Sequence[_Line], logits: torch.Tensor) -> None:
        values, ids = (part.tolist() for part in logits.float().topk(CHOICES))
        for at, line in enumerate(lines):
            if not line.ended:
                line.extend(values[at], ids[at], self._ends)

    def _generate(self, prompts: list[str], lines: Sequence[_Line]) -> None:
        tokenizer, model, end = self._tokenizer, self._model, self._tokenizer.eos_token_id

        def chosen(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            self._extend(lines, logits)
            forced = torch.full_like(logits, -math.inf)
            forced[range(len(lines)), [end if each.ended else each.ids[-1] for each in lines]] = 0
            return forced

        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        side = "right" if model.config.is_encoder_decoder else "left"
        batch = tokenizer(
            prompts, padding=True, padding_side=side, split_special_tokens=True, return_tensors="pt"
        )
        model.generate(
            **batch.to(model.device),
            logits_processor=[chosen],
            max_new_tokens=max(line.branch.most_tokens for line in lines),
            do_sample=False,
            num_beams=1,
            eos_token_id=end,
            pad_token_id=tokenizer.pad_token_id,
        )


class TreeDecoder(Decoder):
    """Lays out all prompts as one sequence, in which a mask shows each token only its ancestors.

    This is the tree attention of SpecInfer (Miao et al., 2024). The prefix is read once, a stem
    once for all its branches, nothing is padded, and new stems take the place of finished ones.
    """

    MODELS = ("llama", "qwen2", "qwen3", "smollm3", "granite")
    """Those known to take their positions and their mask wholly from the caller."""

    def continuations(self, stems: Iterable[Stem]) -> Iterator[tuple[int, list[str]]]:
        self._cache = DynamicCache()
        self._owners = torch.zeros((0, 2), dtype=torch.long)
        """The stem and the branch of each token in the cache."""
        prefix = self._tokenizer(self._prefix)["input_ids"]
        tokens = [_Token(each, at, _SHARED, _SHARED) for at, each in enumerate(prefix)]
        lines: dict[int, list[_Line]] = {}
        last: list[int] = []
        """The place among `tokens` of each open line's last token."""
        waiting = enumerate(stems)
        while True:
            if len(last) < FEWEST_LINES and (more := _taken(waiting, MOST_LINES - len(last))):
                self._forget_ended([tokens[at] for at in last])
                for number, stem in more:
                    lines[number] = self._lines(stem)
                    tokens += self._encoded(stem.text, len(prefix), number, _SHARED)
                    start = tokens[-1].position + 1
                    for at, branch in enumerate(stem.branches):
                        tokens += self._encoded(branch.cue, start, number, at)
                        last.append(len(tokens) - 1)
            if not last:
                return
            growing = [(tokens[at], lines[tokens[at].stem][tokens[at].branch]) for at in last]
            self._extend([line for _, line in growing], self._read(tokens, last))
            tokens = [
                token._replace(id=line.ids[-1], position=token.position + 1)
                for token, line in growing
                if not line.ended
            ]
            last = [*range(len(tokens))]
            for number in sorted(lines.keys() - {token.stem for token in tokens}):
                yield number, [line.finished for line in lines.pop(number)]

    def _encoded(self, text: str, start: int, stem: int, branch: int) -> list[_Token]:
        """A special token that a text spells out is read as its characters."""
        ids = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return [_Token(each, at, stem, branch) for at, each in enumerate(ids["input_ids"], start)]

    def _visible(self, tokens: Sequence[_Token]) -> torch.Tensor:
        owners = torch.tensor([token[2:] for token in tokens], dtype=torch.long).view(-1, 1, 2)
        return ((self._owners == _SHARED) | (self._owners == owners)).all(-1)

    @torch.inference_mode()
    def _forget_ended(self, growing: Sequence[_Token]) -> None:
        kept = self._visible(growing).any(0) | (self._owners[:, 0] == _SHARED)
        self._owners, kept = self._owners[kept], kept.to(self._model.device)
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]

    @torch.inference_mode()
    def _read(self, tokens: Sequence[_Token], wanted: Sequence[int]) -> torch.Tensor:
        """Add tokens to the cache, and return the logits after those at the wanted places."""
        model, table, known = self._model, torch.tensor(tokens), len(self._owners)
        self._owners = torch.cat([self._owners, table[:, 2:]])
        mask = torch.where(self._visible(tokens).tril(known), 0.0, torch.finfo(model.dtype).min)
        # Releases of transformers differ in what they call it.
        cache = "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
        logits: torch.Tensor = model(
            input_ids=table[None, :, 0].to(model.device),
            position_ids=table[None, :, 1].to(model.device),
            attention_mask=mask[None, None].to(model.device, model.dtype),
            use_cache=True,
            logits_to_keep=torch.tensor(wanted, device=model.device),
            **{cache: self._cache},
        ).logits
        return logits[0]


def decoder_for(tokenizer: Any, model: Any, prefix: str) -> Decoder:
    kind = TreeDecoder if model.config.model_type in TreeDecoder.MODELS else Decoder
    return kind(tokenizer, model, prefix)


def _taken(waiting: Iterator[tuple[int, Stem]], lines: int) -> list[tuple[int, Stem]]:
    """Take stems until they have so many branches."""
    taken = []
    while lines > 0 and (numbered := next(waiting, None)):
        taken.append(numbered)
        lines -= len(numbered[1].branches)
    return taken
