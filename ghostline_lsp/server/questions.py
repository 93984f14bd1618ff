"""Questions and reviews on their way to the user. Any of them can be answered by a command."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.plugin.protocol import ClosedParams, QuestionParams, ReviewParams
from ghostline_lsp.server.stock.screen import Screen
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.user import ALLOW, APPLY, REJECT, Answer, Question, Review, Verdict
from ghostline_lsp.workspace.disk import read_text

APPLY_REST = "Apply, and the rest of this run"
BY_HUNK = "Hunk by hunk"


@dataclass(frozen=True)
class Reply:
    choice: str | None = None
    text: str | None = None
    verdict: Verdict | None = None


@dataclass
class Pending:
    id: str
    title: str
    choices: tuple[str, ...]
    document: Path | None = None
    """What an editor with no plugin shows beside the question."""
    origin: Path | None = None
    """The file that the user left to look at the document."""
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)


class Questions:
    """The `User` over LSP."""

    def __init__(
        self, connection: Connection, editor: LspEditor, screen: Screen, changed: Callable[[], None]
    ) -> None:
        self.pending: dict[str, Pending] = {}
        self._connection, self._screen, self._changed = connection, screen, changed
        self._editor = editor
        self._ids = map(str, itertools.count(1))
        self._plugin = connection.client.handles("questions")

    async def ask(self, question: Question) -> Answer:
        if self._plugin:
            pending = Pending(next(self._ids), question.title, question.choices)
            params = QuestionParams(
                pending.id, question.kind, question.title, question.detail, question.choices
            )
            reply = await self._wait(pending, params)
            return Answer(reply.choice, reply.text)
        if question.kind == "text":
            return await self._ask_in_a_file(question)
        choices = question.choices if question.kind == "approval" else (REJECT, *question.choices)
        # Helix cuts a title off at the screen's edge, and opens the file only when asked.
        fits = question.detail in question.title and not self._connection.client.quirks.focuses_every_document
        needs_file = question.detail and not fits
        name = "hunk.diff" if question.detail.startswith("@@") else "details.txt"
        document = await self._screen.write(name, question.detail) if needs_file else None
        reply = await self._wait(Pending(next(self._ids), question.title, choices, document))
        return Answer(reply.choice if reply.choice in question.choices else None, reply.text)

    async def review(self, review: Review) -> Verdict | None:
        choices = (REJECT, APPLY, APPLY_REST) + (BY_HUNK,) * (len(review.hunks) > 1)
        pending = Pending(next(self._ids), review.title, choices)
        if self._plugin:
            uri = self._editor.uri(review.path)
            shown = (review.before, review.after, review.hunks, review.diff, review.applied)
            reply = await self._wait(pending, ReviewParams(pending.id, review.title, uri, *shown))
        else:
            pending.title += " (Apply keeps it, Reject reverts it)" * review.applied
            pending.document = await self._screen.write(f"{review.path.name}.diff", review.diff)
            reply = await self._wait(pending)
        everything = range(len(review.hunks))
        if reply.verdict:
            accepted = reply.verdict.accepted.intersection(everything)
            return Verdict(accepted, reply.verdict.reasons, reply.verdict.rest)
        if reply.choice == BY_HUNK:
            return await self._review_by_hunk(review)
        if reply.choice in (APPLY, APPLY_REST):
            return Verdict(frozenset(everything), rest=reply.choice == APPLY_REST)
        if reply.choice or (reply.text and not review.applied):
            return Verdict(reasons=dict.fromkeys(everything, reply.text) if reply.text else {})
        return None

    async def show(self, name: str, text: str) -> None:
        await self._screen.show(await self._screen.write(name, text))

    def find(self, question_id: str | None) -> Pending:
        """By its id, or else the oldest."""
        waiting = (each for each in self.pending.values() if not each.reply.done())
        if pending := next((each for each in waiting if question_id in (None, each.id)), None):
            return pending
        raise GhostlineError("That question is no longer waiting for an answer.")

    def answer(self, question_id: str | None, reply: Reply) -> None:
        pending = self.find(question_id)
        if reply.choice not in (None, *pending.choices):
            raise GhostlineError(f"{reply.choice!r} is not a choice. They are: {', '.join(pending.choices)}.")
        pending.reply.set_result(reply)

    def go_to(self, question_id: str | None, origin: Path | None) -> None:
        """Take the user from `origin` to the question's document."""
        pending = self.find(question_id)
        if pending.document:
            pending.origin = origin
            self._connection.spawn(self._screen.show(pending.document, focus=True))

    def choose(self, question_id: str | None, choice: str, place: Path | None) -> None:
        """Answer by a code action in `place`. A user who was taken to the document is taken back."""
        pending = self.find(question_id)
        self.answer(question_id, Reply(choice))
        if pending.origin and place == pending.document:
            self._connection.spawn(self._screen.show(pending.origin, focus=True))

    async def _wait(self, pending: Pending, for_plugin: QuestionParams | ReviewParams | None = None) -> Reply:
        self.pending[pending.id] = pending
        asking = None
        if for_plugin:
            self._notify(for_plugin)
        else:
            asking = self._connection.spawn(self._ask_with_a_message(pending))
        self._changed()
        try:
            return await pending.reply
        finally:
            del self.pending[pending.id]
            if asking:
                asking.cancel()
                if pending.document:
                    self._connection.spawn(self._screen.withdraw(pending.document))
            else:
                self._notify(ClosedParams(pending.id))
            self._changed()

    async def _ask_with_a_message(self, pending: Pending) -> None:
        if pending.document and not self._connection.client.quirks.focuses_every_document:
            await self._screen.show(pending.document)
            await self._screen.drawn()
        actions = [types.MessageActionItem(choice) for choice in pending.choices]
        params = types.ShowMessageRequestParams(
            types.MessageType.Info, f"Ghostline: {pending.title}", actions
        )
        try:
            picked = await self._connection.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
        except JsonRpcException:
            with self._screen.marked(f"Waiting for you. Answer with a code action: {pending.title}"):
                await asyncio.wait([pending.reply])
            return
        choice = picked.title if picked and picked.title in pending.choices else None
        with contextlib.suppress(asyncio.InvalidStateError):
            pending.reply.set_result(Reply(choice))

    async def _ask_in_a_file(self, question: Question) -> Answer:
        """LSP has no text prompt. A modal one would keep the user from typing, so a code action ends it."""
        path = await self._screen.write("answer.md", question.detail)
        pending = Pending(next(self._ids), question.title, (REJECT, ALLOW), path)
        self.pending[pending.id] = pending
        try:
            await self._screen.show(path, focus=True)
            self._connection.tell(
                f"{question.title} Write in {path.name}, save, and choose the code action Allow."
            )
            reply = await pending.reply
        finally:
            del self.pending[pending.id]
        if reply.choice != ALLOW:
            return Answer(text=None if reply.choice else reply.text)
        return Answer(text=(self._editor.text(path) or await asyncio.to_thread(read_text, path)).strip())

    async def _review_by_hunk(self, review: Review) -> Verdict | None:
        accepted = set()
        for index, hunk in enumerate(review.hunks):
            title = f"{review.title} Hunk {index + 1} of {len(review.hunks)}, at line {hunk.old_start + 1}."
            answer = await self.ask(Question(title, (REJECT, APPLY), hunk.diff))
            if answer.choice is None:
                return None
            if answer.approved:
                accepted.add(index)
        return Verdict(frozenset(accepted))

    def _notify(self, params: Any) -> None:
        self._connection.notify(params.method, to_json(params))
