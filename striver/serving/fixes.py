"""Checking, previewing, making and removing the fixes of failed searches."""

import time
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from striver.core.errors import StriverError
from striver.core.fixes import LONGEST_QUERY, NOTES, Fix, FixKind
from striver.core.keys import safe_url, stable_number
from striver.core.records import Override
from striver.serving.deployment import Deployment
from striver.serving.overrides import Overrides
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest, Window
from striver.serving.response import Result, Results
from striver.serving.rewrites import Rewrites
from striver.serving.rules import Rules
from striver.settings import Settings
from striver.store.store import Store
from striver.text.analysis import Analyzer
from striver.text.syntax import clean_text, parse

LONGEST_URL = 2000
PREVIEWED = 5
_ARRIVES_WITHIN = 3


@dataclass(frozen=True, slots=True)
class BeforeAndAfter:
    before: Results
    after: Results

    @property
    def differs(self) -> bool:
        before, after = (
            ([it.key for it in each], each.redirect) for each in (self.before, self.after)
        )
        return before != after


class Fixes:
    """A change counts up the store's revision, so each server has it by its next search."""

    def __init__(
        self, settings: Settings, store: Store, searcher: Searcher, overrides: Overrides
    ) -> None:
        self._groups = settings.synonyms
        self._analyzer = Analyzer(settings.language)
        self._store = store
        self._searcher = searcher
        self._overrides = overrides

    def all(self, *kinds: FixKind) -> list[Fix]:
        """Of these kinds, or of any; the oldest first."""
        with self._store.read() as state:
            return [fix for fix in state.curation.fixes() if fix.kind in kinds or not kinds]

    def propose(
        self, kind: FixKind, query: str, target: str = "", term: str = "", mutual: bool = False
    ) -> Fix:
        """The fix as it would be stored; raises if it could not work. Nothing is changed."""
        query, target, term = map(clean_text, (query, target, term))
        longest = LONGEST_URL if kind in ("pin", "redirect") else LONGEST_QUERY
        if not 0 < len(query) <= LONGEST_QUERY or len(target) > longest:
            raise StriverError(
                f"Give a query of up to {LONGEST_QUERY} characters. A synonym or a remark may be "
                f"as long, and an address may have {LONGEST_URL:,}."
            )
        fix = Fix(kind, query, target, time=time.time())
        if kind == "synonym":
            self._check_synonym(query, term or query, target)
            return replace(fix, term=term or query, mutual=mutual)
        if kind == "pin":
            pin = self._overrides.propose(self._without_filters(query), target, 1)
            return replace(fix, term=pin.query, target=pin.key)
        if kind == "redirect":
            self._check_redirect(fix)
        if kind == "missing":
            ids = self._searcher.serve(_whole_site(query, local_only=True)).ids
            return replace(fix, known=tuple(map(_short_hash, ids)))
        return fix

    def preview(self, fix: Fix) -> BeforeAndAfter:
        """The first results of its query as they are, and as they would be."""
        return BeforeAndAfter(self.results(fix.query), self.results(fix.query, self._draft(fix)))

    def results(self, query: str, draft: Deployment | None = None) -> Results:
        """The first, for someone whom no access list keeps out. Nothing is logged."""
        return self._searcher.search(replace(_whole_site(query), draft=draft))

    def make(self, fix: Fix) -> bool:
        """Store a proposed fix in place of those that it contradicts. False if it was there."""
        if fix.kind == "pin":
            self._overrides.set(fix.term, fix.target, 1)
        with self._store.change() as state:
            stored = state.curation.fixes()
            if any(
                (it.id, it.target, it.mutual) == (fix.id, fix.target, fix.mutual) for it in stored
            ):
                return False
            for each in stored:
                if self._replaces(fix, each):
                    state.curation.remove_fix(each)
            state.curation.set_fix(fix)
        return True

    def remove(self, fix: Fix) -> None:
        if fix.kind == "pin":
            self._overrides.lift(fix.term, fix.target)
        with self._store.change() as state:
            state.curation.remove_fix(fix)

    def find(self, kind: FixKind, text: str, meaning: str = "") -> list[Fix]:
        """Those of this kind for any spelling of a query or a term, and of a meaning if given."""
        key = self._query_key
        return [
            fix
            for fix in self.all(kind)
            if key(fix.term or fix.query) == key(text)
            if not meaning or key(fix.target) == key(meaning)
        ]

    def arrivals(self, note: Fix) -> list[Result]:
        """The best results for a query whose content was missing, if they are new to its list."""
        found = self._searcher.search(_whole_site(note.query, local_only=True))
        return [
            it for it in found.results[:_ARRIVES_WITHIN] if _short_hash(it.id) not in note.known
        ]

    def has_words(self, query: str, term: str) -> bool:
        """Whether a synonym of the term would be looked up for the query."""
        free = " ".join(clause.value for clause in parse(query).clauses if clause.is_ranked)
        words, sought = (" ".join(self._analyzer.key_terms(text)) for text in (free, term))
        return f" {sought} " in f" {words} "

    def _draft(self, fix: Fix) -> Deployment:
        fixes = [*(each for each in self.all() if not self._replaces(fix, each)), fix]
        rewrites = Rewrites.of(fixes, self._groups, self._analyzer)
        draft = replace(self._searcher.deployment(), rewrites=rewrites)
        if fix.kind != "pin":
            return draft
        rules = self._overrides.all_with(Override(fix.term, fix.target, 1))
        return replace(draft, rules=Rules.by_query(rules, self._analyzer))

    def _replaces(self, new: Fix, old: Fix) -> bool:
        if old.kind == new.kind == "redirect":
            return self._query_key(old.query) == self._query_key(new.query)
        return old.id == new.id or (old.kind in NOTES and old.query.lower() == new.query.lower())

    def _check_synonym(self, query: str, term: str, meaning: str) -> None:
        own, other = (self._analyzer.key_terms(text) for text in (term, meaning))
        if not (own and other):
            raise StriverError(
                "A synonym needs words on both sides: the visitors', and the pages'."
            )
        if own == other:
            raise StriverError(f"“{term}” finds “{meaning}” already: they are forms of one word.")
        if not self.has_words(query, term):
            raise StriverError(f"“{query}” does not look for “{term}”. Take words from the query.")

    def _check_redirect(self, fix: Fix) -> None:
        if not safe_url(fix.target) or " " in fix.target or "@" in urlsplit(fix.target).netloc:
            raise StriverError(
                "A redirect needs an address that starts with https://, http:// or one /, and has "
                "neither a space nor a login."
            )
        if self._without_filters(fix.query) != fix.query:
            raise StriverError("A search with a filter is never redirected. Leave the filter out.")
        if not self.results(fix.query, self._draft(fix)).redirect:
            raise StriverError(f"{fix.target} is blocked. Lift the block first.")

    def _without_filters(self, query: str) -> str:
        return self._searcher.mask(self._searcher.parse(_whole_site(query))).selected.typed.rest

    def _query_key(self, text: str) -> str:
        return self._searcher.parse(SearchRequest(text)).query_key


