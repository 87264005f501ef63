"""The names of users and groups, as access lists, tokens and login proxies write them."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, get_args

from striver.core.errors import StriverError

Role = Literal["search", "relay", "write"]
"""What a program's key allows."""
ROLES: tuple[Role, ...] = get_args(Role)
MAX_GROUPS = 5000


def principal(name: str) -> str:
    """The name as it is compared. Case is kept: in many directories `Ann` is not `ann`."""
    return unicodedata.normalize("NFC", name.strip())


def principals_of(user: str | None, groups: Iterable[str] = ()) -> tuple[str, ...]:
    """A searcher's names, sorted and once each, so that equal rights give equal values."""
    if isinstance(groups, str):
        raise StriverError(f"Give the groups as a list, such as [{groups!r}].")
    names = {principal(name) for name in groups} - {""}
    if len(names) > MAX_GROUPS:
        raise StriverError(f"A user may have at most {MAX_GROUPS:,} groups.")
    return tuple(sorted({*names, principal(user or "")} - {""}))
