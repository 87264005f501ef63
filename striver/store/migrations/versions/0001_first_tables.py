"""The first tables."""

from alembic import op

from striver.store import schema

revision = "0001"
down_revision = None


def upgrade() -> None:
    schema.metadata.create_all(op.get_bind())
    op.execute("INSERT INTO changes (count) VALUES (0)")
