"""Keeps a site's categoriser in step with its documents and the operator's corrections."""

from striver.indexing.library import Library
from striver.ranking.listings import stable_number
from striver.store.store import Store

CATEGORISER = "categoriser"
_TRAINED_ON = "categoriser input"


def refresh_categoriser(store: Store, library: Library, language: str) -> bool:
    """Train it anew if its input has changed; returns whether there is a new one."""
    corpus = library.corpus()
    with store.read() as state:
        corrections = state.curation.corrections()
        stamp = str(stable_number(corpus.version, language, sorted(corrections.items()))).encode()
        if state.curation.artefact(_TRAINED_ON) == stamp or corpus.problems or not len(corpus):
            return False
    from striver.panels.training import train_for_site

    categoriser = train_for_site(corpus.documents(), corrections, language=language)
    with store.change() as state:
        state.curation.set_artefact(CATEGORISER, categoriser.to_bytes() if categoriser else None)
        state.curation.set_artefact(_TRAINED_ON, stamp)
    return categoriser is not None
