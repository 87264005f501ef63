"""What an engine said of its fields, kept for a short time."""

import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

SCHEMA_SECONDS = 10

T = TypeVar("T")


class Expiring(Generic[T]):
    """What a coroutine gave within the last SCHEMA_SECONDS. None is not kept."""

    def __init__(self, read: Callable[[], Awaitable[T]]) -> None:
        self._read = read
        self._value: T | None = None
        self._until = 0.0

    async def get(self, anew: bool = False) -> T:
        if anew or self._value is None or time.monotonic() > self._until:
            self._value, self._until = await self._read(), time.monotonic() + SCHEMA_SECONDS
        return self._value
