"""News on a site: what has changed, how each user sees it, and the feeds that follow it."""
