"""The path at which 0.1 documented these names."""

from wordflip.core.errors import InputError, RetryLater, RunStopped, WordflipError

__all__ = ["InputError", "RetryLater", "RunStopped", "WordflipError"]
