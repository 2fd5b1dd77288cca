"""Reads pairs of sentences with the judge's entailment model, many pairs at a time."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from wordflip.neural.encoder import BATCH, MOST_TOKENS, load_model
from wordflip.neural.fetching import ENTAILMENT


def inferences(pairs: Sequence[tuple[str, str]], device: str | None) -> np.ndarray:
    """Return the probabilities that each first sentence entails the second, and contradicts it."""
    tokenizer, model = load_model(
        AutoModelForSequenceClassification, ENTAILMENT, device, quick=True, local_files_only=True
    )
    columns = [model.config.label2id[name] for name in ("entailment", "contradiction")]
    order = np.argsort([len(a) + len(b) for a, b in pairs], kind="stable")
    found = np.zeros((len(pairs), 2))
    limits = {"padding": True, "truncation": True, "max_length": 2 * MOST_TOKENS}
    for part in np.array_split(order, -(-len(order) // BATCH)):
        batch = tokenizer([list(pairs[at]) for at in part], return_tensors="pt", **limits)
        with torch.inference_mode():
            logits = model(**batch.to(model.device)).logits.float()
        found[part] = logits.softmax(-1)[:, columns].cpu().numpy()
    return found
