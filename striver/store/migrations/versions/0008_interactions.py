"""Adds the interactions, and finds a visitor's clicked searches."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    texts = ("origin", "kind", "visitor", "network", "query", "key", "detail")
    op.create_table(
        "interactions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("interactions_by_visitor", "interactions", ["visitor", "time"])
    op.create_index("interactions_by_network", "interactions", ["origin", "network"])
    clicked = sa.text("click_count > 0")
    op.create_index(
        "clicked_impressions_by_visitor",
        "impressions",
        ["visitor", "time"],
        sqlite_where=clicked,
        postgresql_where=clicked,
    )
