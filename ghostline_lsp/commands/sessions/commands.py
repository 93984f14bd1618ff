"""Sessions: listing, resuming, branching, exporting."""

import asyncio
from pathlib import Path
from typing import Any, Literal

from ghostline_lsp.changes.undo import undo_run
from ghostline_lsp.commands.base import Command
from ghostline_lsp.commands.sessions.markdown import Markdown
from ghostline_lsp.context.history import Transcript
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.locations import chat_file
from ghostline_lsp.messages import AssistantMessage, ToolMessage, UserMessage
from ghostline_lsp.runtime import Project
from ghostline_lsp.runtime.transcript.past import Past
from ghostline_lsp.store.entries import Node
from ghostline_lsp.store.exchange import export_json, import_json
from ghostline_lsp.store.journal import latest_journal
from ghostline_lsp.store.sessions import StoredSession
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace.disk import read_text

Json = dict[str, Any]


class New(Command):
    """Create an empty session and make it the current one. Returns `{sessionId}`."""

    command_name = "session.new"
    title: str = ""

    async def run(self, project: Project) -> Json:
        return await Resume(session_id=await project.sessions.create(self.title)).run(project)


class List(Command):
    """This workspace's sessions, latest first; with `query`, those that have all its words.

    Returns `[{sessionId, title, created, updated, match}]`, with times in seconds since 1970. With `moved`,
    it lists those of folders that are gone, each with its `folder`. Asking in one brings it here.
    """

    command_name = "session.list"
    query: str = ""
    moved: bool = False

    async def run(self, project: Project) -> list[Json]:
        here = {str(project.workspace.root): project.sessions}
        folders = await project.sessions.stranded() if self.moved else here
        return [
            {
                "sessionId": each.session_id,
                "title": each.title,
                "created": each.created,
                "updated": each.updated,
                "match": each.match,
            }
            | ({"folder": folder} if self.moved else {})
            for folder, sessions in folders.items()
            for each in await sessions.search(self.query)
        ]


class Show(Command):
    """The messages of a session's current branch, or with `all`, of its whole tree.

    Returns `{title, messages: [{id, parentId, role, text, runId, …}], waiting}`. `role` is `user`,
    `assistant`, `tool`, or `context` for what Ghostline told the model. `waiting` lists prompts that were
    accepted and not yet sent.
    """

    command_name = "session.show"
    session_id: str
    all: bool = False

    async def run(self, project: Project) -> Json:
        session = await project.sessions.load(self.session_id)
        nodes = list(session.nodes.values()) if self.all else session.branch
        return {"title": session.title, "messages": messages_of(nodes), "waiting": list(session.waiting)}


class Resume(Command):
    """Make a session the current one, and send its past. Returns `{sessionId}`."""

    command_name = "session.resume"
    session_id: str

    async def run(self, project: Project) -> Json:
        await project.resume(self.session_id)
        return {"sessionId": self.session_id}


class Rename(Command):
    """Give a session another title. Returns null."""

    command_name = "session.rename"
    session_id: str
    title: str

    async def run(self, project: Project) -> None:
        await project.sessions.rename(self.session_id, self.title)
        project.transcripts.rename(self.session_id, self.title)


class Delete(Command):
    """Stop a session's run, and delete the session. Returns null."""

    command_name = "session.delete"
    session_id: str

    async def run(self, project: Project) -> None:
        await project.close_session(self.session_id)
        await project.sessions.delete(self.session_id)
        await asyncio.to_thread(chat_file(self.session_id).unlink, missing_ok=True)
        if project.current_session_id == self.session_id:
            await project.leave_session()


class Fork(Command):
    """Copy a session up to a message into a new one, which goes on after it. Returns `{sessionId}`."""

    command_name = "session.fork"
    session_id: str
    message_id: str

    async def run(self, project: Project) -> Json:
        past = await Past.load(project.sessions, self.session_id)
        nodes = _with_results(past.session, past.session.up_to(self.message_id))
        items = [item for item in past.items(nodes, {}) if item.run_id]
        fork = await project.sessions.create_from(past.session.title, nodes, nodes[-1].id, items)
        project.sessions.keep_picks(fork, await project.sessions.picks(self.session_id))
        return {"sessionId": fork}


class Branches(Command):
    """A session's branches, by their ends and last prompts. Returns `[{messageId, prompt, current}]`."""

    command_name = "session.branches"
    session_id: str

    async def run(self, project: Project) -> list[Json]:
        session = await project.sessions.load(self.session_id)
        return [
            {
                "messageId": str(tip.id),
                "prompt": _last_prompt(session.up_to(str(tip.id))),
                "current": tip.id == session.head,
            }
            for tip in session.tips
        ]


