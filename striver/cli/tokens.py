"""`striver token`."""

import time

import click

from striver.cli.sites import open_site
from striver.core.tokens import make_token, named_user

_MOST_HOURS = 10 * 366 * 24


@click.command()
@click.option("--user", help="The searcher's name, as access lists write it.")
@click.option("--group", "groups", multiple=True, help="One of their groups; repeat it.")
@click.option("--hours", default=24.0, show_default=True, help="How long the token lasts.")
@click.option("--secret", is_flag=True, help="Print the secret with which to sign tokens instead.")
def token(user: str | None, groups: tuple[str, ...], hours: float, secret: bool) -> None:
    """Print a signed token that lets someone search as this user."""
    if secret == (user is not None) or (secret and groups):
        raise click.UsageError("Give either --user NAME, with any --group, or --secret.")
    if not 0 < hours <= _MOST_HOURS:
        raise click.BadParameter("give more than 0, and at most ten years.", param_hint="--hours")
    signing = open_site().secrets.token
    if user is None:
        click.echo(signing)
    else:
        click.echo(make_token(signing, named_user(user, groups), time.time() + hours * 3600))
