"""Names that a person can read, for the features of Φ(q,d)."""

import re

_SIGNALS = {
    "query_url_cosine": "query resembles the URL",
    "query_abstract_cosine": "query resembles the title",
    "domain_name_in_query": "query names the domain",
    "abstract_contains_home": "title or URL says “home”",
    "url_contains_tilde": "URL has a tilde",
    "url_length": "length of the URL",
    "query_words_in_title": "query words in the title",
    "query_words_in_headings": "query words in the headings",
    "query_words_in_text": "query words in the document",
    "exact_title": "query is the title",
    "exact_page_name": "query is the page's name",
    "document_length": "length of the document",
    "pagerank": "PageRank",
    "in_links": "links to the page",
    "neighbour_support": "similar documents match well",
    "pooled_bm25": "BM25 across all sources",
    "similar_queries": "clicked for similar queries",
    "clicked_together": "clicked along with the top results",
    "click_memory": "clicks for this query",
    "average_candidate": "an average candidate's score",
}
_BACKENDS = {
    "bm25": "BM25",
    "title": "title search",
    "dirichlet": "query likelihood",
    "tfidf": "TF-IDF",
    "proximity": "word proximity",
    "expansion": "query expansion",
    "anchor": "link text",
    "divergence": "topic words",
    "semantic": "semantic search",
}
_PATTERNS = {
    r"top1count_(?P<count>\d+)": "first in exactly {count} of the backends",
    r"top(?P<cutoff>\d+)count_(?P<count>\d+)": "top {cutoff} in exactly {count} of the backends",
    r"top1_(?P<backend>.+)": "first in {backend}",
    r"top(?P<cutoff>\d+)_(?P<backend>.+)": "top {cutoff} in {backend}",
    r"rank_(?P<backend>.+)": "high rank in {backend}",
    r"reciprocal_(?P<backend>.+)": "near the top in {backend}",
    r"score_(?P<backend>.+)": "score in {backend}",
    r"url:(?P<key>.+)": "the page {key}",
    r"domain:(?P<host>.+)": "pages on {host}",
    r"country:(?P<ending>.+)": "pages under .{ending}",
}


def readable(feature_name: str) -> str:
    """A short phrase, as plain text. An unknown name, as in an imported log, keeps its words."""
    if feature_name in _SIGNALS:
        return _SIGNALS[feature_name]
    for pattern, phrase in _PATTERNS.items():
        if match := re.fullmatch(pattern, feature_name, re.DOTALL):
            parts = match.groupdict()
            if backend := parts.get("backend"):
                parts["backend"] = _BACKENDS.get(backend, backend)
            return phrase.format_map(parts)
    return feature_name.replace("_", " ")
