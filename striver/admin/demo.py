"""The demo site: SciFact, searched by simulated users while `retrain` runs."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from striver.core.assets import DEMO_COLLECTION
from striver.core.errors import StriverError
from striver.settings import FILE_NAME, read_settings
from striver.site import Site

FOLDER = "striver-demo"
RETRAIN_EVERY, FEWEST_SEARCHES, MOST_SEARCHES = 250, 1250, 4000
_SETTINGS = """\
name = "Striver"
demo = true  # Lets visitors get models trained on simulated clicks.
"""

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[], None]]]


def demo_folder(given: Path) -> Path:
    """Where the demo lives. A folder that holds anything else is never taken over."""
    for folder in (given.absolute(), given.absolute() / FOLDER):
        is_demo = (folder / FILE_NAME).is_file() and read_settings(folder).demo
        if is_demo or not folder.exists():
            return folder
        if folder != Path.cwd() and not any(folder.iterdir()):
            return folder
    raise StriverError(f"{folder} holds other files. Name a new folder with --site.")


def build_demo(folder: Path, progress: Progress) -> None:
    """Build it unless it is there. It appears whole, or not at all."""
    if (folder / FILE_NAME).is_file():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".striver-", dir=folder.parent) as scratch:
        with Site.create(Path(scratch) / "site", _SETTINGS) as site:
            _index(site, progress)
            _simulate(site, progress)
        site.folder.replace(folder)


def _index(site: Site, progress: Progress) -> None:
    from striver.admin.demo_collection import demo_documents

    documents = list(demo_documents())
    with progress("Indexing SciFact", len(documents)) as advance:
        with site.index.writer("scifact") as writer:
            for document in documents:
                writer.add(document)
                advance()
        site.after_indexing()


def _simulate(site: Site, progress: Progress) -> None:
    from striver.evaluation.judged import judged_queries
    from striver.evaluation.judgments import read_qrels, read_queries
    from striver.evaluation.users import make_user
    from striver.experiments.simulate import Simulation
    from striver.experiments.status import ranking_status

    queries = judged_queries(
        read_queries(DEMO_COLLECTION / "queries.jsonl"),
        read_qrels(DEMO_COLLECTION / "qrels" / "train.tsv"),
    )
    parts = (site.searcher, site.store.log)
    simulation = Simulation(*parts, queries, make_user("pbm"), MOST_SEARCHES, zipf=1, seed=1)
    with progress("Simulating users until a model has won", None) as advance:
        for done, _ in enumerate(simulation, 1):
            advance()
            if done % RETRAIN_EVERY == 0:
                gain = ranking_status(site.store, "simulated").gain
                if done >= FEWEST_SEARCHES and gain and gain.verdict == "better":
                    return
                site.retrain("simulated", now=simulation.now)
