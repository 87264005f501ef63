"""`striver related`."""

import click

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import SEARCH_PATIENCE, group_option, open_site, user_option
from striver.serving.related import SIZE


@click.command()
@click.argument("key")
@click.option("--size", default=SIZE, show_default=True, help="The most documents to list.")
@user_option
@group_option
@json_option
def related(key: str, size: int, user: str | None, groups: tuple[str, ...], as_json: bool) -> None:
    """List the documents that go with the one that has this KEY, URL or id."""
    found = open_site(patience=SEARCH_PATIENCE).related(key, size=size, user=user, groups=groups)
    if as_json:
        print_json({"results": found})
    elif found:
        print_table(["title", "key", "reason"], [(it.title, it.key, it.reason) for it in found])
    else:
        click.echo("No document goes with this one yet.")
