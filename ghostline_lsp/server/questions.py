"""Questions and reviews on their way to the user. Any of them can be answered by a command."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.changes.reply import ONE_BY_ONE
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.plugin import protocol
from ghostline_lsp.server.plugin.protocol import QuestionParams, ReviewParams
from ghostline_lsp.server.plugin.transcript import TranscriptFeed
from ghostline_lsp.server.stock.screen import Screen
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.text.verdicts import Verdicts
from ghostline_lsp.user import (
    ALLOW,
    APPLY,
    REJECT,
    TOO_SOON,
    Answer,
    Option,
    Owner,
    Question,
    Review,
    Series,
    Verdict,
    yes_or_no,
)
from ghostline_lsp.workspace.disk import read_text

APPLY_REST = Option("rest", "Apply, and the rest of this run")
ANSWER = Option("edit", "Answer…")
DECIDE_YOURSELF = Option("reject", "Let it decide")
BY_HUNK = Option("pick", "Hunk by hunk")
MAX_LISTED_CHOICES = 5
SETTLE_SECONDS = 0.4
"""What is sent sooner was typed before the question appeared."""


@dataclass(frozen=True)
class Reply:
    choice: Option | None = None
    text: str | None = None
    verdict: Verdict | None = None


@dataclass
class Pending:
    id: str
    title: str
    options: tuple[Option, ...]
    owner: Owner
    document: Path | None = None
    """What an editor with no plugin shows beside the question."""
    origin: Path | None = None
    """The file that the user left to look at the document."""
    verdicts: Verdicts | None = None
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)
    asked_at: float = field(default_factory=time.monotonic)

    def option(self, option_id: str | None, label: str | None = None) -> Option | None:
        """By its id, or else by its label, which is how the first release's plugins answer."""
        names = [option.label if option_id is None else option.id for option in self.options]
        if (wanted := label if option_id is None else option_id) is None:
            return None
        if wanted not in names:
            raise GhostlineError(f"{wanted!r} is not a choice. They are: {', '.join(names)}.")
        return self.options[names.index(wanted)]


