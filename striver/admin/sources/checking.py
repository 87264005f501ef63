"""Whether each recorded source could be read now."""

import os
from pathlib import Path

from striver.admin.sources.catalogue import recorded_sources
from striver.core.errors import StriverError
from striver.ingest.options import SourceSettings
from striver.ingest.pictures.naming import is_picture_file
from striver.ingest.pipeline import check_run
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.crawl.crawl import check_start_page
from striver.ingest.sources.folder_contents import list_folder
from striver.ingest.sources.locations import kind_of
from striver.ingest.sources.table_reading import read_table
from striver.settings import Settings


def source_problems(folder: Path, settings: Settings) -> dict[str, str | None]:
    """By name, for each source that `sync` reads: what is wrong with it, or None."""
    problems: dict[str, str | None] = {}
    for name, source in recorded_sources(folder, settings).items():
        try:
            if not source.paused:
                problems[name] = None
                _check(source)
        except StriverError as error:
            problems[name] = str(error)
    return problems


def _check(source: SourceSettings) -> None:
    run, location = SourceRun(source), source.location
    check_run(run)
    match kind_of(source):
        case "site":
            check_start_page(run)
        case "records":
            records = read_table(location, source)
            if next(records, None) is None:
                raise StriverError(f"{location}: no documents. Check the export.")
        case "files":
            contents = list_folder(location, run.exclusions)
            closed = [path for path in contents.files if not os.access(path, os.R_OK)]
            if unreadable := [*contents.unreadable, *closed]:
                raise StriverError(f"{unreadable[0]} cannot be read. Check its permissions.")
            if not (contents.files or any(map(is_picture_file, contents.unread))):
                raise StriverError(f"{location}: nothing to index. Check that it is mounted.")
