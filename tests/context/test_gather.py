import asyncio

import pytest

from ghostline_lsp.context import gather
from ghostline_lsp.context.base import Source
from ghostline_lsp.context.index.index import Index
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import Attachment
from tests.support import says
from tests.support.trees import write_tree


class Wiki(Source):
    async def gather(self, query):
        return [Attachment("page", "wiki " * 10_000, "wiki/Home")]


class Tickets(Source):
    async def gather(self, query):
        return [Attachment("ticket", "The login fails.", "T-1")]

    async def mention(self, query, name):
        return [Attachment("ticket", "The cart is empty.", name)] if name == "T-2" else []


class Broken(Source):
    async def gather(self, query):
        raise KeyError("oops")


class Stuck(Source):
    async def gather(self, query):
        await asyncio.Event().wait()


@pytest.fixture
def install(monkeypatch, model):
    model.otherwise = says("Fine.")
    return lambda *extra: monkeypatch.setattr(
        gather, "extra_sources", lambda _: asyncio.sleep(0, list(extra))
    )


async def test_sources_share_a_budget_and_are_recorded_with_their_origins(start_bench, model, install):
    install(Wiki(), Tickets())
    bench = await start_bench(retrievalTokens=500)
    await bench.ask("Fix @T-2")
    assert len(model.requests[0].said_by("user")[0]) < 2_000
    assert [notice.text for notice in bench.events(Notice)] == ["Added as context: wiki/Home; T-1"]
    prompt, _ = (await bench.command("session.show", sessionId=bench.session_id))["messages"]
    assert [part["origin"] for part in prompt["sources"]] == ["", "T-2", "wiki/Home", "T-1"]


async def test_what_the_conversation_holds_is_not_added_again(bench, model, install):
    install(Tickets())
    await bench.ask("One.")
    await bench.ask("Two.")
    assert model.requests[-1].text.count("The login fails.") == 1


async def test_a_source_that_fails_or_hangs_is_reported_and_the_run_goes_on(bench, install, monkeypatch):
    install(Broken(), Stuck())
    monkeypatch.setattr(gather, "SOURCE_SECONDS", 0.01)
    assert (await bench.ask("Hi.")).status == "done"
    assert [notice.text.split(".")[0] for notice in bench.events(Notice)] == [
        "Broken was left out",
        "Stuck was left out",
    ]


async def test_a_plain_run_makes_no_index_and_offers_no_extra_tool(bench, model, project, monkeypatch):
    monkeypatch.setattr(Index, "__init__", lambda *_: pytest.fail("an index was made"))
    write_tree(project, {"a.py": "hello = 1\n"})
    model.script(says("Fine."))
    await bench.ask("hello")
    assert model.requests[0].said_by("user") == ["hello"]
    assert not {"search_by_meaning", "remember"} & set(model.requests[0].tool_names)
