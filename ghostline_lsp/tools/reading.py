"""Tools that read files and folders as the user sees them."""

import asyncio
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pydantic import Field

from ghostline_lsp.errors import GhostlineError, NoSuchPath
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.providers.fitting.images import fit_image
from ghostline_lsp.search.files import walk
from ghostline_lsp.search.ignore import Ignored, View
from ghostline_lsp.text.lines import split_lines, with_lf
from ghostline_lsp.tools import images
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.paging import Page, page_chars
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.workspace import disk

LARGE_TEXT_CHARS = 200_000
"""Below this, splitting a text costs less than the hop to a thread."""


class ReadFile(Tool):
    """Read a text file, unsaved changes included, or an image.
    The `NUMBER|` before a line is not part of it."""

    tool_name = "read_file"
    effect = "read"

    path: str
    start_line: int = Field(1, ge=1)
    end_line: int | None = Field(None, ge=1)
    start_column: int = Field(1, ge=1, description="To go on in a line that was cut.")

    def intent(self) -> Intent:
        whole = self.start_line == 1 and self.end_line is None
        lines = "" if whole else f":{self.start_line}-{self.end_line or ''}"
        return Intent(f"Read {self.path}{lines}", (self.path,))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path = permit.paths[self.path]
        if path.suffix.lower() in images.SUFFIXES and disk.present(path):
            # Scaled now, so that the session does not store more than a model can be sent.
            image, scaled = await asyncio.to_thread(fit_image, await images.read_image(scope, path))
            text = f"The image follows, scaled {scaled}." if scaled else "The image follows."
            return Result(text, "image", path=path, images=(image,))
        document = await scope.workspace.read(path)
        size = await page_chars(scope)
        if len(document.text) > LARGE_TEXT_CHARS:
            text, summary = await asyncio.to_thread(self._page, document.text, size)
        else:
            text, summary = self._page(document.text, size)
        scope.seen.record(document)
        return Result(text, summary, path=document.path, line_number=self.start_line)

    def _page(self, text: str, size: int) -> tuple[str, str]:
        lines = split_lines(with_lf(text))
        if not lines:
            return "[The file is empty.]", "empty"
        first, last = self.start_line, min(self.end_line or len(lines), len(lines))
        if first > last:
            raise GhostlineError(
                f"{self.path} has {len(lines)} lines. Ask for a range within 1-{len(lines)}."
            )
        shown: list[str] = []
        room = size
        for number in range(first, last + 1):
            line = lines[number - 1].removesuffix("\n")[self.start_column - 1 if number == first else 0 :]
            numbered = f"{number}|{line}"
            room -= len(numbered) + 1
            if room >= 0:
                shown.append(numbered)
            elif shown:
                hint = f"[Cut here: the file has {len(lines)} lines. Go on with start_line={number}.]"
                return "\n".join([*shown, hint]), f"lines {first}-{number - 1} of {len(lines)}"
            else:
                hint = (
                    f"[Line {number} of {len(lines)} is cut: {len(line[size:]):,} more characters. Go on "
                    f"with start_line={number}, start_column={self.start_column + size}, or search.]"
                )
                return f"{number}|{line[:size]}\n{hint}", f"part of line {number}"
        if len(shown) < len(lines):
            summary = f"lines {first}-{last} of {len(lines)}"
            return "\n".join([*shown, f"[{summary}]"]), summary
        return "\n".join(shown), _line_count(len(lines))


class ListDirectory(Tool):
    """List a folder, less its ignored files. Folders end with `/`."""

    tool_name = "list_directory"
    effect = "read"

    path: str = "."
    recursive: bool = False
    offset: int = Field(0, ge=0)

    def intent(self) -> Intent:
        return Intent(f"List {self.path}", (self.path,))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        page = await list_folder(scope, permit.paths[self.path], recursive=self.recursive, offset=self.offset)
        return page.result(empty="The folder is empty, or all that it holds is ignored.")


class GetFileInfo(Tool):
    """A path's kind, size, lines, time of change, and whether it has unsaved changes."""

    tool_name = "get_file_info"
    effect = "read"

    path: str

    def intent(self) -> Intent:
        return Intent(f"Inspect {self.path}", (self.path,))

    async def run(self, scope: Scope, permit: Permit) -> Result:
        path, workspace = permit.paths[self.path], scope.workspace
        unsaved = path in await workspace.overlays()
        try:
            kind, facts = await asyncio.to_thread(_disk_facts, path)
        except OSError as error:
            if not unsaved:
                if isinstance(error, FileNotFoundError):
                    raise NoSuchPath(path, self.path) from error
                raise GhostlineError(f"{self.path}: {error.strerror}.") from error
            kind, facts = "file", ["not on disk yet"]
        if kind == "file":
            try:
                text = (await workspace.read(path)).text
                facts.append(_line_count(len(await asyncio.to_thread(split_lines, text))))
            except GhostlineError as error:
                facts.append(f"not readable as text ({error})")
        if unsaved:
            facts.append("has unsaved changes")
        return Result(f"{workspace.label(path)}: {', '.join([kind, *facts])}", kind)


async def list_folder(scope: Scope, folder: Path, *, recursive: bool, offset: int = 0) -> Page:
    buffers = [path for path in await scope.workspace.overlays() if folder in path.parents]
    entries = _entries(scope, folder, buffers, recursive)
    return await asyncio.to_thread(Page.of, entries, offset, await page_chars(scope))


def _entries(scope: Scope, folder: Path, buffers: list[Path], recursive: bool) -> Iterator[str]:
    workspace = scope.workspace
    if not folder.is_dir() and not buffers:
        if not folder.exists():
            raise NoSuchPath(folder, workspace.label(folder))
        raise GhostlineError(f"{workspace.label(folder)} is not a folder. Use read_file.")
    root = next((root for root in workspace.roots if folder.is_relative_to(root)), folder)
    # A folder that is asked for by name is listed even if it is ignored.
    rules = View(root).rules_over(folder, is_folder=True) or Ignored()
    for entry in walk(folder, rules, recursive=recursive):
        if scope.gate.may_read(path := Path(entry.path)):
            yield workspace.label(path) + _mark(entry)
    for path in buffers:
        if not path.exists() and scope.gate.may_read(path):
            below = folder / path.relative_to(folder).parts[0]
            if recursive or below == path or not below.exists():
                yield f"{workspace.label(path)} (not on disk yet)"
    if folder == workspace.root:
        yield from (f"{workspace.label(other)}/ (another workspace folder)" for other in workspace.roots[1:])


def _mark(entry: os.DirEntry[str]) -> str:
    return " (link)" if entry.is_symlink() else "/" * entry.is_dir()


def _disk_facts(path: Path) -> tuple[str, list[str]]:
    status = path.stat()
    modified = f"modified {datetime.fromtimestamp(status.st_mtime).astimezone():%Y-%m-%d %H:%M:%S %z}"
    if path.is_dir():
        return "folder", [f"{len(list(path.iterdir()))} entries", modified]
    facts = [f"{status.st_size} bytes on disk", f"mode {status.st_mode & 0o777:o}", modified]
    return "file" if path.is_file() else "special file", facts


def _line_count(count: int) -> str:
    return "1 line" if count == 1 else f"{count} lines"


TOOLS: tuple[type[Tool], ...] = (ReadFile, ListDirectory, GetFileInfo)
