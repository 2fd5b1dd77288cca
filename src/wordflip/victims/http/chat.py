"""Adapts an OpenAI-compatible chat server. Its reply decides; log-probabilities guide searches."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import Any

from wordflip.core.errors import InputError, RetryLater
from wordflip.core.options import ModelOptions
from wordflip.core.text import ModelInput
from wordflip.victims.base import NoAnswer, TrialCalls
from wordflip.victims.http import answers
from wordflip.victims.http.client import Client
from wordflip.victims.http.served import ServerVictim
from wordflip.victims.prompts import Prompt

TOP_TOKENS = 20
"""The most that OpenAI, vLLM and Ollama give."""
FEW_TOP_TOKENS = 5
"""The most that some of Azure's deployments give."""
SHORT_REPLY, LONG_REPLY = 16, 2048
"""In tokens. The long limit is used once a reply has been cut before its answer."""
_LIMITS = ("max_tokens", "max_completion_tokens")
_SPARE_WORDS = 20
"""If a prompt grows by this many words and its token count does not, it was cut."""
_ONE_WORD = "Ask for one word with --prompt or --system, or change --label-words."
_NO_TEMPERATURE = re.compile(
    r"(?i)(unsupported|unknown|invalid) [^{]{0,30}temperature|temperature\W+(is|does|may) "
)
_SAMPLES = (
    "This model samples its answers, so some flips will be chance. To test it all the same, pass "
    """--request-fields '{"temperature": null}', and --labels-only if it reasons."""
)


class Chat(ServerVictim):
    advice = "--request-fields changes a request's fields, and null in it removes one."

    def __init__(self, client: Client, options: ModelOptions) -> None:
        super().__init__(client, options)
        self._prompt = Prompt.of(options)
        self._words = [word.casefold() for word in self._prompt.words]
        self._reader = answers.AnswerReader(self._words)
        for one, other in permutations(self._words, 2):
            if other.startswith(one.split()[0]) and not options.labels_only:
                raise InputError(
                    f"A chat server scores only an answer's first token, and '{one}' and "
                    f"'{other}' start alike. Give --label-words that start differently."
                )
        self._url = self.endpoint("/chat/completions")
        model = client.address.model or only_model(client, self._url)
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
        # Only now, as the limit does not bear on an answer.
        del self._fields[limit]
        if not any(self._extra.get(name) for name in _LIMITS):
            self._fields[_LIMITS[1] if _LIMITS[0] in self._extra else limit] = SHORT_REPLY
        self._longest = (0, 0)
        """The most prompt tokens that the server has reported, and that prompt's words."""

    def score(self, texts: Sequence[ModelInput]) -> object:
        (text,) = texts
        fields, prompt = self._fields, self._prompt.fill(text)
        reply = self.post(self._url, fields | {"messages": self._prompt.messages(prompt)})
        try:
            choice = reply["choices"][0]
            self._notice_cut(reply.get("usage") or {}, len(prompt.split()))
            message = choice.get("message") or {}
            if choice.get("finish_reason") == "content_filter" or message.get("refusal"):
                raise NoAnswer("The model or the server's content filter withheld the answer.")
            said, cut = said_in(message), choice.get("finish_reason") == "length"
        except (LookupError, TypeError, ValueError, AttributeError):
            raise self.unexpected("a chat completion", reply) from None
        tokens: list[answers.Token] = []
        if not self.options.labels_only and said.strip():
            try:
                tokens = answers.tokens_in(choice["logprobs"]["content"])
            except (LookupError, TypeError, ValueError, AttributeError):
                advice = "If this model cannot give them, pass --labels-only."
                raise self.unexpected("log-probabilities", reply, advice) from None
        answer = self._reader.read(said, finished=not cut)
        if answer is None and cut and SHORT_REPLY in map(fields.get, _LIMITS):
            self._fields = _lengthened(self._fields)
            reason = f"The reply was cut before its answer. {self._more_room()}"
            # Either way the gateway sends the text again, and counts it.
            raise RetryLater(reason, after=0) if self.format_known else NoAnswer(reason)
        answer = answer or self._lone_token(said, tokens)
        if answer is None:
            raise NoAnswer(
                f"None of {', '.join(self._words)} is plainly the model's answer. It said "
                f"'{self.client.quote(said)}'. {self._more_room() if cut else _ONE_WORD}"
            )
        if self.options.labels_only:
            return [self._prompt.labels[answer.label]]
        scores, complete = answers.class_scores(tokens, answer, len(self._words))
        if not complete:
            self.note(
                "For some texts a class was not among the tokens that the server listed. It was "
                "given half of the most that its probability could be."
            )
        return [scores]

    def _more_room(self) -> str:
        limit = _LIMITS[bool((self._fields | self._extra).get(_LIMITS[1]))]
        return (
            f"""Allow more with --request-fields '{{"{limit}": {4 * LONG_REPLY}}}', or switch """
            """off reasoning, as with '{"reasoning_effort": "none"}'."""
        )

    def _lone_token(self, said: str, tokens: Sequence[answers.Token]) -> answers.Answer | None:
        """Read a reply of one token, which may be a word or only its start."""
        if len(tokens) == 1 and not re.search(r"\w", said):
            said = tokens[0].alternatives[0][0]
        start = said.strip(answers.WRAPPING).casefold()
        begun = [word for word in self._words if word.startswith(start)]
        if start in self._words:
            return self._reader.read(start)
        if tokens and start and len(begun) > 1:
            raise NoAnswer(
                f"The answer begins '{start}', which could be more than one class. Give "
                "--label-words that start differently."
            )
        return self._reader.read(begun[0]) if tokens and begun and len(start) > 2 else None

    def try_other_formats(self, trials: TrialCalls, fault: BaseException) -> bool:
        """Drop or change the fields that the server refuses, if they cannot change an answer."""
        found: BaseException | None = fault
        while found is not None:
            refusal = getattr(found, "reply", "")
            if (mended := _without_refused_fields(self._fields, refusal)) == self._fields:
                if _NO_TEMPERATURE.search(refusal) and "temperature" not in self._extra:
                    raise InputError(f"{found}. {_SAMPLES}")
                return False
            self._fields = mended
            found = trials.ask(trials.samples[:1])
        return True

    def _notice_cut(self, usage: dict[str, Any], words: int) -> None:
        """Warn if the server cut the prompt, as Ollama does while still answering 200."""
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


