"""Keys that programs send. Only their hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass

import orjson
import sqlalchemy as sql

from striver.core.errors import StriverError
from striver.core.principals import ROLES, Role
from striver.store.database import Database
from striver.store.schema import api_keys

_PREFIX = "striver_key_"
_NAME = re.compile(r"\w[\w.@-]{0,59}")
_KEYS = sql.select(api_keys.c.name, api_keys.c.roles, api_keys.c.created)
_BY_HASH = sql.select(api_keys.c.name, api_keys.c.roles.cast(sql.Text), api_keys.c.created).where(
    api_keys.c.hash == sql.bindparam("hash")
)


@dataclass(frozen=True, slots=True)
class ApiKey:
    name: str
    roles: list[Role]
    created: float


def is_api_key(text: str) -> bool:
    return text.startswith(_PREFIX)


class ApiKeys:
    """Nothing is cached, so a revoked key is refused at once on every node."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, roles: Iterable[Role], now: float) -> str:
        """Store a new key's hash, and return the key."""
        if not _NAME.fullmatch(name):
            raise StriverError("Name the key with up to 60 letters, digits and . _ - @.")
        if not (roles := set(roles)) or not roles.issubset(ROLES):
            raise StriverError(f"Give the key one or more of the roles {', '.join(ROLES)}.")
        key = _PREFIX + secrets.token_hex(24)
        row = {"name": name, "hash": _hash(key), "roles": sorted(roles), "created": now}
        with self._database.writing() as connection:
            if connection.execute(_KEYS.filter_by(name=name)).first():
                raise StriverError(f"A key is named {name!r}. Revoke it, or choose another name.")
            connection.execute(api_keys.insert().values(row))
        return key

    def all(self) -> list[ApiKey]:
        with self._database.reading() as connection:
            return [ApiKey(*row) for row in connection.execute(_KEYS.order_by("name"))]

    def find(self, key: str) -> ApiKey | None:
        with self._database.quickly() as connection:
            rows = connection.execute(_BY_HASH, {"hash": _hash(key)}).fetchall()
        found = (ApiKey(name, orjson.loads(roles), created) for name, roles, created in rows)
        return next(found, None)

    def revoke(self, name: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(api_keys.delete().filter_by(name=name)).rowcount:
                raise StriverError(f"No key is named {name!r}. `striver key list` has the names.")


def _hash(key: str) -> str:
    """A key is 192 random bits, so unlike a password it needs no salt and no slow hash."""
    return hashlib.sha256(key.encode()).hexdigest()
