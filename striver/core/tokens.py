"""Tokens that name a searcher: JSON Web Tokens (RFC 7519), signed by HS256."""

from collections.abc import Iterable
from dataclasses import dataclass

from striver.core.errors import BadCredentials, StriverError
from striver.core.principals import principal, principals_of

_ALGORITHM = "HS256"
_LATEST_EXPIRY = 10**11  # In the year 5138; as milliseconds, in 1973.


@dataclass(frozen=True, slots=True)
class NamedUser:
    name: str
    principals: tuple[str, ...]
    """Their name and their groups."""


def named_user(name: str, groups: Iterable[str] = ()) -> NamedUser:
    if not principal(name):
        raise StriverError("The user's name is empty.")
    return NamedUser(principal(name), principals_of(name, groups))


def is_token(text: str) -> bool:
    """Whether it has a token's form: three parts, of which the first is a JSON object."""
    return text.startswith("ey") and text.count(".") == 2


def make_token(secret: str, user: NamedUser, expires: float) -> str:
    import jwt

    groups = [name for name in user.principals if name != user.name]
    claims = {"sub": user.name, "groups": groups, "exp": int(expires)}
    return jwt.encode(claims, secret, _ALGORITHM)


def read_token(secret: str, token: str) -> NamedUser:
    """The user, if the token is signed with this secret and has not expired."""
    import jwt

    try:
        # `iat` grants nothing, and checking it would refuse a backend whose clock is ahead.
        options: jwt.types.Options = {"require": ["sub", "exp"], "verify_iat": False}
        claims = jwt.decode(token, secret, [_ALGORITHM], options)
        if int(claims["exp"]) > _LATEST_EXPIRY:
            raise StriverError("`exp` must be in seconds, not milliseconds.")
        groups = claims.get("groups", [])
        if not (isinstance(groups, list) and all(isinstance(name, str) for name in groups)):
            raise StriverError("`groups` must be a list of strings.")
        return named_user(claims["sub"], groups)
    except jwt.ExpiredSignatureError:
        raise BadCredentials("The token has expired. Get a new one.") from None
    except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
        raise BadCredentials(
            f"The token is not signed by {_ALGORITHM} with this site's token secret."
        ) from None
    except (jwt.InvalidTokenError, ValueError) as error:
        raise BadCredentials(f"The token is not valid. {str(error).rstrip('.')}.") from None
