"""The messages about buffers that a plugin handles. docs/protocol.md is generated from these types."""

from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class SyncParams:
    """A request. Load these files, which may not be on disk yet, and send their didOpen and every unsent
    didChange. Then answer null."""

    method: ClassVar[str] = "ghostline/sync"
    uris: tuple[str, ...]


@dataclass(frozen=True)
class VersionedUri:
    uri: str
    version: int | None


@dataclass(frozen=True)
class SaveParams:
    """A request. Send unsent changes, and save each document that is still at this version. Answer
    `{saved: [uri]}`."""

    method: ClassVar[str] = "ghostline/save"
    documents: tuple[VersionedUri, ...]


@dataclass(frozen=True)
class CheckParams:
    """A request. Start the file's other checkers if need be, and answer `{checked: true}` if it has any.
    Add `confirms: true` to promise a `ghostline/diagnostics` with this `id` as its `check`."""

    method: ClassVar[str] = "ghostline/check"
    uri: str
    id: int


@dataclass(frozen=True)
class DiagnosticsParams:
    """A notification from the client: the other servers' LSP diagnostics for a file have changed. With
    `check`, every checker has reported on the text that the file had at that check, or on a later one."""

    method: ClassVar[str] = "ghostline/diagnostics"
    uri: str
    diagnostics: tuple[Any, ...]
    check: int | None = None


@dataclass(frozen=True)
class RelayParams:
    """A request. Put the LSP `request` (definition, references, hover or rename) to the file's other language
    server, adding the document and the position to `params`. `columns` has the column under each position
    encoding's name. Send unsent changes to both servers first, and answer `{status}` without waiting for the
    result: `asked`, `starting`, or `none` if no server takes that request."""

    method: ClassVar[str] = "ghostline/relay"
    id: int
    request: str
    uri: str
    line: int
    columns: dict[str, int]
    params: dict[str, Any]


@dataclass(frozen=True)
class RelayedParams:
    """A notification from the client, after `asked`: that server's `result` as JSON text, with its position
    `encoding`, or else its `error` and `code`. A rename's edits are not applied."""

    method: ClassVar[str] = "ghostline/relayed"
    id: int
    encoding: str | None = None
    result: str | None = None
    error: str | None = None
    code: int | None = None
