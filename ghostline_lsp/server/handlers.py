"""Handlers for the editor's requests: commands, code actions, completions and settings."""

import asyncio
import contextlib
import gc
import logging
import time
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.commands import registry
from ghostline_lsp.commands.base import Command, Named
from ghostline_lsp.commands.menu import completions
from ghostline_lsp.errors import GhostlineError, unexpected
from ghostline_lsp.extensions.discovery import PROMPTS
from ghostline_lsp.extensions.files import discover
from ghostline_lsp.extensions.user_prompts import UserPrompt
from ghostline_lsp.server import actions, commands, hunk_commands, positions, predict_commands
from ghostline_lsp.server.backend import Backend
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.stock.comments import comment_on
from ghostline_lsp.server.sync.editor import LspEditor
from ghostline_lsp.server.uris import to_path

log = logging.getLogger(__name__)

SECTION = "the editor's ghostline section"
CONFIGURATION_SECONDS = 3
PROMPTS_SECONDS = 1
COMMANDS: dict[str, type[Named]] = {
    **registry.commands(),
    **{
        f"ghostline.{command.command_name}": command
        for command in (*commands.COMMANDS, *hunk_commands.COMMANDS, *predict_commands.COMMANDS)
    },
}


class Handlers:
    def __init__(self, connection: Connection, editor: LspEditor, options: object) -> None:
        self.backend = backend = Backend(connection, editor, options)
        self.connection, self.editor, self.project = connection, editor, backend.project
        self._user_prompts: list[UserPrompt] = []
        self._prompts_expire = 0.0

    async def start(self) -> None:
        await self.configuration_changed(None)
        await self._find_user_prompts()
        await self.backend.hunks.load()
        await self.project.recall_last_run()
        self.connection.spawn(self._warm())

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        try:
            command = registry.parse(COMMANDS, params.command, self._with_place(params))
            self._follow_open_files()
            if isinstance(command, Command):
                return await command.run(self.project)
            assert isinstance(command, commands.ServerCommand)
            return await command.run(self.backend)
        except GhostlineError as error:
            problem = str(error)
        except Exception as error:
            log.exception("%s failed", params.command)
            problem = f"{params.command} failed. {unexpected(error)}"
        finally:
            self.backend.status.update()
        self.connection.tell(problem, types.MessageType.Error)
        raise JsonRpcException(problem, types.LSPErrorCodes.RequestFailed.value)

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if time.monotonic() > self._prompts_expire:
            self._prompts_expire = time.monotonic() + PROMPTS_SECONDS
            self.connection.spawn(self._find_user_prompts())
        self.backend.latest_place.saw(to_path(params.text_document.uri), params.range)
        return actions.code_actions(self.backend, params, self._user_prompts)

    async def code_lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        return actions.code_lenses(params.text_document.uri, self._text(params.text_document.uri))

    async def completions(self, params: types.CompletionParams) -> types.CompletionList:
        """Mentions and slash commands, in a chat file or a `ghostline:` comment and nowhere else."""
        uri, cursor = params.text_document.uri, params.position
        line = positions.line_at(self._text(uri), cursor.line)
        path = to_path(uri)
        if not (path and self.backend.chats.owns(path)) and not comment_on(line, cursor.line):
            return types.CompletionList(False, [])
        typed = positions.before(line, cursor.character, self.backend.encoding)
        items = []
        for found in await completions(self.project, typed):
            start = types.Position(cursor.line, positions.column(typed[: found.start], self.backend.encoding))
            edit = types.TextEdit(types.Range(start, cursor), found.insert)
            items.append(
                types.CompletionItem(
                    found.label, detail=found.detail, filter_text=found.insert, text_edit=edit
                )
            )
        return types.CompletionList(True, items)

    async def inline_completions(self, params: types.InlineCompletionParams) -> types.InlineCompletionList:
        if not self.connection.folders:
            self._follow_open_files()
        return await self.backend.suggestions.complete(params)

    async def progress_cancelled(self, params: types.WorkDoneProgressCancelParams) -> None:
        await asyncio.gather(*(run.cancel() for run in self.project.runs if run.id == params.token))

    async def configuration_changed(self, params: types.DidChangeConfigurationParams | None) -> None:
        pushed = params.settings.get("ghostline") if params and isinstance(params.settings, dict) else None
        self.project.given[SECTION] = pushed if pushed is not None else await self._pull_section()
        await self._reload()

    async def autosave_changed(self, params: Any) -> None:
        self.project.inline.autosave = getattr(params, "enabled", False) is True

    async def folders_changed(self, _: types.DidChangeWorkspaceFoldersParams) -> None:
        self.backend.update_roots()
        await self._reload()

    async def _pull_section(self) -> object:
        workspace = self.connection.client.capabilities.workspace
        if workspace and workspace.configuration:
            params = types.ConfigurationParams([types.ConfigurationItem(section="ghostline")])
            with contextlib.suppress(JsonRpcException, TimeoutError, LookupError, TypeError):
                sections = await self.connection.request(
                    types.WORKSPACE_CONFIGURATION, params, CONFIGURATION_SECONDS
                )
                return sections[0]
        return self.project.given.get(SECTION)

    async def _reload(self) -> None:
        try:
            await self.project.reload()
        except GhostlineError as error:
            self.connection.tell(str(error), types.MessageType.Error)
        self.backend.suggestions.configure()
        self.backend.status.update()

    async def _warm(self) -> None:
        commands.AskCommand(prompt="")
        self._warm_code_actions()
        await self.project.warm()
        gc.freeze()  # what was just imported stays, so collections need not walk it
        self.backend.status.update()

    def _warm_code_actions(self) -> None:
        start = types.Position(0, 0)
        document, context = types.TextDocumentIdentifier(""), types.CodeActionContext([])
        request = types.CodeActionRequest(
            0, types.CodeActionParams(document, types.Range(start, start), context)
        )
        offered = actions.code_actions(self.backend, request.params, [])
        self.connection.warm_up(request, types.CodeActionResponse(0, offered))

    async def _find_user_prompts(self) -> None:
        self._user_prompts = (await discover(PROMPTS, self.project.workspace)).items

    def _text(self, uri: str) -> str:
        path = to_path(uri)
        return (self.editor.text(path) if path else None) or ""

    def _with_place(self, params: types.ExecuteCommandParams) -> object:
        """A prompt from someone who had no way to say where they are is about where they were last seen."""
        argument = _argument(params)
        if params.command != "ghostline.ask" or not isinstance(argument, dict) or "uri" in argument:
            return argument
        bare = params.arguments and isinstance(params.arguments[0], str)
        if not (bare or self.connection.client.quirks.commands_have_no_place):
            return argument
        path, span = self.backend.latest_place.get()
        return {"uri": path and self.editor.uri(path), "range": span and actions.span_json(span), **argument}

    def _follow_open_files(self) -> None:
        if self.project.runs:
            self.backend.update_lone_files()
        else:
            self.backend.update_roots()


def _argument(params: types.ExecuteCommandParams) -> object:
    match list(params.arguments or ()):
        case [] | [None] | [[]]:
            return {}
        case [str(prompt)] if params.command == "ghostline.ask":
            return {"prompt": prompt}
        case [argument]:
            return argument
        case several:
            return several
