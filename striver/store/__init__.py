"""The click log, models and experiments; the only SQL."""