class Questions:
    """The `User` over LSP."""

    def __init__(
        self,
        connection: Connection,
        editor: LspEditor,
        screen: Screen,
        feed: TranscriptFeed,
        changed: Callable[[], None],
    ) -> None:
        self.pending: dict[str, Pending] = {}
        self._connection, self._screen, self._changed = connection, screen, changed
        self._editor, self._feed = editor, feed
        self._ids = map(str, itertools.count(1))
        self._plugin = connection.client.handles("questions")

    async def ask(self, question: Question) -> Answer:
        if question.secret and not self._connection.client.handles("secrets"):
            raise GhostlineError(
                "This editor cannot hide a key as you type. Run `ghostline-lsp setup` in a shell."
            )
        pending = Pending(next(self._ids), question.title, question.options, question.owner)
        if self._plugin:
            shown = (question.kind, question.title, question.detail, question.choices, question.secret)
            params = QuestionParams(pending.id, *shown, **self._asked(pending, question.options))
            reply = await self._wait(pending, params)
            return Answer(reply.choice, reply.text)
        if question.kind == "text":
            if question.from_model:  # The file would take the keys of a user who is typing.
                pending.options = (DECIDE_YOURSELF, ANSWER)
                if (reply := await self._wait(pending)).choice != ANSWER:
                    return Answer(text=reply.text)
            return await self._ask_in_a_file(question)
        if question.kind == "pick":
            pending.options = (DECIDE_YOURSELF if question.from_model else REJECT, *question.options)
        # Helix cuts a title off at the screen's edge, and opens the file only when asked.
        fits = question.detail in question.title and not self._connection.client.quirks.focuses_every_document
        if question.detail and not fits:
            name = "hunk.diff" if question.detail.startswith("@@") else "details.txt"
            pending.document = await self._screen.write(name, question.detail)
        reply = await self._wait(pending)
        return Answer(reply.choice if reply.choice in question.options else None, reply.text)

    async def review(self, review: Review) -> Verdict | None:
        series = review.series
        if series and series.diff and not self._plugin:
            reply = await self._review_all(review, series)
            if reply.choice != ONE_BY_ONE:
                accepted = reply.choice in (APPLY, APPLY_REST)
                return replace(_for_all_hunks(Verdicts(review), reply), others=accepted)
        options: tuple[Option, ...] = (REJECT, APPLY, APPLY_REST)
        if series and series.left > 1:
            options += (
                Option("all", f"Apply all {series.left}"),
                Option("none", f"Reject all {series.left}"),
            )
        verdicts = Verdicts(review)
        by_hunk = (BY_HUNK,) * (len(review.hunks) > 1)
        pending = Pending(next(self._ids), review.title, options + by_hunk, review.owner, verdicts=verdicts)
        if self._plugin:
            uri = self._editor.uri(review.path)
            shown = (
                review.title,
                uri,
                review.before,
                review.after,
                review.hunks,
                review.diff,
                review.applied,
            )
            reply = await self._wait(
                pending, ReviewParams(pending.id, *shown, **self._asked(pending, options))
            )
        else:
            pending.title += " (Apply keeps it, Reject reverts it)" * review.applied
            pending.document = await self._screen.write(f"{review.path.name}.diff", review.diff)
            reply = await self._wait(pending)
        if reply.verdict:
            return replace(reply.verdict, accepted=reply.verdict.accepted & set(range(len(review.hunks))))
        if reply.choice == BY_HUNK:
            return await self._review_by_hunk(review)
        if reply.choice or (reply.text and not review.applied):
            return _for_all_hunks(verdicts, reply)
        return None

    async def show(self, name: str, text: str) -> None:
        await self._screen.show(await self._screen.write(name, text))

    def find(self, question_id: str | None) -> Pending:
        """By its id, or else the oldest."""
        waiting = (each for each in self.pending.values() if not each.reply.done())
        if pending := next((each for each in waiting if question_id in (None, each.id)), None):
            return pending
        raise GhostlineError("That question is no longer waiting for an answer.")

    def answer(self, pending: Pending, reply: Reply) -> None:
        pending.reply.set_result(reply)
        self._close(pending)

    def answer_typed(self, text: str, session_id: str | None) -> bool:
        """Answer this chat's approval, if one waits and its input was a yes or a no. Returns whether."""
        if (yes := yes_or_no(text)) is None:
            return False
        for pending in self.pending.values():
            kinds = {option.kind: option for option in pending.options}
            if (
                "allow" in kinds
                and pending.owner.session_id in (None, session_id)
                and not pending.reply.done()
            ):
                if time.monotonic() < pending.asked_at + SETTLE_SECONDS:
                    raise GhostlineError(TOO_SOON)
                self.answer(pending, Reply(kinds["allow" if yes else "reject"]))
                return True
        return False

    def decide(
        self, question_id: str | None, hunk: int | None, accepted: bool | None, reason: str, rest: bool
    ) -> None:
        """With `accepted` None, take a decision back."""
        pending = self.find(question_id)
        if (verdicts := pending.verdicts) is None:
            raise GhostlineError("That question has no hunks. Answer it with ghostline.answer.")
        if hunk is not None and hunk >= (count := len(verdicts.review.hunks)):
            raise GhostlineError(f"There is no hunk {hunk}. This review's are 0 to {count - 1}.")
        if accepted is None:
            verdicts.reopen(hunk)
        else:
            verdicts.decide(hunk, accepted, reason)
        if verdicts.open:
            self._notify(_decided(pending.id, verdicts))
        else:
            self.answer(pending, Reply(verdict=verdicts.verdict(rest=rest)))

    def go_to(self, question_id: str | None, origin: Path | None) -> None:
        """Take the user from `origin` to the question's document."""
        pending = self.find(question_id)
        if pending.document:
            pending.origin = origin
            self._connection.spawn(self._screen.show(pending.document, focus=True))

    def choose(self, question_id: str | None, option_id: str, place: Path | None) -> None:
        """Answer by a code action in `place`. A user who was taken to the document is taken back."""
        pending = self.find(question_id)
        self.answer(pending, Reply(pending.option(option_id)))
        if pending.origin and place == pending.document:
            self._connection.spawn(self._screen.show(pending.origin, focus=True))

    def _asked(self, pending: Pending, options: tuple[Option, ...]) -> dict[str, Any]:
        owner, actions = self._feed.owner(pending.owner.session_id)
        sent = tuple(protocol.Option(each.id, each.kind, each.label, each.key) for each in options)
        return {"options": sent, "owner": owner, "actions": actions, **vars(pending.owner)}

    async def _wait(self, pending: Pending, for_plugin: QuestionParams | ReviewParams | None = None) -> Reply:
        self.pending[pending.id] = pending
        asking = None
        if for_plugin:
            self._notify(for_plugin)
            self._feed.add_question(for_plugin)
        else:
            if owner := self._feed.owner(pending.owner.session_id)[0]:
                pending.title = f"{owner}: {pending.title}"
            asking = self._connection.spawn(self._ask_with_a_message(pending))
        self._changed()
        try:
            return await pending.reply
        finally:
            self._close(pending)
            if asking:
                asking.cancel()
                if pending.document:
                    self._connection.spawn(self._screen.withdraw(pending.document))

    def _close(self, pending: Pending) -> None:
        if self.pending.pop(pending.id, None):
            if self._plugin:
                self._feed.remove_question(pending.id)
                self._notify(protocol.ClosedParams(pending.id))
            self._changed()

    async def _ask_with_a_message(self, pending: Pending) -> None:
        if pending.document and not self._connection.client.quirks.focuses_every_document:
            await self._screen.show(pending.document)
            await self._screen.drawn()
        actions = [types.MessageActionItem(option.label) for option in pending.options]
        message = f"Ghostline: {pending.title}"
        if self._connection.client.quirks.shows_only_first_choice:
            choices = " | ".join(option.label for option in pending.options[:MAX_LISTED_CHOICES])
            message += f"\n{choices} (M-DEL clears the answer, TAB completes and lists all)"
        params = types.ShowMessageRequestParams(types.MessageType.Info, message, actions)
        try:
            picked = await self._connection.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
        except JsonRpcException:
            with self._screen.marked(f"Waiting for you. Answer with a code action: {pending.title}"):
                await asyncio.wait([pending.reply])
            return
        choice = next((option for option in pending.options if picked and option.label == picked.title), None)
        with contextlib.suppress(asyncio.InvalidStateError):
            pending.reply.set_result(Reply(choice))

    async def _ask_in_a_file(self, question: Question) -> Answer:
        """LSP has no text prompt. A modal one would keep the user from typing, so a code action ends it."""
        path = await self._screen.write("answer.md", question.detail)
        pending = Pending(next(self._ids), question.title, (REJECT, ALLOW), question.owner, path)
        self.pending[pending.id] = pending
        try:
            await self._screen.show(path, focus=True)
            self._connection.tell(
                f"{question.title} Write in {path.name}, save, and choose the code action Allow."
            )
            reply = await pending.reply
        finally:
            self._close(pending)
        if reply.choice != ALLOW:
            return Answer(text=None if reply.choice else reply.text)
        return Answer(text=(self._editor.text(path) or await asyncio.to_thread(read_text, path)).strip())

    async def _review_all(self, review: Review, series: Series) -> Reply:
        """With no plugin, the edits of a reply are first shown as one diff."""
        options = (REJECT, APPLY, APPLY_REST, ONE_BY_ONE)
        document = await self._screen.write("edits.diff", series.diff)
        return await self._wait(Pending(next(self._ids), series.title, options, review.owner, document))

    async def _review_by_hunk(self, review: Review) -> Verdict | None:
        accepted = set()
        for index, hunk in enumerate(review.hunks):
            title = f"{review.title} Hunk {index + 1} of {len(review.hunks)}, at line {hunk.old_start + 1}."
            answer = await self.ask(Question(title, (REJECT, APPLY), hunk.diff, owner=review.owner))
            if answer.choice is None:
                return None
            if answer.approved:
                accepted.add(index)
        return Verdict(frozenset(accepted))

    def _notify(self, params: Any) -> None:
        self._connection.notify(params.method, to_json(params))


def _for_all_hunks(verdicts: Verdicts, reply: Reply) -> Verdict:
    """The verdict once a reply has decided the hunks that were still open."""
    kind = reply.choice.kind if reply.choice else "reject"
    accepted = kind in ("allow", "rest", "all")
    verdicts.decide(None, accepted, "" if accepted else reply.text or "")
    verdict = verdicts.verdict(rest=kind == "rest")
    return replace(verdict, others=accepted) if kind in ("all", "none") else verdict


def _decided(review_id: str, verdicts: Verdicts) -> protocol.DecidedParams:
    (before, _), (after, lines) = verdicts.side(new=False), verdicts.side(new=True)
    hunks = tuple(
        protocol.HunkState("accepted" if made.accepted else "rejected", made.reason, line)
        if (made := verdicts.made.get(index))
        else protocol.HunkState("open", "", line)
        for index, line in enumerate(lines)
    )
    return protocol.DecidedParams(review_id, hunks, verdicts.next, before, after)
