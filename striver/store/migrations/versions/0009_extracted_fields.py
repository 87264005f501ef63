"""Adds the extracted fields, their marks and their values."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "extractors",
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("published", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("run", "batch")),
        sa.Column("summary", sa.JSON()),
        sa.Column("problem", sa.Text()),
        sa.Column("model", sa.LargeBinary()),
    )
    op.create_table(
        "marks",
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("document", sa.BigInteger(), primary_key=True),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("quotes", sa.JSON(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("text", sa.Text()),
    )
    op.create_table(
        "extracted_values",
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("document", sa.BigInteger(), primary_key=True),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("digest", "run", "batch")),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("found", sa.JSON()),
        sa.Column("misfits", sa.JSON()),
        sa.Column("doubt", sa.Double(), nullable=False),
    )
    op.create_index("extracted_values_by_batch", "extracted_values", ["field", "batch"])
