"""Makes a writer from a `--rewriter` value."""

import os
from dataclasses import replace
from pathlib import Path

from wordflip.core.errors import InputError
from wordflip.core.options import Transport
from wordflip.core.plugins import is_reference, load_reference, reference_digest
from wordflip.rewriting.base import Writer
from wordflip.rewriting.local import LocalWriter
from wordflip.rewriting.own import FileWriter, FunctionWriter
from wordflip.victims.http.address import Address, is_server, parse_address

DEFAULT = "default"
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_FORMS = "a model's Hub id or folder, openai:MODEL@URL, file.py:name, or a file of pairs"
_FILES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".txt", ".gz")


def load_writer(spec: object, device: str | None, transport: Transport) -> Writer:
    if spec is None or (isinstance(spec, str) and spec in (DEFAULT, DEFAULT_MODEL)):
        return LocalWriter(DEFAULT_MODEL, device, english_only=True)
    if not isinstance(spec, str):
        return FunctionWriter(spec, getattr(spec, "__qualname__", type(spec).__qualname__))
    if is_server(spec):
        from wordflip.rewriting.chat import ChatWriter

        return ChatWriter(_address(spec), transport)
    if is_reference(spec):
        return FunctionWriter(load_reference(spec), spec, reference_digest(spec))
    if os.path.isfile(path := os.path.expanduser(spec)):  # noqa: PTH111, PTH113 (they never raise)
        return FileWriter(Path(path))
    if not spec.strip() or ":" in os.path.splitdrive(spec)[1]:
        # Not echoed: it may be a mistyped URL with a password in it.
        raise InputError(f"Cannot tell what kind of rewriter --rewriter is. Give {_FORMS}.")
    if spec.lower().endswith(_FILES):
        raise InputError(f"There is no file {spec}. Check the path after --rewriter.")
    return LocalWriter(spec, device)


def public_name(spec: str) -> str:
    """Return a `--rewriter` value that is safe to print or store, without a URL's credentials."""
    return _address(spec).name if is_server(spec) else spec


def _address(spec: str) -> Address:
    advice = "Give --rewriter a chat server as openai:MODEL@http://HOST:PORT/v1."
    try:
        address = parse_address(spec)
    except InputError:
        raise InputError(f"The rewriter's address is not valid. {advice}") from None
    if address.format not in ("json", "openai"):
        raise InputError(f"A '{address.format}' server writes no rewrites. {advice}")
    return replace(address, format="openai")
