"""`ghostline-lsp setup`. It prints, and changes no file."""

import re
from argparse import Namespace

from ghostline_lsp.terminal.editors import EDITORS, server_program


async def main(arguments: Namespace) -> int:
    folder = EDITORS[arguments.editor].folder
    values = {"{folder}": str(folder), "{command}": server_program()}
    template = (folder / "setup.txt").read_text("utf-8")
    print(re.sub(r"\{folder\}|\{command\}", lambda found: _in_quotes(values[found[0]]), template), end="")
    return 0


def _in_quotes(text: str) -> str:
    """Lua, Lisp, TOML and JSON agree on this much."""
    return text.replace("\\", "\\\\").replace('"', '\\"')
