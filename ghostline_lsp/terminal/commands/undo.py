"""`ghostline-lsp undo`."""

from argparse import Namespace

from ghostline_lsp.commands.undo import Redo, Undo
from ghostline_lsp.runtime import Runtime
from ghostline_lsp.terminal.opening import chosen_session, open_runtime
from ghostline_lsp.terminal.plain import plain


async def main(arguments: Namespace) -> int:
    kind = Redo if arguments.redo else Undo
    async with open_runtime(arguments) as runtime:
        if arguments.run:
            command = kind(run_id=arguments.run)
        elif arguments.session:
            command = kind(session_id=await chosen_session(runtime, arguments.session))
        else:
            command = await _latest(runtime, kind)
        report = await command.run(runtime)
    print(plain(report["text"]))
    return int(bool(report["problems"]) or not report["restored"])


async def _latest(runtime: Runtime, kind: type[Undo]) -> Undo:
    """For the folder's latest session that has anything to take back."""
    for session in await runtime.sessions.recent():
        if await (command := kind(session_id=session.session_id)).journal(runtime, kind.reverses):
            return command
    return kind()
