"""An OpenAI-compatible chat server, read through its first token's log-probabilities."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.options import ModelOptions
from wordflip.core.text import ModelInput
from wordflip.victims.forms import NoAnswer
from wordflip.victims.http.answers import WRAPPING, named, scored
from wordflip.victims.http.client import Client
from wordflip.victims.http.served import Served
from wordflip.victims.prompts import Prompt

TOP_TOKENS = 20
"""The most that OpenAI, vLLM and Ollama give."""
ANSWER_TOKENS = 4
"""Enough to see whether the first token goes on to a class, or to some other word."""
_IMPOSSIBLE = -100.0
"""Stands in for the -9999 or null with which servers mark a token that has no chance."""
_SPARE_WORDS = 20
"""So many more words in a prompt cannot leave its number of tokens as it was."""


class Chat(Served):
    advice = "--request-fields changes a request's fields, and null in it removes one."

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
        # Only now, as the later tokens do not bear on the first one's probabilities.
        self._fields[limit] = max(self._fields[limit], ANSWER_TOKENS)
        self._longest = (0, 0)
        """The most prompt tokens that the server has reported, and that prompt's words."""

    def score(self, texts: Sequence[ModelInput]) -> object:
        (text,) = texts
        prompt = self._prompt.fill(text)
        messages = [{"role": "user", "content": prompt}]
        reply = self.post(self._url, self._fields | {"messages": messages})
        try:
            choice = reply["choices"][0]
            self._notice_cut(reply.get("usage") or {}, len(prompt.split()))
            message = choice.get("message") or {}
            if choice.get("finish_reason") == "content_filter" or message.get("refusal"):
                raise NoAnswer("The model or the server's content filter withheld the answer.")
            if self.options.labels_only:
                at = named(choice["message"]["content"] or "", self._words, self.client.quote)
                return [self._prompt.labels[at]]
            tokens = choice["logprobs"]["content"]
            if tokens == []:
                raise NoAnswer("The model gave an empty answer.")
            # As in **positive**, the word may follow its wrapping.
            first = next((t for t in tokens if str(t.get("token")).strip(WRAPPING)), tokens[0])
            top = [(str(t["token"]), _log_probability(t["logprob"])) for t in first["top_logprobs"]]
            if not top:
                raise ValueError("no alternatives")
        except (LookupError, TypeError, ValueError, AttributeError):
            if self.options.labels_only:
                raise self.unexpected("a chat completion", reply) from None
            advice = "If this model cannot give them, pass --labels-only."
            raise self.unexpected("log-probabilities", reply, advice) from None
        answer = scored(top, str(message.get("content") or ""), self._words, self.client.quote)
        if not answer.complete:
            self.note(
                "For some texts a class was not among the tokens that the server listed. It was "
                "given half of the most that its probability could be."
            )
        return [answer.scores]

    def _notice_cut(self, usage: dict[str, Any], words: int) -> None:
        """Ollama drops what does not fit its context, and still answers 200."""
        tokens, (most, words_then) = usage.get("prompt_tokens"), self._longest
        if not isinstance(tokens, int) or tokens <= 0:
            return
        if tokens < words or (tokens == most and abs(words - words_then) >= _SPARE_WORDS):
            self.note(
                "The server cuts long prompts: its usage.prompt_tokens is too low for what was "
                "sent. The model never read those parts, so edits there could not flip it. Raise "
                "its context length (OLLAMA_CONTEXT_LENGTH for Ollama), or shorten the texts."
            )
        if tokens > most:
            self._longest = (tokens, words)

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
