"""Whether an edited text still says what the original said."""
