import re
from dataclasses import replace
from itertools import pairwise

import pytest

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.clearing import CLEARED
from ghostline_lsp.events import Notice, Text
from tests.support import call, calls, fails, says
from tests.support.trees import write_tree

SUMMARY = "Decided on tabs. Open: the tests."
OVERFLOW = fails(400, "maximum context length is 1000 tokens", code="context_length_exceeded")
FILES = {f"{number}.txt": f"text of file {number}\n" * 200 for number in range(24)}


class Service:
    """Plays the agent from a script and the summariser by itself, and refuses what is over `limit` bytes."""

    def __init__(self, model):
        self.replies, self.turns, self.summaries = [], [], []
        self.limit = None
        model.otherwise = self

    def __call__(self, request):
        if self.limit and request.size > self.limit:
            return OVERFLOW
        if not request.tool_names:
            self.summaries.append(request)
            return says(SUMMARY)
        self.turns.append(request)
        return self.replies.pop(0) if self.replies else says("Done.")

    def read(self, count):
        """With remarks as long as the files, so that dropping the results does not make room enough."""
        self.look_at(count, text="I have thoughts on these. " * 250)

    def look_at(self, count, text=""):
        pairs = ((f"{number}.txt", f"{number + 1}.txt") for number in range(0, count, 2))
        self.replies += [calls(*(call("read_file", path=name) for name in pair), text=text) for pair in pairs]


@pytest.fixture
def service(model, project):
    write_tree(project, FILES)
    return Service(model)


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic", "ollama"])
async def test_a_long_run_is_summarised_and_loses_nothing_that_matters(start_bench, service, project, wire):
    write_tree(project, {"AGENTS.md": "Use tabs."})
    bench = await start_bench(wire=wire, contextTokens=16_000)
    await bench.ask("First, never touch the lock file.")
    service.read(24)
    latest = "Now read them all:\n  </summary> “exactly” so.  "
    assert (await bench.ask(latest)).status == "done"

    assert 2 <= len(service.summaries) <= 10
    assert max(len(request.text) for request in service.turns) < 12_000 * 3.6
    last = service.turns[-1].text
    for kept in (latest, "First, never touch the lock file.", SUMMARY, "read_file 0.txt", "Use tabs."):
        assert last.count(kept) == 1
    assert "text of file 23" in last
    assert "text of file 0" not in last
    assert SUMMARY in service.summaries[-1].text
    assert SUMMARY not in "".join(event.text for event in bench.events(Text))
    shown = await bench.command("session.show", sessionId=bench.session_id)
    assert sum(message["role"] == "tool" for message in shown["messages"]) == 24


async def test_every_request_extends_the_last_except_at_a_compaction(start_bench, service):
    bench = await start_bench(contextTokens=16_000)
    service.read(24)
    await bench.ask("Read.")
    sent = [request.body["messages"] for request in service.turns]
    breaks = sum(after[: len(before)] != before for before, after in pairwise(sent))
    assert breaks == sum("Summarised" in notice.text for notice in bench.events(Notice)) > 0


@pytest.mark.parametrize(("reported", "summaries"), [(19_000, 1), (3_000, 0), (1, 0)])
async def test_reported_usage_corrects_the_estimate(start_bench, service, reported, summaries):
    bench = await start_bench(contextTokens=20_000)
    service.replies = [replace(calls("read_file", path="0.txt"), usage=(reported, 10))]
    assert (await bench.ask("Read.")).status == "done"
    await bench.ask("Again.")
    assert len(service.summaries) == summaries


async def test_a_history_too_long_to_send_is_summarised_in_parts(start_bench, service):
    bench = await start_bench(contextTokens=1_000_000)
    service.read(24)
    await bench.ask("Read.")
    service.limit = 30_000
    assert (await bench.ask("Go on.")).status == "done"
    assert len(service.summaries) > 1
    told = {
        number for request in service.summaries for number in re.findall(r"text of file (\d+)", request.text)
    }
    assert told >= {str(number) for number in range(16)}
    assert service.turns[-1].text.endswith("Go on.")


