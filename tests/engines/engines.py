"""Shorthands for asking engines in tests."""

from contextlib import closing

from pydantic import TypeAdapter

from striver.core.selection import Filter, Selection, Sort
from striver.engines.diagnosis import diagnose
from striver.engines.federation import Federation
from striver.engines.options import EngineOptions
from striver.text.syntax import parse

AMPLE = 20.0


def engine(kind, url, **settings):
    return TypeAdapter(EngineOptions).validate_python({"kind": kind, "url": url, **settings})


def selection(*filters, sort=None, facets=()):
    return Selection(tuple(map(Filter.parse, filters)), sort and Sort.parse(sort), facets)


def ask(options, text="vpn", plain=False, **asked):
    with closing(Federation({"remote": options}, AMPLE)) as federation:
        (answer,) = federation.ask(parse(text, plain), **asked)()
    return answer


def ids(options, text, plain=False):
    answer = ask(options, text, plain)
    assert answer.problem is None
    return [hit.document.id for hit in answer.hits]


def check(options, query=None, deadline=AMPLE):
    (finding,) = diagnose({"remote": options}, deadline, query)
    return finding
