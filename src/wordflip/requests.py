"""The path at which 0.1 documented these names."""

from wordflip.core.requests import Problem, Search, Steps, probe, suggest, try_edits

__all__ = ["Problem", "Search", "Steps", "probe", "suggest", "try_edits"]
