"""Which pictures a site has, through the commands."""

import json
import shutil
from base64 import b64encode, encodebytes

import pytest

from striver import Site
from striver.admin.backups import restore
from striver.ingest.parsers import Parsers
from tests.pictures.drawn import FILES, colour_at_middle, page, png, saved, shape

ROUTER = page(
    "Router",
    """<h2 id="ports">Ports</h2><p>Plug the uplink in.</p>
    <figure><img src="img/1.png" alt="Rear panel"><figcaption>The sockets</figcaption></figure>
    <h2 id="reset">Reset</h2><p>Use a paperclip.</p><img src="img/pin_hole.png">""",
)
DOCS = {"router.html": ROUTER, "img/1.png": png(), "img/pin_hole.png": png("blue")}


def thumbnail_count(site):
    return sum(
        "_webp" in str(it.fields) for _, it in site.pictures.index.thumbnails.reader().documents()
    )


def test_pictures_are_found_by_all_their_words_and_lead_to_their_passage(site, publish, found):
    loose = {
        "birds/0001.png": png("lime", size=(40, 40)),
        "birds/0001.txt": "An owl.",
        "red_kite.png": png(seed=1),
    }
    pdf = {"lamps.pdf": (FILES / "lamps.pdf").read_bytes()}
    publish(DOCS | loose | pdf, "--base-url", "https://example.org/")
    for query in ("rear panel", "socket", "uplink", "sokets"):
        assert found(query) == ["1.png"], query
    assert found("hole") == found("paperclip") == ["pin_hole.png"]
    assert found("owl") == found("birds") == ["birds/0001.png"]
    links = [site.pictures.search(it)[0].link for it in ("paperclip", "warning", "kite")]
    paths = ["router.html#reset", "lamps.pdf#page=1", "red_kite.png"]
    assert links == [f"https://example.org/{it}" for it in paths]
    key = site.pictures.search("hole")[0].key
    assert colour_at_middle(site.pictures.thumbnail(key)) == (0, 0, 1)
    assert not site.search("kite").results


def test_logos_icons_and_repeats_stay_out(publish, found):
    banner = '<img src="banner.png">'
    files = {f"{it}.html": page(f"Page {it}", f"<p>Text {it}.</p>{banner}") for it in range(5)}
    large = shape("blue", size=(800, 600))
    pictures = {
        "banner.png": png(seed=1),
        "acme-logo.png": png(seed=2),
        "arrow.png": png(size=(24, 24)),
        "save-icon.png": png(seed=3),
        "chart.png": saved(large),
        "chart_copy.png": saved(large),
        "chart_small.jpg": saved(large.resize((400, 300)), "JPEG", quality=90),
    }
    body = "".join(f'<p>Here <img src="{it}"></p>' for it in list(pictures)[1:])
    publish(files | pictures | {"all.html": page("All", body)})
    (only,) = found()
    assert only.startswith("chart")


def test_nothing_is_published_or_read_until_a_source_asks(site, striver, write, publish, found):
    files = [write(f"docs/{name}", it) for name, it in DOCS.items()]
    folder = files[0].parent
    striver("index", folder)
    striver("sync")
    assert not site.has_pictures() and found() == []
    assert not any(it.figures for _, it in site.index.reader().documents())
    assert "--pictures" in striver("images", "search", succeeds=False).output
    publish({})
    assert json.loads(striver("images", "search", "--json").stdout)["total"] == 2
    assert "The sockets" in striver("images", "search", "rear").stdout
    striver("index", folder, "--no-pictures")
    striver("retrain")
    assert not site.has_pictures() and found() == [] and thumbnail_count(site) == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kite.png", png()),
        ("a.md", "# Kites\n\n![A kite](elsewhere.png)"),
        ("lamps.pdf", (FILES / "lamps.pdf").read_bytes()),
        ("lamps.docx", (FILES / "lamps.docx").read_bytes()),
    ],
    ids=["loose", "markdown", "pdf", "docx"],
)
def test_a_run_says_how_to_get_the_pictures_that_it_met(site, striver, write, name, content):
    folder = write("docs/plain.txt", "No picture here.").parent
    assert "--pictures" not in striver("index", folder).stderr
    write(f"docs/{name}", content)
    assert "again with --pictures" in striver("index", folder).stderr
    assert not site.has_pictures()
    for options in (["--no-pictures"], ["--pictures"], []):
        assert "--pictures" not in striver("index", folder, *options).stderr


def test_a_crawl_says_how_to_get_its_pictures(site, striver, web):
    web.pages["/"] = ROUTER
    assert "again with --pictures" in striver("index", web.url).stderr


