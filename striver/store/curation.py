"""What the operator decides about documents, and what is derived from them."""

from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sql

from striver.core.fixes import Fix
from striver.core.records import Override
from striver.store.database import Database
from striver.store.schema import artefacts, corrections, fixes, overrides


class Curation:
    """Pins, blocks, fixes, corrected categories and artefacts, as one connection sees them."""

    def __init__(self, database: Database, connection: sql.Connection) -> None:
        self._upsert = database.upsert
        self._run = connection.execute

    def overrides(self) -> list[Override]:
        return [Override(*row) for row in self._run(sql.select(overrides).order_by("query", "key"))]

    def set_override(self, rule: Override) -> None:
        self._run(self._upsert(overrides, **asdict(rule)))

    def remove_override(self, rule: Override) -> None:
        self._run(overrides.delete().filter_by(query=rule.query, key=rule.key))

    def fixes(self) -> list[Fix]:
        """The oldest first."""
        query = sql.select(*(fixes.c[name] for name in Fix.__slots__)).order_by("time", fixes.c.id)
        return [Fix.from_data(dict(row)) for row in self._run(query).mappings()]

    def set_fix(self, fix: Fix) -> None:
        self._run(self._upsert(fixes, id=fix.id, **asdict(fix)))

    def remove_fix(self, fix: Fix) -> None:
        self._run(fixes.delete().filter_by(id=fix.id))

    def corrections(self) -> dict[str, tuple[str, ...]]:
        """By key: the categories that the operator gave the document."""
        return {key: tuple(names) for key, names in self._run(sql.select(corrections))}

    def correct(self, key: str, categories: Sequence[str]) -> None:
        self._run(self._upsert(corrections, key=key, categories=list(categories)))

    def remove_correction(self, key: str) -> None:
        self._run(corrections.delete().filter_by(key=key))

    def artefact(self, name: str) -> bytes | None:
        return self._run(sql.select(artefacts.c.data).filter_by(name=name)).scalar()

    def set_artefact(self, name: str, data: bytes | None) -> None:
        """Store the data under this name or, given None, remove what is there."""
        if data is None:
            self._run(artefacts.delete().filter_by(name=name))
        else:
            self._run(self._upsert(artefacts, name=name, data=data))
