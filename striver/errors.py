"""Errors that a user can act on."""


class StriverError(ValueError):
    """A mistake in input or set-up. The message names the cause and the fix."""
