"""A whole site in one zip file, and back."""

import secrets
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from striver import settings
from striver.core import signing
from striver.core.errors import StriverError
from striver.core.files import sync
from striver.indexing.checksums import checksum
from striver.indexing.local_index import LocalIndex
from striver.ranking.trust import judge
from striver.serving.block_file import FILE_NAME as BLOCKS_FILE
from striver.serving.block_file import read_blocks
from striver.serving.categories import Categories
from striver.serving.extraction.refreshing import Extraction
from striver.site import DATABASE_FILE, Site, has_been_used
from striver.store.breaker import Breaker
from striver.store.copying import copy_database
from striver.store.database import Database
from striver.store.driver import DatabaseDamaged
from striver.store.store import Store

_SCRATCH = ".striver-scratch-"
_UNPACKED = ".striver-restored-"
_MARK = "restore"
"""A random value in the database, by which a restore knows the copy that it made."""
_NAMES_SHOWN = 3


@dataclass
class BackupReport:
    """A sentence for each damaged collection, and whether every document was saved."""

    notes: list[str] = field(default_factory=list)
    is_whole: bool = True


def back_up(site: Site, file: Path) -> BackupReport:
    """Safe while the site runs. The file appears whole or not at all, and holds the secrets.

    It holds nothing of deleted documents. Of a damaged collection it holds what can be read.
    """
    if file.exists() and not (
        zipfile.is_zipfile(file) and zipfile.Path(file, DATABASE_FILE).exists()
    ):
        raise StriverError(f"{file} exists and is not a backup. Name another file.")
    report = BackupReport()
    with _scratch(file.parent) as scratch:
        copy, draft = scratch / DATABASE_FILE, scratch / "backup.zip"
        _copy_store(site, copy)
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(copy, DATABASE_FILE, zipfile.ZIP_STORED)
            for name in (settings.FILE_NAME, signing.FILE_NAME):
                if (site.folder / name).exists():
                    archive.write(site.folder / name, name)
            for name in site.index.collections():
                _add_collection(archive, site.folder, site.index, name, report)
            if site.has_pictures():
                (pictures := site.pictures.index).tidy()
                for index in (pictures.places, pictures.thumbnails):
                    for name in index.collections():  # A sync makes again what damage has cost.
                        _add_collection(archive, site.folder, index, name, BackupReport())
        sync(draft)
        draft.replace(file)
        sync(file.parent)
    return report


def restore(file: Path, folder: Path) -> list[str]:
    """Make the backed-up site in a new folder, and in its PostgreSQL database if it names one.

    Gives what needs mending there. A restore that was killed can be run again.
    """
    folder = folder.absolute()
    # Once this folder exists, the database may be filled: a second try must not start afresh.
    unpacked = folder / f"{_UNPACKED}{checksum(file)}"
    if is_first_try := not unpacked.exists():
        with _scratch(folder) as scratch:
            _require_empty(folder, {file.absolute(), scratch})
            _unpack(file, scratch / "site").rename(unpacked)
    _delete_abandoned(folder)
    try:
        _load_database(unpacked)
    except StriverError:
        if is_first_try:
            shutil.rmtree(unpacked)
        raise
    # The settings come last, since they are what makes the folder a site.
    for path in sorted(unpacked.iterdir(), key=lambda path: path.name == settings.FILE_NAME):
        path.rename(folder / path.name)
    unpacked.rmdir()
    with Site.open(folder) as site:
        return list(filter(None, [site.index.verify_model(), *site.index.verify().values()]))


def has_lost_database(folder: Path) -> bool:
    """Whether the folder is a site that has been in use, and needs just its database back."""
    if not ((folder / settings.FILE_NAME).exists() and has_been_used(folder)):
        return False
    with Site.open(folder) as site:
        try:
            site.store.verify()
        except DatabaseDamaged:
            return True
    return False


