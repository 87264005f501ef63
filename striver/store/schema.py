"""The tables. Times are seconds since 1970, UTC."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0010"
"""The newest migration; a database at this revision needs no Alembic to open."""

metadata = MetaData()
# SQLite numbers rows by itself only in a column declared INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")
CLICKED = text("click_count > 0")

# Narrow, so that reports can scan it. From `click_count` to `credits`, it sums up trusted clicks.
impressions = Table(
    "impressions",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("time", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("visitor", Text, nullable=False),
    Column("network", Text, nullable=False, server_default=""),
    Column("recognised", Boolean, nullable=False),
    Column("query", Text, nullable=False),
    Column("query_key", Text, nullable=False),
    Column("dedup_key", BigInteger),
    Column("experiment", Integer),
    Column("arm", Integer),
    Column("flag", Text),
    Column("total", BigInteger, nullable=False),
    Column("seen", Integer, nullable=False),
    Column("click_count", Integer, nullable=False),
    Column("top_click", Integer),
    Column("credits", Text),
    Column("excuse", Text),
    Index("impressions_by_dedup_key", "dedup_key"),
    Index("impressions_by_origin", "origin", "number"),
    Index("impressions_by_network", "origin", "network"),
    # Holds all that a verdict reads, grouped by outcome; each group grows at its end.
    Index(
        "impressions_by_experiment",
        *("experiment", "origin", "flag", "credits", "arm", "top_click", "click_count"),
        *("number", "visitor", "network"),
    ),
    # Partial, so that logging a search does not touch it. Its migration says so to PostgreSQL too;
    # naming that here would make every command import its dialect.
    Index("clicked_impressions_by_visitor", "visitor", "time", sqlite_where=CLICKED),
    sqlite_autoincrement=True,
)

details = Table(
    "details",
    metadata,
    Column("impression", _Serial, primary_key=True, autoincrement=False),
    Column("listing", LargeBinary, nullable=False),
    Column("snapshot", LargeBinary),
)

clicks = Table(
    "clicks",
    metadata,
    Column("impression", BigInteger, primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("flag", Text),
    sqlite_with_rowid=False,
)

interactions = Table(
    "interactions",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("time", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("visitor", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("detail", Text, nullable=False),  # JSON, with sorted keys.
    Index("interactions_by_visitor", "visitor", "time"),
    Index("interactions_by_network", "origin", "network"),
    sqlite_autoincrement=True,
)

# What each document last said, as hashes. In this table and the next, `id` is a hash of `name`.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("clauses", LargeBinary, nullable=False),
    Index("fingerprints_by_digest", "digest"),
)

arrivals = Table(
    "arrivals",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("position", BigInteger, nullable=False),
    Column("name", Text, nullable=False),
    Column("time", Double),
    Column("is_new", Boolean, nullable=False),
    Column("added", LargeBinary, nullable=False),
)

subscriptions = Table(
    "subscriptions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("visitor", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("is_user", Boolean, nullable=False),
    Column("interest", JSON, nullable=False),
    Column("created", Double, nullable=False),
    Column("fetched", Double),
    Index("subscriptions_by_visitor", "visitor"),
)

models = Table(
    "models",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("method", Text, nullable=False),
    Column("names", JSON, nullable=False),
    Column("rankers", JSON, nullable=False),
    Column("share", Double, nullable=False),
    Column("origin", Text),
    Column("automatic", Boolean, nullable=False),
    Column("started", Double, nullable=False),
    Column("stopped", Double),
    Column("outcome", Text),
    sqlite_autoincrement=True,
)

history = Table(
    "history",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

overrides = Table(
    "overrides",
    metadata,
    Column("query", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("rank", Integer),
    Column("document", Text),
)

fixes = Table(
    "fixes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("term", Text, nullable=False),
    Column("mutual", Boolean, nullable=False),
    Column("time", Double, nullable=False),
    Column("before", JSON, nullable=False),
    Column("known", JSON, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    Column("key", Text, primary_key=True),
    Column("categories", JSON, nullable=False),
)

# What is derived from the documents and shared by all web nodes, such as the categoriser.
artefacts = Table(
    "artefacts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A field that is extracted from the documents' text. `batch` counts its writes.
extractors = Table(
    "extractors",
    metadata,
    Column("field", Text, primary_key=True),
    Column("published", Boolean, nullable=False, default=False),
    Column("run", BigInteger, nullable=False, default=0),
    Column("batch", BigInteger, nullable=False, default=0),
    Column("summary", JSON(none_as_null=True)),
    Column("problem", Text),
    Column("model", LargeBinary),
)

marks = Table(
    "marks",
    metadata,
    Column("field", Text, primary_key=True),
    Column("document", BigInteger, primary_key=True),
    Column("collection", Text, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("quotes", JSON, nullable=False),
    Column("time", Double, nullable=False),
    Column("text", Text),
)

extracted_values = Table(
    "extracted_values",
    metadata,
    Column("field", Text, primary_key=True),
    Column("document", BigInteger, primary_key=True),
    Column("digest", BigInteger, nullable=False),
    Column("run", BigInteger, nullable=False),
    Column("batch", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("found", JSON(none_as_null=True)),
    Column("misfits", JSON(none_as_null=True)),
    Column("doubt", Double, nullable=False),
    Index("extracted_values_by_batch", "field", "batch"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("roles", JSON, nullable=False),
    Column("created", Double, nullable=False),
)

# One row, counted up by each change that running servers must take up.
changes = Table("changes", metadata, Column("count", BigInteger, nullable=False))
