"""`ghostline-lsp setup`: the guided set-up of a model, or the lines that add Ghostline to an editor."""

import re
from argparse import Namespace

from ghostline_lsp.terminal.editors import EDITORS, server_program
from ghostline_lsp.terminal.keyboard import Keyboard
from ghostline_lsp.terminal.process import UsageError

NEXT_STEP = f"Next, add Ghostline to your editor: `ghostline-lsp setup {'|'.join(EDITORS)}`."


async def main(arguments: Namespace) -> int:
    if arguments.editor is None:
        return await _set_up_a_model(arguments)
    folder = EDITORS[arguments.editor].folder
    values = {"{folder}": str(folder), "{command}": server_program()}
    template = (folder / "setup.txt").read_text("utf-8")
    print(re.sub(r"\{folder\}|\{command\}", lambda found: _in_quotes(values[found[0]]), template), end="")
    return 0


async def _set_up_a_model(arguments: Namespace) -> int:
    if (keyboard := Keyboard.find()) is None:
        raise UsageError(
            "Setting up a model takes a terminal. A script can write config.toml, as docs/models.md shows."
        )
    from ghostline_lsp.commands.setup.guide import Guide
    from ghostline_lsp.terminal.opening import open_project
    from ghostline_lsp.terminal.printer import Printer
    from ghostline_lsp.terminal.styles import console, styled
    from ghostline_lsp.terminal.users import TerminalUser

    printer = Printer(console(), console(stderr=True))

    def say(text: str, level: str) -> None:
        printer.say(styled(text, "" if level == "info" else "yellow"))

    async with open_project(arguments, TerminalUser(printer, keyboard)) as project:
        if done := await Guide(project, say).run():
            say(NEXT_STEP, "info")
    return int(not done)


def _in_quotes(text: str) -> str:
    """Lua, Lisp, TOML and JSON agree on this much."""
    return text.replace("\\", "\\\\").replace('"', '\\"')
