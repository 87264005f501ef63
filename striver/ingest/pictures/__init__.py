"""The pictures of a source: where they stand, their words, and their thumbnails."""
