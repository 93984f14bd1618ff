from ghostline_lsp.context.sources.memory import remember
from ghostline_lsp.events import Notice
from tests.support import says

LESSON = "Mocking the clock broke the payment tests"


async def test_a_note_is_recalled_on_a_later_task_that_it_bears_on(start_bench, model):
    first = await start_bench(memory=True)
    assert (
        await first.tool("remember", text=LESSON, kind="failed", tags=["pytest"], importance=5)
        == "Kept as #1."
    )
    await first.tool("remember", text="The logo is green")
    model.otherwise = says("Fine.")
    later = await start_bench(memory=True)
    await later.ask('Test payments("NEAR OR *')
    line = f"#1 {LESSON} (failed, importance 5, pytest)"
    assert f"<memory>\n{line}\n</memory>" in model.requests[-1].text
    assert [notice.text for notice in later.events(Notice)] == [f"Recalled:\n{line}"]


async def test_nothing_is_recalled_in_another_project_or_with_memory_off(start_bench, model, tmp_path):
    await (await start_bench(memory=True)).tool("remember", text=LESSON)
    model.otherwise = says("Fine.")
    (other := tmp_path / "other").mkdir()
    for bench in (await start_bench(), await start_bench(memory=True, roots=[other])):
        await bench.ask("Test payments")
        assert LESSON not in model.requests[-1].text


async def test_the_more_important_of_equal_matches_comes_first(start_bench, model):
    bench = await start_bench(memory=True)
    for text, importance in [("cache one", 1), ("cache two", 5), ("cache six", 3)]:
        await bench.command("memory.edit", text=text, importance=importance)
    model.script(says("Fine."))
    await bench.ask("cache")
    assert [line[:2] for line in bench.events(Notice)[0].text.split("\n")[1:]] == ["#2", "#3", "#1"]


async def test_a_note_can_replace_one_that_is_out_of_date(start_bench):
    bench = await start_bench(memory=True)
    await bench.tool("remember", text="The logo is green")
    await bench.tool("remember", text="The logo is blue", replaces=1)
    assert "no memory #7" in await bench.tool("remember", text="The logo is red", replaces=7)
    assert [memory["text"] for memory in await bench.command("memory.list")] == ["The logo is blue"]


async def test_a_lesson_is_kept_once_and_only_with_memory_on(start_bench):
    for is_on in (False, True, True):
        bench = await start_bench(memory=is_on)
        async with bench.project.scope(None) as (scope, _):
            await remember(scope, LESSON, "failed")
        assert len(await bench.command("memory.list")) == is_on