def restore_database(file: Path, site: Site) -> list[str]:
    """Replace a lost database with the backup's. The site's blocks are added to those in it.

    Gives what the operator should know about the blocks.
    """
    blocks = read_blocks(site.folder)
    with _scratch(site.folder) as scratch:
        unpacked = _unpack(file, scratch / "site") / DATABASE_FILE
        with closing(Database(unpacked)) as database:
            with Store(database, judge).change() as state:
                saved = [rule for rule in state.curation.overrides() if rule.rank is None]
                for rule in blocks or ():
                    state.curation.set_override(rule)
            site.store.discard_damaged()
            copy_database(database, site.store.database)
    site.after_indexing()
    if blocks is None:
        return [f"{BLOCKS_FILE} could not be read. Set again any block that is newer than {file}."]
    kept = {(rule.query, rule.key) for rule in blocks}
    return [
        f"{rule.key} is blocked again, as in the backup. `striver block --remove` lifts that."
        for rule in saved
        if (rule.query, rule.key) not in kept
    ]


def _copy_store(site: Site, file: Path) -> None:
    with closing(Database(file)) as database:
        copy_database(site.store.database, database)
        store = Store(database, judge)
        Extraction(site.settings, site.index, database).purge()
        if Categories(store, Breaker(), site.index, site.settings.language).purge():
            database.maintain("VACUUM")  # Leaves no free page with the old categoriser.


def _add_collection(
    archive: zipfile.ZipFile, top: Path, index: LocalIndex, name: str, report: BackupReport
) -> None:
    try:
        with index.clean_copy(name) as (folder, lost):
            for path in folder.rglob("*"):
                archive.write(path, index.folder.relative_to(top) / path.relative_to(folder.parent))
    except StriverError:
        outcome, lost = "It could not be read, and is not in the backup", 1
    else:
        outcome = f"The backup lacks {lost:,} of its documents" if lost else "All of it was saved"
    if lost is not None:
        report.notes.append(f"The collection {name} is damaged. {outcome}. Run `striver check`.")
        report.is_whole &= not lost


def _require_empty(folder: Path, allowed: set[Path]) -> None:
    if others := sorted(path.name for path in folder.iterdir() if path not in allowed):
        names = ", ".join(others[:_NAMES_SHOWN]) + ", …" * (len(others) > _NAMES_SHOWN)
        raise StriverError(f"{folder} is not empty ({names}). Name a new folder with --site.")


def _unpack(file: Path, folder: Path) -> Path:
    folder.mkdir(mode=0o700)
    try:
        with zipfile.ZipFile(file) as archive:
            for required in (settings.FILE_NAME, DATABASE_FILE):
                archive.getinfo(required)
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise StriverError(f"{file} is damaged, or is not from `striver backup`.") from error
    for private in (signing.FILE_NAME, DATABASE_FILE):
        with suppress(FileNotFoundError):
            (folder / private).chmod(0o600)
    language = settings.read_settings(folder).language
    with closing(Database(folder / DATABASE_FILE, language=language)) as database:
        store = Store(database, judge)
        store.verify()
        with store.change() as state:
            state.curation.set_artefact(_MARK, secrets.token_bytes(8))
    return folder


def _load_database(folder: Path) -> None:
    """Fill PostgreSQL, unless a killed restore has done so, and write the copy of the blocks."""
    file = folder / DATABASE_FILE
    if not file.exists():
        return
    with Site.open(folder) as site, closing(Database(file)) as unpacked:
        is_remote = not site.store.database.file
        if is_remote and _mark(site.store.database) != _mark(unpacked):
            copy_database(unpacked, site.store.database)
        site.overrides.bind()
    if is_remote:
        file.unlink()


def _mark(database: Database) -> bytes | None:
    with suppress(DatabaseDamaged), Store(database, judge).read() as state:
        return state.curation.artefact(_MARK)
    return None


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A private folder for the block. If the process is killed, the next one here deletes it."""
    parent.mkdir(parents=True, exist_ok=True)
    _delete_abandoned(parent)
    with tempfile.TemporaryDirectory("", _SCRATCH, parent) as name, FileLock(Path(name, "lock")):
        yield parent / Path(name).name


def _delete_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError), FileLock(folder / "lock", timeout=0):  # Timeout is an OSError.
            shutil.rmtree(folder)
