"""Parses a server's `--model` value, keeps its secrets apart, and finds the key to send it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from wordflip.core.errors import InputError

FORMATS = ("json", "hf", "tei", "mlflow", "kserve", "openai")

_SPEC = re.compile(
    rf"(?:(?P<format>{'|'.join(FORMATS)}):(?:(?P<model>(?:(?!://).)*?)@)?)?(?P<url>https?://.*)",
    re.IGNORECASE | re.DOTALL,
)
_BY_PATH = {
    "mlflow": r".*/invocations",
    "kserve": r".*/v2/models/.+/infer",
    "openai": r".*/chat/completions",
    "hf": r"/hf-inference/models/.+",
}
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|::1|0\.0\.0\.0")
_SECRET_NAME = re.compile("key|token|secret|sig|code|auth|pass|pwd|credential", re.IGNORECASE)
DEFAULT_VARIABLE = "WORDFLIP_API_KEY"
"""Never sent unencrypted to another machine, unless --api-key-env names it."""

_PROVIDERS = {
    "OPENAI_API_KEY": r"([a-z]+\.)?api\.openai\.com",
    "HF_TOKEN": r"router\.huggingface\.co|.+\.endpoints\.huggingface\.cloud",
}
"""A provider's variable is read unasked only for that provider's own hosts, over https."""


@dataclass(frozen=True)
class Address:
    format: str
    model: str | None
    """Which of a chat server's models to ask."""
    url: str
    """Without user, password or query."""
    query: str = field(default="", repr=False)
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """A `--model` value for the same server, fit to print and store."""
        if self.model is None and self.format == _format_of(self.url):
            return self.url
        return f"{self.format}:{f'{self.model}@' if self.model else ''}{self.url}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def local(self) -> bool:
        return _THIS_MACHINE.fullmatch(self.host) is not None

    @property
    def private(self) -> bool:
        """Whether requests are encrypted or stay on this machine."""
        return self.local or self.url.startswith("https://")

    @property
    def secrets(self) -> list[str]:
        pairs = parse_qsl(self.query, keep_blank_values=True)
        found = [v or k for k, v in pairs if (v and _SECRET_NAME.search(k)) or len(v or k) > 15]
        if self.login:
            user, password = self.login
            # A token is often given as the user, with a dummy password or none.
            found += [password, f"{user}:{password}", user * (len(user) > 15 or not password)]
        return found

    @property
    def settings(self) -> list[tuple[str, str]]:
        """The query's parameters that may choose a model. A new key is not a new model."""
        return [pair for pair in parse_qsl(self.query) if not _SECRET_NAME.search(pair[0])]


def is_server(spec: str) -> bool:
    return spec.strip().lower().startswith(tuple(f"{x}:" for x in (*FORMATS, "http", "https")))


def parse_address(spec: str) -> Address:
    """Parse a server's address. No error quotes the value, which may hold a password."""
    match = _SPEC.fullmatch(spec.strip())
    if match is None:
        raise InputError(
            "--model has no address, and there is no default. Give the server's URL, as in "
            "tei:http://localhost:8080 or openai:MODEL@http://localhost:8000/v1. A Hub model "
            "to run here needs no prefix."
        )
    try:
        parts = urlsplit(match["url"])
        valid = parts.hostname and parts.port != 0 and match["url"].isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise InputError(
            "The URL in --model has no valid host and port. Write it as http://HOST:PORT/PATH, "
            "with any special character in a password percent-encoded."
        )
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    format = (match["format"] or _format_of(url)).lower()
    if match["model"] and format != "openai":
        raise InputError(f"Only openai: takes MODEL@. Write {format}: and then the URL.")
    login = None
    if parts.username is not None:
        login = (unquote(parts.username), unquote(parts.password or ""))
    return Address(format, match["model"] or None, url, parts.query, login)


def _format_of(url: str) -> str:
    path = urlsplit(url).path.rstrip("/")
    return next((name for name, form in _BY_PATH.items() if re.fullmatch(form, path)), "json")


def find_key(address: Address, variable: str | None) -> tuple[str | None, str]:
    """Return the environment variable and its key, or None if there is no key for this server."""
    if variable is not None and not os.environ.get(variable, "").strip():
        # Not echoed: a common slip is to give the key itself.
        raise InputError(
            "The variable named by --api-key-env is not set. Give the name of an environment "
            "variable that holds the key, not the key itself."
        )
    secure = address.url.startswith("https://")
    own = [n for n, hosts in _PROVIDERS.items() if secure and re.fullmatch(hosts, address.host)]
    unasked = [*own, DEFAULT_VARIABLE] if address.private else []
    return key_in([variable] if variable else unasked)


def key_in(variables: Iterable[str]) -> tuple[str | None, str]:
    """Return the first of the variables that is set, and its key."""
    for name in variables:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{name} holds a character that no key has. Set it again.")
            return name, key
    return None, ""
