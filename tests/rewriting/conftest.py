import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDFLIP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("WORDFLIP_REWRITER_KEY", raising=False)
