"""The path at which 0.1 documented these names."""

from wordflip.core.text import Edit, Edits, Word, deletion, render, with_edit

__all__ = ["Edit", "Edits", "Word", "deletion", "render", "with_edit"]
