"""`ghostline-lsp trust`."""

from argparse import Namespace

from ghostline_lsp.commands.trust import Trust
from ghostline_lsp.terminal.keyboard import Keyboard
from ghostline_lsp.terminal.opening import open_project
from ghostline_lsp.terminal.printer import Printer
from ghostline_lsp.terminal.process import UsageError
from ghostline_lsp.terminal.styles import console
from ghostline_lsp.terminal.users import TerminalUser


async def main(arguments: Namespace) -> int:
    if (keyboard := Keyboard.find()) is None:
        raise UsageError("Trusting takes a terminal. A script can give the settings as flags instead.")
    user = TerminalUser(Printer(console(), console(stderr=True)), keyboard)
    async with open_project(arguments, user) as project:
        trusted = (await Trust().run(project))["trusted"]
    print(f"This project's settings are {'trusted until they change' if trusted else 'not all trusted'}.")
    return int(not trusted)
