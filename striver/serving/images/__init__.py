"""Picture search on a site: its mask, its results, and what is learned for it."""
