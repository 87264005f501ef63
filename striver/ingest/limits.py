"""How large a document may be. The limits on files are in `striver.textfiles`."""

MAX_ID = 2048
MAX_TEXT = 20_000_000
