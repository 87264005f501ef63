"""`striver mcp`."""

from importlib.util import find_spec

import click

from striver.cli.sites import SEARCH_PATIENCE, open_site
from striver.core.errors import StriverError
from striver.core.principals import principals_of
from striver.core.tokens import is_token, named_user, read_token

_NO_SDK = (
    "This needs the `mcp` SDK, version 2. Install Striver with its `mcp` extra: in the clone, "
    'run `pip install ".[mcp]"`.'
)


@click.command()
@click.option("--user", help="Act as this user. Without it, only what is open to all is found.")
@click.option("--group", "groups", multiple=True, help="Act as a member; repeat it.")
@click.option(
    "--token",
    envvar="STRIVER_TOKEN",
    help="Act as this token's user until it expires. Default: $STRIVER_TOKEN, which is safer.",
)
def mcp(user: str | None, groups: tuple[str, ...], token: str | None) -> None:
    """Let an agent search and read, by MCP over standard input and output."""
    if token is not None and (user is not None or groups):
        raise click.UsageError("Give either a token ($STRIVER_TOKEN too), or --user and --group.")
    if token is not None and not is_token(token := token.strip()):
        raise StriverError("That is no user's token. Make one with `striver token --user NAME`.")
    if not (find_spec("mcp") and find_spec("mcp_types")):
        raise StriverError(_NO_SDK)
    site = open_site(patience=SEARCH_PATIENCE)
    if site.settings.login.required and token is None and user is None:
        raise StriverError("This site requires a login. Give --user NAME, or set STRIVER_TOKEN.")

    def principals() -> tuple[str, ...]:
        if token:
            return read_token(site.secrets.token, token).principals
        return principals_of(None, groups) if user is None else named_user(user, groups).principals

    principals()  # Wrong credentials stop the command, where the operator sees it.
    from striver.agents.mcp_server import serve_tools
    from striver.agents.tools import SiteTools

    serve_tools(SiteTools(site, principals), site.settings)
