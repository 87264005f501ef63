"""Finds values by an operator's regular expression, within bounds on its time and memory."""

import math
import time
from itertools import islice

import regex

from striver.core.errors import StriverError
from striver.mining.extract.spans import LabelledSpan

_LONGEST = 2000
_MOST_MATCHES = 1000
_MOST_REPEATS = 50_000  # Compiling writes each required repeat out, at 300 bytes.
_SECONDS, _SECONDS_A_CHARACTER = 1.0, 5e-6
_COUNT = regex.compile(r"([\w\].]?)\{\s*(\d[\d\s]*)")


class ValuePattern:
    """A match's first group is the value; without a group, all of the match is."""

    def __init__(self, pattern: str, label: str) -> None:
        self._label = label
        if len(pattern) > _LONGEST or _repeats(pattern) > _MOST_REPEATS:
            raise self._error("is too large. Shorten it, or lower the counts in its { }")
        try:
            self._compiled = regex.compile(pattern, regex.MULTILINE)
        except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
            raise self._error(f"is not a regular expression: {error}") from error
        self._allowed = _SECONDS

    def find(self, text: str) -> list[LabelledSpan]:
        """Time is allowed by the text read so far, so a slow pattern fails early."""
        allowed = min(self._allowed, _SECONDS) + len(text) * _SECONDS_A_CHARACTER
        started = time.thread_time()
        try:
            # The module's clock counts all threads, so it only ends what the budget would refuse.
            matches = self._compiled.finditer(text, timeout=2 * _SECONDS + allowed, concurrent=True)
            places = (it.span(_value_group(it)) for it in matches)
            spans = (LabelledSpan(a, b, self._label) for a, b in places if text[a:b].strip())
            found = list(islice(spans, _MOST_MATCHES))
            self._allowed = allowed - (time.thread_time() - started)
        except (TimeoutError, MemoryError):
            self._allowed = -1
        if self._allowed < 0:
            raise self._error(
                "takes too long. Avoid a repeat within a repeat, as in (a+)+, and .* at its start"
            )
        return found

    def _error(self, problem: str) -> StriverError:
        return StriverError(f"The pattern for `{self._label}` {problem}.")


def _value_group(match: "regex.Match[str]") -> int:
    """The first that took part, so that each side of a `|` may have its own."""
    taking_part = (at for at, it in enumerate(match.groups(), 1) if it is not None)
    return next(taking_part, 1 if match.groups() else 0)


def _repeats(pattern: str) -> int:
    """A bound on them: the counts of groups may multiply, and those of characters add up."""
    counts = [(one, max(int("".join(it.split())), 1)) for one, it in _COUNT.findall(pattern)]
    of_groups = math.prod(count for one, count in counts if not one)
    return of_groups * (1 + sum(count for one, count in counts if one))
