"""The operator's synonyms and redirects, arranged for a search."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from striver.core.fixes import Fix
from striver.core.keys import keys_at
from striver.retrieval.mask import Mask
from striver.text.analysis import Analyzer
from striver.text.query_keys import query_key
from striver.text.synonyms import Thesaurus
from striver.text.syntax import parse


@dataclass(frozen=True, slots=True)
class Rewrites:
    thesaurus: Thesaurus | None = None
    """With the groups of the settings. None if there are only those."""
    _redirects: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, fixes: Sequence[Fix], groups: Iterable[Sequence[str]], analyzer: Analyzer) -> Self:
        synonyms = [fix for fix in fixes if fix.kind == "synonym"]
        mutual = [(fix.term, fix.target) for fix in synonyms if fix.mutual]
        one_way = [(fix.term, fix.target) for fix in synonyms if not fix.mutual]
        redirects = (fix for fix in fixes if fix.kind == "redirect")
        return cls(
            Thesaurus([*groups, *mutual], analyzer, one_way) if synonyms else None,
            {query_key(parse(fix.query), analyzer): fix.target for fix in redirects},
        )

    def redirect(self, query_key: str, mask: Mask) -> str | None:
        """Where the query leads. To those who may not see that page, its address is not told."""
        url = self._redirects.get(query_key)
        return None if url is None or any(map(mask.withholds, keys_at(url))) else url
