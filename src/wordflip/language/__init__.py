"""Words, sentences and repairs, with one folder for each language's own rules and data."""
