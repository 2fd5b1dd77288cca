"""Puts a victim together, from a checkpoint or from the user's own objects."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import Pipeline, PreTrainedTokenizerBase

from wordflip.core.errors import InputError, WordflipError, describe
from wordflip.core.options import ModelOptions
from wordflip.neural.onednn import use_onednn
from wordflip.neural.quiet import quietly
from wordflip.victims.base import VictimInfo
from wordflip.victims.hf import loading
from wordflip.victims.hf.batching import Budget, Scorer
from wordflip.victims.hf.checkpoint import Checkpoint
from wordflip.victims.hf.classifier import Classifying, load_classifier, no_head
from wordflip.victims.hf.encoding import Tokens
from wordflip.victims.hf.fingerprint import fingerprint
from wordflip.victims.hf.hardware import free_memory, keep_freed_memory, pick_device
from wordflip.victims.hf.prompted import Prompting, load_language_model
from wordflip.victims.hf.victim import NOISE, Reading, TransformerVictim, fastest
from wordflip.victims.prompts import Prompt

_TASKS = ("text-classification", "sentiment-analysis", "text-generation")


def from_checkpoint(
    name: str, checkpoint: Checkpoint, prompt: Prompt | None, options: ModelOptions
) -> TransformerVictim:
    device = pick_device(options.device)
    keep_freed_memory()
    config = loading.load_config(checkpoint)
    load = load_classifier if prompt is None else load_language_model
    # Always named: by default a checkpoint saved in half precision would stay so.
    model = exact = load(checkpoint, config, getattr(torch, options.precision))
    tokenizer = loading.load_tokenizer(checkpoint)
    loading.settle_padding(model.config, tokenizer)
    length = loading.length_limit(model, tokenizer, options.max_length)
    reading = _reading(name, model, tokenizer, prompt, length)
    if options.precision != "float32":
        exact = load(checkpoint, model.config, torch.float32)
    digest = fingerprint(exact, tokenizer, reading.identity, length, options.precision)
    with _first_run(name):
        model.to(device)
        # The float32 copy is only for re-checks, so it never crowds out the batches.
        if exact is not model and (free_memory(device) or 0) > 3 * exact.get_memory_footprint():
            exact.to(device)
        use_onednn(exact)
        budget = Budget.of(model)
        scorer, method = fastest(reading, model, budget, shortcuts=_is_stock(model))
    info = _info(name, digest, reading, budget, method, model.dtype, length)
    return TransformerVictim(info, reading, budget, scorer, reading.padded(exact, budget), method)


def from_objects(source: Any, options: ModelOptions) -> TransformerVictim:
    model, tokenizer = _unpack(source)
    name = model.name_or_path or type(model).__name__
    prompted = model.can_generate()
    if not prompted and not _classifies(model):
        raise no_head(name)
    if not prompted and (options.prompt or options.label_words):
        raise InputError(f"{name} is a classifier, so it takes no prompt or label words.")
    tokenizer = copy.deepcopy(tokenizer)  # a call leaves its truncation settings behind
    length = loading.length_limit(model, tokenizer, options.max_length)
    reading = _reading(name, model, tokenizer, Prompt.of(options) if prompted else None, length)
    digest = fingerprint(model, tokenizer, reading.identity, length, options.precision)
    half = None if options.precision == "float32" else getattr(torch, options.precision)
    with _first_run(name), _evaluating(model):
        budget = Budget.of(model)
        scorer, method = fastest(reading, model, budget, half is None and _is_stock(model))

    def borrowing(inner: Scorer, dtype: torch.dtype | None) -> Scorer:
        def score(rows: Sequence[Tokens]) -> torch.Tensor:
            with _evaluating(model), torch.autocast(model.device.type, dtype, dtype is not None):
                return inner(rows)

        return score

    info = _info(name, digest, reading, budget, method, half or model.dtype, length)
    exact = borrowing(reading.padded(model, budget), None)
    return TransformerVictim(info, reading, budget, borrowing(scorer, half), exact, method)


def _unpack(source: Any) -> tuple[Any, Any]:
    if isinstance(source, Pipeline):
        if source.task not in (*_TASKS, ""):
            raise InputError(
                f"A {source.task} pipeline cannot be attacked as it is. Wrap it in a function "
                "from a list of texts to rows of class scores."
            )
        source = (source.model, source.tokenizer)
    parts = list(source) if isinstance(source, tuple | list) else [source]
    models = [p for p in parts if isinstance(p, torch.nn.Module) and hasattr(p, "can_generate")]
    tokenizers = [p for p in parts if isinstance(p, PreTrainedTokenizerBase)]
    if not (len(parts) == 2 and models and tokenizers):
        raise InputError("Pass a transformers model with its tokenizer: (model, tokenizer).")
    return models[0], tokenizers[0]


def _classifies(model: Any) -> bool:
    """A class of the user's own is taken at its word."""
    kind = type(model)
    return "ForSequenceClass" in kind.__name__ or not kind.__module__.startswith("transformers.")


def _reading(name: str, model: Any, tokenizer: Any, prompt: Prompt | None, length: int) -> Reading:
    if prompt is None:
        return Classifying(name, model, tokenizer, length)
    return Prompting(prompt, model.config, tokenizer, length)


def _info(
    name: str,
    digest: str,
    reading: Reading,
    budget: Budget,
    method: str,
    dtype: torch.dtype,
    length: int,
) -> VictimInfo:
    return VictimInfo(
        name=name,
        fingerprint=digest,
        labels=reading.labels,
        scores="logits",
        multi_label=reading.multi_label,
        # Padding needs many texts to find some of equal length.
        batch_limit=budget.texts if method == "unpadded" else max(64, budget.texts),
        noise=NOISE.get(dtype, NOISE[torch.float32]),
        max_length=length,
    )


def _is_stock(model: Any) -> bool:
    """Whether the layers can be called directly: no hook, patch or subclass would be skipped."""
    homes = ("torch.nn.", "transformers.", "wordflip.")
    return len({p.device for p in model.parameters()}) == 1 and all(
        type(module).__module__.startswith(homes)
        and not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))
        for module in model.modules()
    )


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """Switch dropout off, and leave each module in the mode that it was found in."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def _first_run(name: str) -> Iterator[None]:
    try:
        with quietly(), torch.no_grad():
            yield
    except WordflipError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} fails on a plain sentence. If memory ran out, try --precision bfloat16 or "
            f"--device cpu. {describe(error)}"
        ) from error
