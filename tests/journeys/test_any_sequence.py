"""After any sequence of commands, a running server shows exactly what `SiteRules` says.

STRIVER_SEQUENCES=500 tries that many sequences, and other ones each time.
"""

import json
import os
import random
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from copy import deepcopy
from pathlib import Path

from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from striver import Site
from striver.cli import main
from striver.ingest.formats.registry import read_page
from striver.ingest.parsers import Parsers
from striver.web.app import create_app
from tests.journeys.site_rules import (
    FOLDER,
    LEAVES_OUT,
    PAGES,
    TABLE,
    VISITORS_TO_SHARE,
    Refused,
    SiteRules,
    Text,
)

RECORD_FILES = {"faq": "faq.csv", "news": "news.jsonl"}
VISITORS = [f"visitor{number}" for number in range(VISITORS_TO_SHARE)]
WORD = re.compile("zq[a-z]{9}x")  # No stemmer changes these.

# Few, so that documents meet at one address and take each other's.
urls = st.sampled_from(["https://example.org/start.html", "https://example.org/offer", None])
base_urls = st.sampled_from([None, "https://example.org/", "/help/"])
sources = st.sampled_from([FOLDER, *RECORD_FILES])
places = st.sampled_from(
    [(FOLDER, name) for name in (*PAGES, f"{TABLE}#1", f"{TABLE}#2")]
    + [("faq", "1"), ("faq", "2"), ("faq", "3"), ("news", "3"), ("news", "4")]
)
choices = st.sampled_from([0, 1, 0, 1, *range(2, 8), -1])  # The first two are records.


def has_documents(machine):
    return machine.rules.documents