def only_model(client: Client, url: str) -> str:
    """Find the model that a server has at this endpoint, where the user has named none."""
    listing = client.look_up(url.removesuffix("chat/completions") + "models")
    try:
        models = [str(model["id"]) for model in listing["data"]]
    except (LookupError, TypeError):
        models = []
    if len(models) != 1:
        known = f" It has: {', '.join(models[:20])}." if models else ""
        raise InputError(f"Say which model to ask, as in openai:MODEL@{client.address.url}.{known}")
    return models[0]


def said_in(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):  # Mistral's reasoning models answer in parts
        content = "".join(part["text"] for part in content if part["type"] == "text")
    if not content and message.get("tool_calls"):
        content = message["tool_calls"][0]["function"]["arguments"]
    return str(content)


def _lengthened(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: LONG_REPLY for name in _LIMITS if name in fields}


def _without_refused_fields(fields: dict[str, Any], refusal: str) -> dict[str, Any]:
    """Correct the fields that a refusal names. Each change is made at most once."""
    fields = dict(fields)
    if re.search(r"(?<![a-z])seed\b", refusal):
        fields.pop("seed", None)
    if "top_logprobs" in fields and re.search(r"logprobs.{0,80}\b\d+\b", refusal):
        fields["top_logprobs"] = FEW_TOP_TOKENS
    if "max_completion_tokens" in refusal and "max_tokens" in fields:
        fields["max_completion_tokens"] = fields.pop("max_tokens")
    elif re.search(r"max_\w*tokens.{0,40}reached", refusal):
        fields = _lengthened(fields)
    return fields
