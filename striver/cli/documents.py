"""`striver index`, `striver delete` and `striver collection`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import click

from striver.cli.options import column_mapping
from striver.cli.output import json_option, print_json, print_table, printable, progress
from striver.cli.sites import open_site
from striver.cli.sources import (
    after_indexing,
    before_indexing,
    finish,
    on_wait,
    open_indexer,
    print_fields,
    print_summary,
    summary_json,
    total,
)
from striver.core.decoding import STDIN, read_lines
from striver.ingest.access import access_list
from striver.ingest.fields.report import FieldReport
from striver.ingest.formats.file_types import USUAL_GROUPS, FormatGroup
from striver.ingest.options import (
    AUTHORIZATION_ENV,
    DEFAULT_COLLECTION,
    GeneratorName,
    SourceSettings,
)
from striver.ingest.sync import rebuilt

Command = Callable[..., None]


def _formats(_context: object, _option: object, lists: tuple[str, ...]) -> list[str] | None:
    names = {name.strip().lower() for each in lists for name in each.split(",")}
    names.update(USUAL_GROUPS if "usual" in names else ())
    known = get_args(FormatGroup)
    if wrong := names - {*known, "usual", "none"}:
        raise click.BadParameter(f"{min(wrong)!r} is none of {', '.join(known)}, usual and none.")
    return [name for name in known if name in names] if lists else None


def _principals(_context: object, _option: object, given: tuple[str, ...]) -> tuple[str, ...]:
    # An unset variable in `--access "$GROUP"` must not mean everyone.
    if not all(map(str.strip, given)):
        raise click.BadParameter("name a group or a user.")
    return access_list(given) or ()


def _crawl_limit(flag: str, kind: Any, meaning: str) -> Callable[[Command], Command]:
    default = SourceSettings.model_fields[flag.removeprefix("--").replace("-", "_")].default
    return click.option(flag, type=kind, help=f"{meaning} Default: {default:,}.")


def _target(collection: str | None, engine: str | None) -> tuple[str, str] | None:
    if engine and collection:
        raise click.UsageError("Give --collection or --engine, not both.")
    if engine:
        return "engine", engine
    return None if collection is None else ("collection", collection)


@click.command()
@click.argument("locations", metavar="PATH_OR_URL...", nargs=-1, required=True)
@click.option("--source", "name", metavar="NAME", help="Name a new source, or continue this one.")
@click.option("--reset-options", is_flag=True, help="Drop the options that are not given here.")
@click.option("--collection", metavar="NAME", help=f"Default: {DEFAULT_COLLECTION}.")
@click.option("--engine", metavar="NAME", help="Write to this OpenSearch engine of striver.toml.")
@click.option(
    "--prune", is_flag=True, default=None, help="Remove all that these sources gave and now lack."
)
@click.option(
    "--replace", is_flag=True, default=None, help="Replace other sources' documents by id."
)
@click.option(
    "--field",
    "fields",
    metavar="FIELD=COLUMN",
    multiple=True,
    callback=column_mapping("text=body"),
    help="Records: fill id, title, text, url, categories, headings, date or access from this"
    " column. Other columns then stay out until they are declared.",
)
@click.option(
    "--dates",
    type=click.Choice(["day-first", "month-first"]),
    help="Records: how to read 01/02/2024.",
)
@click.option(
    "--access",
    metavar="NAME",
    multiple=True,
    callback=_principals,
    help="Show these documents only to this group or user. Repeatable.",
)
@click.option("--encoding", metavar="NAME", help="How the text is saved, such as cp1251.")
@click.option("--base-url", metavar="URL", help="Folders: where the files are published.")
@click.option(
    "--generator",
    type=click.Choice(get_args(GeneratorName)),
    help="Folders: what publishes the Markdown. With none, URLs keep the files' own names.",
)
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out paths such as 'drafts' or '*.pdf', as .gitignore does.",
)
@click.option(
    "--formats",
    metavar="NAME,...",
    multiple=True,
    callback=_formats,
    help=f"What to read beside web pages, text, PDF and DOCX: {', '.join(get_args(FormatGroup))};"
    " or none. A new source gets usual, which is all but old-office.",
)
@click.option(
    "--pictures/--no-pictures",
    default=None,
    help="Publish the pictures that the documents show, and a folder's loose ones.",
)
@click.option(
    "--sections/--no-sections", default=None, help="Take categories from the top-level folders."
)
@click.option("--scope", metavar="URL", help="Crawls: stay below this. Default: the URL's folder.")
@_crawl_limit("--max-pages", click.IntRange(1), "Crawls: the most addresses to request.")
@_crawl_limit("--max-depth", click.IntRange(0), "Crawls: the most links from the first page.")
@_crawl_limit("--max-megabytes", click.FloatRange(0.001, 64), "Crawls: the largest page.")
@_crawl_limit("--connections", click.IntRange(1, 32), "Crawls: requests at once.")
@click.option(
    "--authorization-env",
    metavar="NAME",
    help=f"Crawls: the variable that holds this site's login. Default: {AUTHORIZATION_ENV}.",
)
@json_option
def index(
    locations: tuple[str, ...],
    name: str | None,
    collection: str | None,
    engine: str | None,
    reset_options: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Add or update documents from JSON Lines or CSV files, folders or web sites.

    Folders and sites may hold web pages, text, PDF, office files, books, notebooks, mail and man
    pages. Each source is recorded in striver.toml with its options, which hold whenever it is
    named again. If anything fails, nothing changes. Exits with 3 if a file or page was skipped.
    `-` reads records from standard input.
    """
    from striver.admin.sources.planning import IndexRequest

    given = {key: value for key, value in options.items() if value not in (None, (), {})}
    if "formats" in given:
        given["formats"] = tuple(given["formats"])
    request = IndexRequest(given, _target(collection, engine), name, reset_options)
    with progress("Indexing") as advance:
        indexer = open_indexer(engine, advance)
        before_indexing(indexer)
        summaries = indexer.index(locations, request)
    if as_json:
        print_json(summary_json(total(summaries.values())))
    else:
        for target, summary in summaries.items():
            print_summary(target, summary)
    finish(total(summaries.values()))


