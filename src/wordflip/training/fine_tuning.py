"""Fine-tunes a checkpoint as a classifier, with defaults that work on a few hundred rows."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from wordflip.core.options import ModelOptions
from wordflip.neural.hardware import pick_device
from wordflip.training.corpus import Corpus, LabelledText
from wordflip.training.folder import CHECKPOINT, Trained, drafting, publish
from wordflip.training.options import TrainOptions
from wordflip.training.trainer import Trainer, TrainingPlan, explaining_failure, length_batches
from wordflip.victims.base import DEFAULT_LENGTH
from wordflip.victims.hf import loading
from wordflip.victims.hf.checkpoint import Checkpoint
from wordflip.victims.hf.encoding import Tokens
from wordflip.victims.spec import load_transformer

EPOCHS, MOST_EPOCHS = 3, 20
FEWEST_STEPS, STEPS_PER_CLASS = 100, 8
"""A new head learns little in fewer steps, so small data gets more epochs."""
LOGIT_STEP, MOST_HEAD_FACTOR = 0.05, 100
"""How far one step may move a new head's logits."""


def train(
    corpus: Corpus,
    base: Checkpoint,
    out: Path,
    options: TrainOptions,
    on_step: Callable[[int, int], None],
) -> Trained:
    device, seed = pick_device(options.device), options.seed % 2**32
    torch.manual_seed(seed)
    tokenizer = loading.load_tokenizer(base)
    model, corpus, kept_head = _starting_point(base, tokenizer, corpus, options)
    length = loading.length_limit(model, tokenizer, options.max_length)
    length = tokenizer.model_max_length = options.max_length or min(length, DEFAULT_LENGTH)
    training, held_out = corpus.split(options.holdout, options.seed)
    steps = math.ceil(len(training) / options.batch_size)
    fewest = max(FEWEST_STEPS, STEPS_PER_CLASS * len(corpus.classes))
    enough = EPOCHS if kept_head else min(MOST_EPOCHS, math.ceil(fewest / steps))
    epochs = options.epochs or max(EPOCHS, enough)
    rate = options.learning_rate or _learning_rate(model, kept_head)

    with drafting(out) as draft, explaining_failure("--batch-size"):
        trainer = Trainer(model, tokenizer, device, length)
        tokens = trainer.encode([row.text for row in training])
        labels = torch.tensor([row.label for row in training])

        def losses(step: int, batch: list[int]) -> Iterator[torch.Tensor]:
            torch.manual_seed(hash((seed, step)))  # so that dropout repeats after a resume
            rows = [tokens[at] for at in batch]
            for part in trainer.parts(rows):
                logits = trainer.logits(rows[part])
                yield cross_entropy(logits, labels[batch[part]], reduction="sum")

        lengths, rng = [len(row.ids) for row in tokens], random.Random(options.seed)
        batches = list(length_batches(lengths, options.batch_size, epochs, rng))
        head = 1 if kept_head else _head_factor(trainer, tokens[: options.batch_size], rate)
        settings = (training, batches, rate, head, length, seed)
        identity = loading.fingerprint(model, tokenizer, *settings)
        model.train()
        plan = TrainingPlan(batches, rate, out / CHECKPOINT, identity, head_factor=head)
        trainer.fit(plan, losses, on_step)
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        model.to("meta")  # frees its memory for the saved copy
        commonest = max(Counter(row.label for row in held_out).values(), default=0)
        trained = Trained(
            base=base.name,
            data=tuple(data.name for data in corpus.sources),
            labels=corpus.classes,
            kept_head=kept_head,
            training_rows=len(training),
            held_out_rows=len(held_out),
            accuracy=_accuracy(draft, held_out, options) if held_out else None,
            majority_share=commonest / len(held_out) if held_out else None,
            epochs=epochs,
            learning_rate=rate,
            batch_size=options.batch_size,
            max_length=length,
            seed=options.seed,
            left_out_rows=sum(map(len, corpus.rows())) - len(training) - len(held_out),
            warnings=tuple(warning for data in corpus.sources for warning in data.warnings),
        )
        publish(draft, out, trained)
    return trained


def _starting_point(
    checkpoint: Checkpoint, tokenizer: Any, corpus: Corpus, options: TrainOptions
) -> tuple[Any, Corpus, bool]:
    """Load the model. A head that was trained on the same classes is kept, with its names."""
    config = loading.load_config(checkpoint)
    loading.set_pad_token(config, tokenizer)
    names = [str(config.id2label[at]) for at in range(config.num_labels)]
    has_head = any(n.endswith("ForSequenceClassification") for n in config.architectures or ())
    fitted = corpus.with_classes(names) if has_head else None
    if fitted is not None and not options.labels:
        corpus = fitted
    keep = fitted is not None and fitted.rows() == corpus.rows()
    config.id2label = dict(enumerate(corpus.classes))
    config.label2id = {name: at for at, name in enumerate(corpus.classes)}
    config.problem_type = "single_label_classification"
    model, _ = loading.load_with_any_head(checkpoint, config)
    if not keep:
        # GPT-2's hidden states are so large that a random head starts out sure of a wrong
        # answer, and a short training is spent undoing that.
        head = [m for m in model.modules() if isinstance(m, torch.nn.Linear)][-1]
        if head.out_features == len(corpus.classes):
            for parameter in head.parameters():
                torch.nn.init.zeros_(parameter)
    return model, corpus, keep


def _learning_rate(model: Any, kept_head: bool) -> float:
    if model.config.model_type in ("t5", "mt5", "umt5"):
        return 3e-4  # its weights are on a larger scale
    size = model.num_parameters()
    return 1e-5 if size > 1e9 else 2e-5 if kept_head or size > 3e8 else 5e-5


def _head_factor(trainer: Trainer, rows: Sequence[Tokens], rate: float) -> int:
    """Raise the learning rate of a new head whose inputs are small, as a sentence encoder's are.

    Adam moves each weight by about the rate, and so a logit by that times its inputs' L1 norm.
    """
    norms: list[float] = []
    if (head := trainer.head) is None:
        return 1

    def measure(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        norms.append(float(inputs[0].float().abs().sum(dim=-1).mean()))

    with head.register_forward_pre_hook(measure), torch.no_grad():
        trainer.logits(rows)
    return round(min(MOST_HEAD_FACTOR, max(1, LOGIT_STEP / (rate * max(norms) or 1))))


def _accuracy(folder: Path, rows: Sequence[LabelledText], options: TrainOptions) -> float:
    """Measure the saved files, loaded as an attack would load them."""
    settings = ModelOptions(device=options.device, trust_remote_code=options.trust_remote_code)
    scores = torch.as_tensor(load_transformer(str(folder), settings).score([r.text for r in rows]))
    return float((scores.argmax(1) == torch.tensor([row.label for row in rows])).double().mean())
