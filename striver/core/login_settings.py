"""The `[login]` table."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, IPvAnyNetwork, model_validator

# Gunicorn drops a header with an underscore, which could pass for one with a hyphen.
_Header = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")]


class LoginSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    required: bool = False
    """Whether a searcher must be known."""
    url: Annotated[str, Field(pattern=r"^(https?://|/)\S*$")] | None = None
    """The page where a visitor gets a token."""
    user_header: _Header | None = None
    groups_header: _Header | None = None
    group_separator: Annotated[str, Field(min_length=1)] = ","
    proxy_addresses: tuple[IPvAnyNetwork, ...] = ()
    """Whose headers are believed."""

    @model_validator(mode="after")
    def _names_the_proxy(self) -> Self:
        if (self.groups_header or self.proxy_addresses) and not self.user_header:
            raise ValueError("set `user_header` to the header in which the proxy names the user")
        if self.user_header and not self.proxy_addresses:
            raise ValueError(
                'list where the login proxy connects from, as in proxy_addresses = ["127.0.0.1"]'
            )
        if any(network.prefixlen == 0 for network in self.proxy_addresses):
            raise ValueError("`proxy_addresses` would let anyone name any user; list the proxy's")
        return self
