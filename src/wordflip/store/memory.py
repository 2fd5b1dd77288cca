"""Finds the memory that a learned search left in its run folder."""

from pathlib import Path

from wordflip.core.errors import InputError

MEMORY = "memory.json.gz"


def read_memory(name: str) -> bytes:
    """`name` is a run folder, or the memory file from one."""
    path = Path(name, MEMORY) if Path(name).is_dir() else Path(name)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read a memory at {path}: {error.strerror}. Give --memory the folder of a "
            "finished run of the learned search."
        ) from error
