"""Comparisons as values, and their renderings."""
