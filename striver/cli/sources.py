"""`striver sync` and `striver source`."""

import json
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING

import click

from striver.cli.output import json_option, print_json, print_table, printable, progress
from striver.cli.sites import open_site
from striver.core.alongside import in_background, tuned_for_indexing
from striver.core.errors import StoreUnavailable, StriverError
from striver.ingest.fields.report import FieldReport
from striver.ingest.sources.gaps import unread_line
from striver.ingest.sync import SyncSummary
from striver.store.job_runs import JobRun, JobRuns

if TYPE_CHECKING:
    from striver.admin.sources.syncing import Indexer

_SOME_SKIPPED = 3
_SHOWN_MESSAGES = 20
_RECORD_PATIENCE = 3.0
_NOT_PRINTED = ("changed_pictures", "met_pictures")


@click.command()
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@json_option
def sync(names: tuple[str, ...], as_json: bool) -> None:
    """Bring the sources of striver.toml up to date; all of them unless some are named.

    One that fails changes nothing and stops no other. Exits with 1 if any failed, and with 3 if
    a file or page was skipped.
    """
    with progress("Indexing") as advance:
        before_indexing(indexer := open_indexer(advance=advance))
        results = list(indexer.sync(names))
    summaries = {label: it for label, it in results if isinstance(it, SyncSummary)}
    failed = {label: str(it) for label, it in results if isinstance(it, StriverError)}
    summary = total(summaries.values())
    if as_json:
        print_json(summary_json(summary) | {"failed": failed})
    else:
        for label, each in summaries.items():
            print_summary(label, each)
        for label, problem in failed.items():
            click.echo(printable(f"{label} failed: {problem}"), err=True)
    finish(summary, failed=bool(failed))


@click.group()
def source() -> None:
    """List or remove sources."""


@source.command("list")
@click.option("--engine", metavar="NAME", help="Look in this OpenSearch engine too.")
@json_option
def list_sources(engine: str | None, as_json: bool) -> None:
    """Show each source, its options, and how many documents it has."""
    entries = open_indexer(engine).catalogue.describe()
    if as_json:
        print_json({"sources": entries})
    elif not entries:
        click.echo("No sources yet. Add one with `striver index PATH_OR_URL`.")
    else:
        rows = [
            (
                it.name,
                it.location,
                it.collection or f"engine {it.engine}",
                "" if it.documents is None else f"{it.documents:,}",
                ", ".join(
                    f"{key} = {json.dumps(value, ensure_ascii=False)}"
                    for key, value in it.options.items()
                )
                if it.recorded
                else "not recorded",
            )
            for it in entries
        ]
        print_table(["Source", "Location", "Collection", "Documents", "Options"], rows)


@source.command()
@click.argument("name", metavar="SOURCE")
@click.option("--engine", metavar="NAME", help="Look in this OpenSearch engine too.")
def remove(name: str, engine: str | None) -> None:
    """Remove a source, given by its name or location, with its documents and options."""
    indexer = open_indexer(engine)
    name, settings = indexer.catalogue.find(name)
    count = indexer.remove(name, settings)
    after_indexing()
    click.echo(printable(f"Removed {name} and its {count:,} document{'s' * (count != 1)}."))


def on_wait(name: str) -> None:
    click.echo(f"Waiting for another indexer to finish with {name}.", err=True)


def open_indexer(
    engine: str | None = None, advance: Callable[[], None] = lambda: None
) -> "Indexer":
    """Opening the whole site would take longer than a run that finds no change."""
    from striver.admin.sources.catalogue import Catalogue
    from striver.admin.sources.syncing import Indexer

    def on_move(old: str, new: str) -> None:
        open_site().overrides.copy_below(old, new)

    def on_run(runs: list[JobRun]) -> None:
        shared = catalogue.settings.database_url and open_site(patience=_RECORD_PATIENCE).store
        JobRuns(catalogue.folder, shared or None).add(runs)

    def on_parsing() -> None:
        in_background(lambda: import_module("striver.site"))  # For `after_indexing`.

    context = click.get_current_context()
    context.with_resource(tuned_for_indexing())
    catalogue = Catalogue(context.obj, engine)
    return Indexer(catalogue, advance, on_wait, on_move, on_run, on_parsing)


def before_indexing(indexer: "Indexer") -> None:
    """Tie to its document any rule that knows only its URL, and note what is no news."""
    from striver.serving.block_file import read_blocks

    catalogue = indexer.catalogue
    blocks = read_blocks(catalogue.folder)
    is_bound = blocks is not None and catalogue.recorded and all(it.document for it in blocks)
    if blocks is None or (not is_bound and catalogue.index.collections()):
        open_site().overrides.bind_before_change()
    if catalogue.settings.news:
        open_site().news.start()


def after_indexing() -> None:
    """The change is stored by now, so the command has not failed if the database is down."""
    from striver.serving.derived import RefreshFailed

    try:
        notes = open_site().after_indexing()
    except RefreshFailed as error:
        notes = [*error.notes, f"The documents are up to date. {error}"]
    except StoreUnavailable as error:
        notes = [f"The documents are up to date, but not what is derived from them. {error}"]
    for note in notes:
        click.echo(printable(note), err=True)


def total(summaries: Iterable[SyncSummary]) -> SyncSummary:
    """The summaries as one."""
    whole = SyncSummary()
    for summary in summaries:
        for key in whole.__slots__:
            setattr(whole, key, getattr(whole, key) + getattr(summary, key))
    return whole


def summary_json(summary: SyncSummary) -> dict[str, object]:
    """What `--json` prints of a run."""
    fields = {"published": summary.fields.published, "left_out": summary.fields.left_out}
    counts = {key: getattr(summary, key) for key in summary.__slots__ if key not in _NOT_PRINTED}
    return counts | {"fields": fields}


def print_fields(report: FieldReport) -> None:
    """Name the fields that were published and left out, on standard error."""
    if published := [f"{name} ({kind})" for name, kind in sorted(report.published.items())]:
        click.echo(printable(f"Fields published: {', '.join(published)}."), err=True)
    for line in report.left_out_lines():
        click.echo(printable(line), err=True)


def print_summary(name: str, summary: SyncSummary) -> None:
    """The counts go to standard output, and the messages to standard error."""
    for message in summary.skipped[:_SHOWN_MESSAGES]:
        click.echo(f"Skipped {printable(message)}", err=True)
    if (more := len(summary.skipped) - _SHOWN_MESSAGES) > 0:
        click.echo(f"Skipped {more:,} more; --json lists them all.", err=True)
    for note in summary.notes:
        click.echo(printable(note), err=True)
    if summary.unread:
        click.echo(unread_line(summary.unread), err=True)
    print_fields(summary.fields)
    click.echo(
        f"{printable(name)}: {summary.indexed:,} indexed, {summary.unchanged:,} unchanged,"
        f" {summary.removed:,} removed, {len(summary.skipped):,} skipped."
    )


def finish(summary: SyncSummary, failed: bool = False) -> None:
    """Update what is derived from the documents, and exit with the run's status."""
    if summary.indexed or summary.removed or summary.changed_pictures:
        after_indexing()
    click.get_current_context().exit(1 if failed else _SOME_SKIPPED * bool(summary.skipped))
