"""A site's extracted fields: their marks, models and values."""
