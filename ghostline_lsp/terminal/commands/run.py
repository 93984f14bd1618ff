"""`ghostline-lsp run`: one task, for a person or a script."""

import asyncio
import json
import os
import sys
from argparse import Namespace

from ghostline_lsp.commands.registry import outcome, submit
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Envelope, Notice
from ghostline_lsp.items import Change
from ghostline_lsp.messages import Attachment
from ghostline_lsp.terminal.keyboard import Keyboard, in_background
from ghostline_lsp.terminal.opening import open_project, resumed_session
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.process import EXIT_CODES, UsageError
from ghostline_lsp.terminal.styles import console
from ghostline_lsp.terminal.users import Nobody, TerminalUser
from ghostline_lsp.text.encoding import decode

MAX_PIPED_BYTES = 2_000_000
SILENT_PIPE_SECONDS = 3


async def main(arguments: Namespace) -> int:
    printer, keyboard = Printer(console(), console(stderr=True)), Keyboard.find()

    def draw(what: Envelope | Change) -> None:
        try:
            if isinstance(what, Envelope):
                print(json.dumps(what.to_json()), flush=True)
            else:
                printer.draw(what)
        except BrokenPipeError:
            project.transcripts.watchers.clear()
            if draw in project.listeners:
                project.listeners.remove(draw)
            project.lifetime.spawn(project.cancel())

    nobody = Nobody(
        warn=lambda text: project.publish(Envelope(Notice(text, "warning"), project.current_session_id)),
        show=lambda text: project.publish(Envelope(Notice(text), project.current_session_id)),
    )
    async with open_project(arguments, TerminalUser(printer, keyboard) if keyboard else nobody) as project:
        if arguments.json:
            project.listeners.append(draw)
        else:
            project.transcripts.watchers.append(lambda _, change: draw(change))
        ask = await _request(arguments.prompt)
        # A signal cancels this wait. Closing the runtime then ends the run, with its `done` event.
        done = await outcome(await submit(project, ask, await resumed_session(project, arguments)))
        if done.status == "limit" and not arguments.json:
            print(f"To go on: ghostline-lsp run -s {project.current_session_id} /continue", file=sys.stderr)
        return EXIT_CODES[done.status]


async def _request(prompt: str) -> Ask:
    piped = await _piped_input()
    if prompt.strip() and prompt != "-":
        return Ask(prompt, attachments=(Attachment("piped_input", piped),) if piped.strip() else ())
    if not piped.strip():
        raise UsageError('Say what to do, as in: ghostline-lsp run "Fix the failing test"')
    return Ask(piped)


async def _piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    reading = in_background(_read_all)
    if not (await asyncio.wait([reading], timeout=SILENT_PIPE_SECONDS))[0]:
        print("Waiting for the end of the piped input. If there is none, add </dev/null.", file=sys.stderr)
    try:
        data = await reading
    except OSError:  # nohup leaves it open for writing only
        return ""
    if len(data) > MAX_PIPED_BYTES:
        raise UsageError("The piped input is over 2 MB. Put it in a file, and name that in the prompt.")
    try:
        return decode(data, "The piped input")[0]
    except GhostlineError as error:
        raise UsageError(str(error)) from None


def _read_all() -> bytes:
    data = bytearray()
    while len(data) <= MAX_PIPED_BYTES and (more := os.read(sys.stdin.fileno(), 1 << 16)):
        data += more
    return bytes(data)
