"""`striver init` and `striver status`."""

from importlib import import_module
from pathlib import Path

import click

from striver.cli.output import json_option, print_json, print_table
from striver.cli.sites import open_site


@click.command()
@click.option("--language", default="english", show_default=True, help="For stemming words.")
@click.option(
    "--semantic",
    is_flag=False,
    flag_value="",
    metavar="[MODEL]",
    help="Search by meaning too: with all-MiniLM-L6-v2, or this hub name or folder.",
)
@click.option(
    "--new-database",
    is_flag=True,
    help="Give a site whose database is lost or damaged an empty one. Its documents stay.",
)
@click.pass_obj
def init(folder: Path, language: str, semantic: str | None, new_database: bool) -> None:
    """Make a site folder, with its settings, secrets and click log."""
    if new_database:
        if semantic is not None or language != "english":
            raise click.UsageError("--new-database changes no setting. Edit striver.toml instead.")
        from striver.serving.block_file import FILE_NAME, read_blocks

        has_blocks = read_blocks(folder) is not None
        open_site().renew_database()
        click.echo("Made an empty database, without the old one's clicks, models and pins.")
        if not has_blocks:
            click.echo(f"{FILE_NAME} could not be read, so set any blocks again.", err=True)
        return
    from striver.core import signing
    from striver.indexing.embedding import fetch_model
    from striver.settings import starter_settings
    from striver.site import Site

    model = None if semantic is None else fetch_model(semantic)
    with Site.create(folder, starter_settings(language, model)) as site:
        click.echo(
            f"Made a site in {site.folder}.\n"
            f"The secret for the operator's pages is in {signing.FILE_NAME}.\n"
            "Next: `striver index PATH_OR_URL`, then `striver serve`."
        )


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Count documents, impressions and clicks, and say what is live."""
    site = open_site()
    unloaded = site.index.verify_model()  # First, so that the reader embeds what is missing.
    reader = site.index.reader()
    problems = reader.problems | ({"semantic": unloaded} if unloaded else {})
    real, simulated = site.store.log.volume("real"), site.store.log.volume("simulated")
    deployment = site.searcher.deployment()
    with site.store.read() as state:
        models = len(state.models.entries())
    facts = {
        "documents": len(reader),
        "impressions": real.impressions + simulated.impressions,
        "clicks": real.clicks + simulated.clicks,
        "simulated_impressions": simulated.impressions,
        "simulated_clicks": simulated.clicks,
        "models": models,
        "live": deployment.live,
        "experiment": deployment.experiment and " vs ".join(deployment.experiment.rankers),
    }
    if as_json:
        collections = site.index.collections()
        print_json({**facts, "collections": collections, "problems": problems})
        return
    rows = {name.replace("_", " "): value for name, value in facts.items()}
    rows["experiment"] = facts["experiment"] or "none"
    print_table(["site", str(site.folder)], [*rows.items(), *problems.items()])


@click.command("compile")
def compile() -> None:
    """Compile the inner loops now, and not at the first search; needs no site."""
    from striver.web.app import load_serving_kernels

    import_module("striver.clicks.pair_counts")
    import_module("striver.ltr.plain_rows")
    import_module("striver.mining.recommend.estimators")
    load_serving_kernels()
