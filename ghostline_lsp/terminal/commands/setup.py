"""`ghostline-lsp setup`: the guided set-up of a model, or the lines that add Ghostline to an editor."""

import re
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace

from ghostline_lsp.terminal.editors import EDITORS, extension_file, server_program
from ghostline_lsp.terminal.keyboard import Keyboard
from ghostline_lsp.terminal.process import UsageError

NEXT_STEP = "Next, add Ghostline to your editor: `ghostline-lsp setup vscode`, or neovim, emacs or helix."


async def main(arguments: Namespace) -> int:
    if arguments.editor is None:
        return await _set_up_a_model(arguments)
    folder = EDITORS[arguments.editor].folder
    values = {"{folder}": _in_quotes(str(folder)), "{command}": _in_quotes(server_program())}
    if arguments.editor == "vscode":
        values["{install}"] = await _install_line()
    template = (folder / "setup.txt").read_text("utf-8")
    print(re.sub(r"\{(folder|command|install)\}", lambda found: values[found[0]], template), end="")
    return 0


async def _install_line() -> str:
    program = next(filter(shutil.which, (*EDITORS["vscode"].programs, "code-server")), "code")
    words = [program, "--install-extension", str(await extension_file()), "--force"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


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
