"""Errors that a user can act on."""


class StriverError(ValueError):
    """A mistake in input or set-up. The message names the cause and the fix."""


class StoreUnavailable(StriverError):
    """The database is down, locked or full. Nothing of the attempted change was stored."""


class BlocksUnknown(StoreUnavailable):
    """Neither the database nor the copy of the blocks can be read, so nothing may be shown."""

    EXPLANATION = (
        "Nothing can be shown until it is known which pages are blocked: neither the database nor "
        "blocks.json can be read. The site's operator must bring back either; `striver check` "
        "says what is wrong."
    )


class BadCredentials(StriverError):
    """A token, key or login is missing, wrong or over."""


class WriteFailed(StriverError):
    """Documents could not be written, through no fault of theirs. A later try may succeed."""


class IndexBusy(WriteFailed):
    """Another writer has the collection. Nothing was changed."""


class EngineUnavailable(StriverError):
    """The remote engine that has a document did not answer. A later try may succeed."""


class IdTaken(StriverError):
    """A document would replace one of another source."""


class NoSuchDocument(StriverError):
    """No document has the id or the key that was named."""


class NoSuchRule(StriverError):
    """The pin, block or fix that was to be removed is not there."""


class NotShown(StriverError):
    """A click names an impression that is not in the log, or a result that it did not show."""
