"""The kinds of engine, by the name that `kind` has in striver.toml."""

from typing import Any

from striver.engines.engine import Engine
from striver.engines.json_api import JsonApi
from striver.engines.mediawiki import MediaWiki
from striver.engines.opensearch import OpenSearch
from striver.engines.peer import Peer
from striver.engines.searxng import Searxng
from striver.engines.solr import Solr
from striver.engines.whoosh_engine import WhooshEngine

KINDS: dict[str, type[Engine[Any]]] = {
    "opensearch": OpenSearch,
    "elasticsearch": OpenSearch,
    "solr": Solr,
    "mediawiki": MediaWiki,
    "searxng": Searxng,
    "striver": Peer,
    "json": JsonApi,
    "whoosh": WhooshEngine,
}
