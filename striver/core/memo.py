"""What was worked out lately, for as long as its owner lives."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class Memo:
    """Threads may share it. It is emptied when full, which needs no lock.

    Unlike a cached method, it holds no reference to its owner, whose mapped files close at once.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._values: dict[Hashable, Any] = {}

    def emptied(self) -> "Memo":
        """A new one of the same capacity."""
        return Memo(self._capacity)

    def get(
        self, key: Hashable, compute: Callable[[], _Value], size: Callable[[_Value], int]
    ) -> _Value:
        value: _Value | None = self._values.get(key)
        if value is None:
            value = compute()
            if (own := 1 + size(value)) <= self._capacity:
                if self._used + own > self._capacity:
                    self._values, self._used = {}, 0
                self._values[key], self._used = value, self._used + own
        return value
