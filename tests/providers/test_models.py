import asyncio

import pytest

from ghostline_lsp.errors import LimitReached, RunStopped
from ghostline_lsp.events import Activity, Notice, Retry, Spent, Text
from ghostline_lsp.messages import Usage, UserMessage
from ghostline_lsp.providers.meter import Pace
from tests.providers.service import chat, error, says
from tests.support import eventually

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}


def costly():
    return chat({"content": "Hi"}, usage=USAGE)


async def test_each_role_has_its_model_and_prompt(service, connect):
    asker = connect("chat", roles={"summary": {"model": "small", "prompt": "Be terse."}})
    for role in ("summary", "audit"):
        service.script(says("chat", "Hi"))
        await asker.ask(role=role)
    assert [body["model"] for body in service.bodies] == ["small", "tiny"]
    assert [(await asker.models.info(role)).prompt for role in ("summary", "main")] == ["Be terse.", ""]


async def test_a_fallback_answers_while_the_model_is_down(services, service, connect):
    spare = await services()
    profiles = {"spare": {"provider": "ollama", "baseUrl": spare.url, "model": "backup"}}
    asker = connect("chat", maxRetries=1, profiles=profiles, fallbacks=["anthropic:keyless", "spare"])
    service.script(error(503, "Down"), error(503, "Down"))
    spare.script(says("ollama", "One"), says("ollama", "Two"))
    assert [(await asker.ask()).model for _ in range(2)] == ["ollama/backup"] * 2
    assert len(service.bodies) == 2
    assert all(part in asker.seen(Retry)[-1].reason for part in ("Down", "Falling back to ollama/backup"))
    assert (await asker.models.info()).name == "ollama/backup"


async def test_when_all_are_down_each_reason_is_given(service, connect):
    service.script(error(503, "Down"), error(402, "Unpaid"), says("chat", "Back"))
    asker = connect("chat", maxRetries=0, fallbacks=["other"])
    with pytest.raises(RunStopped, match=r"Down.*Unpaid"):
        await asker.ask()
    assert (await asker.ask()).model == "openai/tiny"


async def test_tokens_and_cost_add_up_over_runs(service, connect):
    service.script(costly(), costly(), costly())
    await connect("chat", model="gpt-4o").ask()
    asker = connect("chat", model="gpt-4o")
    await asker.ask()
    await asker.ask()
    spent = asker.seen(Spent)[-1]
    cost = (600 * 2.5 + 400 * 1.25 + 100 * 10) / 1e6
    assert spent.reply == Usage(1000, 100, 400, 0, pytest.approx(cost))
    assert spent.run == Usage(2000, 200, 800, 0, pytest.approx(2 * cost))
    assert spent.session == Usage(3000, 300, 1200, 0, pytest.approx(3 * cost))


@pytest.mark.parametrize("budget", [{"budgetTokens": 2000}, {"budgetDollars": 0.005}])
async def test_a_run_stops_at_its_budget_and_the_next_goes_on(budget, service, connect):
    service.script(costly(), costly(), costly())
    asker = connect("chat", model="gpt-4o", **budget)
    await asker.ask()
    await asker.ask()
    with pytest.raises(LimitReached, match=next(iter(budget))):
        await asker.ask()
    assert (await connect("chat", model="gpt-4o", **budget).ask()).text == "Hi"


async def test_a_money_budget_that_cannot_be_kept_says_so_once(service, connect):
    service.script(costly(), costly())
    asker = connect("chat", budgetDollars=1)
    await asker.ask()
    await asker.ask()
    assert ["budgetDollars" in notice.text for notice in asker.seen(Notice)] == [True]


async def test_a_request_beyond_the_rate_waits_in_view(service, connect):
    service.script(costly(), costly())
    asker = connect("chat", requestsPerMinute=1)
    await asker.ask()
    waiting = asyncio.create_task(asker.ask())
    await eventually(lambda: any("requestsPerMinute" in each.text for each in asker.seen(Activity)))
    waiting.cancel()
    await asyncio.wait([waiting])
    assert len(service.bodies) == 1


async def test_a_waiting_request_goes_once_the_period_is_over():
    pace, clock = Pace(period=0.02), asyncio.get_running_loop().time
    started = clock()
    for _ in range(3):
        await pace.wait(1, lambda event: None)
    assert clock() - started >= 0.04


async def test_the_cache_answers_only_identical_requests_and_only_when_asked(service, connect):
    service.script(*[costly()] * 4)
    await connect("chat", replyCache=True).ask()
    again = connect("chat", replyCache=True)
    reply = await again.ask()
    assert (reply.text, reply.usage, again.seen(Text), len(service.bodies)) == (
        "Hi",
        Usage(),
        [Text("Hi")],
        1,
    )
    await again.ask(UserMessage("Another"))
    await connect("chat", replyCache=True, temperature=1).ask()
    await connect("chat").ask()
    assert len(service.bodies) == 4
