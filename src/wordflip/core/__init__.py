"""The vocabulary that every layer shares: texts and edits, requests, goals, results, errors."""

__version__ = "0.1.0"
