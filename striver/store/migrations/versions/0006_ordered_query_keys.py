"""Gives logged searches and models' memories the query keys that keep order and stop words.

A former key stood for several queries. What a model remembers of it goes to the commonest one.
"""

import re
import zlib
from collections import Counter

import orjson
import sqlalchemy as sa
from alembic import context, op

from striver.text.analysis import Analyzer
from striver.text.query_keys import query_key
from striver.text.syntax import MAX_QUERY_CHARACTERS, parse

revision = "0006"
down_revision = "0005"

_BATCH = 1000
_IMPRESSIONS = sa.table("impressions", *map(sa.column, ("number", "origin", "query", "query_key")))
_MODELS = sa.table(
    "models", sa.column("number"), sa.column("origin"), sa.column("data", sa.LargeBinary)
)
_WORD = re.compile(r"\w+")

_Successors = dict[tuple[str, str], str]
"""By origin and former key."""


def upgrade() -> None:
    connection, column = op.get_bind(), _IMPRESSIONS.c
    logged = column.origin, column.query_key, column.query
    rows = connection.execute(sa.select(*logged, sa.func.count()).group_by(*logged)).all()
    if not rows:
        return
    analyzer = Analyzer(context.config.attributes["language"])
    keys, uses = dict[tuple[str, str, str], str](), Counter[tuple[str, str, str]]()
    for origin, former, text, count in rows:
        key = query_key(parse(text[:MAX_QUERY_CHARACTERS], origin == "simulated"), analyzer)
        # A corrected search has the key of another text than the one that was typed.
        if set(_WORD.findall(former)) <= set(_WORD.findall(key)):
            keys[origin, former, text] = key
            uses[origin, former, key] += count
    successors = {(origin, former): key for (origin, former, key), _ in uses.most_common()[::-1]}
    _rekey_log(connection, keys, successors)
    _rekey_models(connection, successors)


def _rekey_log(
    connection: sa.Connection, keys: dict[tuple[str, str, str], str], successors: _Successors
) -> None:
    after, number = 0, _IMPRESSIONS.c.number
    batch = sa.select(_IMPRESSIONS).order_by(number).limit(_BATCH)
    update = _IMPRESSIONS.update().where(number == sa.bindparam("at"))
    while rows := connection.execute(batch.where(number > after)).all():
        after, changes = rows[-1].number, []
        for row in rows:
            former = row.origin, row.query_key
            key = keys.get((*former, row.query)) or successors.get(former, row.query_key)
            changes += [{"at": row.number, "key": key}] if key != row.query_key else []
        if changes:
            connection.execute(update.values(query_key=sa.bindparam("key")), changes)


def _rekey_models(connection: sa.Connection, successors: _Successors) -> None:
    """A query whose searches were pruned keeps its key, and so counts as a similar query."""
    for number, origin in connection.execute(sa.select(*_MODELS.c["number", "origin"])).all():
        stored = connection.scalar(sa.select(_MODELS.c.data).filter_by(number=number))
        try:
            model = orjson.loads(zlib.decompress(stored))
        except (zlib.error, ValueError):
            continue  # Damage is for `striver check` to name; it must not bar the upgrade.
        if memory := model and model["memory"]:
            memory["queries"] = [successors.get((origin, key), key) for key in memory["queries"]]
            data = zlib.compress(orjson.dumps(model), 1)
            connection.execute(_MODELS.update().filter_by(number=number).values(data=data))
