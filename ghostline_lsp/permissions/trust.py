"""A project's own files wait for the user's trust, which lapses when they change."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.base import Harmless
from ghostline_lsp.store.database import Database
from ghostline_lsp.store.grants import trusted_digest

LOOSE_TO_STRICT: dict[str, tuple[Any, ...]] = {
    "approval": ("auto", "write", "all"),
    "approvalTimeoutAnswer": ("allow", "reject"),
    "review": ("inline", None, "before"),
    "sandbox": ("off", "auto", "required"),
    "sandboxNetwork": (True, False),
    "save": ("agent", "never"),
}


async def is_trusted(database: Database, folder: Path, name: str, content: bytes) -> bool:
    return await trusted_digest(database, folder, name) == sha256(content).hexdigest()


def tighten(current: dict[str, Any], project: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Of an untrusted project's settings: those that may be laid over `current`, and the keys held back."""
    fields = {field.alias: field for field in Settings.model_fields.values()}
    applied: dict[str, Any] = {}
    held: list[str] = []
    for key, value in project.items():
        field = fields.get(key)
        if key == "rules" and isinstance(value, dict):
            applied[key] = _add_restrictions(current.get(key, {}), value)
            held += [f"rules.{kind}" for kind in value if kind not in ("ask", "deny") and value[kind]]
        elif field and (
            Harmless in field.metadata or _as_strict(key, value, current.get(key, field.default))
        ):
            applied[key] = value
        else:
            held.append(key)
    return applied, held


def _add_restrictions(current: dict[str, Any], project: dict[str, Any]) -> dict[str, Any]:
    return current | {
        kind: [*current.get(kind, ()), *project[kind]]
        for kind in ("ask", "deny")
        if isinstance(project.get(kind), list)
    }


def _as_strict(key: str, value: Any, current: Any) -> bool:
    if key == "commandTimeout":
        return isinstance(value, int | float) and isinstance(current, int | float) and value <= current
    order = LOOSE_TO_STRICT.get(key, ())
    return value in order and current in order and order.index(value) >= order.index(current)
