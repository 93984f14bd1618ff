"""`apply_patch`, and which models are offered it in place of `edit_file`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ghostline_lsp.changes.planned import Delete, Draft, Edit, Planned, Rename
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.lifetime import maybe_in_thread
from ghostline_lsp.messages import ToolSpec
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.providers.base import ModelInfo
from ghostline_lsp.settings import Settings
from ghostline_lsp.text.hunk_matching import apply_hunks
from ghostline_lsp.text.patch_format import FilePatch, parse_patch
from ghostline_lsp.tools.editing import DeleteFile, EditFile, FileTool, RenameFile, WriteFile, checked_edit
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.user import Reviewing

TRAINED_ON_PATCHES = re.compile(r"(?<![a-z])(?:gpt-?(?:4\.1|[5-9]|[1-2]\d|oss)|codex|o[34](?![a-z\d]))", re.I)
NAMED_FILES = 3


class ApplyPatch(FileTool):
    """Change any number of files, all or none. Between the lines `*** Begin Patch` and `*** End Patch`, start
    each file with `*** Update File: PATH` (then perhaps `*** Move to: PATH`), `*** Add File: PATH` or
    `*** Delete File: PATH`. A hunk starts with `@@` or `@@ enclosing line`, and its lines with a space, `-`
    or `+`. It must match exactly one place: give 3 lines of context."""

    tool_name = "apply_patch"
    patch: str

    @cached_property
    def _files(self) -> list[FilePatch]:
        return parse_patch(self.patch)

    def intent(self) -> Intent:
        paths = tuple(
            dict.fromkeys(path for file in self._files for path in (file.path, file.move_to) if path)
        )
        more = f" and {len(paths) - NAMED_FILES} more" if len(paths) > NAMED_FILES else ""
        return Intent(f"Patch {', '.join(paths[:NAMED_FILES])}{more}", paths, previews=True)

    async def plan(self, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
        by_path: dict[Path, list[Planned]] = {}
        for file in self._files:
            path = permit.paths[file.path]
            match by_path.get(path, []), file.action:
                case [], _:
                    by_path[path] = await _plan_file(file, scope, permit, files)
                case [Delete()], "add":  # how models rewrite a file
                    by_path[path] = await _plan_file(file, scope, permit, files)
                case [Edit() as first], "update":
                    second, move = await _plan_update(file, first.text, scope, permit, files)
                    by_path[path] = [replace(second, base=first.base), *move]
                case _:
                    raise GhostlineError(f"Nothing was changed: the patch has {file.path} twice. Join them.")
        planned = [change for changes in by_path.values() for change in changes]
        targets = [change.target for change in planned if isinstance(change, Rename)]
        if len({*targets, *by_path}) < len(targets) + len(by_path):
            raise GhostlineError(
                "Nothing was changed: the patch moves a file to a path that it changes. Send two patches."
            )
        return planned


def with_one_edit_tool(
    specs: Sequence[ToolSpec], settings: Settings, model: ModelInfo
) -> tuple[ToolSpec, ...]:
    """What a model is shown. The other edit tool can still be called."""
    wanted = settings.edit_tool or ("patch" if TRAINED_ON_PATCHES.search(model.model) else "replace")
    # A model without tools writes edit blocks, which become calls of `edit_file`.
    patches = wanted == "patch" and model.tools and ApplyPatch.spec() in specs
    hidden = (EditFile if patches else ApplyPatch).spec()
    only_choice = not patches and EditFile.spec() not in specs
    return tuple(spec for spec in specs if spec is not hidden or only_choice)


async def _plan_file(file: FilePatch, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
    if file.action == "add":
        return await _plan_as(WriteFile(path=file.path, content=file.content), scope, permit, files)
    if file.action == "delete":
        return await _plan_as(DeleteFile(path=file.path), scope, permit, files)
    if not file.hunks:
        return await _plan_move(file, scope, permit, files)
    edit, move = await _plan_update(
        file, (await files.read(permit.paths[file.path])).text, scope, permit, files
    )
    return [edit, *move]


async def _plan_update(
    file: FilePatch, base: str, scope: Scope, permit: Permit, files: Draft
) -> tuple[Edit, list[Planned]]:
    """The edit, and any move that follows it."""
    intent = Intent(f"Edit {file.path}", (file.path,), previews=True)
    review = await _review_as(EditFile.tool_name, intent, scope, permit)
    try:
        text = await maybe_in_thread(len(base) * len(file.hunks), apply_hunks, base, file.hunks)
    except GhostlineError as error:
        raise GhostlineError(f"Nothing was changed in any file. {file.path}, {error}") from None
    edit = await checked_edit(replace(permit, review=review), permit.paths[file.path], base, text)
    return edit, await _plan_move(file, scope, permit, files)


async def _plan_move(file: FilePatch, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
    if file.move_to is None or file.move_to == file.path:
        return []
    return await _plan_as(RenameFile(old_path=file.path, new_path=file.move_to), scope, permit, files)


async def _plan_as(tool: FileTool, scope: Scope, permit: Permit, files: Draft) -> list[Planned]:
    review = await _review_as(tool.tool_name, tool.intent(), scope, permit)
    return await tool.plan(scope, replace(permit, review=review), files)


async def _review_as(tool: str, intent: Intent, scope: Scope, permit: Permit) -> Reviewing:
    """The rules for the tool that does the same hold for this part of a patch. Raises if one denies it."""
    own, questions = await scope.gate.foresee(tool, "edit", intent, scope.mode)
    if questions or "always" in (own.review, permit.review):
        return "always"
    return own.review and (permit.review or intent.always_ask)
