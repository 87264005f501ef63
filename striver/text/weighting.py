"""How much a term counts: the one IDF, and the one BM25. Each takes numbers or arrays."""

from typing import Any

import numpy as np

from striver.core.kernels import formula

K1 = 1.2
B = 0.75

_LOG_COUNTS = (1 + np.log(np.maximum(np.arange(64), 1))).astype(np.float32)


@formula
def idf(frequency: Any, documents: int) -> Any:
    """ln(1 + (N - df + 0.5) / (df + 0.5)), as in Lucene: never negative."""
    return np.log((documents + 1.0) / np.add(frequency, 0.5))


def damping(length: Any, mean: float) -> Any:
    """BM25's k1 (1 - b + b length / mean length)."""
    return np.asarray(K1 * (1 - B + B * length / mean), np.float32)


@formula
def saturation(count: Any, damping: Any) -> Any:
    """BM25's tf / (tf + damping), which lies in 0..1."""
    return count / (count + damping)


@formula
def log_count(count: int) -> np.float32:
    """SMART's 1 + ln tf, for one count."""
    return _LOG_COUNTS[count] if count < len(_LOG_COUNTS) else np.float32(1 + np.log(count))
