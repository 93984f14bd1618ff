"""`ghostline-lsp run`: one task, for a person or a script."""

import asyncio
import json
import os
import sys
from argparse import Namespace
from dataclasses import replace

from ghostline_lsp.commands.images import image_at
from ghostline_lsp.commands.registry import outcome, submit
from ghostline_lsp.context.ask import Ask
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import Done, Envelope, Notice
from ghostline_lsp.items import Add, Change, is_plain_end
from ghostline_lsp.messages import Attachment
from ghostline_lsp.permissions.questions import headline
from ghostline_lsp.terminal.keyboard import Keyboard, in_background
from ghostline_lsp.terminal.opening import open_project, resumed_session
from ghostline_lsp.terminal.plain import plain
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.process import EXIT_CODES, UsageError
from ghostline_lsp.terminal.styles import console
from ghostline_lsp.terminal.users import Nobody, TerminalUser
from ghostline_lsp.text.encoding import decode
from ghostline_lsp.wording import counted

MAX_PIPED_BYTES = 2_000_000
SILENT_PIPE_SECONDS = 3
WAYS_ON = {"limit": "To go on: {} /continue", "failed": "To try again: {} /retry"}


async def main(arguments: Namespace) -> int:
    printer, keyboard = Printer(console(), console(stderr=True)), Keyboard.find()

    def draw(what: Envelope | Change) -> None:
        try:
            if isinstance(what, Envelope):
                print(json.dumps(what.to_json()), flush=True)
            elif isinstance(what, Add) and is_plain_end(what.item) and nobody.rejected:
                printer.end_line()  # "Done." would be untrue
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
        if arguments.image:
            await project.reload()
            images = [await image_at(project, name) for name in arguments.image]
            ask = replace(ask, attachments=(*ask.attachments, *images))
        # A signal cancels this wait. Closing the runtime then ends the run, with its `done` event.
        done = await outcome(await submit(project, ask, await resumed_session(project, arguments)))
        if (way_on := WAYS_ON.get(done.status)) and project.transcripts.shown and not arguments.json:
            print(way_on.format(f"ghostline-lsp run -s {project.current_session_id}"), file=sys.stderr)
        for _, job in project.jobs:
            print(
                plain(f"Stopped job {job.number}, since jobs end with `run`: {headline(job.command)}"),
                file=sys.stderr,
            )
        if nobody.rejected:
            print(_rejections(nobody.rejected, done), file=sys.stderr)
        failed = nobody.rejected and arguments.fail_on_reject and done.status == "done"
        return EXIT_CODES["failed" if failed else done.status]


def _rejections(count: int, done: Done) -> str:
    outcome = "Not everything was allowed" if done.changed else "Nothing was allowed, and no file changed"
    return (
        f"{outcome}: {counted(count, 'request')} needed approval, and there is no terminal to ask on. "
        "Use --approval auto or --allow, and for a command's network --set sandboxNetwork=true. "
        "With --fail-on-reject, this is a failure."
    )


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
