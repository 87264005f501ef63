import zlib

import orjson
import sqlalchemy as sql
from alembic import command, config

from striver import Site
from striver.store import schema
from striver.store.packing import pack

# Each text, how often it was searched, and its former key.
LOGGED = [
    ("Häuser am See", 3, "haus see"),
    ("See mit Haus", 1, "haus see"),
    ("Häusre am See", 1, "haus see"),
    ("Garten", 1, "gart"),
]


def test_the_log_and_the_models_get_the_keys_of_the_sites_language(tmp_path):
    (tmp_path / "striver.toml").write_text('language = "german"\n')
    engine = sql.create_engine(f"sqlite:///{tmp_path / 'striver.db'}")
    with engine.begin() as connection:
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", "striver.store:migrations")
        command.upgrade(options, "0001")
        tables = sql.MetaData()
        tables.reflect(connection)
        impressions = tables.tables["impressions"]
        blank = {
            each.name: each.type.python_type()
            for each in impressions.c
            if not (each.nullable or each.primary_key)
        }
        searches = [(text, key) for text, count, key in LOGGED for _ in range(count)]
        for id, (text, key) in enumerate(searches):
            row = {"id": str(id), "origin": "real", "query": text, "query_key": key}
            connection.execute(impressions.insert(), blank | row)
        memory = {"queries": ["gart", "haus see", "pruned queri"], "keys": []}
        model = {"time": 0, "origin": "real", "summary": {"last_impression": 6, "last_time": 0}}
        data = pack({"indicators": {}, "memory": memory})
        connection.execute(tables.tables["models"].insert(), model | {"data": data})
    engine.dispose()

    with Site.open(tmp_path) as site, site.store.database.reading() as connection:
        keys = dict(
            connection.execute(sql.select(schema.impressions.c["query", "query_key"])).all()
        )
        stored = orjson.loads(zlib.decompress(connection.scalar(sql.select(schema.models.c.data))))
    assert keys == {
        "Häuser am See": "haus am see",
        "See mit Haus": "see mit haus",
        "Häusre am See": "haus am see",
        "Garten": "gart",
    }
    assert stored["memory"]["queries"] == ["gart", "haus am see", "pruned queri"]
