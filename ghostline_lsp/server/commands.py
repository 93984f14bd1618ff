"""The commands that speak of URIs, ranges and prompts, and so belong to the server."""

import asyncio
import base64
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

from lsprotocol import types
from pydantic import BaseModel, Field

from ghostline_lsp.changes.edits import CommentRemoval
from ghostline_lsp.commands.base import Named, run_result
from ghostline_lsp.commands.registry import submit
from ghostline_lsp.context.ask import Ask, Selection
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment, Mode, Strategy, well_formed
from ghostline_lsp.permissions.secrets.redaction import redact
from ghostline_lsp.runtime import Run
from ghostline_lsp.server import positions
from ghostline_lsp.server.actions import PRESETS
from ghostline_lsp.server.backend import Backend
from ghostline_lsp.server.questions import Reply
from ghostline_lsp.server.stock.comments import comment_on
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.tools.images import from_bytes
from ghostline_lsp.user import Verdict
from ghostline_lsp.workspace.editor import Diagnostic


class ServerCommand(Named):
    @abstractmethod
    async def run(self, backend: Backend) -> Any:
        """Returns JSON."""


class Position(BaseModel, defer_build=True):
    line: int = Field(ge=0, lt=2**31)
    character: int = Field(ge=0, lt=2**31)


class Range(BaseModel, defer_build=True):
    start: Position
    end: Position

    def to_lsp(self) -> types.Range:
        return types.Range(*(types.Position(each.line, each.character) for each in (self.start, self.end)))


class Excerpt(BaseModel, defer_build=True):
    name: str
    text: str


class PastedImage(BaseModel, defer_build=True):
    name: str
    base64: str

    def to_attachment(self) -> Attachment:
        try:
            content = base64.b64decode(self.base64, validate=True)
        except ValueError as error:
            raise GhostlineError(f"Cannot attach {self.name}: it is not in base64.") from error
        return Attachment("image", "", well_formed(self.name), from_bytes(content, self.name))


class AskCommand(ServerCommand):
    """Start a run, or steer the session's running one; with `queue`, wait for that one's end instead.

    A quick edit waits too, and so does a prompt whose `mode` is not the run's. Steering rejects an approval
    that the run is waiting for, with the prompt as the reason.

    The argument may be just the prompt. With no `sessionId` it starts a session. A prompt that begins with
    a slash command runs that. Returns `{sessionId, runId}` at once; with `wait`, at the end, and with
    `status` (`done`, `cancelled`, `failed` or `limit`), `text` (the last reply) and `error`.

    `excerpt` is what is selected in a buffer that is no file, such as a terminal.
    """

    command_name = "ask"
    prompt: str
    uri: str | None = None
    range: Range | None = None
    session_id: str | None = None
    mode: Mode | None = None
    strategy: Strategy | None = None
    queue: bool | None = None
    wait: bool | None = None
    excerpt: Excerpt | None = None
    images: list[PastedImage] | None = None
    from_input: ClassVar[bool] = False

    async def run(self, backend: Backend) -> Any:
        attachments = [await asyncio.to_thread(image.to_attachment) for image in self.images or ()]
        if self.excerpt:
            text = await asyncio.to_thread(redact, well_formed(self.excerpt.text))
            attachments.append(Attachment("selection", text, well_formed(self.excerpt.name)))
        ask = await _placed(backend, self.prompt, self.uri, self.range)
        ask = replace(ask, mode=self.mode, strategy=self.strategy, attachments=tuple(attachments))
        queue, wait = bool(self.queue), bool(self.wait)
        return await start(backend, ask, self.session_id, queue=queue, wait=wait, from_input=self.from_input)


class Send(AskCommand):
    """`ghostline.ask`, only for what the user has typed into a chat's input.

    Here `!LINE` runs a shell line unasked, and a lone `y` or `n` answers the approval that waits.
    """

    command_name = "send"
    from_input = True


class Readable(ServerCommand):
    """Returns whether this file would go with a prompt: it is no secret, and no rule closes it."""

    command_name = "readable"
    uri: str

    async def run(self, backend: Backend) -> bool:
        return (path := to_path(self.uri)) is not None and backend.project.may_read(path)


