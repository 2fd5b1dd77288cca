"""The fast path: shorter ways to a model's scores, each checked against its own forward pass."""
