"""Sources of candidates: which sites may change, and into what."""
