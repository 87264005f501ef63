"""A site's secrets, and what they sign."""

import hashlib
import hmac
import os
import secrets
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import orjson

from striver.core.decoding import read_text
from striver.core.errors import StriverError

FILE_NAME = "secrets.toml"
_USER_MARK = "user:"
_NAMES = ("operator", "signing")
_SHORTEST = {"operator": 16, "signing": 16, "token": 32}  # The last by RFC 7518, section 3.2.


@dataclass(frozen=True)
class Secrets:
    """`operator` opens the operator's pages. `signing` never leaves the server.

    `token` signs searchers' tokens, here and in the site's own backend.
    """

    operator: str = field(repr=False)
    signing: str = field(repr=False)
    token: str = field(repr=False)

    def sign(self, purpose: str, *parts: object) -> str:
        """A signature that holds only for this purpose and these parts."""
        signer = self._keyed.copy()
        signer.update(orjson.dumps([purpose, *parts]))
        return signer.hexdigest()

    @cached_property
    def _keyed(self) -> hashlib.blake2s:
        key = hashlib.blake2s(self.signing.encode()).digest()
        return hashlib.blake2s(key=key, digest_size=12)

    def pseudonym(self, visitor: str) -> str:
        """The visitor's name in the log, which cannot be traced back without the secret."""
        return self.sign("visitor", visitor)

    def user_pseudonym(self, user: str) -> str:
        """A signed-in user's name in the log, which no anonymous visitor can take."""
        return _USER_MARK + self.sign("user", user)


def is_user_pseudonym(visitor: str) -> bool:
    return visitor.startswith(_USER_MARK)


def same(given: str, expected: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def make_secrets(folder: Path) -> None:
    """Write new random secrets that only this user can read, unless there are some."""
    file = folder / FILE_NAME
    if not file.exists():
        file.touch(mode=0o600)
        lines = [f'{name} = "{secrets.token_hex(20)}"\n' for name in _NAMES]
        file.write_text("# Keep this file private.\n" + "".join(lines))


def read_secrets(folder: Path) -> Secrets:
    """Each from its variable, such as STRIVER_SIGNING_SECRET, else from the site's file.

    The token secret, unless it is given, follows from the signing secret without revealing it.
    """
    file = folder / FILE_NAME
    try:
        stored = tomllib.loads(read_text(file)) if file.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise StriverError(f"{file} is not valid TOML: {error}.") from error
    found: dict[str, str] = {}
    for name, shortest in _SHORTEST.items():
        variable = f"STRIVER_{name.upper()}_SECRET"
        found[name] = str(os.environ.get(variable) or stored.get(name, ""))
        if name == "token" and not found[name]:
            found[name] = hmac.digest(found["signing"].encode(), b"token", "sha256").hex()
        if len(found[name]) < shortest:
            raise StriverError(
                f"The {name} secret is missing or shorter than {shortest} characters. Set it in "
                f"{file} or in {variable}; `striver init` makes the file where there is none."
            )
    return Secrets(**found)
