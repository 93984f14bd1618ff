"""The runtime as the language server drives it."""

import asyncio
import contextlib
import gc
import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ghostline_lsp.commands import registry
from ghostline_lsp.commands.base import Command, Named
from ghostline_lsp.commands.menu import completions
from ghostline_lsp.context.prompts import UserPrompt, user_prompts
from ghostline_lsp.errors import GhostlineError, unexpected
from ghostline_lsp.events import Done, Envelope, Notice, Text, Thinking, ToolOutput
from ghostline_lsp.runtime import Runtime
from ghostline_lsp.server import actions, commands, positions
from ghostline_lsp.server.chats import Chats
from ghostline_lsp.server.comments import comment_on
from ghostline_lsp.server.progress import Progress
from ghostline_lsp.server.prompts import Prompts
from ghostline_lsp.server.protocol import EVENT
from ghostline_lsp.server.screen import Screen
from ghostline_lsp.server.status import Status
from ghostline_lsp.server.uris import to_path

if TYPE_CHECKING:
    from ghostline_lsp.server.app import Server

log = logging.getLogger(__name__)

SECTION = "the editor's ghostline section"
CONFIGURATION_SECONDS = 3
PROMPTS_SECONDS = 1
COMMANDS: dict[str, type[Named]] = {
    **registry.commands(),
    **{f"ghostline.{command.command_name}": command for command in commands.COMMANDS},
}