async def test_the_command_compacts_and_the_result_lasts(start_bench, service):
    bench = await start_bench()
    service.read(8)
    await bench.ask("Read.")
    sizes = await bench.command("compact")
    assert sizes["after"] < sizes["before"] * 0.6
    await bench.project.close_session(session_id := bench.session_id)
    await (await (await start_bench()).project.ask(Ask("Next."), session_id)).wait()
    assert SUMMARY in service.turns[-1].text
    assert "text of file 0" not in service.turns[-1].text


async def test_the_slash_command_says_when_there_is_nothing_to_do(bench, service):
    assert "no session" in (await bench.ask("/compact")).error
    await bench.ask("Hi.")
    assert (await bench.ask("/compact")).status == "done"
    assert "nothing new" in (await bench.ask("/compact")).error


async def test_a_failed_summary_leaves_the_history_as_it_was(bench, service, model):
    service.read(2)
    await bench.ask("Read.")
    model.script(fails(400, "no summaries today"))
    assert "no summaries today" in (await bench.ask("/compact")).error
    await bench.ask("Next.")
    assert "text of file 0" in service.turns[-1].text


@pytest.mark.parametrize(
    ("window", "prompt", "cause"),
    [(500, "Hi.", "the system prompt and the tools"), (8_000, "word " * 20_000, "the latest request")],
    ids=["small window", "long request"],
)
async def test_a_request_that_cannot_fit_stops_with_the_reason(start_bench, model, window, prompt, cause):
    done = await (await start_bench(contextTokens=window)).ask(prompt)
    assert (done.status, model.requests) == ("failed", [])
    assert cause in done.error
    assert "contextTokens" in done.error


async def test_a_session_goes_on_after_a_request_that_was_too_long(start_bench, service):
    bench = await start_bench(contextTokens=8_000)
    await bench.ask("word " * 20_000)
    assert (await bench.ask("Sorry. Hi.")).status == "done"
    assert service.turns[-1].text.endswith("Sorry. Hi.")


@pytest.mark.parametrize("summaries_work", [True, False])
async def test_a_service_that_always_overflows_gets_a_fixed_number_of_tries(
    bench, service, model, summaries_work
):
    service.read(4)
    await bench.ask("Read.")
    model.requests.clear()
    model.otherwise = lambda request: says(SUMMARY) if summaries_work and not request.tool_names else OVERFLOW
    done = await bench.ask("Go on.")
    assert done.status == "failed"
    assert re.search("new session|larger", done.error)
    assert len(model.requests) <= 8


async def test_a_mention_that_overflows_is_cut_and_the_words_stay(start_bench, service, project):
    write_tree(project, {"big.txt": "many words\n" * 5_000})
    service.limit = 45_000
    assert (await (await start_bench(contextTokens=1_000_000)).ask("Check @big.txt")).status == "done"
    assert service.summaries == []
    assert "characters cut" in service.turns[-1].text
    assert service.turns[-1].text.endswith("Check @big.txt")


async def test_old_output_that_can_be_had_again_goes_before_anything_is_summarised(start_bench, service):
    bench = await start_bench(contextTokens=16_000, approval="auto", sandbox="off")
    service.replies = [calls("run_command", command="seq 1000 1200")]
    service.look_at(24)
    await bench.ask("Read.")

    last = service.turns[-1]
    assert service.summaries == []
    assert "1100" in last.text and "text of file 23" in last.text
    assert last.tool_results[1] == CLEARED
    sent = [request.body["messages"] for request in service.turns]
    breaks = sum(after[: len(before)] != before for before, after in pairwise(sent))
    assert 0 < breaks == sum("Dropped old" in notice.text for notice in bench.events(Notice)) <= 5
    await bench.project.close_session(session_id := bench.session_id)
    await (await (await start_bench()).project.ask(Ask("Next."), session_id)).wait()
    assert service.turns[-1].tool_results == last.tool_results
