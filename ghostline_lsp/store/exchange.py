"""A session as a JSON document, and back."""

import asyncio
import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.items import Item
from ghostline_lsp.store.entries import Node, encode
from ghostline_lsp.store.items import from_records, to_record
from ghostline_lsp.store.sessions import Sessions, StoredSession

FORMAT = "ghostline-session"
VERSION = 1
MAX_CHARS = 200_000_000


class _Document(BaseModel, defer_build=True):
    format: Literal["ghostline-session"]
    version: Literal[1]
    title: str
    head: int | None
    entries: list[Node]
    items: Annotated[list[Any], AfterValidator(from_records)] = []


def export_json(session: StoredSession, items: list[Item]) -> str:
    """Every branch."""
    heading = {"format": FORMAT, "version": VERSION, "title": session.title, "head": session.head}
    return encode(heading | {"entries": list(session.nodes.values()), "items": list(map(to_record, items))})


async def import_json(sessions: Sessions, text: str) -> str:
    document = await asyncio.to_thread(_parse, text)
    known: set[int | None] = {None}
    for node in document.entries:
        if node.parent_id not in known or node.id in known:
            raise GhostlineError(f"Entry {node.id} of this export is out of order. Export the session again.")
        known.add(node.id)
    if document.head not in known:
        raise GhostlineError("This export lacks its last entry. Export the session again.")
    return await sessions.create_from(document.title, document.entries, document.head, document.items)


def _parse(text: str) -> _Document:
    if len(text) > MAX_CHARS:
        raise GhostlineError(f"This is over {MAX_CHARS // 1_000_000} MB, which is too large for a session.")
    try:
        return _Document.model_validate(json.loads(text.removeprefix("\ufeff")))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",) and first["type"] == "literal_error":
            raise GhostlineError(
                "This session was exported by a newer Ghostline. Upgrade to import it."
            ) from None
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    raise GhostlineError(
        f"This is not a session exported as JSON ({problem}). Export it again in that format."
    )
