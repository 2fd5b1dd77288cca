"""Keeps the model libraries' reports and progress bars out of our output."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub.utils import logging as hub_logging
from transformers.utils import logging


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back the library's reports, and leave its settings as the user had them."""
    level, hub_level = logging.get_verbosity(), hub_logging.get_verbosity()
    hub_logging.set_verbosity(logging.CRITICAL)
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(level)
        hub_logging.set_verbosity(hub_level)
        logging.set_tqdm_hook(hook)
