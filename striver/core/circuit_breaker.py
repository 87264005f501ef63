"""Keeps a failing service from slowing every search."""

import time
from collections.abc import Callable


class CircuitBreaker:
    """Opens after `tolerated` failures in a row, for `first` seconds and then twice as long each
    time, up to `longest`. After each pause, one trial request decides whether it closes."""

    def __init__(
        self,
        tolerated: int,
        first: float,
        longest: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._tolerated, self._first, self._longest, self._clock = tolerated, first, longest, clock
        self._failures = 0
        self._pause = self._until = 0.0
        self.cause = ""

    @property
    def is_closed(self) -> bool:
        """Whether requests pass freely."""
        return not self._pause

    def admits(self, seconds: float) -> bool:
        """Whether to send a request that may take this long."""
        if self.is_closed:
            return True
        now = self._clock()
        if now < self._until:
            return False
        self._until, self._failures = now + seconds, self._tolerated - 1
        return True

    def succeeded(self) -> None:
        self._failures, self._pause = 0, 0.0

    def failed(self, cause: str, retry_after: float = 0.0) -> float:
        """Count a failure; the length of the pause that it starts, or 0."""
        if self._failures >= self._tolerated:
            return 0.0  # A request from before the pause began.
        self._failures = self._tolerated if retry_after else self._failures + 1
        if self._failures < self._tolerated:
            return 0.0
        self._pause = min(max(2 * self._pause, self._first, retry_after), self._longest)
        self._until, self.cause = self._clock() + self._pause, cause
        return self._pause
