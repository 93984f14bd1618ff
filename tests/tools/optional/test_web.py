"""The network tools, against servers on loopback."""

import asyncio
import contextlib
import gzip
import json
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import pytest

from ghostline_lsp.context import gather
from ghostline_lsp.events import Notice
from ghostline_lsp.user import Answer
from tests.support import call, calls, says
from tests.support.examples import example

HTML = {"Content-Type": "text/html"}
GUIDE = "<script>track()</script><h1>Guide</h1><p>See <a href='/more'>more</a>.</p>"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        status, headers, body = self.server.pages.get(urlparse(self.path).path, (404, {}, "Not here."))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            for piece in [body] if isinstance(body, str | bytes) else body:
                self.wfile.write(piece.encode() if isinstance(piece, str) else piece)

    do_POST = do_GET


@pytest.fixture
def site():
    """One server under two host names: `url` and `other`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests = {"/guide": (200, HTML, GUIDE)}, []
        server.url, server.other = (
            f"http://{host}:{server.server_port}" for host in ("127.0.0.1", "localhost")
        )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
async def web(start_bench, site):
    settings = tomllib.loads(example("tools.md", "toml", "extraTools"))
    return await start_bench(**settings | {"searchUrl": site.other, "approval": "auto"})


def asked(bench):
    return [question.title for question in bench.user.questions]


async def test_a_page_becomes_markdown_and_its_host_is_asked_once_a_run(web, site, model):
    guide, missing = (call("fetch_page", url=f"{site.url}/{name}") for name in ("guide", "missing"))
    model.script(calls(guide), calls(missing), says("Read."))
    await web.ask("Read it.", mode="ask")
    page, failure = model.requests[-1].tool_results
    assert page.strip() == f"# Guide\n\nSee [more]({site.url}/more)."
    assert failure == f"{site.url}/missing answered 404 Not Found. Not here."
    assert asked(web) == [f"GET {site.url}/guide"]

    web.user.answer = lambda _: Answer("Reject")
    assert "rejected" in await web.tool("fetch_page", url=f"{site.url}/guide")
    assert len(site.requests) == 2


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/html; charset=iso-8859-1", "<p>café".encode("latin-1"), "café"),
        ("text/html", '<meta charset="Shift_JIS"><p>日本'.encode("shift_jis"), "日本"),
        ("text/plain; charset=no-such", "café".encode("utf-8-sig"), "café"),
        ("text/plain; charset=base64", b"<b>kept</b>", "<b>kept</b>"),
        ("image/png", b"\x89PNG\0", "[5 bytes of image/png, which is not text]"),
    ],
)
async def test_a_page_is_read_as_it_says(web, site, kind, body, text):
    site.pages["/"] = (200, {"Content-Type": kind}, body)
    assert (await web.tool("fetch_page", url=site.url)).strip() == text


async def test_a_redirect_to_another_host_is_asked_again_and_carries_no_token(web, site):
    site.pages["/near"] = (302, {"Location": "/far"}, "")
    site.pages["/far"] = (302, {"Location": f"{site.other}/guide"}, "")
    request = {"url": f"{site.url}/near", "headers": {"X-Key": "sesame"}}
    assert "<h1>Guide" in await web.tool("http_request", **request)
    assert asked(web) == [f"GET {site.url}/near", f"GET {site.other}/guide, to which 127.0.0.1 redirects"]
    assert [each.headers["X-Key"] for each in site.requests] == ["sesame", "sesame", None]

    await web.project.override({"rules": {"deny": ["http_request(localhost)"]}})
    assert "Denied" in await web.tool("http_request", **request)
    assert site.requests[-1].path == "/far"


async def test_a_request_that_may_change_something_is_asked_each_time(web, site, model):
    site.pages["/notes"] = (201, {"X-Id": "7", "Set-Cookie": "session=private"}, "made")
    request = {"url": f"{site.url}/notes", "method": "POST", "body": "café"}
    model.script(calls(call("http_request", **request), call("http_request", **request)), says("Sent."))
    await web.ask("Post it twice.")
    result = model.requests[-1].tool_results[0]
    assert result.startswith("201 Created\n") and result.endswith("x-id: 7\n\nmade")
    assert "private" not in result
    assert [question.detail for question in web.user.questions] == ["café", "café"]
    assert "changes nothing" in await web.tool("http_request", mode="plan", **request)
    assert [each.body.decode() for each in site.requests] == ["café", "café"]


async def test_size_time_and_redirects_are_capped(web, site):
    site.pages["/endless"] = (200, {}, iter(lambda: "x" * 65_536, None))
    assert (await web.tool("fetch_page", url=f"{site.url}/endless")).endswith("call again with offset=29500]")
    site.pages["/packed"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 20_000_000))
    last = await web.tool("fetch_page", url=f"{site.url}/packed", offset=4_999_999)
    assert last == "x\n[Only the first 5 MB were read.]"
    site.pages["/loop"] = (302, {"Location": "/loop"}, "")
    assert await web.tool("fetch_page", url=f"{site.url}/loop") == "127.0.0.1 redirected over 5 times."

    over = threading.Event()
    site.pages["/drip"] = (200, {}, iter(lambda: None if over.wait(0.01) else "x", None))
    await web.project.override({"toolTimeout": 0.2})
    assert await web.tool("fetch_page", url=f"{site.url}/drip") == "127.0.0.1 took over 0.2 s (toolTimeout)."
    over.set()


async def test_wrong_addresses_and_headers_are_explained(web, site, closed_port):
    site.pages["/file"] = (302, {"Location": "ftp://127.0.0.1/file"}, "")
    for url, cause in {
        "file:///notes.txt": "is not an http:// or https:// address",
        f"{site.url}/file": "is not an http:// or https:// address",
        site.url.replace("//", "//name:word@"): "cannot hold a user name",
        "http://127.0.0.1:port": "not a valid address",
        closed_port: "The request to 127.0.0.1 failed",
    }.items():
        assert cause in await web.tool("fetch_page", url=url)
    assert "failed" in await web.tool("http_request", url=site.url, headers={"A": "b\r\nInjected: c"})
    assert [each.path for each in site.requests] == ["/file"]


async def test_search_asks_searxng_and_a_documented_rule_settles_its_host(web, site):
    await web.project.override(tomllib.loads(example("tools.md", "toml", "[rules]")))
    assert "`search.formats`" in await web.tool("web_search", query="anything")
    hits = [
        {"url": f"https://example.com/{n}", "title": f"Hit {n}", "content": "Some\nwords"} for n in range(20)
    ]
    site.pages["/search"] = (200, {}, json.dumps({"results": hits}))
    found = (await web.tool("web_search", query="a&format=b é")).split("\n\n")
    assert (len(found), found[0]) == (8, "Hit 0\nhttps://example.com/0\nSome words")
    assert parse_qs(urlparse(site.requests[-1].path).query) == {"q": ["a&format=b é"], "format": ["json"]}
    assert asked(web) == []


async def test_pages_and_searches_are_mentions_however_long_the_user_thinks(web, site, model, monkeypatch):
    async def think(question):
        await asyncio.sleep(0)
        return Answer("Allow")

    monkeypatch.setattr(gather, "SOURCE_SECONDS", 0)
    web.user.answer = think
    site.pages["/search"] = (200, {}, json.dumps({"results": [{"url": "https://example.com/fern"}]}))
    model.script(says("Both."))
    await web.ask(f'Compare @{site.url}/guide with @"web: ferns".')
    assert "# Guide" in model.requests[0].text
    assert "https://example.com/fern" in model.requests[0].text
    assert len(asked(web)) == 2


async def test_a_mention_of_a_tool_that_is_off_says_how_to_switch_it_on(bench, site, model):
    model.script(says("No page."))
    await bench.ask(f"Read @{site.url}/guide")
    assert 'Add "fetch_page" to the setting extraTools' in bench.events(Notice)[0].text
    assert site.requests == []
