"""Pages, HTTP requests and web search."""

import asyncio
import functools
from dataclasses import replace
from typing import ClassVar, Literal

import httpx2
from pydantic import BaseModel, Field, ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.optional.http import MAX_BODY_BYTES, Fetched, exchange, intent_for, parse_url
from ghostline_lsp.tools.paging import page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.wording import one_line

MAX_HITS = 8
HTML_TYPES = ("text/html", "application/xhtml+xml")
CUT = f"\n[Only the first {MAX_BODY_BYTES // 1_000_000} MB were read.]"


class FetchPage(Tool):
    """Read a web page as Markdown."""

    tool_name = "fetch_page"
    effect = "network"
    concurrent = True
    url: str
    offset: int = Field(0, ge=0)

    def intent(self) -> Intent:
        return intent_for("GET", parse_url(self.url))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        wanted = {"Accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}
        page = await exchange(scope, self.tool_name, "GET", parse_url(self.url), wanted)
        text = await asyncio.to_thread(_markdown, page)
        if not page.response.is_success:
            raise GhostlineError(f"{page.response.url} answered {page.status}. {one_line(text, 300)}".strip())
        end = self.offset + await page_chars(scope)
        more = f"\n[{len(text) - end:,} characters left; call again with offset={end}]"
        ending = more if end < len(text) else CUT * page.cut
        return Result(text[self.offset : end] + ending, f"{len(text):,} characters")


class HttpRequest(Tool):
    """Send an HTTP request. Returns the status, headers and body."""

    tool_name = "http_request"
    effect = "network"
    url: str
    method: Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    headers: dict[str, str] = Field(default_factory=dict)
    body: str = Field("", max_length=1_000_000)

    def intent(self) -> Intent:
        sent = "".join(f"{name}: {value}\n" for name, value in self.headers.items())
        return intent_for(self.method, parse_url(self.url), detail=f"{sent}\n{self.body}".strip())

    async def run(self, scope: Scope, permit: Permit) -> Result:
        reply = await exchange(
            scope, self.tool_name, self.method, parse_url(self.url), self.headers, self.body
        )
        headers = "".join(
            f"{name}: {one_line(value, 300)}\n"
            for name, value in reply.response.headers.items()
            if name != "set-cookie"
        )
        whole = f"{reply.status}\n{headers}\n{reply.text}"
        end = await page_chars(scope)
        ending = f"\n[{len(whole) - end:,} characters cut]" if end < len(whole) else ""
        return Result(whole[:end] + ending + CUT * reply.cut, reply.status)


class Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class Hits(BaseModel):
    results: list[Hit]


class WebSearch(Tool):
    """Search the web. Returns titles, addresses and snippets."""

    tool_name = "web_search"
    effect = "network"
    concurrent = True
    service: ClassVar[httpx2.URL]
    query: str = Field(min_length=1, max_length=1_000)

    @staticmethod
    @functools.cache
    def at(address: str) -> type["WebSearch"]:
        """The tool for one SearXNG instance, whose host the gate must know."""
        try:
            url = parse_url(address)
        except GhostlineError as error:
            raise GhostlineError(
                "web_search is off: set searchUrl to a SearXNG instance's address."
            ) from error

        class Search(WebSearch):
            __doc__ = WebSearch.__doc__
            service = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/search')}/search")

        return Search

    def intent(self) -> Intent:
        title = f"Search {self.service.host} for {one_line(self.query, 1_000)}"
        return replace(intent_for("GET", self.service), title=title)

    async def run(self, scope: Scope, permit: Permit) -> Result:
        url = self.service.copy_merge_params({"q": self.query, "format": "json"})
        reply = await exchange(scope, self.tool_name, "GET", url)
        try:
            hits = [hit for hit in Hits.model_validate_json(reply.body).results if hit.url][:MAX_HITS]
        except ValidationError:
            raise GhostlineError(
                f"{url.host} answered {reply.status}, but with no results in JSON. The user must check "
                "searchUrl, and that `search.formats` in SearXNG's settings.yml has `json`."
            ) from None
        entries = (f"{one_line(h.title or '', 200)}\n{h.url}\n{one_line(h.content or '', 400)}" for h in hits)
        return Result("\n\n".join(map(str.strip, entries)) or "Nothing was found.", f"{len(hits)} found")


def _markdown(page: Fetched) -> str:
    if page.media_type not in HTML_TYPES:
        return page.text
    from html_to_markdown import ConversionOptions, convert

    options = ConversionOptions(
        base_url=str(page.response.url), extract_metadata=False, skip_images=True, compact_tables=True
    )
    return convert(page.text, options).content or ""
