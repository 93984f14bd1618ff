"""The tools folders. A file counts as the user sees it, and only with the text that they approved."""

import asyncio
import functools
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.custom.declaration import Declaration, declared
from ghostline_lsp.extensions.custom.execute import execute
from ghostline_lsp.extensions.foreign import ForeignTool, Found, Guarded, Host
from ghostline_lsp.permissions.intent import Effect, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope

MAX_FILES = 200


async def add_tools(host: Host, folders: list[tuple[Path, str]], found: Found) -> None:
    for owner, folder in folders:
        paths = await asyncio.to_thread(_files, owner / folder, host.workspace.editor.open_paths())
        if len(paths) > MAX_FILES:
            found.problems.append(f"Only the first {MAX_FILES} files in {owner / folder} are read.")
        for name, path in list(paths.items())[:MAX_FILES]:
            try:
                if document := await host.workspace.find(path):
                    declaration, tool = await asyncio.to_thread(_read, document.text)
                    file = Guarded(owner, f"{folder}/{name}", document.text, declaration.powers)
                    if await file.is_approved(host.workspace.database):
                        found.tools.append(tool)
                    else:
                        found.waiting.append(file)
            except GhostlineError as error:
                found.problems.append(f"The tool in {owner / folder / name} was left out. {error}")


def _files(folder: Path, open_paths: list[Path]) -> dict[str, Path]:
    """Real paths by name, of buffers that are not yet on disk too."""
    real = folder.resolve()
    paths = {
        *real.glob("*.py"),
        *(path for path in open_paths if path.parent == real and path.suffix == ".py"),
    }
    return {path.name: path.resolve() for path in sorted(paths) if not path.name.startswith(("_", "."))}


@functools.lru_cache(maxsize=2 * MAX_FILES)
def _read(code: str) -> tuple[Declaration, type[Tool]]:
    declaration = declared(code)

    class UserTool(ForeignTool):
        tool_name = declaration.name
        effect = _effect(declaration)
        description = declaration.description
        parameters = declaration.schema

        async def run(self, scope: Scope, permit: Permit) -> Result:
            return await execute(scope, declaration, self.arguments())

    return declaration, UserTool


def _effect(declaration: Declaration) -> Effect:
    if "network" in declaration.permissions:
        return "network"
    return "execute" if "write" in declaration.permissions else "read"