@click.command()
@click.argument("identifiers", metavar="ID...", nargs=-1, required=True)
@click.option("--collection", metavar="NAME", help="Default: the one that has the id.")
@click.option("--engine", metavar="NAME", help="Delete from this OpenSearch engine.")
def delete(identifiers: tuple[str, ...], collection: str | None, engine: str | None) -> None:
    """Delete documents by id; with `-`, those on the lines of standard input.

    One that its source still gives comes back with the next sync.
    """
    if identifiers == ("-",):
        identifiers = tuple(line.rstrip("\n") for line in read_lines(STDIN) if not line.isspace())
    count = replace(open_site().writes(collection, engine), on_wait=on_wait).delete(identifiers)
    after_indexing()
    click.echo(f"Deleted {count:,} document{'s' * (count != 1)}.")
    click.echo(
        "The next sync brings back any that its source still gives. To keep one out, remove it"
        " there, or use --exclude or `striver block`.",
        err=True,
    )


@click.group()
def collection() -> None:
    """List, remove or rebuild collections."""


@collection.command("list")
@json_option
def list_collections(as_json: bool) -> None:
    """Show each collection and how many documents it has."""
    index = open_site().index
    sizes, problems = index.collections(), index.reader().problems
    if as_json:
        entries = [
            {"name": name, "documents": sizes.get(name, 0), "problem": problems.get(name)}
            for name in sorted({*sizes, *problems})
        ]
        print_json({"collections": entries})
        return
    if sizes:
        print_table(["Collection", "Documents"], [(n, f"{size:,}") for n, size in sizes.items()])
    elif not problems:
        click.echo("No collections yet. Make one with `striver index PATH_OR_URL`.")
    for problem in problems.values():
        click.echo(printable(problem), err=True)


@collection.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a collection. Its clicks and pins stay, and apply again if it is indexed again."""
    site = open_site()
    site.index.remove(name)
    paused = open_indexer().pause(name)
    site.after_indexing()
    click.echo(f"Removed {name}.")
    if paused:
        names = printable(", ".join(paused))
        click.echo(
            f"Its sources keep their options, and are paused until indexed: {names}.", err=True
        )


@collection.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
def rebuild(names: tuple[str, ...]) -> None:
    """Build collections again from their stored documents; all of them unless some are named.

    This mends damaged files, and applies a change of language or of the declared fields.
    """
    site = open_site()
    for name in names or sorted({*site.index.collections(), *site.index.reader().problems}):
        report = FieldReport()
        with progress(f"Rebuilding {name}"):
            kept = site.index.rebuild(name, partial(rebuilt, report=report))
        for note in report.notes.values():
            click.echo(printable(note), err=True)
        print_fields(report)
        click.echo(f"Rebuilt {name}: {kept:,} documents.")
    site.after_indexing()
