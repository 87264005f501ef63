import orjson
import pytest
from hypothesis import example, given

from striver.core.documents import Document, Link, TypedField, decode_document, encode_document
from striver.core.errors import StriverError
from tests.indexing.strategies import documents


@given(documents)
@example(Document("nobody's", access=()))
def test_a_document_survives_the_codec_and_json(document):
    decoded = decode_document(orjson.loads(orjson.dumps(encode_document(document))))
    assert repr(decoded) == repr(document)


def test_a_plain_document_has_the_bytes_that_stamps_of_format_1_hash():
    assert orjson.dumps(encode_document(Document("a", links=(Link("b"),)))) == (
        b'{"id":"a","title":"","text":"","url":null,"headings":[],"categories":[],'
        b'"links":[{"target":"b","text":""}],"date":null}'
    )


@pytest.mark.parametrize(
    ("kind", "value"),
    [("number", "7"), ("number", float("nan")), ("number", 2**64), ("keyword", 7), ("date", None)],
)
def test_a_value_that_would_not_come_back_is_refused(kind, value):
    with pytest.raises(StriverError, match=f"{kind} field 'year' cannot hold"):
        TypedField("year", kind, (value,))


@given(documents)
def test_the_record_has_every_part_of_the_document_that_is_set(document):
    whole, record = orjson.loads(orjson.dumps(document)), encode_document(document)
    unset = {"fields": [], "passages": [], "access": None, "markup": "", "figures": []}
    expected = {name: it for name, it in whole.items() if name not in unset or it != unset[name]}
    assert repr(record) == repr(expected)
