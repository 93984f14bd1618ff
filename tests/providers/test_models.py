import asyncio
import json

import pytest

from ghostline_lsp.errors import LimitReached, RunStopped
from ghostline_lsp.events import Activity, Notice, Retry, Spent, Text
from ghostline_lsp.messages import Usage, UserMessage
from ghostline_lsp.providers import model
from ghostline_lsp.providers.meter import Pace
from ghostline_lsp.providers.prices import find_listing
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.settings import Settings
from tests.providers.service import Raw, chat, error, says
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


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_every_default_model_has_a_price(provider, service, connect, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "key")
    asker = connect()
    endpoint = find_endpoint(asker.settings, None)
    assert find_listing(endpoint, (await asker.models.info()).model).priced(Usage(1000, 100)).cost > 0


@pytest.mark.parametrize(
    ("values", "cost"),
    [
        ({"model": "gpt-oss-120b"}, 0),
        ({"model": "claude-sonnet-5-6"}, 0.00224),
        ({"price": {"input": 10, "output": 100}}, 0.02),
        ({"model": "gpt-4o", "price": {"input": 10, "output": 100, "cacheRead": 0}}, 0.016),
    ],
)
async def test_a_price_is_the_users_or_nothing_for_a_local_model(values, cost, service, connect):
    service.script(costly())
    assert (await connect("chat", **values).ask()).usage.cost == pytest.approx(cost)


def test_an_open_model_has_its_price_where_it_is_hosted():
    settings = Settings.model_validate({"baseUrl": "https://api.groq.com/openai/v1"})
    assert (
        find_listing(find_endpoint(settings, None), "openai/gpt-oss-120b").priced(Usage(1000, 100)).cost > 0
    )


def test_a_price_is_for_one_model():
    settings = Settings.model_validate({"model": "claude-x", "price": {"input": 1, "output": 1}})
    assert [bool(find_endpoint(settings, name).profile.price) for name in ("claude-x", "claude-y")] == [
        True,
        False,
    ]


FACTS = {
    "max_input_tokens": 900_000,
    "capabilities": {"thinking": {"types": {"adaptive": {"supported": True}}}},
}


async def test_a_failed_look_up_is_tried_again_and_what_was_learnt_stays(service, connect):
    answers = iter([error(529, "Overloaded"), FACTS])
    service.lookups["/v1/models/tiny"] = lambda body: next(answers)
    service.script(
        error(400, "cache_control: Extra inputs"), says("anthropic", "One"), says("anthropic", "Two")
    )
    asker = connect("anthropic")
    await asker.ask()
    await asker.ask()
    assert [("thinking" in body, "cache_control" in body) for body in service.bodies[1:]] == [
        (False, False),
        (True, False),
    ]


async def test_a_slow_look_up_holds_nothing_up_and_counts_when_it_comes(service, connect, monkeypatch):
    monkeypatch.setattr(model, "PATIENCE_SECONDS", 0.01)
    service.lookups["/v1/models/tiny"] = Raw(json.dumps(FACTS).encode(), after=(answered := asyncio.Event()))
    service.script(says("anthropic", "Hi"))
    asker = connect("anthropic")
    await asker.ask()
    answered.set()
    while (await asker.models.info()).context_tokens != 900_000:
        await asyncio.sleep(0.01)
    assert service.targets.count("/v1/models/tiny") == 1
