"""What OpenSearch, Elasticsearch and Solr have in common."""

import calendar
import math
import re
from abc import abstractmethod
from collections.abc import Awaitable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from striver.core.fields import FieldKind
from striver.core.selection import Filter
from striver.engines.engine import HttpEngine
from striver.engines.expiring import Expiring
from striver.engines.index_schema import (
    IndexedField,
    IndexSchema,
    is_by_words,
    mapped_fields,
    require_fields,
)
from striver.engines.options import LuceneOptions
from striver.engines.question import Question
from striver.engines.replies import EngineError, EngineReply, LeftOut, lookup

_MAX_PATTERN = 1000  # OpenSearch's `index.max_regex_length`.
_GAP = "[^0-9A-Za-z\u00c0-\u1fff\u3040-\ud7ff]"
_WORD = re.compile(_GAP.replace("^", "") + "+")

Options = TypeVar("Options", bound=LuceneOptions, covariant=True)
T = TypeVar("T")


class LuceneEngine(HttpEngine[Options]):
    has_fields = True
    is_steady = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._schema = Expiring(self._read_schema)

    async def fields(self, principals: tuple[str, ...]) -> Mapping[str, FieldKind]:
        return (await self._schema.get()).kinds

    async def sample(self) -> EngineReply:
        await self.check_mapping()
        reply = await self.search(Question.unworded(None))
        return replace(reply, warning=(await self.schema_for(Question.unworded(None))).misfit())

    async def schema_for(self, question: Question) -> IndexSchema:
        """A search that needs no schema does not ask for it."""
        options = self.options
        if not (question.uses_fields or options.typed_fields or options.access_field):
            return IndexSchema(options)
        schema = await self._schema.get()
        schema.screen(question)
        return schema

    async def check_mapping(self) -> None:
        """Refuse settings that name fields which the index does not have."""
        known = lookup(await self._unless_barred(self.list_fields()), "fields")
        # An index without documents may have only the built-in fields so far.
        if isinstance(known, dict) and not all(name.startswith("_") for name in known):
            require_fields(self.options, known)

    @abstractmethod
    async def list_fields(self) -> Any:
        """An answer whose `fields` has all the index's fields as keys."""

    @abstractmethod
    async def describe(self, names: list[str]) -> dict[str, IndexedField]:
        """Those of these fields that the index has and can search."""

    async def _read_schema(self) -> IndexSchema:
        options = self.options
        names = [each.field for each in mapped_fields(options).values()]
        names += filter(None, [options.access_field, options.fields.title, options.fields.url])
        return IndexSchema.of(options, await self._unless_barred(self.describe(names)))

    @staticmethod
    async def _unless_barred(request: Awaitable[T]) -> T | None:
        """Proxies often let only searches through."""
        try:
            return await request
        except EngineError as error:
            if error.status in (401, 403, 404, 405):
                return None
            raise


def truth_value(filter: Filter) -> str | None:
    """The value of a boolean field that passes, if any. Servers refuse or misread other words."""
    return value if (value := filter.value.lower()) in ("true", "false") else None


def keyword_pattern(filter: Filter, kind: FieldKind) -> str:
    """A regular expression of Lucene's for the whole values that pass, in any letter case."""
    if is_by_words(filter, kind) and (words := _WORD.findall(filter.value)):
        end = ".*" if len(words) == 1 and filter.value.endswith("*") else f"({_GAP}.*)?"
        pattern = f"(.*{_GAP})?{f'{_GAP}+'.join(map(_in_any_case, words))}{end}"
    else:
        pattern = _in_any_case(filter.value)
    if len(pattern) > _MAX_PATTERN:
        raise LeftOut(f"it cannot filter by so long a value of {filter.field}")
    return pattern


def bounds_in_index(filter: Filter, field: IndexedField) -> tuple[Any, Any] | None:
    """A filter's lowest and highest number or instant, with None for an open end.

    None if the field can hold nothing between them: servers refuse an end that it could not hold.
    """
    low, high = filter.bounds_as(field.kind) or (None, None)
    if field.integer_bits:
        limit = 2 ** (field.integer_bits - 1)
        low = -limit if low is None else max(math.ceil(low), -limit)
        high = limit - 1 if high is None else min(math.floor(high), limit - 1)
        return (low, high) if low <= high else None
    if field.kind != "date":
        return low, high
    if high and len(high) < len("2000-01-01"):
        year, month = int(high[:4]), int(high[5:] or 12)
        high = f"{year:04}-{month:02}-{calendar.monthrange(year, month)[1]}"
    return low and f"{low}-01-01"[:10] + "T00:00:00Z", high and f"{high}T23:59:59.999Z"


def _in_any_case(text: str) -> str:
    def spelled(letter: str) -> str:
        cases = sorted({it for it in (letter, letter.lower(), letter.upper()) if len(it) == 1})
        if len(cases) > 1:
            return f"[{''.join(cases)}]"
        return f"\\{letter}" if letter.isascii() and not letter.isalnum() else letter

    return "".join(map(spelled, text))