def test_a_folder_of_nothing_but_pictures_needs_no_option(site, striver, write, found):
    write("album/Thumbs.db", "x")
    write("album/why not?.png", png("blue"))
    file = write("album/100%41 kite.png", png())
    assert "Index the folder that holds it" in striver("index", file, succeeds=False).output
    result = striver("index", file.parent)
    assert "--pictures was taken as given" in result.stderr and "not read: 1 .db." in result.stderr
    assert found("kite") == ["100%41 kite.png"] and found("why") == ["why not?.png"]
    striver("check")
    striver("index", file.parent, "--no-pictures")
    striver("sync")
    assert "again with --pictures" in striver("index", file.parent).stderr
    assert found() == []


def test_a_manuals_folder_of_pictures_is_not_published_unasked(site, striver, write):
    parts = write("docs/a.md", "# Start\n\nText."), write("docs/img/plan.png", png()).parent
    striver("index", *parts)
    striver("source", "remove", "img")
    striver("index", parts[0].parent)
    striver("index", parts[1], "--source", "inner")
    assert not site.has_pictures()


def test_a_share_that_is_not_mounted_loses_no_picture(publish, striver, found, tmp_path):
    publish(DOCS | {"old.html": page("Old", '<img src="old.png">'), "old.png": png("lime")})
    (tmp_path / "docs/old.html").unlink()
    assert "no indexed content shows them (1, such as" in striver("sync").stderr
    (tmp_path / "docs").rename(tmp_path / "away")
    (tmp_path / "docs").mkdir()
    striver("sync", succeeds=False)
    assert sorted(found()) == ["1.png", "pin_hole.png"]
    (tmp_path / "away").replace(tmp_path / "docs")
    striver("sync")
    assert sorted(found()) == ["1.png", "pin_hole.png"]


def test_a_backslash_in_an_address_is_a_slash(publish, striver, web, found):
    publish(DOCS | {"router.html": ROUTER.replace("img/", "img\\")})
    web.pages |= {"/": page("Web", '<img src="img\\2.png">'), "/img/2.png": png("lime")}
    striver("index", web.url, "--pictures")
    assert sorted(found()) == ["1.png", "2.png", "pin_hole.png"]


def test_a_picture_that_cannot_be_fetched_is_reported_once(site, striver, web):
    web.pages |= {"/": page("Web", '<img src="a.png">'), "/a.png": (500, {}, "")}
    assert striver("index", web.url, "--pictures", succeeds=False).stderr.count("/a.png") == 1


def test_a_notebooks_plots_are_found_by_their_cells(site, publish):
    def plotted(source, stored):
        outputs = [{"data": {"image/png": stored, "text/plain": "<Figure size 6x4>"}}]
        return {"cell_type": "code", "source": source, "outputs": outputs}

    red, blue = (encodebytes(png(it)).decode() for it in ("red", "blue"))
    cells = [
        plotted("plot(rainfall)", red),
        {"cell_type": "markdown", "source": "## Sun"},
        plotted("plot(hours)", blue.splitlines(keepends=True)),
        plotted("plot(salaries)", b64encode(png("lime")).decode())
        | {"metadata": {"tags": ["remove-output"]}},
    ]
    publish({"weather.ipynb": json.dumps({"cells": cells})})
    assert len(site.pictures.search()) == 2
    for query, colour in (("rainfall", (1, 0, 0)), ("hours", (0, 0, 1))):
        (picture,) = site.pictures.search(query)
        assert colour_at_middle(site.pictures.thumbnail(picture.key)) == colour
    (before,) = (it for _, it in site.index.reader().documents())
    publish({}, "--no-pictures")
    assert [it.text for _, it in site.index.reader().documents()] == [before.text]


def test_pictures_stay_out_with_their_pages(site, publish, found, write, tmp_path):
    files = {
        "start.md": "# Start\n\nText. ![Outside](../outside.png) ![Linked](linked.png)",
        "draft.md": "---\ndraft: true\n---\n# Next\n\n![Plan](plan.png)",
        "private/pay.html": page("Pay", '<img src="../bands.png">'),
        "unlisted.html": page("No", '<img src="no.png">', '<meta name="robots" content="noindex">'),
        "style.css": "body { background: url(paper.png) }",
    }
    names = ("plan", "bands", "no", "paper", "private/staff", ".hidden/one", "loose")
    write("docs/start.md", "").with_name("linked.png").symlink_to(write("outside.png", png("blue")))
    pictures = {f"{it}.png": png(seed=seed) for seed, it in enumerate(names)}
    publish(files | pictures, "--exclude", "private", "--generator", "hugo")
    assert found() == ["loose.png"]
    (tmp_path / "docs/unlisted.html").unlink()
    publish({})
    assert found() == ["loose.png"]


def test_leftovers_among_a_manuals_pictures_stay_out(publish, found):
    files = {f"img/{it}.png": png(seed=it) for it in range(11)} | {"photos/a.png": png("blue")}
    body = "".join(f'<p>Step <img src="img/{it}.png"></p>' for it in range(10))
    assert "no page shows them (1, such as" in publish(files | {"a.html": page("A", body)}).stderr
    assert sorted(found()) == [*(f"{it}.png" for it in range(10)), "photos/a.png"]


