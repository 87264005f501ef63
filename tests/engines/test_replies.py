from urllib.parse import urljoin

from hypothesis import example, given
from hypothesis import strategies as st

from striver.core.keys import safe_url
from striver.engines.options import ResultMapping
from striver.engines.replies import ReplyReader

BASE = "https://wiki.example.org:8080/a/b"


def hit_of(**row):
    mapping = ResultMapping(base_url=BASE, html=False)
    body = {"results": [{"id": "1", "title": "A title", **row}]}
    return ReplyReader("results").read(body, mapping, 1).hits[0].document


@given(st.lists(st.sampled_from(["https://", "http://b.org", *"/./a%~-:?#"]), min_size=1))
@example(["/a/../b"])
@example(["/a/b.html"])
@example(["https://", "b.org/a/./b"])
def test_a_result_has_the_address_that_urljoin_gives(parts):
    assert hit_of(url=(url := "".join(parts))).url == safe_url(urljoin(BASE, url))


@given(st.text("a é\n\t\xa0\u2003\u200b"))
def test_a_text_comes_on_one_line(text):
    assert hit_of(text=text).text == " ".join(text.split())
