"""A user's way through the commands, and the demo from a wheel."""

import json
import os
import subprocess
import sys
import zipfile

import httpx
import pytest

from striver import Site, StriverError
from striver.admin.demo import demo_folder
from tests.support import serving, write_files


def test_from_documents_to_a_verdict(striver, tmp_path):
    def data(*arguments):
        return json.loads(striver(*arguments, "--json").stdout)

    documents, judged = write_files(tmp_path)
    striver("init")
    striver("index", documents)
    found = data("search", "vpn", "-guide", "--ranker", "bm25")
    assert (found["total"], found["results"][0]["rank"], found["impression"]) == (28, 1, None)
    assert (
        Site.open(tmp_path / "site").search("vpn -guide", "bm25")[0].id == found["results"][0]["id"]
    )
    clicks = data("simulate", *judged, "--impressions", 400)["clicks"]
    status = data("status")
    assert (status["documents"], status["impressions"], status["clicks"]) == (240, 400, clicks)
    striver("train")
    striver("experiment", "start", "learned", "bm25")
    striver("simulate", *judged, "--impressions", 150)
    assert data("report")["comparisons"][0]["winner"] == "learned"
    assert "learned (v1) against bm25" in striver("experiment", "list").stdout


def test_a_simulation_repeats_with_its_seed(striver, tmp_path):
    documents, judged = write_files(tmp_path)
    logs = []
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        for command in (["init"], ["index", documents]):
            striver("--site", tmp_path / name, *command)
        striver("--site", tmp_path / name, "simulate", *judged, "--impressions", 20, "--seed", seed)
        stream = Site.open(tmp_path / name).store.log.stream("simulated")
        logs.append([(each.listing.keys, [c.rank for c in each.clicks]) for _, each in stream])
    assert logs[0] == logs[1] != logs[2]


def test_the_demo_never_takes_over_a_folder(handbook_site, tmp_path):
    assert demo_folder(tmp_path / "new") == tmp_path / "new"
    inner = demo_folder(handbook_site.folder)
    assert inner == handbook_site.folder / "striver-demo"
    Site.create(inner)
    with pytest.raises(StriverError, match="--site"):
        demo_folder(handbook_site.folder)


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path, request):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=request.config.rootpath, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}}
    with (
        serving(tmp_path / "demo", command="demo", **outside) as server,
        httpx.Client(base_url=server.url, follow_redirects=True, timeout=60) as browser,
    ):
        page = browser.get("/search?q=stem+cells").text
        assert all(words in page for words in ("simulated", "model-labelled", "Topics"))
        report = browser.get(server.report_line.split()[1]).text
        assert all(words in report for words in ("simulated", "Model v1", "Yes, clearly"))
        assert browser.get("/static/base.css").is_success
