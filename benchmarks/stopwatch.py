"""The CPU time that a benchmark spends inside some functions."""

import time
from collections.abc import Callable
from typing import Any


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started = time.process_time()
            answer = function(*arguments)
            self.seconds += time.process_time() - started
            return answer

        return call
