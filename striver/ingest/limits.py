"""How large a document may be, and what parsing it may cost. `core.decoding` limits files."""

MAX_ID = 2048
MAX_TEXT = 20_000_000
MAX_FIELDS = 500
"""In a collection, beside those that are declared."""
MAX_FIELD_NAME = 100
MAX_FIELD_VALUES = 10_000
MAX_KEYWORD = 8_000
"""Lucene keeps no term of over 32,766 bytes."""
MAX_NESTING = 20
PARSER_BYTES = 2_000_000_000
PARSER_SECONDS = 10
"""The time allowed for any file, and again for each megabyte of it."""
PROGRAM_SECONDS = 60
"""The further time for each call of another program: one scanned page, or one man page."""
MAX_SCANNED_PAGES = 1000
MAX_FIGURES = 2000
"""Of one document."""
MAX_PIXELS = 100_000_000
MAX_ATTACHMENTS = 200
"""Of one message, with those of the messages that are attached to it."""
