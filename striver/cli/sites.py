"""The site that a command works on."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from striver.site import Site

SEARCH_PATIENCE = 1.0
"""The seconds that a search waits for a busy database, before it goes on without."""

origin_option = click.option(
    "--origin",
    type=click.Choice(["real", "simulated"]),
    help="Whose clicks to use. Default: real ones, unless there are only simulated ones.",
)
user_option = click.option("--user", help="Search as this user. A guest finds what is open to all.")
group_option = click.option("--group", "groups", multiple=True, help="Search as a member of it.")


def open_site(**options: float) -> "Site":
    """The site named by --site, closed when the command ends."""
    from striver.site import Site

    context = click.get_current_context()
    return context.with_resource(Site.open(context.obj, **options))
