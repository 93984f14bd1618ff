"""One HTTP exchange, bounded in size and time, that passes the gate again at each new host."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass

import httpx2

from ghostline_lsp import __version__
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent
from ghostline_lsp.permissions.questions import headline, visible
from ghostline_lsp.tools.scope import Scope

MAX_BODY_BYTES = 5_000_000
MAX_REDIRECTS = 5
READING_METHODS = ("GET", "HEAD", "OPTIONS")
KEPT_ACROSS_ORIGINS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_META_CHARSET = re.compile(rb"""<meta[^>]+charset=["']?([\w-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class Fetched:
    response: httpx2.Response
    body: bytes
    cut: bool

    @property
    def status(self) -> str:
        return f"{self.response.status_code} {self.response.reason_phrase}".strip()

    @property
    def media_type(self) -> str:
        return str(self.response.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        text = self.body.decode(self._codec, "replace").removeprefix("\ufeff")
        if "\0" in text or self.media_type == "application/pdf":
            return f"[{len(self.body):,} bytes of {self.media_type or 'binary data'}, which is not text]"
        return text

    @property
    def _codec(self) -> str:
        """As the headers say, or else the page itself."""
        declared = _META_CHARSET.search(self.body[:2048])
        name = self.response.charset_encoding or (declared[1].decode() if declared else "utf-8")
        try:
            b" ".decode(name, "replace")
        except (LookupError, ValueError):
            return "utf-8"
        return name


def parse_url(address: str) -> httpx2.URL:
    try:
        url = httpx2.URL(address.strip())
    except (httpx2.InvalidURL, ValueError) as error:
        raise GhostlineError(f"That is not a valid address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 <= (url.port or 0) < 2**16:
        raise GhostlineError(f"{headline(address)} is not an http:// or https:// address.")
    if url.userinfo:
        raise GhostlineError("An address cannot hold a user name or password. Send a header instead.")
    return url


def intent_for(method: str, url: httpx2.URL, *, why: str = "", detail: str = "") -> Intent:
    title = f"{method} {headline(str(url))}{why}"
    if str(url) not in title:
        detail = f"{url}\n\n{detail}".strip()
    host = url.raw_host.decode("ascii")
    return Intent(visible(title), host=host, detail=detail, mutates=method not in READING_METHODS)


async def exchange(
    scope: Scope,
    tool: str,
    method: str,
    url: httpx2.URL,
    headers: Mapping[str, str] | None = None,
    body: str = "",
) -> Fetched:
    """The gate has allowed `url` itself. The time that the user takes to answer does not count."""
    agent = {"User-Agent": f"ghostline/{__version__}"}
    async with await asyncio.to_thread(httpx2.AsyncClient, headers=agent, timeout=None) as client:
        try:
            request = client.build_request(method, url, headers=headers, content=body or None)
        except ValueError as error:
            raise GhostlineError("Headers can hold only ASCII characters.") from error
        for _ in range(MAX_REDIRECTS + 1):
            fetched = await _send(client, request, scope.settings.tool_timeout)
            if not (onward := fetched.response.next_request):
                return fetched
            await _check_redirect(scope, tool, request, onward)
            request = onward
    raise GhostlineError(f"{url.host} redirected over {MAX_REDIRECTS} times.")


async def _send(client: httpx2.AsyncClient, request: httpx2.Request, seconds: float) -> Fetched:
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            response = await client.send(request, stream=True)
            try:
                if not response.next_request:
                    async for piece in response.aiter_bytes():
                        body += piece
                        if len(body) > MAX_BODY_BYTES:
                            break
            finally:
                await response.aclose()
    except TimeoutError:
        raise GhostlineError(f"{request.url.host} took over {seconds:g} s (toolTimeout).") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise GhostlineError(f"The request to {request.url.host} failed: {error or repr(error)}") from error
    return Fetched(response, bytes(body[:MAX_BODY_BYTES]), len(body) > MAX_BODY_BYTES)


async def _check_redirect(scope: Scope, tool: str, sent: httpx2.Request, onward: httpx2.Request) -> None:
    before, after = sent.url, parse_url(str(onward.url))
    if after.raw_host != before.raw_host:
        intent = intent_for(onward.method, after, why=f", to which {before.host} redirects")
        await scope.gate.check(tool, "network", intent, scope.mode)
    if (after.scheme, after.netloc) != (before.scheme, before.netloc):
        for name in [name for name in onward.headers if name not in KEPT_ACROSS_ORIGINS]:
            del onward.headers[name]  # any of them may be a token
