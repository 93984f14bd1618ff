"""`ghostline-lsp chat`."""

import sys
from argparse import Namespace

from ghostline_lsp.terminal.chat.app import Chat
from ghostline_lsp.terminal.chat.desk import Desk
from ghostline_lsp.terminal.opening import open_project, resumed_session
from ghostline_lsp.terminal.process import UsageError


async def main(arguments: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The chat needs a terminal. In a script, use `ghostline-lsp run`.")
    desk = Desk()
    async with open_project(arguments, desk) as project:
        chat = Chat(project, desk, await resumed_session(project, arguments))
        await chat.run_async()
    if draft := chat.return_value:
        print(f"Not sent: {draft}")
    if project.current_session_id:
        print(f"To go on: ghostline-lsp chat -s {project.current_session_id}")
    return chat.return_code or 0
