"""Trains a transformer further, so that it answers a text and its edited copy alike.

The loss is TRADES' (Zhang et al., 2019) with cross-entropy on the copy too. Dropout is off: its
noise would count as disagreement. Messages are trained on as rows are, towards the teacher's
probabilities.
"""

import copy
import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch.nn.functional import cross_entropy, kl_div, mse_loss

from wordflip.checks.offers import seeded_rng
from wordflip.core.options import ModelOptions
from wordflip.core.text import Edit, Edits, Example, ModelInput, render
from wordflip.data.labels import class_index
from wordflip.hardening.augmenter import Augmenter
from wordflip.hardening.blending import blend
from wordflip.hardening.folder import CHECKPOINT, MODEL, drafted
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material
from wordflip.hardening.set_aside import fold_size, folds_of
from wordflip.hardening.teaching import Taught, Teaching
from wordflip.language.segments import word_spans
from wordflip.neural.hardware import pick_device
from wordflip.training.trainer import Trainer, TrainingPlan, explaining_failure, length_batches
from wordflip.victims.hf import loading
from wordflip.victims.hf.checkpoint import find_checkpoint
from wordflip.victims.hf.victim import unpack
from wordflip.victims.saved import saved_kind

ROWS_SEEN, FEWEST_EPOCHS, MOST_EPOCHS = 12_000, 2, 10
ROW_FOLDS, MOST_SET_ASIDE, MESSAGE_FOLDS = 10, 300, 5
"""One in so many rows and messages is set aside."""
EMBEDDING_FACTOR, ADAPTER_FACTOR = 15, 5
"""Multiples of the learning rate. A typo falls into rare word pieces, each of which is met too
seldom to move at the usual rate."""
STYLED_SHARE = 0.25
"""The share of copies that are written in a style. The others get everyday edits."""
COPY_WEIGHT = 0.5
CUT_STEPS, CUT_SHARE, CUT_WEIGHT, FEWEST_TO_CUT = 0.5, 0.55, 0.3, 9
"""A model is too sure of its own training rows for edits to sway it there. So half of the steps
leave out a stretch of each row, and give its label less weight."""


