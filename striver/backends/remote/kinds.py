"""The kinds of engine, by the name that `kind` has in striver.toml."""

from typing import Any

from striver.backends.remote.engine import Engine
from striver.backends.remote.json_api import JsonApi
from striver.backends.remote.mediawiki import MediaWiki
from striver.backends.remote.opensearch import OpenSearch
from striver.backends.remote.peer import Peer
from striver.backends.remote.searxng import Searxng
from striver.backends.remote.solr import Solr

KINDS: dict[str, type[Engine[Any]]] = {
    "opensearch": OpenSearch,
    "elasticsearch": OpenSearch,
    "solr": Solr,
    "mediawiki": MediaWiki,
    "searxng": Searxng,
    "striver": Peer,
    "json": JsonApi,
}
