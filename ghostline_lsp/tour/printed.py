"""The tour with no editor: the minimal client plays the user, and everything is printed."""

from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcException

from ghostline_lsp import events
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.runtime.transcript.recorder import Recorder
from ghostline_lsp.server.plugin.protocol import EVENT, QuestionParams
from ghostline_lsp.server.uris import to_uri
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.styles import styled
from ghostline_lsp.tour.client import MinimalEditor
from ghostline_lsp.tour.script import FILE, PROMPT, TEST_COMMAND, Json
from ghostline_lsp.user import REJECT

TYPED = "# Typed by the user while the diff was waiting."


async def play(project: Path, settings: Json, printer: Printer, *, sandboxed: bool) -> bool:
    """Whether the run was done."""
    editor, file = MinimalEditor(project), project / FILE
    recorder = Recorder(None, printer.draw)

    async def draw(sent: Any) -> None:
        if event := _event(sent):
            recorder.take(event, sent.parent)
        if sent.type == "tool_result" and sent.diff:
            show_edit(sent.diff)

    def show_edit(diff: str) -> None:
        printer.show_diff(diff)
        printer.say(styled("That is in the user's buffer, pending. The agent goes on.", "cyan"))
        if TYPED not in editor.open(file).source:
            editor.type(file, f"\n\n{TYPED}\n")
            printer.say(styled(f"The user types a line in {FILE}, and does not save it.", "cyan"))
        if not sandboxed:
            editor.save_all()  # with no sandbox, a command sees only what is saved

    async def refuse(sent: Any) -> None:
        printer.say(styled(f"The tour allows only `{TEST_COMMAND}`, and rejects: {sent.title}", "yellow"))
        await editor.command("answer", id=sent.id, option=REJECT.id, text=f"Use only `{TEST_COMMAND}`.")

    editor.on(EVENT, draw)
    editor.on(QuestionParams.method, refuse)
    try:
        async with editor.connected(settings | {"review": "inline"}):
            editor.open(file)
            outcome = await editor.command("ask", prompt=PROMPT, uri=to_uri(file), wait=True)
            kept = await editor.command("hunks.keep")
            printer.say(styled(f"The user presses the key that keeps everything. {kept['text']}", "cyan"))
            editor.save_all()
    except (JsonRpcException, RuntimeError) as error:
        raise GhostlineError(f"The server failed: {error}") from error

    if TYPED in editor.open(file).source:
        printer.say(styled(f"The user saves. Their line is still in {FILE}, beside the change.", "cyan"))
    return bool(outcome["status"] == "done")


def _event(sent: Any) -> events.Event | None:
    match sent.type:
        case "prompt":
            return events.Prompt(sent.text)
        case "text":
            return events.Text(sent.text)
        case "tool_call":
            return events.ToolStarted(sent.callId, sent.name, sent.title)
        case "tool_output":
            return events.ToolOutput(sent.callId, sent.text)
        case "tool_result":
            return events.ToolFinished(sent.callId, sent.name, sent.title, sent.status, sent.summary)
        case "usage":
            return None
    return events.Notice(sent.line) if sent.line else None
