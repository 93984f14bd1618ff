"""`ghostline-lsp replay`: a stored session again, round by round."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from ghostline_lsp.context.history import Transcript
from ghostline_lsp.events import ToolFinished, to_json
from ghostline_lsp.messages import AssistantMessage, Entry, Message, ToolMessage, UserMessage
from ghostline_lsp.runtime.transcript.past import events_of
from ghostline_lsp.runtime.transcript.recorder import Recorder
from ghostline_lsp.terminal.keyboard import Keyboard
from ghostline_lsp.terminal.opening import chosen_session, open_project
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.process import UsageError
from ghostline_lsp.terminal.styles import console, styled

SHOWN_LINES = 8


async def main(arguments: Namespace) -> int:
    async with open_project(arguments) as project:
        session = await project.sessions.load(await chosen_session(project, arguments.session))
        children = await project.sessions.children(session.id)
    entries = [node.entry for node in session.branch]
    replies = [place for place, entry in enumerate(entries) if isinstance(entry, AssistantMessage)]
    if arguments.round is None:
        await _step_through(entries, len(replies), children)
    elif 1 <= arguments.round <= len(replies):
        print(json.dumps(_request(Transcript(entries[: replies[arguments.round - 1]])), indent=2))
    else:
        raise UsageError(f"Session {session.id} has {len(replies)} rounds, and no round {arguments.round}.")
    return 0


async def _step_through(entries: list[Entry], rounds: int, children: list[tuple[str, str]]) -> None:
    printer = Printer(screen := console(), screen, prompts=True)
    keyboard = Keyboard.find() if sys.stdout.isatty() else None
    recorder, number = Recorder(None, printer.draw), 0
    for entry in entries:
        if isinstance(entry, AssistantMessage):
            if keyboard and number:
                printer.prompt(Text("Enter for the next round, q to stop: ", "dim"))
                if await keyboard.line() in (None, "q"):
                    return
            number += 1
            used = f"{entry.usage.input_tokens:,} in, {entry.usage.output_tokens:,} out"
            printer.say(styled(f"── Round {number} of {rounds} · {entry.model} · {used}", "cyan"))
        for event in events_of([entry]):
            recorder.take(event)
            if isinstance(event, ToolFinished):
                for child in (child for call, child in children if call == event.call_id):
                    printer.say(styled(f"Its sub-agent: ghostline-lsp replay {child}", "cyan"), 1)
        for detail in _details(entry):
            printer.say(styled(detail, "dim"), 1)
    printer.end_line()


def _details(entry: Entry) -> Iterator[str]:
    """What the model read that the chat does not show."""
    if isinstance(entry, UserMessage):
        yield from (f"with {part.source} {part.origin}".rstrip() for part in entry.attachments)
    elif isinstance(entry, ToolMessage):
        lines = entry.text.rstrip("\n").split("\n")
        yield from (line[:200] for line in lines[:SHOWN_LINES])
        if len(lines) > SHOWN_LINES:
            yield f"… {len(lines) - SHOWN_LINES:,} more lines"


def _request(sent: Transcript) -> dict[str, Any]:
    messages = [_message(each) for each in sent.messages]
    return {"model": sent.model, "system": sent.system, "tools": to_json(sent.tools), "messages": messages}


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage():
            parts = {"content": message.content, "images": to_json(message.images)}
        case AssistantMessage():
            calls = [
                {"id": call.id, "name": call.name, "arguments": call.arguments} for call in message.calls
            ]
            parts = {"content": message.text, "calls": calls, "replay": to_json(message.replay)}
        case ToolMessage():
            parts = {"callId": message.call_id, "content": message.text}
    return {"role": message.role} | {key: value for key, value in parts.items() if value or key == "content"}
