"""`ghostline-lsp undo`."""

from argparse import Namespace

from ghostline_lsp.commands.undo import Redo, Undo
from ghostline_lsp.runtime import Project
from ghostline_lsp.terminal.opening import chosen_session, open_project
from ghostline_lsp.terminal.plain import plain


async def main(arguments: Namespace) -> int:
    kind = Redo if arguments.redo else Undo
    async with open_project(arguments) as project:
        if arguments.run:
            command = kind(run_id=arguments.run)
        elif arguments.session:
            command = kind(session_id=await chosen_session(project, arguments.session))
        else:
            command = await _latest(project, kind)
        report = await command.run(project)
    print(plain(report["text"]))
    return int(bool(report["problems"]) or not report["restored"])


async def _latest(project: Project, kind: type[Undo]) -> Undo:
    """For the folder's latest session that has anything to take back."""
    for session in await project.sessions.recent():
        if await (command := kind(session_id=session.session_id)).journal(project, kind.reverses):
            return command
    return kind()
