"""Candidates to the snapshot that is both ranked and logged."""

import random
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from striver.core.arrays import NamedRows
from striver.core.kernels import (
    Bytes,
    Float32s,
    Float64s,
    Int16s,
    Int64s,
    Table,
    UInt32s,
    formula,
    int64,
    kernel,
)
from striver.core.records import MEASURE_SCALE, Integers, Snapshot

UNLISTED_SAMPLE = 20
_LIMIT = int(np.iinfo(np.int16).max)


def take_snapshot(
    keys: list[str], ranks: NamedRows, scores: NamedRows, signals: NamedRows
) -> Snapshot:
    """Standardise each backend's scores within the query, and round all measures."""
    measures = _round_measures(ranks.table, scores.table, signals.table)
    return Snapshot(
        keys, ranks.names, ranks.table, _score_names(ranks.names) + signals.names, measures
    )


@lru_cache(maxsize=64)
def _score_names(backends: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"score_{name}" for name in backends)


@kernel
def _round_measures(
    ranks: Table[Bytes], scores: Table[Float32s], signals: Table[Float32s]
) -> Table[Int16s]:
    count = ranks.shape[1]
    measures = np.empty((len(scores) + len(signals), count), np.int16)
    for row in range(len(scores) * (count > 0)):
        known = _completed(scores[row], ranks[row])
        mean = squares = 0.0
        for score in known:
            mean += score
        mean /= count
        for score in known:
            squares += (score - mean) ** 2
        scale = 1 / max(np.sqrt(squares / count), 1e-6)
        for at in range(count):
            measures[row, at] = _rounded((known[at] - mean) * scale)
    for row in range(len(signals)):
        for at in range(count):
            measures[len(scores) + row, at] = _rounded(signals[row, at])
    return measures


@formula
def _rounded(measure: float) -> float:
    whole: float = np.rint(measure * MEASURE_SCALE)
    return min(max(whole, -_LIMIT), _LIMIT)


@formula
def _completed(scores: Float32s, ranks: Bytes) -> Float64s:
    """One backend's score for every candidate."""
    is_unscored = False
    for at in range(len(scores)):
        is_unscored |= np.isnan(scores[at]) and ranks[at] > 0
    known, lowest, highest = np.empty(len(scores)), np.inf, -np.inf
    for at in range(len(scores)):
        # An engine that gives no scores still gives an order.
        known[at] = (ranks[at] > 0) / np.log2(2.0 + ranks[at]) if is_unscored else scores[at]
        if not np.isnan(known[at]):
            lowest, highest = min(lowest, known[at]), max(highest, known[at])
    # What a backend did not return lies below all that it did.
    floor = lowest - ((highest - lowest) / 4 if highest > lowest else 1) if lowest < np.inf else 0
    for at in range(len(scores)):
        known[at] = floor if np.isnan(known[at]) else known[at]
    return known


def select(
    snapshot: Snapshot, rows: Sequence[int] | Integers, rate: float | None = None
) -> Snapshot:
    """The snapshot of these candidates, in this order, with another `unlisted_rate` if given."""
    columns, keys = np.asarray(rows, np.intp), snapshot.keys
    return Snapshot(
        [keys[row] for row in columns.tolist()],
        snapshot.backends,
        snapshot.ranks.take(columns, axis=1),
        snapshot.names,
        snapshot.measures.take(columns, axis=1),
        snapshot.unlisted_rate if rate is None else rate,
    )


def for_log(snapshot: Snapshot, listed: Sequence[int] | Integers, rng: random.Random) -> Snapshot:
    """The listed candidates in their order, then a random sample of the others."""
    lots = np.frombuffer(rng.randbytes(4 * UNLISTED_SAMPLE), np.uint32)
    rows, others = _with_sample(np.asarray(listed, np.int64), len(snapshot.keys), lots)
    return select(snapshot, rows, (len(rows) - len(listed)) / others if others else 1.0)


@kernel
def _with_sample(listed: Int64s, candidates: int, lots: UInt32s) -> tuple[Int64s, int]:
    """The listed rows and another for each lot, by Fisher and Yates; and how many others exist."""
    is_listed, rows = np.zeros(candidates, np.bool_), np.empty(len(listed) + candidates, np.int64)
    for at in range(len(listed)):
        is_listed[listed[at]], rows[at] = True, listed[at]
    others, size = rows[len(listed) :], 0
    for row in range(candidates):
        others[size] = row
        size += not is_listed[row]
    for at in range(min(len(lots), size)):
        drawn = at + int64(lots[at]) % (size - at)
        others[at], others[drawn] = others[drawn], others[at]
    return rows[: len(listed) + min(len(lots), size)], size
