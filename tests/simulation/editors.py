"""Editors as they were measured to behave, at the far end of a wire with latency."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from types import SimpleNamespace

from lsprotocol import types

from ghostline_lsp.server.client import Client
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.text.encoding import decode
from ghostline_lsp.text.lines import split_lines


@dataclass(frozen=True)
class Habits:
    name: str
    debounce: float = 0.0
    first_version: int = 0
    when_stale: str = "false"
    """`false`, `error`, `skip` (and say true) or `apply`."""
    counts_unsent_typing: bool = True
    moves_files: bool = True
    lf_only: bool = False
    utf8_only: bool = False
    opens_after_answering: bool = False
    plugin: bool = False
    closed_files: str = "open"
    """`open`, `hide` (load without a word) or `write` (edit the disk)."""
    reports_edits: bool = True
    reports_parts: bool = False
    """Reports the last range of an edit before it applies the others."""
    declines: bool = False
    """Says true, and does nothing."""
    misapplies: Callable[[str, int], str] | None = None
    """Given the right result and the number of ranges, the text that it makes instead."""


NEOVIM = Habits("Neovim", 0.15, when_stale="skip", reports_parts=True)
EGLOT = Habits("Eglot", 0.5, when_stale="error", counts_unsent_typing=False, moves_files=False, lf_only=True)
HELIX = Habits("helix")
VS_CODE = Habits("code-server", 0.25, first_version=1, utf8_only=True, opens_after_answering=True)
PLUGIN = replace(NEOVIM, when_stale="false", plugin=True)
NAIVE = Habits("naive", when_stale="apply", closed_files="write")
STOCK = [NEOVIM, EGLOT, HELIX, VS_CODE]


@dataclass
class Open:
    text: str
    uri: str
    version: int
    encoding: object
    crlf: bool = False
    attached: bool = True
    timer: asyncio.TimerHandle | None = None


class Wire:
    def __init__(self):
        self.latency = 0.002
        self._queue = deque()

    def send(self, deliver):
        self._queue.append(deliver)
        asyncio.get_running_loop().call_later(self.latency, lambda: self._queue.popleft()())


class SimulatedEditor:
    """Stands in for the `Connection`: `LspEditor` listens and sends its requests here."""

    def __init__(self, habits):
        self.habits = habits
        self.buffers = {}
        self.edits = []
        self.up, self.down = Wire(), Wire()
        self.before_edit = None
        """Called once, as the next real edit arrives. It may return the answer, or `...` for none."""
        self.on_save = str
        self.checker = None
        self._handlers = {}

    @property
    def client(self):
        operations = list(types.ResourceOperationKind) if self.habits.moves_files else None
        edit = types.WorkspaceEditClientCapabilities(resource_operations=operations)
        features = dict.fromkeys(("sync", "save", "diagnostics"), self.habits.plugin)
        workspace = types.WorkspaceClientCapabilities(workspace_edit=edit)
        return Client(
            self.habits.name, types.ClientCapabilities(workspace, experimental={"ghostline": features})
        )

    # What the user does.

    def open(self, path, uri=None, attached=True):
        if path not in self.buffers:
            data = path.read_bytes() if path.exists() else b""
            text, encoding = decode(data, path.name)
            if self.habits.utf8_only and not encoding.certain:
                text = data.decode(errors="replace")
            crlf = self.habits.lf_only and 0 < text.count("\r\n") == text.count("\n")
            text = text.replace("\r\n", "\n") if crlf else text or "\n" * (self.habits.name == "Neovim")
            buffer = Open(text, uri or path.as_uri(), self.habits.first_version, encoding, crlf, attached)
            self.buffers[path] = buffer
            item = types.TextDocumentItem(buffer.uri, "", buffer.version, text)
            self._notify(buffer, types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))
        return self.buffers[path]

    def type(self, path, old, new):
        buffer = self.open(path)
        assert old in buffer.text
        self.set_text(buffer, buffer.text.replace(old, new, 1))

    def set_text(self, buffer, text):
        buffer.text = text
        buffer.version += self.habits.counts_unsent_typing
        if buffer.timer:
            buffer.timer.cancel()
        buffer.timer = asyncio.get_running_loop().call_later(self.habits.debounce, self.flush, buffer)
        if not self.habits.debounce:
            self.flush(buffer)

    def flush(self, buffer):
        if buffer.timer:
            buffer.timer.cancel()
            buffer.timer = None
            buffer.version += not self.habits.counts_unsent_typing
            params = types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(buffer.version, buffer.uri),
                [types.TextDocumentContentChangeWholeDocument(buffer.text)],
            )
            self._notify(buffer, types.TEXT_DOCUMENT_DID_CHANGE, params)

    def save(self, path):
        if buffer := self.buffers.get(path):
            if (formatted := self.on_save(buffer.text)) != buffer.text:
                self.set_text(buffer, formatted)
            self.flush(buffer)
            path.write_bytes(
                buffer.encoding.encode(buffer.text.replace("\n", "\r\n" if buffer.crlf else "\n"))
            )
            params = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(buffer.uri))
            self._notify(buffer, types.TEXT_DOCUMENT_DID_SAVE, params)

    def close(self, path):
        if buffer := self.buffers.pop(path, None):
            if buffer.timer:
                buffer.timer.cancel()
            params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(buffer.uri))
            self._notify(buffer, types.TEXT_DOCUMENT_DID_CLOSE, params)

    def text(self, path):
        if path in self.buffers:
            return self.buffers[path].text
        return decode(path.read_bytes(), path.name)[0] if path.exists() else None

    # What the server does.

    def on(self, method, handler):
        self._handlers[method] = handler

    def send_request(self, method, params):
        future = Future()

        def answer(result):
            settle = future.set_exception if isinstance(result, Exception) else future.set_result
            self.up.send(lambda: settle(result))

        serve = {
            types.WORKSPACE_APPLY_EDIT: self._apply_edit,
            "ghostline/sync": self._sync,
            "ghostline/save": self._save,
            "ghostline/check": self._check,
        }[method]
        self.down.send(lambda: serve(params, answer))
        return future

    def _apply_edit(self, params, answer):
        changes = params.edit.document_changes
        if any(edit.new_text or edit.range.end.line for edit in getattr(changes[-1], "edits", ())):
            self.edits.append(changes[-1])
            hook, self.before_edit = self.before_edit, None
            if hook and (result := hook()) is not None:
                return None if result is ... else answer(result)
        late = self.habits.opens_after_answering and isinstance(changes[-1], types.TextDocumentEdit)
        if late := late and to_path(changes[-1].text_document.uri) not in self.buffers:
            answer(types.ApplyWorkspaceEditResult(True))
        applied = self.habits.declines or all(self._change(change) for change in changes)
        if self.habits.plugin:
            for buffer in self.buffers.values():
                self.flush(buffer)
        if not applied and self.habits.when_stale == "error":
            wanted = changes[-1].text_document.version
            return answer(RuntimeError(f"Edits on a document require version {wanted}, you have another"))
        return late or answer(types.ApplyWorkspaceEditResult(applied or self.habits.when_stale == "skip"))

    def _change(self, change):
        assert self.habits.moves_files or isinstance(change, types.TextDocumentEdit)
        match change:
            case types.CreateFile():
                assert change.options.ignore_if_exists
                to_path(change.uri).touch()
            case types.DeleteFile():
                path = to_path(change.uri)
                path.rmdir() if path.is_dir() else path.unlink()
                if self.habits.name != "helix":
                    self.close(path)
            case types.RenameFile():
                old, new = to_path(change.old_uri), to_path(change.new_uri)
                carried = {path: each for path, each in self.buffers.items() if path.is_relative_to(old)}
                old.rename(new)
                for path, buffer in carried.items():
                    self.close(path)
                    moved = self.open(new / path.relative_to(old), attached=buffer.attached)
                    self.set_text(moved, buffer.text)
            case _:
                return self._edit_text(to_path(change.text_document.uri), change)
        return True

    def _edit_text(self, path, change):
        habits, version, was_open = self.habits, change.text_document.version, path in self.buffers
        buffer = self.open(path, attached=habits.closed_files == "open")
        if habits.plugin:
            self.flush(buffer)
        unchecked = (
            version is None or habits.when_stale == "apply" or (habits.when_stale, version) == ("skip", 0)
        )
        if not unchecked and version != buffer.version:
            return False
        lines = split_lines(buffer.text)
        for edit in reversed(change.edits):
            assert edit.range.start.character == edit.range.end.character == 0
            assert not (buffer.crlf and "\r" in edit.new_text)
            stray = habits.name == "Neovim" and edit.new_text and edit.range.start.line >= len(lines)
            lines[edit.range.start.line : edit.range.end.line] = [edit.new_text + "\n" * bool(stray)]
            if habits.reports_parts and edit is change.edits[-1] and edit is not change.edits[0]:
                self.set_text(buffer, "".join(lines))
                self.flush(buffer)
        text = "".join(lines)
        if habits.misapplies and text != buffer.text:
            text = habits.misapplies(text, len(change.edits))
        if text != buffer.text:
            if habits.reports_edits:
                self.set_text(buffer, text)
            buffer.text = text
        elif not was_open and habits.opens_after_answering:
            self.close(path)
        if not was_open and habits.closed_files == "write":
            self.save(path)
            self.close(path)
        return True

    def _sync(self, params, answer):
        for uri in params["uris"]:
            self.open(to_path(uri))
        for buffer in self.buffers.values():
            self.flush(buffer)
        answer(None)

    def _save(self, params, answer):
        for document in params["documents"]:
            if self.buffers[path := to_path(document["uri"])].version == document["version"]:
                self.save(path)
        answer(None)

    def _check(self, params, answer):
        answer(SimpleNamespace(checked=self.checker is not None))
        if self.checker:
            buffer = self.buffers[to_path(params["uri"])]
            found = SimpleNamespace(uri=buffer.uri, diagnostics=self.checker(buffer.text))
            asyncio.get_running_loop().call_later(0.4, self._notify, buffer, "ghostline/diagnostics", found)

    def _notify(self, buffer, method, params):
        if buffer.attached:
            self.up.send(lambda: self._handlers[method](params))
