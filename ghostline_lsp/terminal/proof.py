"""`doctor --prove`: the model does a small real task in a scratch folder, through the usual loop."""

import asyncio
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from ghostline_lsp.agent.agent import Agent
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice, Spent, Text, Thinking
from ghostline_lsp.lifetime import uncancellable
from ghostline_lsp.messages import Attachment, ToolMessage, Usage
from ghostline_lsp.providers.fitting.images import swatch
from ghostline_lsp.runtime import Project
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import ModelSettings
from ghostline_lsp.terminal.disk import DiskEditor
from ghostline_lsp.terminal.users import Nobody
from ghostline_lsp.tools.editing import EditFile
from ghostline_lsp.tools.reading import ReadFile

Finding = tuple[Literal["ok", "warning", "problem"], str]

FILE, BEFORE, AFTER = "a.py", "x = 'one'\n", "x = 'two'\n"
TASK = f"In {FILE}, change the word one to two. Then say in a few words what you did."
COLOUR, PICTURE = "green", "swatch.png"
QUESTION = "What colour is this image? Answer in one word, and call no tool."
MAX_ROUNDS = 6


async def prove(settings: Settings) -> AsyncIterator[tuple[str, Finding]]:
    """Each finding with its name, as soon as it is known."""
    async with _scratch_agent(settings) as (project, agent):
        trial = _Trial(agent)
        project.listeners.append(trial.listen)
        failure = await trial.ask(Ask(TASK))
        if failure and not trial.spent:
            yield "call", ("problem", failure)
            return
        yield "call", await trial.call()
        yield "edit", await trial.edit(project.workspace.root / FILE)
        yield "rounds", ("problem", failure) if failure else trial.rounds()
        yield "image", await trial.image()
        yield "speed", trial.speed()
        yield "cache", trial.cache()
        yield "cost", trial.cost(await project.models.price_basis())
        for text in dict.fromkeys(trial.warnings):
            yield "notice", ("warning", text)


@asynccontextmanager
async def _scratch_agent(settings: Settings) -> AsyncIterator[tuple[Project, Agent]]:
    """It can only read and edit its own folder, and neither a fallback nor the cache may answer for it."""
    layer = settings.model_dump(mode="json", by_alias=True, include=set(ModelSettings.model_fields))
    layer |= {"approval": "auto", "fallbacks": [], "replyCache": False, "maxRounds": MAX_ROUNDS}
    with tempfile.TemporaryDirectory(prefix="ghostline-doctor-") as folder:
        root = await asyncio.to_thread(_with_the_file, Path(folder))
        project = Project(DiskEditor(), Nobody(print, print), [root], {"doctor": layer})
        try:
            session_id = await project.sessions.create("doctor --prove")
            try:
                async with project.scope(session_id, "agent") as (scope, history):
                    yield project, await Agent.create(scope, history, [ReadFile, EditFile], deque())
            finally:
                await project.close_session(session_id)
                await project.sessions.delete(session_id)
        finally:
            await uncancellable(project.aclose())


def _with_the_file(folder: Path) -> Path:
    (folder / FILE).write_text(BEFORE)
    return folder.resolve()


class _Trial:
    def __init__(self, agent: Agent) -> None:
        self.spent: list[Spent] = []
        self.warnings: list[str] = []
        self._agent = agent
        self._answer = ""
        self._first_word_at: float | None = None
        self._waits: list[float] = []
        """For the first token of each reply that had words."""

    def listen(self, envelope: Envelope) -> None:
        event = envelope.event
        if isinstance(event, Text | Thinking):
            self._first_word_at = self._first_word_at or time.monotonic()
        elif isinstance(event, Spent):
            self.spent.append(event)
            if self._first_word_at:
                self._waits.append(max(0, event.seconds - (time.monotonic() - self._first_word_at)))
            self._first_word_at = None
        elif isinstance(event, Notice) and not event.text.endswith(PICTURE):
            self.warnings.append(event.text)

    async def ask(self, ask: Ask) -> str | None:
        """Why it failed, if it did."""
        self._agent.conversation.inbox.append(ask)
        try:
            self._answer = await self._agent.answer()
        except GhostlineError as error:
            return str(error)
        return None

    async def call(self) -> Finding:
        if names := dict.fromkeys(result.name for result in self._results()):
            as_text = "" if (await self._agent.scope.models.info()).tools else ", written as text"
            return "ok", f"{', '.join(names)}{as_text}"
        return "problem", "it called no tool. Try `toolCalling = false`, or choose another model"

    async def edit(self, file: Path) -> Finding:
        if (text := await asyncio.to_thread(file.read_text)) == AFTER:
            return "ok", f"it changed a scratch file to {AFTER.strip()}"
        errors = [result.text for result in self._results() if result.status != "ok"]
        return (
            "problem",
            f"the scratch file has {text.strip()!r}, not {AFTER.strip()!r}. {' '.join(errors[-1:])}",
        )

    def rounds(self) -> Finding:
        if not self._results():
            return "problem", "with no call, there was no second round"
        return "ok", f"{len(self.spent)}, so the service takes its own replies and their results back"

    async def image(self) -> Finding:
        models = self._agent.scope.models
        if (await models.info()).images:
            picture = await asyncio.to_thread(swatch, COLOUR)
            if failure := await self.ask(
                Ask(QUESTION, attachments=(Attachment("image", "", PICTURE, image=picture),))
            ):
                return "problem", failure
        if not (await models.info()).images:
            return "warning", "it takes no images"
        if COLOUR in self._answer.lower():
            return "ok", f"it saw that an image is {COLOUR}"
        return "warning", f"asked for the colour of a {COLOUR} image, it said {self._answer[:80]!r}"

    def speed(self) -> Finding:
        if not self._waits:
            return "warning", "no reply had words, so there was no first token to time"
        return "ok", f"first token after {', '.join(f'{wait:.2f} s' for wait in self._waits)}"

    def cache(self) -> Finding:
        later = sum((each.reply for each in self.spent[1:]), Usage())
        if not later.cached_tokens:
            return "warning", "no hit was reported. A service may not cache so short a prompt, or not say"
        return "ok", f"{later.cached_tokens:,} of {later.input_tokens:,} tokens after the first request"

    def cost(self, basis: str) -> Finding:
        total = self.spent[-1].run
        tokens = f"{total.input_tokens:,} tokens in and {total.output_tokens:,} out"
        if total.cost is not None:
            return "ok", f"${total.cost:.4f} for {tokens}{f', {basis}' if basis else ''}"
        if self.spent[-1].model.startswith("ollama/"):
            return "ok", f"nothing for {tokens}"
        return "warning", f"unknown for {tokens}. Set `price`, or `budgetDollars` limits nothing"

    def _results(self) -> list[ToolMessage]:
        return [each for each in self._agent.history.messages if isinstance(each, ToolMessage)]
