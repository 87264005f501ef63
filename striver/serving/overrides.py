"""Setting and lifting the operator's pins and blocks."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from striver.core.errors import NoSuchRule, StoreUnavailable, StriverError
from striver.core.keys import keys_at, linked_key, same_page, url_key
from striver.core.records import DEPTH, Override
from striver.indexing.local_index import LocalIndex
from striver.serving.block_file import BlockFile
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest
from striver.serving.rule_edits import RuleEdit
from striver.serving.rules import blocked_names, present_key
from striver.store.store import Store
from striver.text.syntax import clean_text, parse

UNMATCHED = (
    "No indexed document has that address, so check it. The block holds for an engine's results "
    "and for pages that are indexed later."
)


def addresses(rule: Override, present_key: str) -> str:
    """Where a rule holds, in words. A block also stays on the address that it named."""
    is_left_behind = rule.rank is None and rule.key not in (present_key, rule.document)
    return f"{present_key} (and {rule.key})" if is_left_behind else present_key


def said_of(rule: Override, edit: RuleEdit) -> str:
    """What setting the rule did, in words."""
    scope = f'"{rule.query}"' if rule.query else "every query"
    done = f"Pinned {rule.key} at rank {rule.rank}" if rule.rank else f"Blocked {rule.key}"
    sentences = [f"{done} for {scope}."]
    for each in edit.added:
        if isinstance(each, Override) and each.rank and each.key != rule.key:
            sentences.append(f"The pin of {each.key} moved down to rank {each.rank}.")
    for each in edit.removed:
        if isinstance(each, Override) and bool(each.rank) != bool(rule.rank):
            sentences.append(f"That replaces its {'pin' if each.rank else 'block'}.")
    return " ".join(sentences)


class Overrides:
    """A rule holds for every spelling of its query, and follows its document to a new URL.

    `on_block` is called when a block for every query has been set or lifted.
    """

    def __init__(
        self,
        store: Store,
        index: LocalIndex,
        searcher: Searcher,
        block_file: BlockFile,
        on_block: Callable[[], None],
    ):
        self._on_block = on_block
        self._store = store
        self._index = index
        self._searcher = searcher
        self._block_file = block_file

    def all(self) -> list[Override]:
        with self._store.read() as state:
            return state.curation.overrides()

    def set(self, query: str, document: str, rank: int | None) -> Override:
        """Pin the document at a rank or, with none, block it: for all queries if none is given.

        The pins that had that rank, and those right below, move down.
        """
        rule = self.propose(query, document, rank)
        self._replace(rule, rule)
        return rule

    def propose(self, query: str, document: str, rank: int | None) -> Override:
        """The rule that `set` would store."""
        if rank is not None and not (clean_text(query) and 1 <= rank <= DEPTH):
            raise StriverError(f"A pin needs a query, and a rank from 1 to {DEPTH}.")
        rule = self._bound(Override(parse(query).text, self._key(query, document), rank), document)
        request = SearchRequest(rule.query)
        if rank and rule.key not in self._searcher.unmasked(request, [rule.key]).candidates.keys:
            raise StriverError(f"{rule.key} is not indexed, and no engine gives it for that query.")
        if rank and self._searcher.visible(None).withholds(rule.key):
            raise StriverError(f"{rule.key} is blocked for every query. Lift the block first.")
        return rule

    def all_with(self, pin: Override) -> list[Override]:
        """The rules as they would be with this pin."""
        rules, pin = self.all(), self._bound(pin, pin.key)
        own = self._for_query(rules, pin.query)
        kept = [rule for rule in own if not _concerns(rule, pin)]
        moved = _making_room(kept, pin)
        return [*(it for it in rules if it not in own), *(moved.get(it, it) for it in kept), pin]

    def lift(self, query: str, document: str) -> None:
        """Remove the document's pin or block for this query."""
        listed = [rule for rule in self._for_query(self.all(), query) if rule.key == document]
        key = document if listed else self._key(query, document)
        named = [*listed, self._bound(Override(query, key), document)]
        if not sum(self._replace(each, None) for each in named):
            raise NoSuchRule("There is no such pin or block. See `striver overrides`.")

    def present_key(self, rule: Override) -> str:
        """Where the rule's document is, which need not be where the rule was set."""
        return present_key(rule, self._index.reader())

    def matches_indexed(self, rule: Override) -> bool:
        """Whether any indexed document or picture falls under the rule."""
        if len(self._index.reader().under(names := blocked_names(rule))):
            return True
        from striver.ingest.pictures.picture_index import PictureIndex

        return PictureIndex(self._index).has_any(names)

    def bind(self) -> None:
        """Tie rules to the documents at their addresses, before those can change."""
        if self.bindings(self.all()):
            with self._store.change() as state:
                for rule in self.bindings(state.curation.overrides()):
                    state.curation.set_override(rule)
        self._block_file.update(self.all())

    def bind_before_change(self) -> None:
        """As `bind`; without the database, it fails only if a new URL could escape a block."""
        try:
            self.bind()
        except StoreUnavailable as error:
            if (blocks := self._block_file.read()) is None:
                why = "it is not known which pages are blocked"
            elif loose := self.bindings(blocks):
                why = f"the block of {loose[0].key} is not yet tied to its document"
            else:
                return
            raise StoreUnavailable(
                f"Nothing was indexed: {why}, so a new address could reveal a page. {error}"
            ) from error

    def copy_below(self, old: str, new: str) -> None:
        """Give the pages below a site's new URL the rules of those below its old one."""
        before, after = url_key(f"{old}/"), url_key(f"{new}/")
        with self._store.change() as state:
            rules = state.curation.overrides()
            taken = {(rule.query, rule.key) for rule in rules if rule.rank is None}
            for rule in rules:
                if before and rule.key.startswith(before):
                    key = f"{after}{rule.key.removeprefix(before)}"
                    if (rule.query, key) not in taken:
                        state.curation.set_override(Override(rule.query, key, rule.rank))
        self._block_file.update(self.all())

    def bindings(self, rules: list[Override]) -> list[Override]:
        """The rules to store. A blocked page that has gone may be back under another id."""
        reader, bindings = self._index.reader(), []
        held = {(rule.query, rule.document) for rule in rules}
        for rule in rules:
            if rule.document is None:
                bindings += [replace(rule, document=name) for name in self._names_at(rule.key)[:1]]
            elif rule.rank is None and not len(reader.named([rule.document])):
                names = (it for it in self._names_at(rule.key) if (rule.query, it) not in held)
                bindings += [Override(rule.query, name, None, name) for name in names]
        return bindings

    def _bound(self, rule: Override, id: str) -> Override:
        """Of several documents at the rule's address, the one with this id is meant."""
        names = self._names_at(rule.key)
        meant = (name for name in names if name.partition(":")[2] == id)
        return replace(rule, document=next(chain(meant, names), None))

    def _names_at(self, key: str) -> list[str]:
        reader = self._index.reader()
        docs = reader.under(spellings := same_page(key))
        named = zip(reader.strings("key", docs), reader.names(docs), strict=True)
        return [name for found, name in named if found in spellings]

    def _replace(self, named: Override, new: Override | None) -> bool:
        """Free that document and its address from their rules; gives whether there were any.

        Another document that has or had the address keeps its own rule, under its name.
        """
        with self._store.change() as state:
            own = self._for_query(state.curation.overrides(), named.query)
            old = [rule for rule in own if _concerns(rule, named)]
            for rule in old:
                if new and not (new.rank or rule.rank) and rule.key != new.key:
                    continue  # A further block must never show what an earlier one hid.
                state.curation.remove_override(rule)
                if rule.document and named.document not in (None, rule.document):
                    state.curation.set_override(replace(rule, key=rule.document))
            if new:
                moved = _making_room([rule for rule in own if rule not in old], new)
                for rule in (*moved.values(), new):
                    state.curation.set_override(rule)
            pins = {(rule.query, rule.key) for rule in state.curation.overrides() if rule.rank}
            for fix in state.curation.fixes():
                if fix.kind == "pin" and (fix.term, fix.target) not in pins:
                    state.curation.remove_fix(fix)
        self._block_file.update(self.all())
        if not named.query:
            self._on_block()
        return bool(old)

    def _for_query(self, rules: list[Override], query: str) -> list[Override]:
        def key(text: str) -> str:
            return self._searcher.parse(SearchRequest(text)).query_key

        return [rule for rule in rules if key(rule.query) == key(query)]

    def _key(self, query: str, document: str) -> str:
        """The key of the document with this key, id or URL."""
        reader = self._index.reader()
        if reader.document(document):
            return document
        if (linked := linked_key(document)) and not len(reader.under([url_key(document) or ""])):
            return self._key(query, linked)
        candidates = self._searcher.unmasked(SearchRequest(query)).candidates
        named = zip(candidates.keys, candidates.ids(candidates.keys), strict=True)
        keys = [key for key, id in named if document in (key, id)] or reader.keys_of(document)
        if len(keys) > 1:
            raise StriverError(f"Several documents have that id. Name one: {', '.join(keys)}.")
        if keys:
            return keys[0]
        url = document if url_key(document) else f"http:{document}"
        if not (page := url_key(url)):
            raise StriverError(
                f"No document has the id {document!r}. "
                "Give an id, key or URL from `striver search`."
            )
        # A folder that was indexed with `--base-url /docs/` has keys without a host.
        return next((key for key in keys_at(url) if len(reader.under([key]))), page)


def _concerns(rule: Override, named: Override) -> bool:
    """Whether it is for that document, or for its address."""
    is_same = rule.document is not None and rule.document == named.document
    return is_same or named.key in same_page(rule.key)


def _making_room(rules: list[Override], new: Override) -> dict[Override, Override]:
    """The pins that must move so that each has a rank of its own, and where to."""
    moved, taken = {}, new.rank or 0
    for rule in sorted(rules, key=lambda rule: rule.rank or 0):
        if new.rank and new.rank <= (rule.rank or 0) <= taken:
            moved[rule] = replace(rule, rank=(taken := taken + 1))
    if taken > DEPTH:
        raise StriverError(f"That would push another pin below rank {DEPTH}. Lift that one first.")
    return moved
