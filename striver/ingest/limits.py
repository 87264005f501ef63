"""How large a document may be, and what parsing it may cost. `core.decoding` limits files."""

MAX_ID = 2048
MAX_TEXT = 20_000_000
MAX_FIELDS = 500
"""In a collection, beside those that are declared."""
MAX_FIELD_NAME = 100
MAX_FIELD_VALUES = 10_000
MAX_NESTING = 20
PARSER_BYTES = 2_000_000_000
PARSER_SECONDS = 10
"""The time allowed for any file, and again for each megabyte of it."""
