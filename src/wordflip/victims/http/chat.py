"""An OpenAI-compatible chat server, read through its first token's log-probabilities."""

import math
import re
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from wordflip.core.errors import InputError
from wordflip.core.options import ModelOptions
from wordflip.core.text import ModelInput
from wordflip.victims.http.client import Client, Refused
from wordflip.victims.http.served import Served
from wordflip.victims.prompts import Prompt

TOP_TOKENS = 20
"""The most that OpenAI, vLLM and Ollama give."""
_IMPOSSIBLE = -100.0
"""Stands in for the -9999 or null with which servers mark a token that has no chance."""
_WRAPPING = " \t\r\n\"'`*.,:!▁Ġ"


class Chat(Served):
    def __init__(self, client: Client, options: ModelOptions) -> None:
        super().__init__(client, options)
        self._prompt = Prompt.of(options)
        self._words = [word.casefold() for word in self._prompt.words]
        for one, other in permutations(self._words, 2):
            if other.startswith(one.split()[0]) and not options.labels_only:
                raise InputError(
                    f"A chat server scores only an answer's first token, and '{one}' and "
                    f"'{other}' start alike. Give --label-words that start differently."
                )
        self._url = self.endpoint("/chat/completions")
        model = client.address.model or self._only_model()
        hosted = client.address.host.endswith((".openai.com", ".openai.azure.com"))
        limit = "max_completion_tokens" if hosted else "max_tokens"
        self._fields: dict[str, Any] = {"model": model, "temperature": 0, "seed": 0, limit: 16}
        if not options.labels_only:
            self._fields |= {limit: 1, "logprobs": True, "top_logprobs": TOP_TOKENS}
        self.info = self.describe(
            [self._fields, self._prompt.identity()],
            labels=self._prompt.labels,
            scores="logits",
            multi_label=False,
            batch_limit=1,
        )

    def score(self, texts: Sequence[ModelInput]) -> object:
        (text,) = texts
        messages = [{"role": "user", "content": self._prompt.fill(text)}]
        reply = self.post(self._url, self._fields | {"messages": messages})
        try:
            choice = reply["choices"][0]
            if choice.get("finish_reason") == "content_filter":
                raise Refused("The server's content filter withheld the answer.")
            if self.options.labels_only:
                return [self._label(choice["message"]["content"] or "")]
            if choice["logprobs"]["content"] == []:
                raise Refused("The model gave an empty answer.")
            listed = choice["logprobs"]["content"][0]["top_logprobs"]
            top = [(str(each["token"]), _log_probability(each["logprob"])) for each in listed]
            floor = min(value for _, value in top)
        except (LookupError, TypeError, ValueError, AttributeError):
            if self.options.labels_only:
                raise self.unexpected("a chat completion", reply) from None
            advice = "If this model cannot give them, pass --labels-only."
            raise self.unexpected("log-probabilities", reply, advice) from None
        return [self._scores(top, floor)]

    def _scores(self, top: Sequence[tuple[str, float]], floor: float) -> list[float]:
        """Each class gets the sum over the tokens that begin its word, in any case."""
        found: list[list[float]] = [[] for _ in self._words]
        for rank, (token, value) in enumerate(sorted(top, key=lambda pair: -pair[1])):
            start = token.strip(_WRAPPING).casefold()
            begun = [at for at, word in enumerate(self._words) if start and word.startswith(start)]
            if len(begun) == 1:
                found[begun[0]].append(value)
            elif begun and rank == 0:
                raise Refused(
                    f"The answer begins '{start}', which could be more than one class. Give "
                    "--label-words that start differently."
                )
        if not any(found):
            raise Refused(
                f"None of {', '.join(self._prompt.words)} is among the likeliest first tokens "
                f"({self.client.quote([token for token, _ in top[:5]])}). Change --prompt or "
                "--label-words, and switch off any reasoning."
            )
        if not all(found):
            self.notes.append(
                "For some texts a class was not among the tokens that the server listed. It was "
                "given half of the most that its probability could be."
            )
        unlisted = 1 - sum(math.exp(value) for _, value in top)
        bound = min(floor, math.log(unlisted)) if unlisted > 1e-4 else floor
        return [float(np.logaddexp.reduce(each or [bound - math.log(2)])) for each in found]

    def _label(self, answer: str) -> str:
        """The class that the answer starts with, or else the only one that it mentions."""
        said = answer.strip(_WRAPPING).casefold()
        longest_first = sorted(map(re.escape, self._words), key=len, reverse=True)
        found = list(re.finditer(rf"(?<!\w)({'|'.join(longest_first)})(?!\w)", said))
        if not found or (found[0].start() > 0 and len({match[0] for match in found}) > 1):
            raise Refused(
                f"The answer '{self.client.quote(answer)}' is not one of "
                f"{', '.join(self._prompt.words)}. Change --prompt or --label-words."
            )
        return self._prompt.labels[self._words.index(found[0][0])]

    def _only_model(self) -> str:
        listing = self.client.look_up(self._url.removesuffix("chat/completions") + "models")
        try:
            models = [str(model["id"]) for model in listing["data"]]
        except (LookupError, TypeError):
            models = []
        if len(models) != 1:
            known = f" It has: {', '.join(models[:20])}." if models else ""
            raise InputError(
                f"Say which model to ask, as in openai:MODEL@{self.client.address.url}.{known}"
            )
        return models[0]


def _log_probability(value: Any) -> float:
    if value is not None and not float(value) <= 1e-3:
        raise ValueError("not a log-probability")
    return _IMPOSSIBLE if value is None else max(float(value), _IMPOSSIBLE)
