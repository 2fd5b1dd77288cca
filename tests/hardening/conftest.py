import pytest

import wordflip
from wordflip.hardening import teaching


@pytest.fixture(autouse=True)
def without_the_hf_extra(request, monkeypatch):
    """Only the tests that ask for `encoder` load one."""

    def missing(*_):
        raise wordflip.InputError("Reading their meaning needs the hf extra.")

    if "encoder" not in request.fixturenames:
        monkeypatch.setattr(teaching, "sentence_encoder", missing)


@pytest.fixture
def encoder(monkeypatch):
    monkeypatch.setattr(teaching, "RAREST_WORD", 4.8)
