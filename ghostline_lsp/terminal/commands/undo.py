"""`ghostline-lsp undo`."""

from argparse import Namespace

from ghostline_lsp.changes.undo_report import MAX_NAMES
from ghostline_lsp.commands.changes.undo import Redo, Undo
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
            command = kind()
        report = await command.run(project)
    print(plain(report["text"]))
    for name in report["removed"][MAX_NAMES:]:
        print(plain(f"Also removed: {name}"))
    return int(bool(report["problems"]) or not report["restored"])
