"""One JSON request to a server, and what each way of failing means for the run."""

import json
import math
import re
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

import httpx

from wordflip.core import __version__
from wordflip.core.errors import InputError, RetryLater, RunStopped, describe
from wordflip.core.options import Transport
from wordflip.victims.base import ServerFault
from wordflip.victims.forms import Refused, TooLarge
from wordflip.victims.http.address import Address
from wordflip.victims.http.keys import DEFAULT_VARIABLE, find_key
from wordflip.victims.pacing import PacedCaller
from wordflip.victims.rows import BadOutput

LARGEST_REPLY = 10_000_000
"""In bytes: ample for a full batch over thousands of classes."""

_MAY_PASS = (408, 409, 425, 429)
_OWN_FAULT = (424, 500)  # TEI gives 424 when its model fails
_BATCH_LIMIT = re.compile(r"batch.size must be <= (\d+)|maximum allowed batch size (\d+)")
"""As Triton and TEI state it."""
_LOG_PROBABILITIES = re.compile(r"log.?prob", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")


class NotFound(InputError):
    pass


class Client:
    """Safe to share between threads. Follows no redirect, so a key goes to one host only."""

    def __init__(self, address: Address, transport: Transport) -> None:
        self.address = address
        self._transport = transport
        self._variable, key = find_key(address, transport.api_key_env)
        self._key_ends = [key[:8], key[-4:]] if len(key) >= 12 else []
        # Uncompressed, so that the limit on a reply's size is also one on memory.
        headers = {"User-Agent": f"wordflip/{__version__}", "Accept-Encoding": "identity"}
        if key and transport.api_key_header:
            if not re.fullmatch(r"[\w-]+", transport.api_key_header, re.ASCII):
                raise InputError("--api-key-header takes only a header's name, as in x-api-key.")
            headers[transport.api_key_header] = key
        elif key:
            headers["Authorization"] = f"Bearer {key}"
        self._secrets = sorted(filter(None, [key, *address.secrets]), key=len, reverse=True)
        local, secure = _LOOPBACK.fullmatch(address.host), address.url.startswith("https://")
        self.exposed = bool(key or address.login) and not local and not secure
        self._http = httpx.Client(
            headers=headers,
            auth=address.login,
            timeout=transport.timeout,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=256),
            trust_env=not local,  # a proxy cannot reach this machine's loopback
        )

    def post(self, url: str, body: object, in_query: bool = False) -> Any:
        if in_query and isinstance(body, dict):
            return self._request("POST", url, None, urlencode(body))
        return self._request("POST", url, body)

    def look_up(self, url: str) -> Any:
        """Metadata, or None if the server offers none. No text is sent, so nothing is counted."""
        try:
            return PacedCaller(self._transport).call(lambda: self._request("GET", url, None))
        except (NotFound, Refused, BadOutput):
            return None
        except (RetryLater, RuntimeError) as error:
            # Going on without it could give the classes another order than last time.
            raise RunStopped(f"{error}. Run the same command again once it is up.") from None

    def quote(self, value: object) -> str:
        """Part of a reply, fit for a message: servers may echo what they were sent."""
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for secret in self._secrets:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}", "***", text[:10_000])
        words = text[:10_000].split()  # some servers quote a key with its middle starred out
        return " ".join("***" if any(e in w for e in self._key_ends) else w for w in words)[:300]

    def close(self) -> None:
        self._http.close()

    def _request(self, method: str, url: str, body: object, fields: str = "") -> Any:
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
            return json.loads(text)
        except (ValueError, RecursionError):
            raise BadOutput(
                f"Expected JSON from {url}, but got '{self.quote(text)}'. Check the URL."
            ) from None

    def _fault(self, url: str, reply: httpx.Response, text: str) -> Exception:
        status = reply.status_code
        said = f"{url} answered {status}"
        if status == 401:  # the body is left out: it may quote part of the key
            if self._variable is not None:
                return InputError(f"{said}: it refused the key in {self._variable}. Check the key.")
            return InputError(
                f"{said}: it wants a valid key. Put one in {DEFAULT_VARIABLE}, or name the "
                "variable that holds it with --api-key-env."
            )
        said += f" ({self.quote(text)})" if text.strip() else ""
        if status in (400, 403, 422) and _LOG_PROBABILITIES.search(text):
            said += ". If it gives no log-probabilities, pass --labels-only"
        elif status == 403:
            key = f"the key in {self._variable}" if self._variable else "a request with no key"
            said += f" to {key}. If it wants another key, name its variable with --api-key-env"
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
    """In seconds, from milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
