"""Debian's manuals, with queries whose right places their own authors chose.

Python's and PostgreSQL's queries are public data. The others are drawn here, by a seeded rule,
from each manual's Sphinx inventory or index pages. Those files hold the answers, so they are not
indexed.
"""

import json
import posixpath
import random
import re
import string
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from rapidfuzz.distance import OSA
from selectolax.lexbor import LexborHTMLParser

from benchmarks.common import debian_package, public_data

EACH_KIND, EACH_VARIANT = 100, 50
_SPHINX = ("genindex*", "py-modindex.html", "search.html")

Entries = Iterator[tuple[str, str, str]]
"""The kind, the query and one right place."""


@dataclass(frozen=True)
class Need:
    """A query, its right places and, for a typo or a partial one, what it was made from."""

    kind: str
    query: str
    places: tuple[str, ...]
    made_from: str | None = None


@dataclass(frozen=True)
class Manual:
    package: str
    path: str
    left_out: tuple[str, ...]
    entries: Callable[[Path], Entries] | None = None

    @property
    def folder(self) -> Path:
        return debian_package(self.package) / self.path


def inventory(folder: Path) -> Entries:
    """Sphinx's objects.inv: objects by their last two names, and labelled sections by title."""
    lines = zlib.decompress((folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    for line in lines.splitlines():
        name, role, _, place, title = re.match(r"(.+?) (\S+:\S+) (-?\d+) (\S*) (.*)", line).groups()
        place = place.replace("$", name)
        if role == "std:label" and title != "-" and len(title.split()) > 1:
            yield "heading", " ".join(re.findall(r"[\w.'-]+", title.lower())), place
        elif role not in ("std:label", "std:doc"):
            # CMake's names start with their kind, as in `command:set`. Nobody types that.
            name = name.removeprefix(f"{role.partition(':')[2]}:")
            yield "symbol", ".".join(name.split(".")[-2:]), place


def index_pages(selector: str, *pages: str) -> Callable[[Path], Entries]:
    """The links of a manual's own index."""

    def entries(folder: Path) -> Entries:
        for page in pages:
            for link in LexborHTMLParser((folder / page).read_bytes()).css(selector):
                query = " ".join(link.text().replace(", ", " ").split())
                place = posixpath.join(posixpath.dirname(page), link.attrs["href"])
                yield "topic" if " " in query else "symbol", query, posixpath.normpath(place)

    return entries


MANUALS = {
    "python": Manual("python3.11-doc", "usr/share/doc/python3.11/html", _SPHINX),
    "postgresql": Manual(
        "postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", ("bookindex.html",)
    ),
    "django": Manual(
        "python-django-doc", "usr/share/doc/python-django-doc/html", _SPHINX, inventory
    ),
    "sqlite": Manual(
        "sqlite3-doc",
        "usr/share/doc/sqlite3",
        ("keyword_index.html", "doc_*_crossref.html", "sitemap.html"),
        index_pages("ul.lessindent li a", "keyword_index.html"),
    ),
    "glib": Manual(
        "libglib2.0-doc",
        "usr/share/gtk-doc/html/glib",
        ("api-index-*",),
        index_pages("dt > a.link:first-child", "api-index-full.html"),
    ),
    "apache": Manual(
        "apache2-doc",
        "usr/share/doc/apache2-doc/manual/en",
        ("directives.html", "quickreference.html"),
        index_pages("#directive-list li a", "mod/directives.html"),
    ),
    "octave": Manual(
        "octave-doc",
        "usr/share/doc/octave/octave.html",
        ("*-Index.html",),
        index_pages("td:nth-child(2) > a", "Concept-Index.html", "Function-Index.html"),
    ),
    "linux": Manual("linux-doc-6.1", "usr/share/doc/linux-doc-6.1/html", _SPHINX),
    "cmake": Manual("cmake-doc", "usr/share/doc/cmake-data/html", _SPHINX, inventory),
}
JUDGED = [name for name in MANUALS if name != "linux"]


def needs_of(name: str) -> list[Need]:
    manual = MANUALS[name]
    return _drawn(manual, random.Random(name)) if manual.entries else _published(name)


def plain_names_of(name: str) -> list[Need]:
    """Symbols that are one word in lower case, which other pages may use in its everyday sense."""
    manual, places = MANUALS[name], defaultdict(list)
    for kind, query, place in manual.entries(manual.folder):
        if kind == "symbol" and re.fullmatch("[a-z]{3,}", query):
            places[query].append(unquote(place))
    drawn = random.Random(name).sample(sorted(places), min(len(places), EACH_KIND))
    return [Need("word", query, tuple(places[query])) for query in drawn]


def tasks_of(name: str) -> list[Need]:
    """The model-labelled task questions and error messages, which name pages and not places."""
    lines = (Path(__file__).parent / "task_questions.tsv").read_text().splitlines()
    rows = (line.split("\t") for line in lines if line.startswith(f"{name}\t"))
    return [Need("task", query, tuple(pages.split())) for _, query, pages in rows]


def _published(name: str) -> list[Need]:
    rows = list(map(json.loads, public_data(f"manuals/{name}.jsonl").read_text().splitlines()))
    needs = []
    for row in rows:
        made_from = None
        if row["kind"] in ("typo", "partial"):
            originals = [each for each in rows if each["kind"] not in ("typo", "partial")]
            same = [each["query"] for each in originals if each["places"] == row["places"]]
            made_from = min(same, key=lambda query: OSA.distance(query, row["query"]), default=None)
        needs.append(Need(row["kind"], row["query"], tuple(row["places"]), made_from))
    return needs


def _drawn(manual: Manual, rng: random.Random) -> list[Need]:
    folder, places, kinds = manual.folder, defaultdict(dict), defaultdict(dict)
    for kind, query, place in manual.entries(folder):
        if (folder / place.partition("#")[0]).is_file() and len(re.findall("[a-zA-Z]", query)) > 2:
            places[query.lower()][unquote(place)] = None
            kinds[kind].setdefault(query.lower(), query)
    needs = [
        Need(kind, query, tuple(places[query.lower()]))
        for kind, queries in kinds.items()
        for query in rng.sample(list(queries.values()), min(EACH_KIND, len(queries)))
    ]
    varied = []
    for kind, vary in (("typo", _with_typo), ("partial", _unfinished)):
        changed = ((need, vary(need.query, rng)) for need in rng.sample(needs, len(needs)))
        made = [Need(kind, query, need.places, need.query) for need, query in changed if query]
        varied += made[:EACH_VARIANT]
    return needs + varied


def _with_typo(query: str, rng: random.Random) -> str | None:
    """A letter of the longest word is dropped, doubled, replaced or swapped with the next."""
    word = max(re.finditer(r"[a-zA-Z]+", query), key=lambda match: len(match[0]))
    if len(word[0]) < 5:
        return None
    at = rng.randrange(word.start() + 1, word.end() - 1)
    one, two = query[at : at + 2]
    slip = rng.choice([two, one + one + two, rng.choice(string.ascii_lowercase) + two, two + one])
    return None if slip == one + two else query[:at] + slip + query[at + 2 :]


def _unfinished(query: str, rng: random.Random) -> str | None:
    """The last word lacks its last two to four characters."""
    return query[: -rng.randint(2, 4)] if re.search(r"\w{7}$", query) else None
