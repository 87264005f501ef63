"""Adds the network that a search came from."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("impressions", sa.Column("network", sa.Text(), nullable=False, server_default=""))
    op.create_index("impressions_by_network", "impressions", ["origin", "network"])
    op.drop_index("impressions_by_experiment")
    outcome = ["experiment", "origin", "flag", "credits", "arm", "top_click", "click_count"]
    op.create_index(
        "impressions_by_experiment", "impressions", [*outcome, "number", "visitor", "network"]
    )
