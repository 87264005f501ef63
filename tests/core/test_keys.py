from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from striver.core.documents import Answer, Document, Hit
from striver.core.keys import canonical_key, url_key
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from tests.support import gather


@pytest.mark.parametrize(
    ("key", "urls"),
    [
        ("//a.test/wiki/K%C3%B6ln", ["https://a.test/wiki/Köln", "http://a.test/wiki/K%c3%b6ln"]),
        ("//xn--bcher-kva.test/", ["https://Bücher.test", "https://xn--bcher-kva.test/"]),
        ("//xn--fa-hia.test:81/", ["https://faß.test:81/"]),
        ("/~a/C++%20(b)", ["/%7Ea/C%2B%2B %28b%29", "/~a/C++%20(b)"]),
        ("/a%2Fb/100%25", ["/a%2fb/100%", "/a%2Fb/100%25"]),
        ("/p?q=%C3%A9%26+x&r=a", ["/p?q=é%26+x&r=%61"]),
    ],
)
def test_spellings_of_one_address_share_a_key(key, urls):
    assert set(map(url_key, urls)) == {key}


def test_an_escaped_delimiter_is_not_the_delimiter():
    assert len(set(map(url_key, ["/a/b", "/a%2Fb", "/?a=b&c", "/?a=b%26c", "/a?b", "/a%3Fb"]))) == 6


@given(st.text(st.sampled_from("aZ%2f5/?#é +&") | st.characters(codec="utf-8")))
def test_a_canonical_key_stays_as_it_is_and_escaping_changes_no_path(text):
    key = canonical_key(f"/x{text}")
    assert canonical_key(key) == key
    path = "".join(each for each in text if each not in "%?#")
    assert canonical_key(f"/x{quote(path)}") == canonical_key(f"/x{path}")


def test_an_engines_hit_and_a_crawled_page_are_one_result(tmp_path):
    index = LocalIndex(tmp_path, IndexOptions())
    with index.writer("crawl") as writer:
        writer.add(Document("own", text="dom", url="https://xn--kln-sna.test/wiki/K%C3%B6ln"))
    hit = Hit(Document("theirs", text="dom", url="https://köln.test/wiki/Köln"))
    found = gather(index.reader(), "dom", backends=["bm25"], answers=lambda: [Answer("e", (hit,))])
    assert (found.ids(found.keys), found.ranks["e"].tolist()) == (["own"], [1])


@given(
    st.lists(st.sampled_from(["https://", "http://", "www.", *"/.aB:8~-%#", "org"])).map("".join)
)
@example("https://www./a")
@example("https://a:443/")
@example("http://a:080/")
@example("http://a:8080/")
@example("https://www.www.a.org/b:c")
def test_a_plain_url_has_the_key_that_parsing_it_gives(url):
    assert url_key(url) == url_key(f" {url}")  # With a space, it is not plain.