class Act(ServerCommand):
    """What a code action or a code lens runs, in the current session. Its argument is not public."""

    command_name = "act"
    action: Literal[
        "explain", "refactor", "document", "tests", "fix", "comment", "say", "send", "chat", "show", "answer"
    ]
    uri: str | None = None
    range: Range | None = None
    line: int = Field(0, ge=0)
    message: str = ""
    id: str | None = None
    wait: bool = False

    async def run(self, backend: Backend) -> Any:
        session_id = backend.project.current_session_id
        ask = await _placed(backend, self.message, self.uri, self.range)
        match self.action:
            case "show":
                return backend.questions.go_to(self.id, ask.path)
            case "answer":
                return backend.questions.choose(self.id, self.message, ask.path)
            case "chat":
                backend.connection.spawn(backend.chats.open(session_id))
                return None
            case "send" if not backend.sees_a_project():
                raise GhostlineError(
                    "The editor started a second server for this chat, and that one cannot see your files. "
                    "docs/any-editor.md shows how to keep to one."
                )
            case "send":
                session_id, prompt = await backend.chats.take_draft(_file(ask))
                ask = Ask(prompt)
            case "comment":
                ask = await self._from_comment(backend, _file(ask))
            case "fix" if self.message:
                problem = Diagnostic(_file(ask), self.line, self.message)
                ask = replace(ask, prompt=f"Fix this problem: {self.message}", diagnostics=(problem,))
            case "fix":
                ask = replace(ask, prompt="Find what is wrong with this code, and fix it.")
            case "explain" | "refactor" | "document" | "tests":
                _, mode, prompt = PRESETS[self.action]
                ask = replace(ask, prompt=prompt, mode=mode)
        # A code action is a task of its own, with its own mode. Only the chat steers.
        chat = self.action == "send"
        return await start(backend, ask, session_id, queue=not chat, wait=self.wait, from_input=chat)

    async def _from_comment(self, backend: Backend, path: Path) -> Ask:
        text = (await backend.project.workspace.read(path)).text
        if (comment := comment_on(positions.line_at(text, self.line), self.line)) is None:
            raise GhostlineError("That comment has moved. Put the cursor on it and try again.")
        removal = CommentRemoval(path, text, comment.removed_from(text))
        return Ask(comment.prompt, path, Selection(self.line, self.line), comment=removal)


class AnswerCommand(ServerCommand):
    """Answer a question or a review, by default the oldest. With nothing but `id`, dismiss it. Returns null.

    `option` is the id of one of its options, or `choice` that option's label. `text` is a reason, or a `text`
    question's answer. A review can also be answered whole: `accepted` lists hunks by index, `reasons` maps
    rejected ones to why, and `rest` applies the rest of the run unasked.
    """

    command_name = "answer"
    id: str | None = None
    option: str | None = None
    choice: str | None = None
    text: str | None = None
    accepted: list[int] | None = None
    reasons: dict[int, str] | tuple[()] | None = None
    rest: bool | None = None

    async def run(self, backend: Backend) -> None:
        verdict = None
        if self.accepted is not None:
            verdict = Verdict(frozenset(self.accepted), self.reasons or {}, bool(self.rest))
        pending = backend.questions.find(self.id)
        backend.questions.answer(pending, Reply(pending.option(self.option, self.choice), self.text, verdict))


class Decide(ServerCommand):
    """Give one `hunk` of a review its verdict, or with no `hunk`, all that are open. Returns null.

    `reopen` takes a verdict back, by default the latest. Before this returns, `ghostline/decided` has the new
    state, or `ghostline/closed` says that the review is answered. `rest` is as in `ghostline.answer`.
    """

    command_name = "decide"
    id: str | None = None
    verdict: Literal["accept", "reject", "reopen"]
    hunk: int | None = Field(None, ge=0)
    reason: str | None = None
    rest: bool | None = None

    async def run(self, backend: Backend) -> None:
        accepted = None if self.verdict == "reopen" else self.verdict == "accept"
        backend.questions.decide(self.id, self.hunk, accepted, self.reason or "", bool(self.rest))


COMMANDS = (AskCommand, Send, Readable, Act, AnswerCommand, Decide)


def _file(ask: Ask) -> Path:
    if ask.path is None:
        raise GhostlineError("This action needs a file. Save the buffer under a name first.")
    return ask.path


async def _placed(backend: Backend, prompt: str, uri: str | None, span: Range | None) -> Ask:
    path = to_path(uri) if uri else None
    backend.chats.asked_from_a_chat = bool(path and backend.chats.owns(path))
    if path is None or span is None:
        return Ask(prompt, path)
    try:
        text = backend.editor.text(path) or (await backend.project.workspace.read(path)).text
    except GhostlineError:
        return Ask(prompt, path)
    return Ask(prompt, path, _selection(text, span.to_lsp(), backend.encoding))


async def start(
    backend: Backend, ask: Ask, session_id: str | None, *, queue: bool, wait: bool, from_input: bool = False
) -> Any:
    if from_input and not queue and backend.questions.answer_typed(ask.prompt, session_id):
        return run_result(session_id, None, None)
    started = await submit(backend.project, ask, session_id, queue=queue, from_input=from_input)
    if not isinstance(started, Run):
        outcome = await asyncio.shield(started) if wait else None
        return run_result(backend.project.current_session_id, None, outcome)
    return run_result(started.session_id, started.id, await _see_through(backend, started) if wait else None)


async def _see_through(backend: Backend, run: Run) -> Any:
    try:
        done = await run.wait()
    except asyncio.CancelledError:
        await run.cancel()
        raise
    await backend.progress.settled(run.id)
    await backend.chats.settled(run.session_id)
    return done


def _selection(text: str, span: types.Range, encoding: str) -> Selection:
    lines = text.split("\n")
    start, end = sorted([span.start, span.end])
    if start.line >= len(lines):
        return Selection(len(lines) - 1, len(lines) - 1)
    chosen = lines[start.line : end.line + 1]
    if end.line < len(lines):
        chosen[-1] = positions.before(chosen[-1], end.character, encoding)
    chosen[0] = chosen[0][len(positions.before(lines[start.line], start.character, encoding)) :]
    ends_at_line_start = len(chosen) > 1 and not chosen[-1]
    return Selection(start.line, start.line + len(chosen) - 1 - ends_at_line_start, "\n".join(chosen))
