"""Words for pictures that have none."""
