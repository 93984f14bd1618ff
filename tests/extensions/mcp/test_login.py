"""OAuth against the SDK's own authorization server. The browser follows redirects, and nothing more."""

import sys
from urllib.request import urlopen

import pytest

from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.support import calls, says
from tests.support.sandbox import script

ONE = {"tools": ["get_issue", "report_anew"]}


@pytest.fixture(autouse=True)
def browser(tmp_path, monkeypatch):
    visit = "import sys, urllib.request as web; web.urlopen(sys.argv[1])"
    monkeypatch.setenv("BROWSER", str(script(tmp_path / "browser", f'"{sys.executable}" -c "{visit}" "$1"')))


async def test_a_login_outlasts_a_restart_and_its_token_until_it_is_taken_back(start_bench, tracker, home):
    settings = {"mcpServers": {"tracker": {"url": f"{tracker.url}/mcp", **ONE}}, "mcpWait": 120}
    bench = await start_bench(**settings)
    assert "Unknown tool" in await bench.tool("mcp__tracker__get_issue", key="A-1")
    assert "wants a login. Use /mcp login tracker" in bench.events(Notice)[0].text

    assert (await bench.ask("/mcp login")).status == "done"
    assert "If none opens, go to http://127.0.0.1:" in bench.events(Notice)[-2].text
    assert bench.events(Notice)[-1].text.startswith("tracker: ready")
    (stored,) = home.rglob("oauth.sqlite3")
    assert stored.stat().st_mode & 0o077 == 0

    bench = await start_bench(**settings)
    assert await bench.tool("mcp__tracker__get_issue", key="A-1") == "did get A-1"
    urlopen(f"{tracker.url}/forget/access").close()
    assert await bench.tool("mcp__tracker__get_issue", key="A-2") == "did get A-2"

    urlopen(f"{tracker.url}/forget/access").close()
    urlopen(f"{tracker.url}/forget/refresh").close()
    assert "/mcp login tracker" in await bench.tool("mcp__tracker__get_issue", key="A-3")
    await bench.ask("/mcp login tracker")
    assert await bench.tool("mcp__tracker__get_issue", key="A-3") == "did get A-3"

    def fill_in(question):
        return Answer(question.choices[question.kind == "approval"]) if question.choices else Answer(text="3")

    bench.user.answer = fill_in
    assert await bench.tool("mcp__tracker__report_anew") == "3"

    await bench.ask("/mcp logout tracker")
    assert bench.events(Notice)[-1].text == "tracker: failed (it wants a login)"
    assert "Those are: tracker." in (await bench.ask("/mcp login other")).error


async def test_a_registered_clients_secret_goes_only_to_the_issuer_that_the_user_names(start_bench, tracker):
    login = {"CLIENT_ID": "known", "CLIENT_SECRET": "hush", "callbackPort": tracker.callback_port}
    server = {"url": f"{tracker.url}/mcp", "auth": login, **ONE}
    bench = await start_bench(mcpServers={"tracker": server}, mcpWait=120)
    issuer = (await bench.ask("/mcp login")).error.split('"')[1]
    assert issuer.rstrip("/") == tracker.url

    await bench.project.override({"mcpServers": {"tracker": {"auth": {"issuer": issuer}}}})
    assert (await bench.ask("/mcp login")).error is None
    assert await bench.tool("mcp__tracker__get_issue", key="A-1") == "did get A-1"


async def test_an_editor_logs_in(start_editor, tracker, model):
    editor = await start_editor(mcpServers={"tracker": {"url": f"{tracker.url}/mcp", **ONE}}, mcpWait=120)
    assert (await editor.ask("/mcp login"))["status"] == "done"
    model.script(calls("mcp__tracker__get_issue", key="A-1"), says("Done."))
    await editor.ask("Show A-1.")
    assert model.requests[-1].tool_results == ["did get A-1"]
