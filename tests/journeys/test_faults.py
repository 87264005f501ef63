"""Faults, against real server processes."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from striver import Site
from tests.support import make_site, serving, simulate
from tests.traffic import kill_under_traffic, traffic_on


def start(folder, *arguments):
    words = [sys.executable, "-m", "striver", "--site", folder, *arguments]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def workers_of(server):
    pid = server.process.pid
    return map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())


def assert_search_goes_on_unlogged(server, earlier):
    answer = httpx.get(f"{server.url}/api/search?q=budget", timeout=60).json()
    assert (answer["impression"], len(answer["results"])) == (None, 10)
    assert "Topics" in httpx.get(f"{server.url}/search?q=vpn+budget", timeout=60).text
    result = earlier["results"][0]
    assert httpx.get(server.url + result["click_url"]).headers["Location"] == result["url"]
    click = {"impression": earlier["impression"], "id": result["id"]}
    assert httpx.post(f"{server.url}/api/click", json=click).status_code == 503
    assert httpx.get(f"{server.url}/readyz").json()["ready"]


def assert_logging_resumes(server, folder):
    with traffic_on(server.url) as traffic:
        traffic.wait_for(5)
    assert traffic.lost_or_doubled(folder) == []


def test_every_acknowledged_click_survives_kills_once(handbook_site):
    assert kill_under_traffic(handbook_site.folder, 3).lost_or_doubled(handbook_site.folder) == []


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_stops_only_the_logging(handbook_site):
    def allow_bytes(count):
        for worker in workers_of(server):
            resource.prlimit(worker, resource.RLIMIT_FSIZE, (count, resource.RLIM_INFINITY))

    with serving(handbook_site.folder, "--workers", "1", stderr=subprocess.DEVNULL) as server:
        earlier = httpx.get(f"{server.url}/api/search?q=vpn", timeout=60).json()
        allow_bytes(0)
        assert_search_goes_on_unlogged(server, earlier)
        allow_bytes(resource.RLIM_INFINITY)
        assert_logging_resumes(server, handbook_site.folder)


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's memory map")
def test_the_server_outlives_its_scratch_folder(handbook_site):
    def search():
        assert httpx.get(f"{server.url}/api/search?q=vpn", timeout=60).json()["total"] == 30

    def counts_again():
        for _ in range(100):
            search()
            if "striver_searches_total{" in httpx.get(f"{server.url}/metrics").text:
                return True
            time.sleep(0.1)
        return False

    with serving(handbook_site.folder, "--workers", "1") as server:
        search()
        (worker,) = workers_of(server)
        folder = Path(re.search(r"\S+(?=/counter_)", Path(f"/proc/{worker}/maps").read_text())[0])
        shutil.rmtree(folder)
        assert counts_again()
        assert list(workers_of(server)) == [worker]
        shutil.rmtree(folder)
        server.process.send_signal(signal.SIGHUP)
        while Path(f"/proc/{worker}").exists() and server.process.poll() is None:
            time.sleep(0.1)
        assert counts_again()
        server.process.terminate()
        assert (server.process.wait(), folder.exists()) == (0, False)


def test_a_database_that_is_down_stops_only_the_logging(tmp_path, postgres):
    make_site(tmp_path, f'database = "{postgres.new_database()}"').close()
    with serving(tmp_path) as server:
        earlier = httpx.get(f"{server.url}/api/search?q=vpn", timeout=60).json()
        postgres.crash()
        try:
            assert_search_goes_on_unlogged(server, earlier)
        finally:
            postgres.start()
        assert_logging_resumes(server, tmp_path)


def test_two_indexers_and_retraining_run_under_traffic(handbook_site, tmp_path):
    folder = handbook_site.folder
    simulate(handbook_site, 100, "perfect")
    for name in "ab":
        rows = (json.dumps({"id": f"{name}{n}", "text": "zebra"}) for n in range(200))
        (tmp_path / f"{name}.jsonl").write_text("\n".join(rows))
    with serving(folder) as server, traffic_on(server.url) as traffic:
        traffic.wait_for(1)
        jobs = [start(folder, "index", tmp_path / f"{name}.jsonl") for name in "ab"]
        jobs.append(start(folder, "retrain", "--origin", "simulated"))
        assert [job.wait() for job in jobs] == [0, 0, 0]
        assert httpx.get(f"{server.url}/api/search?q=zebra").json()["total"] == 400
    assert 500 not in traffic.statuses
    assert traffic.lost_or_doubled(folder) == []


DIE_AT_STATEMENT = """
import itertools, os, sys, sqlalchemy
from striver.cli import main
countdown = itertools.count(int(sys.argv[1]), -1)
@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith(("INSERT", "UPDATE")) and next(countdown) == 0:
        os.kill(os.getpid(), 9)
main(sys.argv[2:])
"""


@pytest.mark.parametrize(("statement", "stored"), [(1, []), (3, []), (6, ["v1"])])
def test_a_killed_trainer_leaves_the_last_good_state(handbook_site, statement, stored):
    simulate(handbook_site, 100, "perfect")
    words = [str(statement), "--site", handbook_site.folder, "retrain"]
    assert subprocess.run([sys.executable, "-c", DIE_AT_STATEMENT, *words]).returncode == -9
    with handbook_site.store.read() as state:
        assert [each.version for each in state.models.entries()] == stored
        assert state.models.lineage("simulated") == ["default", *stored]
        assert len(state.experiments.all()) == 1
    handbook_site.retrain()
    assert handbook_site.searcher.deployment("simulated").holdback.rankers == ("v1", "default")


def test_a_damaged_collection_is_named_while_the_others_serve(handbook_site, striver, tmp_path):
    (tmp_path / "more.jsonl").write_text('{"id": "z", "text": "vpn zebra"}')
    striver("index", tmp_path / "more.jsonl", "--collection", "more")
    index = handbook_site.folder / "index"
    with serving(handbook_site.folder) as server:

        def search():
            answer = httpx.get(f"{server.url}/api/search?q=vpn", timeout=60).json()
            return answer["total"], answer["failed_backends"]

        assert search() == (31, [])
        shutil.rmtree(index / "documents" / "arrays")
        assert search() == (31, [])
        for file in (index / "more").rglob("*.*"):
            os.truncate(file, 10)
        assert search() == (30, ["more"])


def test_a_server_asked_to_stop_finishes_the_request_under_way(handbook_site):
    with serving(handbook_site.folder, "--workers", "1") as server:
        answer = httpx.get(f"{server.url}/api/search?q=vpn", timeout=60).json()
        body = json.dumps({"impression": answer["impression"], **answer["results"][0]}).encode()
        head = b"POST /api/click HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d"
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
            connection.sendall(head % len(body) + b"\r\n\r\n")
            assert b"100 Continue" in connection.recv(100)
            server.process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(0.5)
            connection.sendall(body)
            assert b"200 OK" in connection.makefile("rb").read()
        assert server.process.wait() == 0
    with Site.open(handbook_site.folder) as site:
        assert site.store.log.volume().clicks == 1
