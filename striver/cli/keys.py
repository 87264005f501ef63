"""`striver key`."""

import time

import click

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import open_site
from striver.core.principals import ROLES, Role
from striver.core.times import moment


@click.group()
def key() -> None:
    """Create, list or revoke the keys of programs."""


@key.command()
@click.argument("name")
@click.option(
    "--role", "roles", type=click.Choice(ROLES), multiple=True, required=True, help="Repeatable."
)
def create(name: str, roles: tuple[Role, ...]) -> None:
    """Print a new key. It cannot be shown again."""
    click.echo(open_site().store.api_keys.create(name, roles, time.time()))


@key.command(name="list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys' names and roles."""
    keys = open_site().store.api_keys.all()
    if as_json:
        print_json({"keys": keys})
    else:
        rows = [[each.name, ", ".join(each.roles), moment(each.created)] for each in keys]
        print_table(["name", "roles", "created"], rows)


@key.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a key, at once on every server."""
    open_site().store.api_keys.revoke(name)
    click.echo(f"Revoked {name}.")