def test_a_sync_reads_only_what_has_changed(site, publish, striver, write, monkeypatch):
    publish(DOCS)
    read, real = [], Parsers.read
    monkeypatch.setattr(
        Parsers, "read", lambda *it, **more: read.append(it[1]) or real(*it, **more)
    )
    striver("sync")
    assert read == []
    changed = write("docs/img/1.png", png("lime"))
    striver("sync")
    assert read == [str(changed)] and thumbnail_count(site) == 2
    key = site.pictures.search("sockets")[0].key
    assert colour_at_middle(site.pictures.thumbnail(key)) == (0, 1, 0)


def test_a_damaged_picture_is_named_and_costs_no_other(publish, found):
    result = publish(DOCS | {"img/1.png": png()[:200]}, succeeds=False)
    assert result.exit_code == 3 and "img/1.png: damaged" in result.stderr
    assert found() == ["pin_hole.png"]
    assert "1.png" not in publish({"a.png": png("lime")}, folder="more").stderr


@pytest.mark.parametrize("way", ["file", "delete", "source", "collection"])
def test_pictures_go_with_their_document(site, publish, striver, found, tmp_path, way):
    publish(DOCS | {"other.html": page("Other", "Text.")})
    assert thumbnail_count(site) == 2
    if way == "file":
        (tmp_path / "docs/router.html").unlink()
    (id,) = (it.id for _, it in site.index.reader().documents() if it.figures)
    commands = {
        "file": ["sync"],
        "delete": ["delete", id],
        "source": ["source", "remove", "docs"],
        "collection": ["collection", "remove", "documents"],
    }
    striver(*commands[way])
    assert found() == [] and thumbnail_count(site) == 0
    striver("backup", tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "new")
    with Site.open(tmp_path / "new") as new:
        places, thumbnails = new.pictures.index.places, new.pictures.index.thumbnails
        assert places.reader().size == 0 and thumbnails.reader().live.all()
        assert thumbnail_count(new) == 0
        kept = str(list(thumbnails.reader().documents()))
        assert "pin_hole" not in kept and "router" not in kept


def test_a_backup_has_the_pictures(site, publish, striver, tmp_path):
    publish(DOCS)
    striver("backup", tmp_path / "backup.zip")
    shutil.rmtree(tmp_path / "docs")
    assert restore(tmp_path / "backup.zip", tmp_path / "new") == []
    with Site.open(tmp_path / "new") as new:
        (picture,) = new.pictures.search("sockets")
        assert new.pictures.thumbnail(picture.key) == site.pictures.thumbnail(picture.key)


def test_a_sync_mends_damaged_thumbnails(site, publish, striver):
    publish(DOCS)
    for file in (site.index.folder / ".thumbnails").rglob("*.seg"):
        file.write_bytes(bytes(file.stat().st_size))
    assert "damaged. Run `striver sync`" in striver("check", succeeds=False).output
    striver("sync")
    striver("check")
    assert site.pictures.thumbnail(site.pictures.search("sockets")[0].key)


def test_pictures_follow_a_change_of_language(site, publish, striver):
    publish(DOCS | {"häuser.png": png("lime")})
    settings = site.folder / "striver.toml"
    settings.write_text(f'language = "german"\n{settings.read_text()}')
    striver("collection", "rebuild")
    striver("check")
    with Site.open(site.folder) as german:
        assert [it.name for it in german.pictures.search("Haus", verbatim=True)] == ["häuser.png"]


def test_a_crawl_keeps_to_its_scope_and_to_the_rules_for_robots(site, striver, web, found):
    names = ("a.png", "closed/b.png", "../c.png", "moved.png", "unlisted.png", "gone.png")
    body = "".join(f'<p>Look <img src="{it}"></p>' for it in names)
    web.pages |= {
        "/robots.txt": (200, {"Content-Type": "text/plain"}, "User-agent: *\nDisallow: /d/closed/"),
        "/d/": page("Start", body),
        "/d/a.png": png(),
        "/d/closed/b.png": png(seed=1),
        "/c.png": png(seed=2),
        "/d/moved.png": (302, {"Location": "/c.png"}, ""),
        "/d/unlisted.png": (200, {"X-Robots-Tag": "noindex"}, png(seed=3)),
    }
    result = striver("index", f"{web.url}/d/", "--pictures")
    assert found() == ["a.png"] and "outside the crawl's --scope" in result.stderr
    assert not web.requested & {"/d/closed/b.png", "/c.png"}
    striver("sync")
    assert ("/d/a.png", 304) in web.requests
    web.pages["/d/a.png"] = 503, {}, ""
    striver("sync", succeeds=False)
    assert found() == ["a.png"]
    del web.pages["/d/a.png"]
    striver("sync")
    assert found() == []
