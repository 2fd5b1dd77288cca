"""What the adapters of all servers share."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.options import ModelOptions, split_names
from wordflip.core.text import ModelInput
from wordflip.victims.base import Victim, VictimInfo
from wordflip.victims.http.client import Client
from wordflip.victims.rows import BadOutput


class Served(Victim):
    """A subclass sets `info` with `describe`, and makes one `post` in each `score`."""

    def __init__(self, client: Client, options: ModelOptions) -> None:
        self.client = client
        self.options = options
        self.notes: list[str] = []
        if client.exposed:
            self.notes.append(f"The key for {client.address.url} went unencrypted. Use https.")
        try:
            self._extra = json.loads(options.request_fields or "{}")
        except ValueError:
            self._extra = None
        if not isinstance(self._extra, dict):
            raise InputError("""--request-fields must be a JSON object, as in '{"seed": 1}'.""")

    def endpoint(self, ending: str) -> str:
        """The URL given, completed if it names only the server."""
        return self.client.address.url.rstrip("/").removesuffix(ending) + ending

    def describe(self, identity: object = None, **known: Any) -> VictimInfo:
        """`identity` is whatever else is known to bear on the scores."""
        address, options = self.client.address, self.options
        parts = [address.name, address.settings, options.input_name, options.output_name]
        digest = hashlib.sha256(json.dumps([*parts, self._extra, identity]).encode())
        known.setdefault("batch_limit", 32)
        return VictimInfo(
            name=address.name, fingerprint=digest.hexdigest()[:16], remote=True, **known
        )

    def post(self, url: str, body: Mapping[str, Any]) -> Any:
        return self.client.post(url, _merged(body, self._extra))

    def unexpected(self, wanted: str, reply: object, advice: str = "") -> BadOutput:
        advice = advice or "docs/servers.md lists the formats and the prefix for each."
        return BadOutput(
            f"Expected {wanted} from {self.info.name}, but got {self.client.quote(reply)}. {advice}"
        )

    def columns(self, texts: Sequence[ModelInput], names: Sequence[str]) -> dict[str, list[str]]:
        """The texts under their one name, or the halves of pairs under two."""
        rows = [[text] if isinstance(text, str) else list(text) for text in texts]
        if len(names) != len(rows[0]):
            wanted = "one input" if len(rows[0]) == 1 else "two inputs for pairs, as in a,b"
            raise InputError(f"Give --input-name {wanted}. Found: {', '.join(names)}.")
        return {name: [row[at] for row in rows] for at, name in enumerate(names)}

    def input_names(self) -> tuple[str, ...]:
        return split_names(self.options.input_name) if self.options.input_name else ()

    def warnings(self) -> Sequence[str]:
        return list(dict.fromkeys(self.notes))

    def close(self) -> None:
        self.client.close()


def _merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(body)
    for key, value in extra.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merged(merged[key], value)
        else:
            merged[key] = value
    return merged
