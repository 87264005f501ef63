"""`striver backup`, `restore` and `move`."""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from striver.admin import backups
from striver.cli.output import printable
from striver.cli.sites import open_site
from striver.core.errors import StriverError
from striver.serving.block_file import FILE_NAME as BLOCKS_FILE
from striver.site import DATABASE_FILE
from striver.store.copying import copy_database
from striver.store.database import Database


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole site, secrets included, to a zip FILE. The site may be running.

    Exits with 1 if documents were lost to damage; the file then holds the rest.
    """
    with _cleaning_up_when_stopped():
        report = backups.back_up(open_site(), file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    for note in report.notes:
        click.echo(note, err=True)
    click.get_current_context().exit(0 if report.is_whole else 1)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def restore(folder: Path, file: Path) -> None:
    """Make the site in a backup FILE again, in the new folder that --site names.

    In a site whose database is lost or damaged, it brings back just the database, and keeps the
    documents, settings and blocks.
    """
    with _cleaning_up_when_stopped():
        if backups.has_lost_database(folder):
            problems = backups.restore_database(file, open_site())
            click.echo("Restored the database. The documents and settings are unchanged.")
        else:
            problems = backups.restore(file, folder)
            click.echo(
                f"Restored the site in {folder.absolute()}.\n"
                "It lacks any block that was set after the backup. Before you serve it, compare "
                f"`striver overrides` with the old folder's {BLOCKS_FILE}."
            )
    for problem in problems:
        click.echo(printable(problem), err=True)


@click.command()
@click.argument("url", required=False)
def move(url: str | None) -> None:
    """Copy the site's SQLite data into the empty PostgreSQL database at URL.

    Without URL, it is the database that the settings name. Stop the servers first.
    """
    site = open_site()
    file = site.folder / DATABASE_FILE
    if not file.exists():
        raise StriverError(f"There is no {file} to move.")
    if not url and site.store.database.file:
        raise StriverError("Name the database, as in postgresql://USER@HOST/NAME.")
    with (
        closing(Database(file, language=site.settings.language)) as source,
        closing(Database(url) if url else site.store.database) as target,
    ):
        copied = copy_database(source, target)
    counts = ", ".join(
        f"{copied[table]:,} {table}" for table in ("impressions", "clicks", "models")
    )
    click.echo(f"Copied {counts}, and the rest. {file.name} is unchanged.")
    if site.store.database.file:
        click.echo("Now set `database` in striver.toml, or STRIVER_DATABASE, to that URL.")


@contextmanager
def _cleaning_up_when_stopped() -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does, so that no half-made copy of the secrets stays behind."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
