"""The training loop for a transformer classifier, which `train` and `harden` share."""

import copy
import math
import pickle
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from wordflip.core.errors import InputError, RunStopped, explaining
from wordflip.core.writing import writing
from wordflip.neural.hardware import has_bfloat16, keep_freed_memory
from wordflip.neural.quiet import quietly
from wordflip.victims.hf.batching import Budget
from wordflip.victims.hf.encoding import Tokens
from wordflip.victims.hf.loading import set_pad_token
from wordflip.victims.hf.scorers import HeadScorer

TOKENS_PER_PASS = 2048
WARM_UP = 0.08
SAVE_EVERY, SAVING_SHARE = 60.0, 0.05
"""Seconds between checkpoints, or more where writing them would take over this share."""


@dataclass(frozen=True)
class TrainingPlan:
    batches: Sequence[list[int]]
    """The row numbers of each step."""
    learning_rate: float
    checkpoint: Path
    identity: str | None = None
    """A checkpoint is resumed only if it was saved with the same identity."""
    embedding_factor: float = 1.0
    head_factor: float = 1.0
    """The learning rates of the word embeddings and of the head, as multiples of the others'."""


class Trainer:
    """Trains a model in place on one device, so that a batch has the same size on any machine."""

    def __init__(self, model: Any, tokenizer: Any, device: torch.device, max_length: int) -> None:
        keep_freed_memory()
        self.model = model.to(device, torch.float32).eval()
        if device.type == "cpu":  # there the fused attention's gradient takes a third of a step
            model.set_attn_implementation("eager")
        tokenizer = copy.deepcopy(tokenizer)  # a call leaves its truncation settings behind
        set_pad_token(model.config, tokenizer)
        head = HeadScorer("The model", model, tokenizer, max_length)
        self.encode, self.multi_label = head.encoding, head.multi_label
        budget = Budget(TOKENS_PER_PASS, TOKENS_PER_PASS, padding=0.2)
        self._forward = head.padded(model, budget, equal_lengths=tokenizer.padding_side == "left")
        self.weights = {name: w for name, w in model.named_parameters() if w.requires_grad}

    @property
    def head(self) -> torch.nn.Linear | None:
        """The layer that gives the logits, if it is being trained."""
        layers = (m for m in self.model.modules() if isinstance(m, torch.nn.Linear))
        last = [layer for layer in layers if layer.weight.requires_grad][-1]
        return last if last.out_features == self.model.config.num_labels else None

    def logits(self, rows: Sequence[Tokens]) -> torch.Tensor:
        device = self.model.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            return self._forward(rows)

    def parts(self, rows: Sequence[Tokens], copies: Sequence[Tokens] = ()) -> list[slice]:
        """Divide a batch into parts whose gradients add up, so that long texts fit in memory."""
        parts = math.ceil(sum(len(row.ids) for row in (*rows, *copies)) / (2 * TOKENS_PER_PASS))
        return [slice(at, None, parts) for at in range(min(parts, len(rows)))]

    def fit(
        self,
        plan: TrainingPlan,
        losses: Callable[[int, list[int]], Iterable[torch.Tensor]],
        on_step: Callable[[int, int], None],
    ) -> None:
        """Take the plan's steps with AdamW, going on from its checkpoint if there is one.

        `losses` takes a step's number and rows, and yields the summed loss of each part of them.
        """
        embedding, weights = self.model.get_input_embeddings().weight, self.weights.values()
        rate, steps = plan.learning_rate, len(plan.batches)
        head = set(self.head.parameters()) if self.head and plan.head_factor != 1 else set()
        groups = [
            {"params": [w for w in weights if w is not embedding and w not in head], "lr": rate},
            {"params": [w for w in weights if w is embedding], "lr": rate * plan.embedding_factor},
        ]
        if head:
            groups.append(
                {"params": [w for w in weights if w in head], "lr": rate * plan.head_factor}
            )
        optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, int(WARM_UP * steps), steps)
        if saved := _load_checkpoint(plan):
            self.model.load_state_dict(saved["weights"], strict=False)
            optimizer.load_state_dict(saved["optimizer"])
            schedule.load_state_dict(saved["schedule"])
        due = time.monotonic() + SAVE_EVERY
        for step in range(schedule.last_epoch, steps):
            for loss in losses(step, batch := plan.batches[step]):
                torch.autograd.backward(loss / len(batch))
            if not torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
                plan.checkpoint.unlink(missing_ok=True)  # or it would hold the run to its rate
                raise InputError("Training diverged, so no model was saved. Lower --learning-rate.")
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if (now := time.monotonic()) >= due:
                state = {"optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
                _save_checkpoint(plan, state | {"weights": self.weights})
                due = now + max(SAVE_EVERY, (time.monotonic() - now) / SAVING_SHARE)
            on_step(step + 1, steps)


def length_batches(
    lengths: Sequence[int], size: int, epochs: int, rng: random.Random
) -> Iterator[list[int]]:
    """Yield shuffled batches of row numbers. Similar lengths go together, to save padding."""
    for _ in range(epochs):
        jittered = [length * rng.uniform(0.85, 1.15) for length in lengths]
        order = sorted(range(len(lengths)), key=jittered.__getitem__)
        batches = [order[at : at + size] for at in range(0, len(order), size)]
        yield from rng.sample(batches, len(batches))


@contextmanager
def explaining_failure(batch_flag: str) -> Iterator[None]:
    """Silence the libraries' reports, and turn their errors into advice."""
    advice = f"If memory ran out, lower {batch_flag} or --max-length, or use another --device."
    kinds = (RuntimeError, ValueError, IndexError, MemoryError)
    with explaining("Training failed, so no model was saved", advice, *kinds), quietly():
        yield


def _load_checkpoint(plan: TrainingPlan) -> dict[str, Any] | None:
    """Without a whole checkpoint, training starts again and reaches the same weights."""
    try:
        saved = torch.load(plan.checkpoint, "cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
        return None
    return saved if saved.get("identity") == plan.identity else None


def _save_checkpoint(plan: TrainingPlan, state: dict[str, Any]) -> None:
    draft = plan.checkpoint.with_suffix(".tmp")
    with writing(plan.checkpoint, RunStopped):
        draft.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            torch.save(state | {"identity": plan.identity}, file)
        draft.replace(plan.checkpoint)
