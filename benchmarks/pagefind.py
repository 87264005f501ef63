"""Pagefind as a peer: its own indexer, and its own script in Chromium."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.sources import served

SETTINGS = {
    "default settings": (),
    "told the markup": ("--include-characters=_", "--exclude-selectors=[role=navigation]"),
}
"""Each is the better one for some manuals."""
_LINKS = """async ([query, count]) => {
    const { results } = await (await import("/pagefind/pagefind.js")).search(query);
    const pages = await Promise.all(results.slice(0, count).map((each) => each.data()));
    const score = (part) => part.weighted_locations.reduce((sum, it) => sum + it.balanced_score, 0);
    const best = (page) => page.sub_results.sort((a, b) => score(b) - score(a))[0] ?? page;
    return pages.map((page) => best(page).url);
}"""


@contextmanager
def pagefind(
    folder: Path, pages: Iterable[str], settings: Iterable[str]
) -> Iterator[Callable[[str], list[str]]]:
    """Searches these pages of a folder. Each of three results links to its best-scored section."""
    from pagefind_bin import get_executable  # Tests import the benchmarks without this extra.

    with tempfile.TemporaryDirectory() as site:
        for page in pages:
            Path(site, page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / page, Path(site, page))
        options = ["--site", site, "--keep-index-url", "--silent", *settings]
        subprocess.run([get_executable(), *options], check=True)
        Path(site, "searcher.html").write_text("<html lang='en'>")
        with served(Path(site)) as address, sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            tab.goto(f"{address}searcher.html")
            yield lambda query: [link.lstrip("/") for link in tab.evaluate(_LINKS, [query, 3])]
