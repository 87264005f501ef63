"""The further fields of records and pages: their names, their types, and which are published."""
