"""Analysis, the Whoosh index, its posting arrays and snippets."""
