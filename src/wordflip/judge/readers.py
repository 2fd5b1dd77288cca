"""Small models that read the few words round a change, with and without it."""

from functools import cache, cached_property, lru_cache
from typing import Any

import torch
from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_url,
    snapshot_download,
    try_to_load_from_cache,
)
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from wordflip.core.errors import InputError, describe
from wordflip.judge.windows import Reading, Window
from wordflip.neural.onednn import use_onednn
from wordflip.neural.quiet import quietly

ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
SIMILARITY = "sentence-transformers/all-MiniLM-L6-v2"
FLUENCY = "distilbert/distilgpt2"
MOST_TOKENS = 128
HUB_TIMEOUT = 10
_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


class Readers:
    """Each window is read alone, so its reading does not depend on what else was asked."""

    def __init__(self, device: str | None) -> None:
        try:
            self._device = torch.zeros(1, device=device or "cpu").device
        except (RuntimeError, AssertionError, ImportError):
            raise InputError(
                f"--device {device} is not available here. Leave it out, or pass one that PyTorch "
                "can use, such as cpu, cuda, cuda:1 or mps."
            ) from None
        self.read = lru_cache(maxsize=50_000)(self._read)

    @cached_property
    def _entailment(self) -> tuple[Any, Any]:
        return self._load(AutoModelForSequenceClassification, ENTAILMENT)

    @cached_property
    def _similarity(self) -> tuple[Any, Any]:
        return self._load(AutoModel, SIMILARITY)

    @cached_property
    def _fluency(self) -> tuple[Any, Any]:
        return self._load(AutoModelForCausalLM, FLUENCY)

    def _load(self, auto_class: Any, name: str) -> tuple[Any, Any]:
        try:
            with quietly():
                tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
                model = auto_class.from_pretrained(name, local_files_only=True)
        except Exception as error:
            raise InputError(
                f"The judge's model {name} did not load. Delete it from the Hugging Face cache so "
                f"that it is fetched again, or pass --judge rules. {describe(error)}"
            ) from error
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        use_onednn(model.to(self._device))
        return tokenizer, model

    def _encoded(self, tokenizer: Any, *texts: list[str]) -> Any:
        limits = {"padding": True, "truncation": True, "max_length": MOST_TOKENS}
        return tokenizer(*texts, return_tensors="pt", **limits).to(self._device)

    @torch.inference_mode()
    def _read(self, window: Window) -> Reading:
        old, new = window.sides()
        tokenizer, model = self._entailment
        chances = model(**self._encoded(tokenizer, [old, new], [new, old])).logits.softmax(-1)
        classes = model.config.label2id

        tokenizer, model = self._similarity
        batch = self._encoded(tokenizer, [old, new, window.old, window.new])
        sums = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        cosines = torch.cosine_similarity(sums[::2], sums[1::2])

        entailed, contradicted = (
            chances[:, classes["entailment"]],
            chances[:, classes["contradiction"]],
        )
        # Rounded, so that a device's last bits seldom decide a ruling.
        return Reading(
            *(round(x, 4) for x in torch.cat([entailed, contradicted, cosines]).tolist())
        )


@cache
def readers(device: str | None) -> Readers:
    """Kept for the process. It fetches the models now, and loads them when first needed."""
    for name in (ENTAILMENT, SIMILARITY):
        _fetch(name)
    return Readers(device)


def _fetch(name: str) -> None:
    if all(isinstance(try_to_load_from_cache(name, file), str) for file in _FILES):
        return
    try:
        # Asked once and briefly: the library's own retries take minutes when offline.
        get_hf_file_metadata(hf_hub_url(name, _FILES[0]), timeout=HUB_TIMEOUT)
        snapshot_download(name, allow_patterns=list(_FILES))
    except Exception as error:  # which HTTP client raises depends on the library's version
        raise InputError(
            f"The model judge needs {name}, which the Hugging Face Hub did not supply "
            f"({describe(error)[:120]}). Check the network."
        ) from error
