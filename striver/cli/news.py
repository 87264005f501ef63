"""`striver news`, `striver rising` and `striver feed`."""

import time

import click

from striver.cli.output import json_option, print_json, print_table, printable
from striver.cli.sites import group_option, open_site, user_option
from striver.core.errors import StriverError
from striver.core.principals import principals_of
from striver.core.times import moment
from striver.serving.news.site_news import NEWS_IS_OFF


@click.group()
def news() -> None:
    """List or clear the new and changed documents."""


@news.command("list")
@user_option
@group_option
@json_option
def list_news(user: str | None, groups: tuple[str, ...], as_json: bool) -> None:
    """List them by topic, as the page "What's new" does."""
    site = open_site()
    view = site.news.view(site.searcher.visible(principals_of(user, groups)))
    if as_json:
        names = ("key", "title", "time", "is_change", "is_first")
        topics = [
            {
                "label": topic.label,
                "documents": [{name: getattr(it, name) for name in names} for it in topic.items],
            }
            for topic in view.topics.values()
        ]
        print_json({"topics": topics})
        return
    if not view.items:
        click.echo("No news yet. Documents that come or change after the first import are news.")
    for topic in view.topics.values():
        click.echo(printable(topic.label))
        for item in topic.items:
            kind = "changed" if item.is_change else "first story" if item.is_first else "new"
            click.echo(printable(f"  {moment(item.time)}  {kind:11}  {item.title}"))


@news.command()
def clear() -> None:
    """Let nothing that has happened so far count as news. Feeds stay."""
    open_site().news.clear()
    click.echo("Cleared the news.")


@click.command()
@click.option("--days", type=int, default=7, show_default=True, help="How many count as recent.")
@json_option
def rising(days: int, as_json: bool) -> None:
    """List the searches that more visitors make than in the weeks before, beyond chance."""
    from striver.reporting.rising import rising_searches

    found = rising_searches(open_site().store.database, "real", time.time(), days)
    if as_json:
        print_json(found)
    elif not found.can_compare:
        click.echo("Too few visitors have searched, lately or before, to compare.")
    elif not found.searches:
        click.echo("No search is rising beyond chance.")
    else:
        rows = [
            (it.query, it.visitors, f"{it.expected:.1f}", "yes" if it.has_results else "no")
            for it in found.searches
        ]
        print_table(["Query", "Visitors", "Expected", "Has results"], rows)


@click.group()
def feed() -> None:
    """List or revoke visitors' feeds."""


@feed.command("list")
@json_option
def list_feeds(as_json: bool) -> None:
    """Show what each follows, and when a reader last fetched it."""
    site = open_site()
    feeds = site.store.subscriptions.all()
    if as_json:
        print_json({"feeds": feeds})
        return
    if not feeds:
        click.echo("Nobody follows anything yet." if site.settings.news else NEWS_IS_OFF)
        return
    rows = [
        (
            *(it.id, it.interest.description),
            *(moment(it.created), moment(it.fetched) if it.fetched else "never"),
        )
        for it in feeds
    ]
    print_table(["Id", "Follows", "Made", "Fetched"], rows)


@feed.command()
@click.argument("id_", metavar="[ID]", required=False)
@click.option("--all", "is_all", is_flag=True, help="End every feed.")
def revoke(id_: str | None, is_all: bool) -> None:
    """End a feed, at once on every server."""
    if is_all == (id_ is not None):
        raise StriverError("Give the id of a feed, or --all.")
    count = open_site().store.subscriptions.revoke(id_)
    if not (count or is_all):
        raise StriverError(f"No feed has the id {id_!r}. `striver feed list` has the ids.")
    click.echo(f"Revoked {count:,} feed{'s' * (count != 1)}.")
