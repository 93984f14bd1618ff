"""Asks the editor's other language servers through the plugin, and turns their LSP into paths and text."""

import asyncio
import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.events import to_json
from ghostline_lsp.server import positions
from ghostline_lsp.server.connection import Connection
from ghostline_lsp.server.sync.mirror import Mirror
from ghostline_lsp.server.sync.protocol import RelayedParams, RelayParams
from ghostline_lsp.server.uris import to_path
from ghostline_lsp.wording import one_line
from ghostline_lsp.workspace.disk import read_text
from ghostline_lsp.workspace.navigator import Location, NoServer, NotReady, Place, Renaming

ASK_AGAIN = (-32002, -32800, -32801, -32802)
"""LSP's codes for a server that is not initialized, a cancelled request, and a text that has changed."""


@dataclass(frozen=True)
class _Answer:
    result: Any
    encoding: str
    texts: dict[Path, str]
    """The open files when the question was put. The user may have typed since."""


class Relay:
    def __init__(self, connection: Connection, mirror: Mirror) -> None:
        self._connection, self._mirror = connection, mirror
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        connection.on(RelayedParams.method, self._relayed)

    async def locate(self, what: Literal["definition", "references"], place: Place) -> list[Location]:
        extra = {"context": {"includeDeclaration": True}} if what == "references" else {}
        answer = await self._ask(what, place, extra)
        found = set()
        with _well_formed():
            for each in _as_list(answer.result):
                line = (each.get("targetSelectionRange") or each["range"])["start"]["line"]
                if path := to_path(each.get("targetUri") or each["uri"]):
                    text = answer.texts.get(path)
                    found.add(Location(path, line, None if text is None else positions.line_at(text, line)))
        return sorted(found)

    async def describe(self, place: Place) -> str:
        answer = await self._ask("hover", place, {})
        with _well_formed():
            parts = _as_list(answer.result and answer.result["contents"])
            return "\n\n".join(part if isinstance(part, str) else part["value"] for part in parts)

    async def rename(self, place: Place, new_name: str, may_read: Callable[[Path], bool]) -> Renaming:
        answer = await self._ask("rename", place, {"newName": new_name})
        with _well_formed():
            return await asyncio.to_thread(_renaming, answer, may_read)

    async def _ask(self, what: str, place: Place, extra: dict[str, Any]) -> _Answer:
        ahead = place.text[: place.column]
        columns = {encoding: positions.column(ahead, encoding) for encoding in positions.ENCODINGS}
        uri = self._mirror.uri(place.path)
        params = RelayParams(next(self._ids), f"textDocument/{what}", uri, place.line, columns, extra)
        self._waiting[params.id] = result = asyncio.get_running_loop().create_future()
        try:
            texts = await self._put(params)
            if positions.line_at(texts.get(place.path, ""), place.line) != place.text:
                raise NotReady("the file keeps changing")
            relayed = await result
        finally:
            del self._waiting[params.id]
        if error := getattr(relayed, "error", None):
            message = one_line(str(error), 300)
            if getattr(relayed, "code", None) in ASK_AGAIN:
                raise NotReady(message)
            raise GhostlineError(f"The language server refused: {message}")
        with _well_formed():
            return _Answer(json.loads(relayed.result), relayed.encoding, texts)

    async def _put(self, params: RelayParams) -> dict[Path, str]:
        """Returns the open files as they were at the plugin's answer, before any later didChange."""
        texts: dict[Path, str] = {}
        answered = asyncio.Event()

        def on_answer(_: Future[Any]) -> None:
            buffers = filter(None, map(self._mirror.get, self._mirror.paths()))
            texts.update({buffer.path: text for buffer in buffers if (text := buffer.text) is not None})
            answered.set()

        answer = self._connection.send_request(params.method, to_json(params))
        answer.add_done_callback(on_answer)
        await answered.wait()
        if error := answer.exception():
            raise GhostlineError(f"The editor could not ask its language server: {error}")
        status = getattr(answer.result(), "status", None)
        if status == "starting":
            raise NotReady("it is still starting")
        if status != "asked":
            raise NoServer
        return texts

    def _relayed(self, params: Any) -> None:
        if (waiting := self._waiting.get(params.id)) and not waiting.done():
            waiting.set_result(params)


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise GhostlineError(f"The language server's answer is not valid LSP ({error!r}).") from error


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _renaming(answer: _Answer, may_read: Callable[[Path], bool]) -> Renaming:
    """Blocking."""

    def readable(uri: str) -> Path:
        if not (path := to_path(uri)) or not may_read(path):
            raise GhostlineError(
                "Nothing was changed: the rename reaches a file that is outside the workspace or closed to "
                "you. Leave it to the user."
            )
        return path

    whole = answer.result or {}
    changes = whole.get("documentChanges") or [
        {"textDocument": {"uri": uri}, "edits": edits} for uri, edits in (whole.get("changes") or {}).items()
    ]
    edits: dict[Path, list[Any]] = defaultdict(list)
    moves: dict[Path, Path] = {}
    for change in changes:
        if change.get("kind") == "rename":
            moves[readable(change["oldUri"])] = readable(change["newUri"])
        elif "kind" in change:
            raise GhostlineError(f"Nothing was changed: the language server would {change['kind']} a file.")
        else:
            edits[_before_moves(readable(change["textDocument"]["uri"]), moves)] += change["edits"]
    texts = {path: answer.texts[path] if path in answer.texts else read_text(path) for path in sorted(edits)}
    return Renaming(
        {path: (text, _edited(text, edits[path], answer.encoding)) for path, text in texts.items()}, moves
    )


def _before_moves(path: Path, moves: dict[Path, Path]) -> Path:
    return next((old / path.relative_to(new) for old, new in moves.items() if path.is_relative_to(new)), path)


def _edited(text: str, edits: list[Any], encoding: str) -> str:
    lines = text.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]

    def offset(position: Any) -> int:
        if (number := position["line"]) >= len(lines):
            return len(text)
        line = lines[number].removesuffix("\r")
        return int(starts[number]) + len(positions.before(line, position["character"], encoding))

    # Some servers name a place twice.
    spans = dict.fromkeys(
        (offset(each["range"]["start"]), offset(each["range"]["end"]), each["newText"]) for each in edits
    )
    pieces, done = [], 0
    for start, end, new in sorted(spans, key=lambda span: span[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])
