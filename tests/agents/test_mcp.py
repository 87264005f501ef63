"""`striver mcp`, as the official client meets it."""

import asyncio
import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import jwt
import pytest
from mcp import Client, StdioServerParameters

from striver.agents.mcp_server import _call
from striver.agents.tools import OUTLINE_ENTRIES, SiteTools
from striver.core.documents import Document, Passage, TypedField
from striver.core.tokens import make_token, named_user
from tests.engines.test_whoosh import write
from tests.support import add_documents, make_site
from tests.web.test_texts import GUIDE, KEY, SECTIONS, URL

GRADE = TypedField("grade", "number", (7,))
PAY = Document("pay", "Pay bands", "Apt pay for all.", access=("hr",), fields=(GRADE,))
SETTINGS = "[fields.cost]\nshown = false\n"


@pytest.fixture
def site(tmp_path):
    with make_site(tmp_path / "site", SETTINGS, [GUIDE, PAY]) as site:
        yield site


def command(site, *options):
    return ["-m", "striver", "--site", str(site.folder), "mcp", *options]


def converse(site, talk, *options, **environment):
    server = StdioServerParameters(
        command=sys.executable, args=command(site, *options), env=os.environ | environment
    )

    async def run():
        async with Client(server) as client:
            await talk(client)

    asyncio.run(run())


def texts(result, fails=False):
    assert result.is_error == fails, result.content
    return [each.text for each in result.content]


def facts(result):
    return json.loads(texts(result)[0])


def test_an_agent_searches_and_reads_what_is_open_to_all_and_teaches_nothing(site):
    async def talk(client):
        tools = (await client.list_tools()).tools
        names = ["search", "read", "outline", "related", "fields", "answer"]
        assert [each.name for each in tools] == names
        assert all(each.annotations.read_only_hint for each in tools)

        found = facts(await client.call_tool("search", {"query": "apt", "facets": ["author"]}))
        (result,) = found.pop("results")
        assert found == {"total": 1, "facets": {"author": {"Ann <Lee>": 1}}}
        assert "Use apt." in result.pop("snippet")
        assert result == {
            "title": "Guide",
            "key": KEY,
            "link": f"{URL}#set%20up",
            "breadcrumb": "Set-up > Linux",
            "passage": 2,
            "date": "2026-05-01",
            "categories": "howto",
            "fields": {"author": "Ann <Lee>"},
        }
        assert texts(await client.call_tool("read", {"key": KEY, "passage": 2}))[1] == SECTIONS[2]
        outline = texts(await client.call_tool("outline", {"key": KEY}))[1]
        assert outline == "0 Guide\n1 Set-up\n 2 Linux\n3 Faults"
        fields = facts(await client.call_tool("fields", {}))
        assert fields["author"] == "keyword" and "grade" not in fields

        hidden = await client.call_tool("read", {"key": "documents:pay"})
        absent = await client.call_tool("read", {"key": "documents:none"})
        assert texts(hidden, fails=True) == texts(absent, fails=True)
        add_documents(site, [Document("new", "Zebra", "Stripes."), Document("t", "Cat", "Stripes")])
        assert facts(await client.call_tool("search", {"query": "zebra"}))["total"] == 1
        assert facts(await client.call_tool("related", {"key": "documents:new"})) == {
            "results": [{"title": "Cat", "key": "documents:t", "reason": "text"}]
        }

    converse(site, talk)
    assert not site.store.log.has("real")


def test_a_token_opens_its_users_documents(site):
    async def talk(client):
        asked = {"filters": ["grade:5.."], "sort": "-grade"}
        (result,) = facts(await client.call_tool("search", asked))["results"]
        assert texts(await client.call_tool("read", {"key": result["key"]}))[1] == PAY.text

    token = make_token(site.secrets.token, named_user("bob", ["hr"]), time.time() + 600)
    converse(site, talk, STRIVER_TOKEN=token)


def test_standard_output_has_only_messages_and_an_earlier_protocol_works(site):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    search = {"name": "search", "arguments": {"query": "pay"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": search},
    ]
    words = [sys.executable, *command(site, "--user", "bob", "--group", "hr")]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=run.stdin, flush=True)
            answer = json.loads(run.stdout.readline()) if "id" in message else None
        assert "Pay bands" in answer["result"]["content"][0]["text"]
        assert run.communicate()[0] == ""
    assert run.returncode == 0


