"""The editors on this machine, and the clients that ship for them."""

import asyncio
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import cache_folder
from ghostline_lsp.search.programs import find_trusted, output_of
from ghostline_lsp.terminal import vsix

VERSION_SECONDS = 10


@dataclass(frozen=True)
class Editor:
    name: str
    programs: tuple[str, ...]
    oldest: tuple[int, int]
    client: str

    @property
    def folder(self) -> Path:
        """In a checkout, beside the package. Once installed, at a path without Python's version in it."""
        package = Path(__file__).absolute().parents[1]
        if not (shipped := package / "clients" / self.client).is_dir():
            return package.resolve().parent / "editors" / self.client
        shared = (prefix / "share" / "ghostline-lsp" / self.client for prefix in package.parents[:5])
        return next(filter(Path.is_dir, shared), shipped)


EDITORS = {
    "neovim": Editor("Neovim", ("nvim",), (0, 11), "nvim"),
    "emacs": Editor("Emacs", ("emacs",), (29, 1), "emacs"),
    "helix": Editor("Helix", ("hx", "helix"), (25, 1), "helix"),
    "vscode": Editor("VS Code", ("code", "codium"), (1, 91), "vscode"),
}


@dataclass(frozen=True)
class Installed:
    editor: Editor
    program: str
    version: tuple[int, int]

    @property
    def is_suitable(self) -> bool:
        return self.version >= self.editor.oldest

    def __str__(self) -> str:
        version, oldest = (".".join(map(str, each)) for each in (self.version, self.editor.oldest))
        return f"{self.editor.name} {version}" + f", but {oldest} or newer is needed" * (not self.is_suitable)


async def find(editor: Editor) -> Installed | None:
    if (program := next(filter(None, map(find_trusted, editor.programs)), None)) is None:
        return None
    try:
        printed = await asyncio.wait_for(output_of([program, "--version"], Path.home()), VERSION_SECONDS)
    except (GhostlineError, TimeoutError):
        return None
    found = re.search(rb"(\d+)\.(\d+)", printed.output)
    return found and Installed(editor, program, (int(found[1]), int(found[2])))


async def extension_file() -> Path:
    """The VS Code extension. It is built now if this installation came without it."""
    source = EDITORS["vscode"].folder
    if not await asyncio.to_thread((source / "build.mjs").exists):
        return source / vsix.NAME
    print("Building the VS Code extension…", file=sys.stderr)
    try:
        await asyncio.to_thread(vsix.build, source, built := cache_folder() / vsix.NAME)
    except vsix.BuildError as error:
        raise GhostlineError(str(error)) from None
    return built


def server_program() -> str:
    """This installation's executable in full, since an editor started from a launcher has a short PATH."""
    running = Path(sys.argv[0])
    if running.stem == "ghostline-lsp":
        return str(running.parent.resolve() / running.name)  # the link itself outlasts an upgrade
    return shutil.which("ghostline-lsp", path=Path(sys.executable).parent) or "ghostline-lsp"
