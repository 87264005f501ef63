"""Information extraction: a conditional random field finds labelled spans in text."""
