from types import SimpleNamespace

import pytest

from striver.core.errors import StoreUnavailable
from striver.serving.derived import RefreshFailed, refresh_all


def member(outcome):
    def refresh(thorough):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome and f"{outcome} {thorough}"

    return lambda: SimpleNamespace(refresh=refresh)


def test_sentences_come_in_order():
    members = {"a": member("first"), "b": member(None), "c": member("last")}
    assert refresh_all(members, thorough=True) == ["first True", "last True"]


def test_failures_are_named_and_stop_no_other():
    down = member(StoreUnavailable("It is down."))
    members = {"a": down, "b": member(KeyError("x")), "c": down, "d": member("done")}
    with pytest.raises(RefreshFailed) as raised:
        refresh_all(members, thorough=False)
    assert (
        str(raised.value)
        == "Could not refresh a, c. It is down. Could not refresh b. KeyError('x')"
    )
    assert raised.value.notes == ["done False"]