class Backend:
    def __init__(self, server: "Server", options: object) -> None:
        self.server = server
        self.encoding = str(
            getattr(server.workspace.position_encoding, "value", server.workspace.position_encoding)
        )
        self.screen = Screen(server)
        self.prompts = Prompts(server, self.screen, lambda: self.status.update())
        self.runtime = Runtime(server.editor, self.prompts, self._roots(), {"initializationOptions": options})
        self.status = Status(server, self.runtime, self.prompts)
        self.progress = Progress(server)
        self.chats = Chats(server, self.screen, self.runtime)
        self.last_run: Done | None = None
        self._user_prompts: list[UserPrompt] = []
        self._prompts_expire = 0.0
        self.runtime.listeners.append(self._draw)

    async def start(self) -> None:
        await self.configuration_changed(None)
        await self._find_user_prompts()
        self.server.lifetime.spawn(self._warm())

    async def aclose(self) -> None:
        await self.runtime.aclose()
        await self.server.lifetime.aclose()  # a run's end may have a task about to write a view
        await self.screen.aclose()

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        try:
            command = registry.parse(COMMANDS, params.command, _argument(params))
            self._follow_open_files()
            if isinstance(command, Command):
                return await command.run(self.runtime)
            assert isinstance(command, commands.ServerCommand)
            return await command.run(self)
        except GhostlineError as error:
            problem = str(error)
        except Exception as error:
            log.exception("%s failed", params.command)
            problem = f"{params.command} failed. {unexpected(error)}"
        finally:
            self.status.update()
        self.server.tell(problem, types.MessageType.Error)
        raise JsonRpcException(problem, types.LSPErrorCodes.RequestFailed.value)

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if time.monotonic() > self._prompts_expire:
            self._prompts_expire = time.monotonic() + PROMPTS_SECONDS
            self.server.lifetime.spawn(self._find_user_prompts())
        return actions.code_actions(self, params, self._user_prompts)

    async def code_lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        return actions.code_lenses(params.text_document.uri, self._text(params.text_document.uri))

    async def completions(self, params: types.CompletionParams) -> types.CompletionList:
        """Mentions and slash commands, in a chat file or a `ghostline:` comment and nowhere else."""
        uri, cursor = params.text_document.uri, params.position
        line = positions.line_at(self._text(uri), cursor.line)
        path = to_path(uri)
        if not (path and self.chats.owns(path)) and not comment_on(line, cursor.line):
            return types.CompletionList(False, [])
        typed = positions.before(line, cursor.character, self.encoding)
        items = []
        for found in await completions(self.runtime, typed):
            start = types.Position(cursor.line, positions.column(typed[: found.start], self.encoding))
            edit = types.TextEdit(types.Range(start, cursor), found.insert)
            items.append(
                types.CompletionItem(
                    found.label, detail=found.detail, filter_text=found.insert, text_edit=edit
                )
            )
        return types.CompletionList(True, items)

    async def progress_cancelled(self, params: types.WorkDoneProgressCancelParams) -> None:
        await asyncio.gather(*(run.cancel() for run in self.runtime.runs if run.id == params.token))

    async def configuration_changed(self, params: types.DidChangeConfigurationParams | None) -> None:
        pushed = params.settings.get("ghostline") if params and isinstance(params.settings, dict) else None
        self.runtime.given[SECTION] = pushed if pushed is not None else await self._pull_section()
        await self._reload()

    async def folders_changed(self, _: types.DidChangeWorkspaceFoldersParams) -> None:
        self.runtime.workspace.roots = self._roots()
        await self._reload()

    def sees_a_project(self) -> bool:
        """Not so for a server that an editor started for one of our own files."""
        return not all(map(self.screen.is_ours, [*self._folders(), *self.server.editor.open_paths()]))

    async def _pull_section(self) -> object:
        workspace = self.server.client.capabilities.workspace
        if workspace and workspace.configuration:
            params = types.ConfigurationParams([types.ConfigurationItem(section="ghostline")])
            with contextlib.suppress(JsonRpcException, TimeoutError, LookupError, TypeError):
                return (
                    await asyncio.wait_for(
                        self.server.workspace_configuration_async(params), CONFIGURATION_SECONDS
                    )
                )[0]
        return self.runtime.given.get(SECTION)

    async def _reload(self) -> None:
        try:
            await self.runtime.reload()
        except GhostlineError as error:
            self.server.tell(str(error), types.MessageType.Error)
        self.status.update()

    async def _warm(self) -> None:
        commands.AskCommand(prompt="")
        self._warm_code_actions()
        await self.runtime.warm()
        gc.freeze()  # what was just imported stays, so collections need not walk it
        self.status.update()

    def _warm_code_actions(self) -> None:
        """lsprotocol compiles a converter the first time that it meets each type."""
        converter, start = self.server.protocol._converter, types.Position(0, 0)
        document, context = types.TextDocumentIdentifier(""), types.CodeActionContext([])
        request = types.CodeActionRequest(
            0, types.CodeActionParams(document, types.Range(start, start), context)
        )
        converter.structure(converter.unstructure(request), types.CodeActionRequest)
        converter.unstructure(types.CodeActionResponse(0, actions.code_actions(self, request.params, [])))

    async def _find_user_prompts(self) -> None:
        self._user_prompts = await asyncio.to_thread(user_prompts, self.runtime.workspace.root)

    def _draw(self, envelope: Envelope) -> None:
        if isinstance(envelope.event, Done) and not envelope.parent:
            self.last_run = envelope.event
        if self.server.client.handles("events"):
            self.server.protocol.notify_soon(EVENT, envelope.to_json)
        else:
            # A long answer to a command that was typed in the chat would be a poor message.
            long = isinstance(envelope.event, Notice) and "\n" in envelope.event.text
            if not (long and envelope.session_id and self.chats.asked_from_a_chat):
                self.progress.draw(envelope)
            self.chats.draw(envelope)
        if not isinstance(envelope.event, Text | Thinking | ToolOutput):
            self.status.update()

    def _text(self, uri: str) -> str:
        path = to_path(uri)
        return (self.server.editor.text(path) if path else None) or ""

    def _folders(self) -> list[Path]:
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
        return [path for uri in uris if uri and (path := to_path(uri))]

    def _roots(self) -> list[Path]:
        """With no folder, the workspace is the folders of the open files."""
        files = [path for path in self.server.editor.open_paths() if not self.screen.is_ours(path)]
        return self._folders() or list(dict.fromkeys(path.parent for path in sorted(files))) or [Path.cwd()]

    def _follow_open_files(self) -> None:
        if not self.runtime.runs and not self._folders():
            self.runtime.workspace.roots = self._roots()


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
