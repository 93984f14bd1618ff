"""A well-behaved editor, played by pytest-lsp against the real server over stdio."""

import inspect
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest_lsp
from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

from tests.support.machine import SERVER
from tests.support.transcript import Screen

PROFILES = ["neovim", "emacs", "visual-studio-code"]
NOTIFICATIONS = ["event", "transcript", "question", "review", "decided", "owner", "closed", "status", "hunks"]
NOTIFICATIONS += ["nextEdit"]
ITEMS_PLUGIN = dict.fromkeys(["items", "questions"], True)
PLUGIN = dict.fromkeys(["events", "questions"], True)


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


def plain(value):
    """pygls gives the parameters of custom messages as named tuples."""
    if hasattr(value, "_asdict"):
        return {key: plain(item) for key, item in value._asdict().items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def _converter():
    """lsprotocol takes any code action that has a command for a bare command."""
    converter = default_converter()
    converter.register_structure_hook_func(
        lambda kind: kind == types.Command | types.CodeAction,
        lambda value, _: converter.structure(value, types.CodeAction),
    )
    return converter


class Editor:
    def __init__(self, root):
        self.root = root
        self.buffers, self.versions = {}, {}
        self.edits = []
        self.autosave = False
        """Saves each edit of the agent's as it lands."""
        self.prompts = []
        """Every `showMessageRequest`."""
        self.choose = lambda prompt: prompt.actions[1].title
        """Returns a title, or None to dismiss. It may be a coroutine function."""
        self.shown = []
        """The path and the text of each document, at the moment when it was shown."""
        self.received = {name: [] for name in NOTIFICATIONS}
        self.client = pytest_lsp.LanguageClient(converter_factory=_converter)
        handlers = {
            types.WORKSPACE_APPLY_EDIT: lambda params: self.apply(params.edit),
            types.WINDOW_SHOW_DOCUMENT: lambda params: self._show(params),
            types.WINDOW_SHOW_MESSAGE_REQUEST: self._prompt_handler(),
            **{f"ghostline/{name}": self._recorder(seen) for name, seen in self.received.items()},
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | handlers)

    async def start(self, settings, *, profile="neovim", plugin=None, folders=None, name=None, env=None):
        capabilities = pytest_lsp.client_capabilities(profile)
        if plugin:
            capabilities.experimental = {"ghostline": PLUGIN if plugin is True else plugin}
        folders = [self.root] if folders is None else folders
        await self.launch(env or {})
        self.initialized = await self.client.initialize_session(
            types.InitializeParams(
                capabilities,
                client_info=types.ClientInfo(name) if name else None,
                workspace_folders=[types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders],
                initialization_options=settings,
            )
        )
        return self

    async def launch(self, env):
        await self.client.start_io(*SERVER, env=os.environ | env, cwd=self.root)

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    @property
    def process(self):
        return self.client._server

    async def stop(self):
        if self.process.returncode is None:
            await self.client.shutdown_session()
        await self.client.stop()

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    @property
    def events(self):
        return self.received["event"]

    @property
    def screen(self):
        """What a plugin that announced `items` shows now."""
        return Screen(self.received["transcript"])

    def uri(self, name):
        return (self.root / name).as_uri()

    def text(self, name):
        return self.buffers[self.uri(name)]

    def open(self, name, text=None):
        """Open a file. With `text`, write it first."""
        path, uri = self.root / name, self.uri(name)
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        self.buffers[uri] = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        self.versions[uri] = 1
        item = types.TextDocumentItem(uri, "plaintext", 1, self.buffers[uri])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def type(self, name, text):
        """Make this the buffer's whole text, unsaved."""
        uri = self.uri(name)
        self.buffers[uri] = text
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, name):
        (self.root / name).write_bytes(self.text(name).encode())
        self.client.text_document_did_save(
            types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(self.uri(name)))
        )

    def close(self, name):
        if self.buffers.pop(self.uri(name), None) is not None:
            document = types.TextDocumentIdentifier(self.uri(name))
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    async def command(self, name, /, **argument):
        return await self.execute(f"ghostline.{name}", [argument])

    async def execute(self, command, arguments):
        return await self.client.workspace_execute_command_async(
            types.ExecuteCommandParams(command, arguments)
        )

    async def ask(self, prompt, **more):
        return await self.command("ask", **{"prompt": prompt, "wait": True, **more})

    async def actions(self, name, line=0, last_line=None, diagnostics=()):
        """The code actions at a line, by their titles."""
        span = types.Range(
            types.Position(line, 0), types.Position(line if last_line is None else last_line + 1, 0)
        )
        context = types.CodeActionContext([types.Diagnostic(span, message) for message in diagnostics])
        params = types.CodeActionParams(types.TextDocumentIdentifier(self.uri(name)), span, context)
        found = await self.client.text_document_code_action_async(params)
        return {action.title.removeprefix("Ghostline: "): action.command for action in found}

    async def act(self, title, name, *place, **more):
        """Run the first code action whose title starts so."""
        offered = await self.actions(name, *place, **more)
        matching = [command for each, command in offered.items() if each.startswith(title)]
        assert matching, f"no action {title!r} among {list(offered)}"
        return await self.execute(matching[0].command, matching[0].arguments)

    def apply(self, edit):
        self.edits.append(edit)
        for change in edit.document_changes:
            if isinstance(change, types.CreateFile):
                path_of(change.uri).touch()
            elif isinstance(change, types.DeleteFile):
                self.close(path_of(change.uri))
                (Path.rmdir if path_of(change.uri).is_dir() else Path.unlink)(path_of(change.uri))
            elif isinstance(change, types.RenameFile):
                self.close(path_of(change.old_uri))
                path_of(change.old_uri).rename(path_of(change.new_uri))
            elif not self._change_text(change):
                return types.ApplyWorkspaceEditResult(False)
        return types.ApplyWorkspaceEditResult(True)

    def _change_text(self, change):
        path = path_of(change.text_document.uri)
        if self.uri(path) not in self.buffers:
            self.open(path)
        if change.text_document.version not in (None, self.versions[self.uri(path)]):
            return False
        text = before = self.text(path)
        starts = [0, *(found.end() for found in re.finditer("\n", text))]

        def offset(position):
            return starts[position.line] + position.character if position.line < len(starts) else len(before)

        for edit in sorted(change.edits, key=lambda edit: edit.range.start)[::-1]:
            text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
        if text != before:
            self.type(path, text)
            if self.autosave:
                self.save(path)
        return True

    def _show(self, params):
        self.shown.append((path_of(params.uri), path_of(params.uri).read_text("utf-8")))
        return types.ShowDocumentResult(True)

    def _prompt_handler(self):
        async def prompt(params):
            self.prompts.append(params)
            choice = self.choose(params)
            choice = await choice if inspect.isawaitable(choice) else choice
            return choice and types.MessageActionItem(choice)

        return prompt

    @staticmethod
    def _recorder(seen):
        return lambda params: seen.append(plain(params))
