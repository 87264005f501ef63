from unittest.mock import Mock

from striver.web import server


def test_a_busy_worker_closes_one_connection_now_and_then(monkeypatch):
    monkeypatch.setattr(server, "time", clock := Mock(monotonic=lambda: 10.0))
    rebalancer, requests = server._Rebalancer(), [Mock() for _ in range(8)]
    for request in requests[:6]:
        rebalancer.start(None, request)
    clock.monotonic = lambda: 11.0
    rebalancer.start(None, requests[6])
    for request in requests[:7]:
        rebalancer.finish(None, request, None, None)
    clock.monotonic = lambda: 12.0
    rebalancer.start(None, requests[7])
    assert [at for at, each in enumerate(requests) if each.force_close.called] == [3, 6]
