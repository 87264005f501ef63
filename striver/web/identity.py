"""Who makes the current request, and what they may do. `authentication` finds that out."""

from flask import abort, g

from striver.core.errors import BadCredentials
from striver.core.immutable import immutable
from striver.core.principals import Role


@immutable
class Caller:
    user: str | None = None
    principals: tuple[str, ...] = ()
    roles: frozenset[Role] = frozenset()
    is_known: bool = False
    """Whether they showed anything: a token, a key, the operator's secret or a proxy's word."""

    def may(self, role: Role) -> bool:
        return role in self.roles


_NOBODY = Caller()


def caller() -> Caller:
    found: Caller = g.get("caller", _NOBODY)
    return found


def require(role: Role) -> None:
    """End the request unless the caller has the role: with 401 if unknown, else with 403."""
    if caller().may(role):
        return
    needed = f"a key with the role `{role}`, from `striver key create`"
    if caller().is_known:
        abort(403, f"This needs {needed}.")
    if role == "search":
        raise BadCredentials("This site can be searched only with a login, a token or a key.")
    raise BadCredentials(f"Send {needed}, as `Authorization: Bearer KEY`.")
