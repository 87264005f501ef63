"""Adds the documents' fingerprints, their arrivals, and visitors' feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "fingerprints",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("clauses", sa.LargeBinary(), nullable=False),
    )
    op.create_index("fingerprints_by_digest", "fingerprints", ["digest"])
    op.create_table(
        "arrivals",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("time", sa.Double()),
        sa.Column("is_new", sa.Boolean(), nullable=False),
        sa.Column("added", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "subscriptions",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("visitor", sa.Text(), nullable=False),
        sa.Column("network", sa.Text(), nullable=False),
        sa.Column("is_user", sa.Boolean(), nullable=False),
        sa.Column("interest", sa.JSON(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("fetched", sa.Double()),
    )
    op.create_index("subscriptions_by_visitor", "subscriptions", ["visitor"])
