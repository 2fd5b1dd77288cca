"""Sends JSON requests to a server, and turns each way of failing into the right error."""

import json
import logging
import math
import re
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from wordflip.core import __version__
from wordflip.core.errors import InputError, RetryLater, RunStopped, describe
from wordflip.core.options import Transport
from wordflip.victims.base import Refused, ServerFault, TooLarge
from wordflip.victims.http.address import DEFAULT_VARIABLE, Address, find_key
from wordflip.victims.http.redaction import Redactor
from wordflip.victims.pacing import PacedCaller
from wordflip.victims.rows import BadOutput

LARGEST_REPLY = 10_000_000
"""In bytes: ample for a full batch over thousands of classes."""

_MAY_PASS = (408, 409, 425, 429)
_OWN_FAULT = (424, 500)  # TEI gives 424 when its model fails
_BATCH_LIMIT = re.compile(r"batch.size must be <= (\d+)|maximum allowed batch size (\d+)")
"""How Triton and TEI state their largest batch."""
_LOG_PROBABILITIES = re.compile(r"log.?prob", re.IGNORECASE)
_OTHER_HEADER = (
    "If the server reads keys from a header of its own, name it with --api-key-header: x-api-key "
    "for Anthropic, api-key for Azure."
)


class NotFound(InputError):
    """The server has no such address or model."""


class NotJson(BadOutput):
    """The server's reply is not JSON. It may still be an answer in plain text."""


class Client:
    """A thread-safe HTTP client. It follows no redirect, so a key goes to one host only."""

    def __init__(self, address: Address, transport: Transport, secrets: Sequence[str] = ()) -> None:
        """Open a client. `secrets` are those that the requests' bodies hold."""
        self.address = address
        self._transport = transport
        self._variable, key = self._find_key()
        # Uncompressed, so that the limit on a reply's size is also one on memory.
        headers = {"User-Agent": f"wordflip/{__version__}", "Accept-Encoding": "identity"}
        if key and transport.api_key_header:
            if not re.fullmatch(r"[\w-]+", transport.api_key_header, re.ASCII):
                raise InputError("--api-key-header takes only a header's name, as in x-api-key.")
            headers[transport.api_key_header] = key
        elif key:
            headers["Authorization"] = f"Bearer {key}"
        user = address.login[0] if address.login else ""
        self._redactor = Redactor([key, *address.secrets, *secrets], [user, address.query])
        logging.getLogger("httpx").addFilter(self._redactor)
        self.exposed = bool(key or address.login) and not address.private
        self._http = httpx.Client(
            headers=headers,
            auth=address.login,
            timeout=transport.timeout,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=256),
            trust_env=not address.local,  # a proxy cannot reach this machine's loopback
        )

    def look_up(self, url: str) -> dict[str, Any]:
        """Fetch metadata, if the server offers any. No text is sent, so nothing is counted."""
        try:
            found = PacedCaller(self._transport).call(lambda: self.request("GET", url))
            return found if isinstance(found, dict) else {}
        except (NotFound, Refused, BadOutput):
            return {}
        except (RetryLater, RuntimeError) as error:
            # Going on without it could give the classes another order than last time.
            raise RunStopped(f"{error}. Run the same command again once it is up.") from None

    def quote(self, value: object) -> str:
        """Quote part of a reply without any secret, since servers may echo what they were sent."""
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return self._redactor.quote(text)

    def close(self) -> None:
        self._http.close()
        logging.getLogger("httpx").removeFilter(self._redactor)

    def request(self, method: str, url: str, body: object = None, fields: str = "") -> Any:
        """Send `body` as JSON, and `fields` in the URL's query. Return the parsed reply."""
        query = "&".join(filter(None, [self.address.query, fields]))
        full = f"{url}?{query}" if query else url
        deadline = time.monotonic() + self._transport.timeout
        try:
            with self._http.stream(method, full, json=body) as reply:
                content = bytearray()
                for chunk in reply.iter_raw():
                    content += chunk
                    if len(content) > LARGEST_REPLY:
                        raise InputError(
                            f"A reply from {url} is over the limit of {LARGEST_REPLY // 10**6} MB. "
                            "Have the server return only the scores, or lower --batch-size."
                        )
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the reply came too slowly")
        except httpx.InvalidURL:
            if fields:
                raise Refused("The text is too long to go in a URL.") from None
            raise InputError(f"{url} is not a valid URL. Check --model.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reason = f"Cannot reach {url}: {self.quote(describe(error))}"
            if _is_tls_fault(error):
                raise InputError(
                    f"{reason}. Check http against https; SSL_CERT_FILE names a private authority."
                ) from None
            raise RetryLater(reason, reached=False) from None
        except httpx.TimeoutException:
            raise RetryLater(f"{url} took over --timeout {self._transport.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise RetryLater(f"{url} broke off: {self.quote(describe(error))}") from None
        text = content.decode(errors="replace")
        if not reply.is_success:
            raise self._fault(url, reply, text)
        try:
            parsed = json.loads(text)
            return self._redactor.cleaned(parsed) if self._redactor.finds_any(text) else parsed
        except (ValueError, RecursionError):
            message = f"Expected JSON from {url}, but got '{self.quote(text)}'. Check the URL."
            raise NotJson(message, self._redactor.cleaned(text)) from None

    def _find_key(self) -> tuple[str | None, str]:
        return find_key(self.address, self._transport.api_key_env)

    def _fault(self, url: str, reply: httpx.Response, text: str) -> Exception:
        status = reply.status_code
        said = f"{url} answered {status}"
        if status == 401:  # the body is left out: it may quote part of the key
            if self._variable is not None:
                return InputError(
                    f"{said}: it refused the key in {self._variable}. Check it. {_OTHER_HEADER}"
                )
            if self.address.login:
                return InputError(f"{said}: it refused the user and password in the URL.")
            default = "is read" if self.address.private else "is sent only over https"
            return InputError(
                f"{said}: it wants a valid key. Name the variable that holds it with "
                f"--api-key-env. Without that, {DEFAULT_VARIABLE} {default}."
            )
        said += f" ({self.quote(text)})" if text.strip() else ""
        if status in (400, 403, 422) and _LOG_PROBABILITIES.search(text):
            said += ". If it gives no log-probabilities, pass --labels-only"
        elif status == 403:
            key = f"the key in {self._variable}" if self._variable else "a request with no key"
            said += f" to {key}. If it wants another key, name its variable with --api-key-env"
            said += f". {_OTHER_HEADER}".removesuffix(".") if self._variable else ""
        if status == 403:
            return InputError(f"{said}.")
        if status == 402 or (status == 429 and "insufficient_quota" in text):
            return RunStopped(f"{said}. Add credit to the account, and run the same command again.")
        if status in (404, 405, 410, 501) or status < 400:
            return NotFound(
                f"{said}. Check the address and model name, and that the server speaks the "
                f"'{self.address.format}' format (see docs/servers.md). No redirect is followed."
            )
        if status in _OWN_FAULT:
            return ServerFault(said, after=_retry_after(reply.headers))
        if status in _MAY_PASS or status > 500:
            return RetryLater(said, after=_retry_after(reply.headers))
        if limit := _BATCH_LIMIT.search(text):
            return TooLarge(said, int(limit[1] or limit[2]))
        return TooLarge(said) if status == 413 else Refused(said, text)


def _is_tls_fault(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error is not None and not isinstance(error, ssl.SSLEOFError)


def _retry_after(headers: httpx.Headers) -> float | None:
    """Return the wait in seconds, from a header in milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
