"""Edits that people make every day, one family to a source."""
