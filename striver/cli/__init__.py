"""The `striver` command. Each subcommand is imported only when it runs, to start quickly."""

import atexit
import gc
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from striver.core.errors import StriverError

# name: (module in this package, summary). The module's command has the same name.
COMMANDS = {
    "demo": ("serving", "Build the demo site and serve it."),
    "init": ("setup", "Make a site folder."),
    "compile": ("setup", "Compile the inner loops now, and not at the first search."),
    "index": ("documents", "Add or update documents from files, folders or a web site."),
    "sync": ("sources", "Bring every recorded source up to date."),
    "source": ("sources", "List or remove sources."),
    "delete": ("documents", "Delete documents by id."),
    "collection": ("documents", "List, remove or rebuild collections."),
    "check": ("checking", "Verify the site's data and sources, and name what to fix."),
    "serve": ("serving", "Serve the search page and the API."),
    "token": ("tokens", "Print a signed token for a searcher."),
    "key": ("keys", "Create, list or revoke the keys of programs."),
    "search": ("searching", "Search without logging."),
    "answer": ("answers", "Quote what answers a question; or rank sentences, with no site."),
    "related": ("relating", "List the documents that go with one."),
    "images": ("images", "Search the pictures, or learn words for pictures."),
    "mcp": ("mcp", "Let an agent search and read, by the Model Context Protocol."),
    "explain": ("explaining", "Show why each result stands where it does."),
    "pin": ("overrides", "Always show a document at a rank for a query."),
    "block": ("overrides", "Never show a document."),
    "overrides": ("overrides", "List pins and blocks."),
    "failed": ("fixing", "List the queries that fail their visitors."),
    "unanswered": ("answers", "List the questions that got no answer, or none that helped."),
    "rising": ("news", "List the searches that more visitors make than before."),
    "synonym": ("fixing", "Let a word also find another."),
    "redirect": ("fixing", "Let a query lead straight to a URL."),
    "missing": ("fixing", "Note or list what the site has nothing on."),
    "fixes": ("fixing", "List synonyms and redirects, and whether they helped."),
    "news": ("news", "List or clear the new and changed documents."),
    "feed": ("news", "List or revoke visitors' feeds."),
    "status": ("setup", "Count documents, impressions and clicks."),
    "train": ("training", "Learn a new model version from the click log."),
    "model": ("models", "List, show, promote or roll back models."),
    "experiment": ("experiments", "Choose which rankers visitors compare."),
    "simulate": ("simulating", "Let simulated users search judged queries and click."),
    "evaluate": ("evaluating", "Score rankers on judged queries."),
    "report": ("reports", "Say how search is doing, and which ranker wins."),
    "retrain": ("training", "Run the whole offline job; meant for cron."),
    "log": ("logs", "Import, export and delete logged searches."),
    "backup": ("backups", "Write the whole site to one file."),
    "restore": ("backups", "Make a site again from a backup."),
    "move": ("backups", "Copy the site's data from SQLite to PostgreSQL."),
    "ltr": ("ltr", "Learn to rank from SVMlight files; needs no site."),
    "classify": ("panels", "Train and test a text classifier; needs no site."),
    "recommend": ("recommending", "Predict ratings, or list each user's top items; needs no site."),
    "extract": ("extracting", "Learn to find values in free text, on files or for a site."),
    "cluster": ("panels", "Group documents by topic."),
    "topics": ("streams", "Detect and track topics in a stream; needs no site."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"striver.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except (StriverError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--site",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    envvar="STRIVER_SITE",
    help="The site's folder. Default: $STRIVER_SITE, else the current folder.",
)
@click.version_option(package_name="striver")
@click.pass_context
def main(context: click.Context, site: Path) -> None:
    """A meta-search engine that learns its ranking from clicks."""
    context.obj = site


def run() -> None:
    """The command, as a process of its own."""
    # Searching the imported libraries for garbage takes a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main()
