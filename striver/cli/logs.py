"""`striver log`."""

import gzip
import time
from pathlib import Path

import click
import orjson

from striver.admin.importing import Importer
from striver.cli.output import json_option, print_json, print_table, progress
from striver.cli.sites import open_site, origin_option
from striver.clicks.exchange import ubi
from striver.clicks.exchange.log_files import read_logs
from striver.core.errors import StriverError
from striver.core.records import Origin
from striver.core.times import DAY
from striver.site import DATABASE_FILE, Site
from striver.store.erasing import Erased, erase_visitor


@click.group()
def log() -> None:
    """Import, export, study and delete logged searches."""


@log.command(name="import")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--first-ordinal",
    type=click.IntRange(0, 1),
    default=1,
    show_default=True,
    help="The UBI ordinal of the top result.",
)
@json_option
def import_log(files: tuple[Path, ...], first_ordinal: int, as_json: bool) -> None:
    """Add the searches and clicks in UBI or Metarank FILES. Index their documents first."""
    site, foreign = open_site(), read_logs(files, first_ordinal)
    with progress("Importing", len(foreign.searches)) as advance:
        imported = Importer(site, foreign, advance).run()
    if as_json:
        print_json(imported)
        return
    click.echo(f"Added {imported.impressions:,} searches and {imported.clicks:,} clicks.")
    if imported.skipped:
        print_table(["left out", "lines"], sorted(imported.skipped.items()))
    if imported.unindexed:
        click.echo(
            f"{imported.unindexed:,} searches show no indexed document, so they cannot be learned "
            "from. Index the documents under the log's ids, then import again. If those are "
            "OpenSearch's internal numbers, for want of `object_id_field`, add impression events."
        )


@log.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--bulk", is_flag=True, help="Add the action lines of OpenSearch's bulk API.")
@origin_option
def export(file: str, bulk: bool, origin: Origin | None) -> None:
    """Write the log to FILE as UBI 1.3; gzipped if its name ends in .gz."""
    site = open_site()
    origin, count = site.origin(origin), 0
    if not site.store.log.has(origin):
        raise StriverError(f"The log has no {origin} searches, so {file} was not written.")
    with gzip.open(file, "wb", 5) if file.endswith(".gz") else click.open_file(file, "wb") as out:
        for _, impression in site.store.log.stream(origin):
            count += 1
            for place, (index, row) in enumerate(ubi.rows_of(impression)):
                action = [{"index": {"_index": index, "_id": f"{impression.id}-{place}"}}] * bulk
                out.writelines(orjson.dumps(each) + b"\n" for each in (*action, row))
    click.echo(f"Exported {count:,} {origin} searches.", err=True)


@log.command()
@origin_option
@json_option
def reformulations(origin: Origin | None, as_json: bool) -> None:
    """List the queries that visitors gave up on, and those with which they then succeeded."""
    site = open_site()
    origin = site.origin(origin)
    with site.store.read() as state:
        pairs = state.models.reformulations(origin)
    if as_json:
        print_json({"origin": origin, "reformulations": pairs})
    elif pairs:
        rows = [(each.first, each.later, each.visitors) for each in pairs]
        print_table(["gave up on", "succeeded with", f"{origin} visitors"], rows)
    else:
        click.echo("No reformulation has been learned yet. `striver retrain` looks for them.")


@log.command()
@click.option("--keep-days", type=click.FloatRange(0), required=True, help="How many to keep.")
def prune(keep_days: float) -> None:
    """Delete older searches with their clicks, and free their space."""
    from striver.experiments import verdicts

    site = open_site()
    _report(site, verdicts.prune(site.store, time.time() - keep_days * DAY))
    site.recommendations.pairs.refresh()


@log.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("visitor")
def forget(visitor: str) -> None:
    """Delete all that is kept of a VISITOR: a user, the API's `visitor`, or a cookie's value."""
    site = open_site()
    names = [visitor, site.secrets.pseudonym(visitor), site.secrets.user_pseudonym(visitor)]
    erased = erase_visitor(site.store.database, names)
    _report(site, erased)
    site.recommendations.pairs.refresh()
    with site.store.read() as state:
        serving = (
            state.models.in_use().difference(state.models.damaged()) if erased.models else set()
        )
    for version in sorted(serving.intersection(erased.models)):
        from striver.experiments.train import relearn_memory

        click.echo(
            f"Learning the click memory of {version} again from the others' searches.", err=True
        )
        relearn_memory(site.store, site.settings, version, site.rankers.model(version))


def _report(site: Site, erased: Erased) -> None:
    models = f", and their traces in {len(erased.models):,} of the models" if erased.models else ""
    others = f" and {erased.interactions:,} other interactions" if erased.interactions else ""
    click.echo(
        f"Deleted {erased.searches:,} searches{others}{models}. Earlier backups keep what they had."
    )
    if erased.feeds:
        click.echo(f"Revoked {erased.feeds:,} feed{'s' * (erased.feeds != 1)}.")
    # What `move` left behind, and damaged databases that were set aside.
    unused = f"{DATABASE_FILE}.*" if site.store.database.file else f"{DATABASE_FILE}*"
    for file in sorted(site.folder.glob(unused)):
        click.echo(f"{file} is not in use, and was not changed. Delete it.", err=True)
