"""The session commands as people use them, with pickers in place of ids."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Literal, TypeVar

from ghostline_lsp.commands.base import Slash, Typed
from ghostline_lsp.commands.sessions import commands as sessions
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.items import Draft, Leave
from ghostline_lsp.store.entries import Node
from ghostline_lsp.store.journal import latest_journal
from ghostline_lsp.user import Option, Question
from ghostline_lsp.wording import one_line

T = TypeVar("T")

MAX_CHOICES = 50
STAY = Option("reject", "Stay here")
UNDO_FILES = Option("allow", "Go back, and undo the file changes")
KEEP_FILES = Option("keep", "Go back, and keep the files as they are")


async def _choose(typed: Typed, title: str, options: Sequence[tuple[str, T]]) -> T | None:
    """Some editors answer by the label, so one that repeats gets a number."""
    entries, seen = [], Counter[str]()
    for text, value in options[:MAX_CHOICES]:
        seen[label := one_line(text, 100)] += 1
        entries.append((label if seen[label] == 1 else f"{label} ({seen[label]})", value))
    return await typed.choose(title, entries)


async def _messages(typed: Typed, roles: tuple[str, ...]) -> list[tuple[str, sessions.Json]]:
    shown = await sessions.Show(session_id=typed.current_session()).run(typed.project)
    said = [each for each in reversed(shown["messages"]) if each["role"] in roles and each["text"]]
    if not said:
        raise GhostlineError("This session has no messages yet.")
    return [(f"{'You' if each['role'] == 'user' else 'Ghostline'}: {each['text']}", each) for each in said]


async def _new(typed: Typed) -> None:
    await typed.project.leave_session()


async def _exit(typed: Typed) -> None:
    typed.project.transcripts.tell(Leave())


async def _resume(typed: Typed) -> None:
    here = await sessions.List(query=typed.argument).run(typed.project)
    moved = await sessions.List(query=typed.argument, moved=True).run(typed.project)
    found = [(_label(each), each) for each in here]
    found += [(f"(in {Path(each['folder']).name}, which is gone) {_label(each)}", each) for each in moved]
    if not found:
        typed.say("No session has those words." if typed.argument else "This workspace has no sessions yet.")
        return
    title = "Resume a session" + " (/sessions WORDS finds older ones)" * (len(found) > MAX_CHOICES)
    if chosen := await _choose(typed, title, found):
        await sessions.Resume(session_id=chosen["sessionId"]).run(typed.project)


def _label(session: sessions.Json) -> str:
    when = time.strftime("%b %d %H:%M", time.localtime(session["updated"]))
    title, match = session["title"], session["match"]
    return f"{when} {title or 'Untitled'}" if match in title else f"{when} {one_line(title, 36)}: {match}"


async def _rename(typed: Typed) -> None:
    session_id = typed.current_session()
    if title := typed.argument or await typed.request("This session's new title"):
        await sessions.Rename(session_id=session_id, title=title).run(typed.project)
        typed.say(f"Renamed to “{title}”.")


async def _delete(typed: Typed) -> None:
    session = await typed.project.sessions.load(typed.current_session())
    question = Question(f"Delete the session “{session.title}” for good?")
    if (await typed.project.user.ask(question)).approved:
        await sessions.Delete(session_id=session.id).run(typed.project)


async def _fork(typed: Typed) -> None:
    if message := await _choose(typed, "Fork after", await _messages(typed, ("user", "assistant"))):
        fork = await sessions.Fork(session_id=typed.current_session(), message_id=message["id"]).run(
            typed.project
        )
        await sessions.Resume(session_id=fork["sessionId"]).run(typed.project)


async def _back(typed: Typed) -> None:
    typed.project.refuse_if_running(typed.current_session())
    if not (message := await _choose(typed, "Go back to before", await _messages(typed, ("user",)))):
        return
    branch = (await typed.project.sessions.load(typed.current_session())).branch
    left = dropwhile(lambda node: str(node.id) != message["id"], branch)
    if (undo := await ask_about_files(typed, left)) is not None:
        goto = sessions.Goto(session_id=typed.current_session(), message_id=message["parentId"], undo=undo)
        undone = (await goto.run(typed.project))["undone"]
        typed.say("\n".join([*undone, f"Back to before: {one_line(message['text'], 100)}"]))
        typed.project.transcripts.tell(Draft(message["text"]))


async def ask_about_files(typed: Typed, left: Iterable[Node]) -> bool | None:
    """Whether to undo the file changes of the messages `left` behind. None if the user would rather stay."""
    run_ids = list(dict.fromkeys(node.run_id for node in left if node.run_id))
    if not await latest_journal(typed.project.database, "made", run_ids=run_ids):
        return False
    question = Question("Go back, and undo the file changes made since?", (STAY, UNDO_FILES, KEEP_FILES))
    answer = await typed.project.user.ask(question)
    return answer.choice == UNDO_FILES if answer.approved else None


async def _branches(typed: Typed) -> None:
    tips = await sessions.Branches(session_id=typed.current_session()).run(typed.project)
    if all(tip["current"] for tip in tips):
        raise GhostlineError("This session has no other branch. /back starts one.")
    options = [("(current) " * tip["current"] + tip["prompt"], tip["messageId"]) for tip in reversed(tips)]
    if message_id := await _choose(typed, "Switch to a branch", options):
        await sessions.Goto(session_id=typed.current_session(), message_id=message_id).run(typed.project)


async def _export(typed: Typed) -> None:
    if typed.argument.lower() not in ("", "json", "markdown", "md"):
        raise GhostlineError("Use /export or /export json, and save the document that opens.")
    form: Literal["json", "markdown"] = "json" if typed.argument.lower() == "json" else "markdown"
    exported = await sessions.Export(session_id=typed.current_session(), format=form).run(typed.project)
    await typed.project.user.show("session.json" if form == "json" else "session.md", exported["text"])


async def _import(typed: Typed) -> None:
    if name := typed.argument or await typed.request("The path of a session exported as JSON"):
        imported = await sessions.import_file(typed.project, typed.project.workspace.resolve(name), name)
        await sessions.Resume(session_id=imported).run(typed.project)


SLASHES = (
    Slash("new", "Start a new chat", _new),
    Slash("clear", "Start a new chat, as /new does", _new),
    Slash("exit", "Close the chat", _exit),
    Slash("sessions", "Resume a session; words after it search", _resume),
    Slash("rename", "Rename this session", _rename),
    Slash("delete", "Delete this session", _delete),
    Slash("fork", "Copy this session up to a message", _fork),
    Slash("back", "Go back to before a prompt, with or without the files", _back),
    Slash("branches", "Switch to another branch of this session", _branches),
    Slash("export", "Show this session as Markdown, or as json", _export),
    Slash("import", "Open a session that was exported as JSON", _import),
)
