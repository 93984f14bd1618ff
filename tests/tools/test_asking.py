import asyncio

import pytest

from ghostline_lsp.tools.asking import NO_ANSWER
from ghostline_lsp.user import Answer
from tests.support import asking, calls, eventually, says

QUESTION = {"question": "Which\ndatabase?", "choices": ["SQLite", "Postgres"]}


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ([Answer("Postgres")], "The user answered: Postgres"),
        ([Answer("Something else…"), Answer(text="DuckDB")], "The user answered: DuckDB"),
        ([Answer()], NO_ANSWER),
    ],
)
async def test_the_model_gets_the_answer_and_no_approval_is_asked(start_bench, answers, told):
    bench = await start_bench(wire="ollama", approval="all")
    bench.user.answer = lambda question: answers[len(bench.user.questions) - 1]

    assert await bench.tool("ask_user", mode="plan", **QUESTION) == told
    assert {question.title for question in bench.user.questions} == {"Which database?"}


async def test_words_in_the_chat_answer_it(start_bench, model):
    bench = await start_bench(wire="ollama")
    bench.user.answer = lambda question: asyncio.Event().wait()
    model.script(calls("ask_user", question="Which name?"), says("Good."))
    run = await bench.start("Go.")
    await eventually(lambda: bench.user.questions)

    await bench.start("Call it marsh.")

    assert (await run.wait()).text == "Good."
    assert model.requests[-1].tool_results == ["The user answered: Call it marsh."]


async def test_a_user_who_is_away_does_not_hold_the_run(start_bench):
    bench = await start_bench(wire="ollama", approvalTimeout=0.01, approvalTimeoutAnswer="allow")
    bench.user.answer = lambda question: asyncio.Event().wait()
    assert await bench.tool("ask_user", **QUESTION) == NO_ANSWER


async def test_an_editor_with_no_plugin_takes_words_in_a_file(start_editor, model):
    asking.script(model)
    editor = await start_editor(wire="ollama")
    picks = ["Postgres", "Something else…", "Answer…"]
    editor.choose = lambda prompt: picks[len(editor.prompts) - 1]
    run = asyncio.create_task(editor.ask("Set it up"))
    for count, words in enumerate(("Valkey", "marsh"), 1):
        await eventually(
            lambda wanted=count: sum(path.match("answer.*") for path, _ in editor.shown) == wanted
        )
        path = editor.shown[-1][0]
        editor.open(path)
        editor.type(path, words)
        await editor.act("Allow", path)
        editor.close(path)

    assert (await run)["text"] == asking.ENDING
    assert asking.was_answered(model)
