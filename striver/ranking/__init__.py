"""Features, rankers and interleaving."""
