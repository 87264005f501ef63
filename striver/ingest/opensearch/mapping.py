"""The OpenSearch index that Striver makes for its documents."""

from collections.abc import Iterator
from typing import Any

from striver.core.documents import Document, TypedField
from striver.core.selection import facet_label
from striver.indexing.field_arrays import filterable_fields, sort_key
from striver.indexing.schema import metadata_texts
from striver.text.words import lower

FORMAT = 3
"""From 2 on, documents may have fields and passages. From 3 on, they have a `striver` part."""
_SORTED_CHARACTERS = 500
_KEYWORD = {"type": "keyword", "ignore_above": 8191}  # Lucene refuses a term of over 32,766 bytes.
_VALUE = {
    **dict.fromkeys(("name", "kind", "key", "label", "order", "date"), _KEYWORD),
    **{name: {"type": "text", "norms": False} for name in ("words", "text")},
    "number": {"type": "double"},
}
SELECTION_MAPPING = {
    "striver": {
        "properties": {
            "restricted": {"type": "boolean"},
            "access": _KEYWORD,
            "title": _KEYWORD,
            "words": {"type": "text"},
            "values": {"type": "nested", "properties": _VALUE},
        }
    }
}
"""What `engines/opensearch_fields.py` searches."""
# The Snowball languages that Lucene has. Words of the others are folded but not stemmed.
_STEMMED = (
    "arabic armenian basque catalan danish dutch english estonian finnish french german greek "
    "hindi hungarian indonesian irish italian lithuanian nepali norwegian portuguese romanian "
    "russian serbian spanish swedish tamil turkish yiddish"
)


def index_definition(language: str) -> dict[str, Any]:
    """Settings and mappings. Shards and replicas are left to the cluster's templates."""
    stem = {"type": "snowball", "language": language.capitalize()}
    stemming = {"stem": stem} if language in _STEMMED.split() else {}
    # The tokenizer drops symbols, which would make C, C++ and C# one word.
    symbols = {
        name: {
            "type": "pattern_replace",
            "pattern": rf"(?<=\p{{L}}){symbol}(?!\w)",
            "replacement": name,
        }
        for name, symbol in (("plusplus", r"\+\+"), ("sharp", "#"))
    }
    accents = {"type": "pattern_replace", "pattern": r"[\u0300-\u036f]", "replacement": ""}
    analyzer = {
        "char_filter": [*symbols, "accents"],
        "tokenizer": "standard",
        "filter": ["cjk_width", "lowercase", *stemming, "asciifolding"],
    }
    return {
        "settings": {
            "analysis": {
                "char_filter": symbols | {"accents": accents},
                "filter": stemming,
                "analyzer": {"default": analyzer},
            }
        },
        "mappings": {
            "_meta": {"striver_format": FORMAT, "kinds": "{}"},
            "dynamic": False,  # Other fields are stored, and not searched.
            "properties": {
                "id": {"type": "keyword"},
                "source": {"type": "keyword"},
                "title": {"type": "text"},
                "headings": {"type": "text"},
                # With offsets, finding the passages that match needs no second analysis.
                "text": {"type": "text", "index_options": "offsets"},
                "categories": {"type": "text"},
                "url": {"type": "text", "analyzer": "pattern"},
                **SELECTION_MAPPING,
            },
        },
    }


def selection_part(document: Document) -> dict[str, Any]:
    """The document's access list and values, as SELECTION_MAPPING has them."""
    part = {
        "restricted": document.access is not None,
        "access": document.access or (),
        "title": _in_order(document.title) if document.title else None,
        "words": [text for _, text in metadata_texts(document)],
        "values": [value for each in filterable_fields(document) for value in _values(each)],
    }
    return {"striver": part}


def _values(field: TypedField) -> Iterator[dict[str, Any]]:
    keys = set()
    for value in field.values:
        entry: dict[str, Any] = {"name": field.name, "kind": field.kind}
        if field.kind == "keyword":
            entry |= {"words": value, "order": _in_order(str(value))}
        else:
            entry[field.kind] = value
        # Facets count keys, so a document has each once: two dates may share their year.
        label = facet_label(field.kind, value)
        if field.kind != "text" and lower(label) not in keys:
            keys.add(lower(label))
            entry |= {"key": lower(label), "label": label}
        yield entry


def _in_order(keyword: str) -> str:
    """Text that OpenSearch sorts as a collection sorts the keyword."""
    return "\0".join(sort_key("keyword", keyword[:_SORTED_CHARACTERS]))
