"""Has whole sentences rewritten, by a model, a server, a function or a file, and pays once."""