def describe(fix: Fix | Override) -> str:
    """What it does, as a sentence."""
    if isinstance(fix, Override):
        scope = f"“{fix.query}”" if fix.query else "every query"
        state = {None: "blocked", 1: "pinned"}.get(fix.rank, f"pinned at rank {fix.rank}")
        return f"{fix.key} is {state} for {scope}."
    match fix.kind:
        case "synonym" if fix.mutual:
            return f"“{fix.term}” and “{fix.target}” find each other."
        case "synonym":
            return f"“{fix.term}” also finds “{fix.target}”."
        case "pin":
            return describe(Override(fix.term, fix.target, 1))
        case "redirect":
            return f"“{fix.query}” leads straight to {fix.target}."
        case "missing":
            return f"“{fix.query}” is on the list of missing content."
    return f"“{fix.query}” is ignored."


def differing_words(query: str, later: str) -> tuple[str, str] | None:
    """What a visitor replaced, and by what: `k8s` by `kubernetes` in `k8s pods`.

    None if they only added words or left some out.
    """
    old, new = (parse(text).topic.lower().split() for text in (query, later))
    for _ in ("end", "start"):
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        old, new = old[::-1], new[::-1]
    is_replacement = old and new and not (set(old) <= set(new) or set(new) <= set(old))
    return (" ".join(old), " ".join(new)) if is_replacement else None


def _whole_site(query: str, local_only: bool = False) -> SearchRequest:
    window = Window(1, PREVIEWED)
    return SearchRequest(query, window=window, unrestricted=True, local_only=local_only)


def _short_hash(id: str) -> int:
    return stable_number(id) % 1_000_000
