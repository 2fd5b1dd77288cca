"""Puts off Ctrl-C and SIGTERM until a loop is at a point where it can stop cleanly."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def signals_put_off() -> Iterator[Callable[[], None]]:
    """Gives a function that lets a waiting signal take effect. A second signal does not wait."""
    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    waiting: list[int] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def note(number: int, _: FrameType | None) -> None:
        waiting.append(number)
        restore()

    def let_in() -> None:
        if waiting:
            signal.raise_signal(waiting.pop())

    for number in handlers:
        signal.signal(number, note)
    try:
        yield let_in
    finally:
        restore()
    let_in()