class AnySequence(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.folder = self.root / "site"
        self.rules, self.files = SiteRules(), {name: {} for name in (FOLDER, *RECORD_FILES)}
        self.words, self.keys, self.backups = [], set(), []
        self.site = None

    def teardown(self):
        if self.site:
            self.site.close()
        shutil.rmtree(self.root)

    @initialize(first=urls, second=urls, base_url=base_urls)
    def start(self, first, second, base_url):
        for place in [*((FOLDER, page) for page in PAGES), ("news", "4")]:
            self.write(place, None)
        self.write(("faq", "1"), first)
        self.write(("faq", "2"), second)
        self.run("init")
        self.index_folder([], base_url)
        self.index_records("faq", prune=False)
        self.restart_server()
        self.search_and_click(VISITORS, -1)  # Without a crowd, a model remembers no query.
        self.search_and_click(VISITORS[:1], -1)

    @rule(place=places, url=urls)
    def write(self, place, url):
        source, name = place
        self.files[source][name] = Text(self.new_word(), url)
        self.save(source, name)

    @rule(place=places)
    def withdraw(self, place):
        source, name = place
        self.files[source].pop(name, None)
        self.save(source, name)

    @rule(place=places, url=urls)
    def publish(self, place, url):
        self.write(place, url)
        self.sync()

    @rule(first=urls, second=urls)
    def move_records(self, first, second):
        self.write(("faq", "1"), first)
        self.publish(("faq", "2"), second)

    @rule(exclude=st.lists(st.sampled_from(list(LEAVES_OUT)), max_size=1), base_url=base_urls)
    def index_folder(self, exclude, base_url):
        options = [f"--exclude={it}" for it in exclude] + [f"--base-url={base_url}"] * bool(
            base_url
        )
        expected = self.allows(self.rules.index, FOLDER, self.files, exclude, base_url)
        self.run("index", self.root / FOLDER, *options, succeeds=expected)

    @rule(source=st.sampled_from(list(RECORD_FILES)), prune=st.booleans())
    def index_records(self, source, prune):
        expected = self.allows(self.rules.index, source, self.files, prune=prune)
        self.run("index", self.root / RECORD_FILES[source], *["--prune"] * prune, succeeds=expected)

    @rule()
    def sync(self):
        self.run("sync", succeeds=self.allows(self.rules.sync, self.files))

    @rule(source=sources)
    def remove_source(self, source):
        self.run("source", "remove", source, succeeds=source in self.rules.sources)
        if source in self.rules.sources:
            self.rules.remove_source(source)

    @precondition(has_documents)
    @rule(choice=choices)
    def delete(self, choice):
        self.run("delete", id := pick(self.rules.documents, choice))
        self.rules.delete(id)

    @precondition(has_documents)
    @rule(choice=choices)
    def block(self, choice):
        self.run("block", id := pick(self.rules.documents, choice))
        self.rules.block(id)

    @precondition(has_documents)
    @rule(choice=choices)
    def lift(self, choice):
        id = pick(self.rules.hidden() or self.rules.documents, choice)
        self.run("block", id, "--remove", succeeds=self.allows(self.rules.lift, id))

    @precondition(lambda self: self.rules.visible())
    @rule(visitors=st.sampled_from([VISITORS[:1], VISITORS[1:3], VISITORS]), choice=choices)
    def search_and_click(self, visitors, choice):
        phrase = self.new_word()
        for visitor in visitors:
            answer = self.get("/api/search", q=f"{phrase} handbook", visitor=visitor).json
            result = answer["results"][choice % len(answer["results"])]
            assert self.client.get(result["click_url"]).status_code == 302
            self.rules.search(visitor, phrase)
        self.restart_server()  # Which otherwise reads its completions again only after a while.

    @precondition(lambda self: self.rules.phrases())
    @rule(promote=st.booleans())
    def train(self, promote):
        # Whether these few clicks teach anything is not the question here.
        if self.run("train", succeeds=None) and promote:
            self.run("model", "promote", "learned")

    @precondition(lambda self: self.rules.phrases())
    @rule(visitor=st.sampled_from(VISITORS[:2]))
    def forget(self, visitor):
        self.train(promote=False)
        self.run("log", "forget", visitor)
        self.rules.forget(visitor)
        self.back_up()

    @rule()
    def retrain(self):
        self.run("retrain")
        assert words_in(self.folder) == self.stored_words()

    @rule()
    def back_up(self):
        file = self.root / f"backup-{len(self.backups)}.zip"
        self.run("backup", file)
        self.backups.append((file, deepcopy(self.rules)))
        with zipfile.ZipFile(file) as archive:
            archive.extractall(file.with_suffix(""))
        assert words_in(file.with_suffix("")) == self.stored_words()

    @precondition(lambda self: self.backups)
    @rule(choice=choices)
    def restore(self, choice):
        file, rules = self.backups[choice % len(self.backups)]
        self.folder, self.rules = Path(tempfile.mkdtemp(dir=self.root)), deepcopy(rules)
        self.run("restore", file)
        self.restart_server()

    @invariant()
    def search_gives_just_the_visible_documents(self):
        visible = self.rules.visible()
        for query in ("handbook", " ".join(self.words)):
            answer = self.get("/api/search", q=query, size=100, log="false")
            assert set(WORD.findall(answer.text)) - set(query.split()) <= self.visible_words()
            # Documents that share an address give one result.
            assert sorted(each["url"] or each["id"] for each in answer.json["results"]) == sorted(
                {it.url or id for id, it in visible.items()}
            )
            for each in answer.json["results"]:
                assert each["title"] == visible[each["id"]].word

    @invariant()
    def a_word_is_completed_or_corrected_only_if_it_is_public(self):
        visible, shared = self.visible_words(), self.rules.phrases(VISITORS_TO_SHARE)
        # A shared query is offered too, but only while what it led to may be seen.
        for word in set(self.words) - (shared - visible):
            assert (word in self.get("/suggest", q=word[:-2]).text) == (word in visible), word
        for word in self.words[-3:] + [self.rules.documents[it].word for it in self.rules.hidden()]:
            answer = self.get("/api/search", q=word[:-1] + "y", log="false")
            assert set(WORD.findall(answer.text)) <= self.visible_words()

    @invariant()
    def only_visible_documents_open(self):
        self.keys |= {key_of(*each) for each in self.rules.documents.items()}
        for key in self.keys:
            words = {it.word for id, it in self.rules.visible().items() if key_of(id, it) == key}
            page = self.get("/document", key=key)
            assert page.status_code == (200 if words else 404), key
            assert len(set(WORD.findall(page.text)) & words) == bool(words)

    def allows(self, change, *arguments, **options):
        with suppress(Refused):
            change(*arguments, **options)
            return True
        return False

    def run(self, *arguments, succeeds=True):
        words = ["--site", str(self.folder), *map(str, arguments)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert succeeds in (None, result.exit_code == 0), result.output
        return result.exit_code == 0

    def get(self, path, **parameters):
        return self.client.get(path, query_string=parameters)

    def restart_server(self):
        if self.site:
            self.site.close()
        self.site = Site.open(self.folder)
        self.client = create_app(self.site).test_client()

    def new_word(self):
        letters = random.Random(len(self.words)).choices("bcdfghjklmnprtvw", k=9)
        self.words.append(f"zq{''.join(letters)}x")
        return self.words[-1]

    def visible_words(self):
        return {it.word for it in self.rules.visible().values()}

    def stored_words(self):
        return {it.word for it in self.rules.documents.values()} | self.rules.phrases()

    def save(self, source, name):
        texts, (file, is_row, _) = self.files[source], name.partition("#")
        path = self.root / (f"{FOLDER}/{file}" if source == FOLDER else RECORD_FILES[source])
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_row:
            texts = {key.partition("#")[2]: it for key, it in texts.items() if "#" in key}
        elif source == FOLDER:
            texts = {name: texts[name]} if name in texts else {}
        path.write_text(content_of(path.suffix, texts))
        if source == FOLDER and not texts:
            path.unlink()


def pick(ids, choice):
    return sorted(ids)[choice % len(ids)]


def key_of(id, document):
    return document.url.removeprefix("https:") if document.url else f"documents:{id}"


def content_of(suffix, texts):
    forms = {
        ".html": "<title>{word}</title><p>The handbook says {word}.",
        ".txt": "{word}\n\nThe handbook says {word}.",
        ".csv": "{id},{word},The handbook says {word}.,{url}\n",
        ".jsonl": '{{"id": "{id}", "title": "{word}", "text": "Handbook {word}", "url": {json}}}\n',
    }
    return "id,title,text,url\n" * (suffix == ".csv") + "".join(
        forms[suffix].format(id=id, word=word, url=url or "", json=json.dumps(url))
        for id, (word, url) in texts.items()
    )


def words_in(folder):
    """The marked words in any of a site's files, and in what is compressed inside them."""
    blobs = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    with closing(sqlite3.connect(folder / "striver.db")) as database:  # A value may span pages.
        blobs += [data for (data,) in database.execute("SELECT data FROM models")]
    for blob in blobs[:]:
        for header in re.finditer(b"x[\x01\x5e\x9c\xda]", blob):
            with suppress(zlib.error):
                blobs.append(zlib.decompressobj().decompress(blob[header.start() :]))
    return {word for blob in blobs for word in WORD.findall(blob.decode("latin-1"))}


def test_a_site_shows_and_keeps_exactly_what_the_rules_say(monkeypatch):
    # Starting a parser's process would take longer than all the rest of a command.
    monkeypatch.setattr(Parsers, "read", lambda _, *request: read_page(*request))
    more = int(os.environ.get("STRIVER_SEQUENCES", 0))
    run_state_machine_as_test(
        AnySequence,
        settings=settings(
            max_examples=more or 8,
            derandomize=not more,
            stateful_step_count=30,
            phases=[Phase.generate],  # Shrinking a failure would take many minutes.
            suppress_health_check=list(HealthCheck),
        ),
    )