def retrain_transformer(source: Any, material: Material, teaching: Teaching, out: Path) -> Path:
    if (out / MODEL).exists():
        return out / MODEL
    options, model_options, seed = (
        material.options,
        material.job.model_options,
        material.copier.seed,
    )
    with explaining_failure("--train-batch-size"):
        model, tokenizer, stored_dtype = _load_copy(source, model_options)
        length = loading.length_limit(model, tokenizer, model_options.max_length)
        trainer = Trainer(model, tokenizer, pick_device(model_options.device), length)
        original = {name: w.detach().to("cpu", copy=True) for name, w in trainer.weights.items()}

        folds = folds_of(material.rows, max(ROW_FOLDS, len(material.rows) // MOST_SET_ASIDE), seed)
        aside = [row for row, fold in zip(material.rows, folds, strict=True) if fold == 0]
        kept = [row for row, fold in zip(material.rows, folds, strict=True) if fold != 0]
        kept += material.rewrites_of(kept)
        unseen = fold_size(len(material.messages), MESSAGE_FOLDS)
        loss = ConsistencyLoss(trainer, material, teaching, kept, unseen)

        enough = min(MOST_EPOCHS, max(FEWEST_EPOCHS, round(ROWS_SEEN / len(loss.rows))))
        epochs, rng = options.epochs or enough, seeded_rng(seed, "batches")
        lengths = [len(row.example.text) for row in loss.rows]
        batches = list(length_batches(lengths, options.train_batch_size, epochs, rng))
        rate = options.learning_rate or _learning_rate(model)
        plan = TrainingPlan(batches, rate, out / CHECKPOINT, "styles", EMBEDDING_FACTOR)
        trainer.fit(plan, loss, partial(material.observer.following_up, "Hardening"))

        blend(trainer, original, loss.scores, material, aside, unseen, loss.taught).save(out)
        with drafted(out / MODEL) as draft:
            model.to(stored_dtype).save_pretrained(draft)
            if trainer.multi_label:  # an adapter's own files do not say so
                model.config.save_pretrained(draft)
            tokenizer.save_pretrained(draft)
    return out / MODEL


class ConsistencyLoss:
    """The loss of one step, on its rows and a fresh copy of each."""

    def __init__(
        self,
        trainer: Trainer,
        material: Material,
        teaching: Teaching,
        rows: Sequence[LabelledRow],
        unseen: int,
    ) -> None:
        """The first `unseen` messages are not trained on."""
        self._trainer, self._material = trainer, material
        goal = material.job.attack.goal_label
        classes = material.model_classes
        self._goal = None if goal is None else class_index(goal, classes, "--goal-label")
        count = self.scores([rows[0].example.model_input(rows[0].example.text)]).shape[1]
        texts, targets = [*material.without_class], [np.eye(count)[[row.label for row in rows]]]
        targets.append(np.full((len(texts), count), 1 / count))
        self.taught: Taught | None = None
        if material.messages:
            messages = [message.text for message in material.messages]
            own = softmax(self.scores(messages), axis=1)
            self.taught = taught = teaching.of_messages(rows, own)
            weights, best = taught.weights[:, None], taught.labels
            texts += messages[unseen:]
            targets.append((weights * np.eye(count)[best] + (1 - weights) / count)[unseen:])
        self._targets = torch.tensor(np.concatenate(targets), dtype=torch.float32)
        labels = self._targets[len(rows) :].argmax(dim=1).tolist()
        more = (LabelledRow(Example(0, t), at) for t, at in zip(texts, labels, strict=True))
        self.rows = [*rows, *more]

        self._augmenter = Augmenter(self.rows, material.copier, self.scores)
        if material.options.edits:
            self._augmenter.score_words(partial(material.observer.following_up, "Reading the rows"))
        if self._goal is not None:  # the other labels are held to the original's logits
            inputs = [example.model_input(example.text) for example, _ in self.rows]
            with torch.no_grad():
                self._original = trainer.logits(trainer.encode(inputs))

    @torch.no_grad()
    def scores(self, texts: Sequence[ModelInput]) -> NDArray[np.float64]:
        return self._choices(self._trainer.logits(self._trainer.encode(texts))).double().numpy()

    def __call__(self, step: int, batch: list[int]) -> Iterator[torch.Tensor]:
        trainer, options = self._trainer, self._material.options
        rng = seeded_rng(self._material.copier.seed, "step", step)
        rows = [self.rows[at] for at in batch]
        cutting = options.edits and rng.random() < CUT_STEPS
        cuts = [_random_cut(row.example.text, rng) if cutting else () for row in rows]
        texts = [e.model_input(render(e.text, c)) for (e, _), c in zip(rows, cuts, strict=True)]
        clean = trainer.encode(texts)
        edited = trainer.encode(self._copies(rows, cuts, rng)) if options.edits else []
        weights = torch.tensor([CUT_WEIGHT if cut else 1.0 for cut in cuts])

        for part in trainer.parts(clean, edited):
            logits, count = trainer.logits(clean[part] + edited[part]), len(clean[part])
            answers = self._choices(logits).log_softmax(dim=1)
            own, of_copy = answers[:count], answers[count:] if edited else answers
            label_loss = partial(cross_entropy, target=self._targets[batch[part]], reduction="none")
            loss = (weights[part] * (label_loss(own) + COPY_WEIGHT * label_loss(of_copy))).sum()
            loss += options.consistency * kl_div(of_copy, own, reduction="sum", log_target=True)
            if self._goal is not None:
                drift = mse_loss(logits[:count], self._original[batch[part]], reduction="none")
                others = torch.arange(drift.shape[1]) != self._goal
                loss += (weights[part] * (drift * others).mean(dim=1)).sum()
            yield loss

    def _copies(
        self, rows: Sequence[LabelledRow], cuts: Sequence[Edits], rng: random.Random
    ) -> list[ModelInput]:
        copier, styled = self._material.copier, int(STYLED_SHARE * len(rows))
        copies = [
            example.model_input(copier.styled(render(example.text, cut), rng))
            for (example, _), cut in zip(rows[:styled], cuts, strict=False)
        ]
        tries = self._material.options.hardest_of or 2
        return copies + self._augmenter.hardest_copies(rows[styled:], cuts[styled:], tries, rng)

    def _choices(self, logits: torch.Tensor) -> torch.Tensor:
        """Return the logits that the labels choose between: all classes, or one and its absence."""
        if self._goal is None and logits.shape[1] > 1:
            return logits
        at = min(self._goal or 0, logits.shape[1] - 1)
        others = torch.cat([logits[:, :at], logits[:, at + 1 :]], dim=1)
        absent = torch.zeros(len(logits)) if self._trainer.multi_label else others.logsumexp(dim=1)
        return torch.stack([absent, logits[:, at]], dim=1)


def _load_copy(source: Any, options: ModelOptions) -> tuple[Any, Any, torch.dtype]:
    """Return a model that may be changed, its tokenizer, and the type to store its weights in."""
    if not isinstance(source, str):
        model, tokenizer = map(copy.deepcopy, unpack(source))
        return model, tokenizer, model.dtype
    if saved_kind(path := Path(source).expanduser()) == "lora":
        from wordflip.victims.saved.lora import open_adapter

        return *open_adapter(path, options), torch.float32
    checkpoint = find_checkpoint(source, options.trust_remote_code)
    config = loading.load_config(checkpoint)
    dtype = config.dtype or torch.float32
    model = loading.load_classifier(checkpoint, config, torch.float32)
    return model, loading.load_tokenizer(checkpoint), dtype


def _learning_rate(model: Any) -> float:
    rate: float = min(1e-4, max(1e-5, 1e-4 * (2.3e7 / model.num_parameters()) ** 0.7))
    return rate if model.get_input_embeddings().weight.requires_grad else rate * ADAPTER_FACTOR


def _random_cut(text: str, rng: random.Random) -> Edits:
    """Delete a stretch of words. The first and the last stay, as framings are attached to them."""
    ends = [end for _, end in word_spans(text)][:-1]
    if len(ends) + 1 < FEWEST_TO_CUT:
        return ()
    length = round(CUT_SHARE * len(ends))
    first = rng.randrange(len(ends) - length)
    start, end = ends[first], ends[first + length]
    return (Edit(start, end, text[start:end], ""),)
