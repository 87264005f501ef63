"""Listings, snapshots and models as compact bytes. The schema's revision covers these formats."""

import zlib
from typing import Any

import numpy as np
import orjson
from isal import isal_zlib

from striver.core.records import Listing, Snapshot

_LEVEL = 1  # ISA-L writes the format of zlib, as small and three times as quickly.


def pack(value: object) -> bytes:
    """Plain data or a dataclass, as compressed JSON."""
    return isal_zlib.compress(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), _LEVEL)


def unpack(data: bytes) -> Any:
    return orjson.loads(zlib.decompress(data))


def unpack_listing(data: bytes) -> Listing:
    fields = unpack(data)
    return Listing(**{**fields, "rankers": tuple(fields["rankers"])})


def pack_snapshot(snapshot: Snapshot, listing: Listing) -> bytes:
    """A line of JSON, then the arrays. The listing already has the first keys."""
    unlisted = snapshot.keys[len(listing.keys) :]
    header = orjson.dumps([unlisted, snapshot.backends, snapshot.names, snapshot.unlisted_rate])
    # All low bytes, then all high bytes: the latter are nearly constant and compress away.
    planes = np.ascontiguousarray(snapshot.measures, "<i2").view(np.uint8).reshape(-1, 2).T
    parts = [header, b"\n", snapshot.ranks.tobytes(), planes.tobytes()]
    return isal_zlib.compress(b"".join(parts), _LEVEL)


def unpack_snapshot(data: bytes, listing: Listing) -> Snapshot:
    header, _, body = zlib.decompress(data).partition(b"\n")
    unlisted, backends, names, rate = orjson.loads(header)
    keys = listing.keys + unlisted
    ranks, planes = np.split(np.frombuffer(body, np.uint8), [len(backends) * len(keys)])
    measures = planes.reshape(2, -1).T.copy().view("<i2").reshape(len(names), len(keys))
    return Snapshot(
        keys, tuple(backends), ranks.reshape(len(backends), len(keys)), tuple(names), measures, rate
    )