@pytest.fixture
def call(site):
    tools = SiteTools(site, tuple)
    return lambda name, **arguments: _call(tools, name, arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("search", {"filter": ["author:x"]}, "no argument `filter`. The arguments are: query, fil"),
        ("search", {"filters": ["autor:x"]}, "Write `author`"),
        ("search", {"filters": "author:x"}, "`filters`: Input should be a valid list"),
        ("search", {"size": 100}, "less than or equal to 20"),
        ("read", {}, "`key`: Field required"),
        ("read", {"key": KEY, "passage": 9}, "from 0 to 3"),
        ("read", {"key": "guide"}, "Search, and use a `key`"),
        ("outline", {"key": KEY, "first": 4}, "from 0 to 3"),
        ("find", {}, "Use search, read"),
    ],
)
def test_a_mistake_says_the_fix(call, name, arguments, message):
    assert message in texts(call(name, **arguments), fails=True)[0]


def test_a_link_reads_its_section(call):
    assert texts(call("read", key=f"{URL}#set%20up"))[1] == "".join(SECTIONS[1:3])


def test_long_documents_come_in_bounded_parts(site, call):
    lines = [f"Step {number:03} {'word ' * 18}\n" for number in range(250)]
    passages = [Passage(100 * n, 100 * n + 100, heading=lines[n][:8]) for n in range(250)]
    long = Document("long", "Title " * 9000, "".join(lines), passages=tuple(passages))
    add_documents(site, [replace(long, fields=(TypedField("about", "text", (long.text,)),))])
    assert len(texts(call("search", query="step"))[0]) < 1500
    parts, offset = [], 0
    while offset is not None:
        about, text = texts(call("read", key="documents:long", offset=offset))
        assert len(text) <= 8000 and len(about) < 1000
        parts, offset = [*parts, text], json.loads(about).get("next_offset")
    assert "".join(parts) == long.text
    assert facts(call("outline", key="documents:long"))["next_first"] == OUTLINE_ENTRIES
    last = texts(call("outline", key="documents:long", first=200))
    assert "next_first" not in last[0] and last[1].endswith("249 Step 249")


def test_an_engines_document_can_be_read_only_once_it_was_found(tmp_path):
    write(tmp_path / "notes", [{"id": "a", "title": "Printers", "text": "Zebra toner."}])
    settings = f'[engines.notes]\nkind = "whoosh"\npath = "{tmp_path / "notes"}"'
    with make_site(tmp_path / "other", settings, []) as site:
        tools = SiteTools(site, tuple)
        texts(_call(tools, "read", {"key": "notes:a"}), fails=True)
        texts(_call(tools, "search", {"query": "zebra"}))
        assert texts(_call(tools, "read", {"key": "notes:a"}))[1] == "Zebra toner."


def test_a_token_is_checked_at_each_call(site, striver, monkeypatch):
    def serve(tools, _):
        assert facts(_call(tools, "search", {"query": "pay"}))["total"] == 1
        monkeypatch.setattr("jwt.api_jwt.PyJWT._validate_exp", expire)
        for name, arguments in (("search", {}), ("fields", {}), ("read", {"key": KEY})):
            assert "has expired" in texts(_call(tools, name, arguments), fails=True)[0]
        print("served")

    def expire(*_):
        raise jwt.ExpiredSignatureError

    monkeypatch.setattr("striver.agents.mcp_server.serve_tools", serve)
    token = make_token(site.secrets.token, named_user("bob", ["hr"]), time.time() + 600)
    assert striver("mcp", "--token", token).stdout == "served\n"


def test_wrong_credentials_stop_the_command(site, striver):
    (site.folder / "striver.toml").write_text("[login]\nrequired = true\n")
    foreign = make_token("another site's secret, of enough bytes", named_user("bob"), 2**40)
    expired = make_token(site.secrets.token, named_user("bob"), 1)
    for options, message in [
        ([], "requires a login"),
        (["--group", "hr"], "requires a login"),
        (["--user", " "], "name is empty"),
        (["--token", ""], "no user's token"),
        (["--token", foreign], "not signed"),
        (["--token", expired], "has expired"),
        (["--token", expired, "--user", "ann"], "Give either"),
    ]:
        refused = striver("mcp", *options, succeeds=False)
        assert message in refused.stderr and not refused.stdout


def test_without_the_sdk_the_extra_is_named(site, striver, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "`mcp` extra" in striver("mcp", succeeds=False).stderr