class Goto(Command):
    """Go on after this message: back to an earlier one, which starts a branch, or over to another branch.

    With no `messageId`, from the very start. With `undo`, the file changes of the runs that this leaves
    behind are taken back. Returns `{undone}`, a report for each run that had any.
    """

    command_name = "session.goto"
    session_id: str
    message_id: str | None = None
    undo: bool = False

    async def run(self, project: Project) -> Json:
        project.refuse_if_running(self.session_id)
        async with project.scope(self.session_id) as (scope, history):
            session = await project.sessions.load(self.session_id)
            kept = (
                _with_results(session, session.up_to(self.message_id)) if self.message_id is not None else []
            )
            await project.rewind(history, kept[-1].id if kept else None)
            undone = await _undo_all_but(project, scope, session.branch, kept) if self.undo else []
        if project.current_session_id == self.session_id:
            await Resume(session_id=self.session_id).run(project)
        return {"undone": undone}


class Export(Command):
    """Returns `{text}`: the current branch as Markdown, or every branch as JSON that can be imported."""

    command_name = "session.export"
    session_id: str
    format: Literal["markdown", "json"] = "markdown"

    async def run(self, project: Project) -> Json:
        if self.format == "json":
            session = await project.sessions.load(self.session_id)
            items = await project.sessions.items(session.id)
            return {"text": await asyncio.to_thread(export_json, session, items)}
        past, items = await project.transcripts.read(self.session_id)
        markdown = Markdown()
        text = f"# {past.session.title}\n\n{markdown.feed_items(items)}{markdown.finish()}"
        return {"text": text.rstrip() + "\n"}


class Import(Command):
    """Make a session of this workspace from the `text` of a JSON export. Returns `{sessionId}`."""

    command_name = "session.import"
    text: str

    async def run(self, project: Project) -> Json:
        return {"sessionId": await import_json(project.sessions, self.text)}


COMMANDS = (New, List, Show, Resume, Rename, Delete, Fork, Branches, Goto, Export, Import)


async def import_file(project: Project, path: Path, name: str) -> str:
    """Returns the new session's id. `name` is the path as the user wrote it."""
    try:
        text = await asyncio.to_thread(read_text, path)
    except OSError as error:
        raise GhostlineError(f"Cannot read {name}: {error.strerror}.") from error
    return await import_json(project.sessions, text)


def messages_of(nodes: list[Node]) -> list[Json]:
    """Entries that are not messages are passed over, also as parents."""
    nearest: dict[int | None, str | None] = {None: None}
    messages = []
    for node in nodes:
        nearest[node.id] = parent = nearest[node.parent_id]
        if details := _details(node):
            nearest[node.id] = str(node.id)
            messages.append(
                {"id": str(node.id), "parentId": parent, "runId": node.run_id, "created": node.created}
                | details
            )
    return messages


def _details(node: Node) -> Json | None:
    match entry := node.entry:
        case UserMessage():
            sources = [{"source": part.source, "origin": part.origin} for part in entry.attachments]
            return {
                "role": "user" if entry.text else "context",
                "text": entry.text or entry.content,
                "sources": sources,
            }
        case AssistantMessage():
            more = {"calls": to_json(entry.calls), "thinking": entry.thinking, "usage": to_json(entry.usage)}
            return {"role": "assistant", "text": entry.text, "model": entry.model} | more
        case ToolMessage():
            return {
                "role": "tool",
                "text": entry.text,
                "callId": entry.call_id,
                "name": entry.name,
                "status": entry.status,
            }
    return None


async def _undo_all_but(project: Project, scope: Scope, branch: list[Node], kept: list[Node]) -> list[str]:
    """The latest run first. One that the cut divides stays, since its changes are undone only as a whole."""
    kept_ids = {node.id for node in kept}
    divided = {node.run_id for node in kept if isinstance(node.entry, AssistantMessage)}
    reports = []
    for run_id in dict.fromkeys(node.run_id for node in reversed(branch) if node.id not in kept_ids):
        if run_id and await latest_journal(scope.workspace.database, "made", run_ids=[run_id]):
            if run_id in divided:
                reports.append(
                    f"The run in progress there keeps its changes. /undo {run_id} takes them back."
                )
            else:
                reports.append((await undo_run(scope.workspace, run_id, project.inline.pending)).text)
    if reports:
        await scope.edits.save()
    return reports


def _with_results(session: StoredSession, path: list[Node]) -> list[Node]:
    """A cut never parts a call from its result."""
    path, so_far = list(path), Transcript(node.entry for node in path)
    for node in session.nodes.values():
        if node.parent_id == path[-1].id and so_far.open_calls():
            path.append(node)
            so_far.add(node.entry)
    return path


def _last_prompt(path: list[Node]) -> str:
    return next(
        (
            node.entry.text
            for node in reversed(path)
            if isinstance(node.entry, UserMessage) and node.entry.text
        ),
        "",
    )
