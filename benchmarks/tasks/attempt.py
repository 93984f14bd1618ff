"""One task, put to a model through a language server of its own."""

import asyncio
from pathlib import Path
from typing import Any

from benchmarks.tasks.check import failure_of
from benchmarks.tasks.score import Score, Tally
from benchmarks.tasks.task import Task, write_files
from benchmarks.tasks.user import SavingEditor, Typist
from ghostline_lsp.server.plugin.protocol import EVENT, QuestionParams
from ghostline_lsp.user import REJECT

MOMENTS_TO_TYPE = ("usage", "tool_call", "tool_result")
"""Paced by the run, not the clock, so that a fast model meets as much typing as a slow one."""


async def attempt(task: Task, folder: Path, settings: dict[str, Any], seconds: float, *, keep: bool) -> Score:
    write_files(folder, task.files)
    typed_in = folder / task.typing.path if task.typing else None
    editor, score, typist = SavingEditor(folder, typed_in), Score(task.name), None
    tally, ended = Tally(score), asyncio.Event()

    async def follow(event: Any) -> None:
        tally.count(event)
        if typist and event.type in MOMENTS_TO_TYPE:
            typist.type_a_word()
        if event.type == "done" and not event.parent:
            score.status, score.error = event.status, event.error
            ended.set()

    async def refuse(question: Any) -> None:
        await editor.command("answer", id=question.id, option=REJECT.id, text="No one is here to allow it.")

    editor.on(EVENT, follow)
    editor.on(QuestionParams.method, refuse)
    async with editor.connected(settings):
        if task.typing and typed_in:
            typist = Typist(editor, typed_in, task.typing)
        asking = asyncio.create_task(editor.command("ask", prompt=task.prompt, wait=True))
        await asyncio.wait([asking], timeout=seconds)
        while not asking.done():
            await editor.command("cancel")
        outcome = await asking
        await ended.wait()
        if typist:
            typist.finish()
            score.typing_survived = typist.survived
        if not keep:
            await editor.command("session.delete", sessionId=outcome["sessionId"])
    score.check_output = await failure_of(task, folder, sandbox=settings["sandbox"] != "off")
    score.solved = score.check_output is None
    return score
