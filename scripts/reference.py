"""Writes the generated parts of the docs, and protocol.ts: `python -m scripts.reference`."""

import dataclasses
import inspect
import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ghostline_lsp import events, items
from ghostline_lsp.commands.registry import slashes
from ghostline_lsp.events import camel_case
from ghostline_lsp.messages import Usage
from ghostline_lsp.server import commands
from ghostline_lsp.server.handlers import COMMANDS
from ghostline_lsp.server.hunks import protocol as hunk_protocol
from ghostline_lsp.server.plugin import protocol
from ghostline_lsp.server.predict import protocol as predict_protocol
from ghostline_lsp.server.sync import protocol as buffer_protocol
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.base import Harmless
from ghostline_lsp.settings.models import RoleSettings
from ghostline_lsp.settings.safety import Rules
from ghostline_lsp.settings.tools import McpLogin, McpServer
from ghostline_lsp.user import Hunk
from scripts import typescript

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- `python -m scripts.reference` writes all that follows, from the types. -->\n"
PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", PurePath: "path", Any: "any"}


def name_of(kind: Any) -> str:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if origin in (typing.Union, types.UnionType):
        return " or ".join(name_of(part) for part in parts if part not in (type(None), tuple[()]))
    if origin is typing.Annotated:
        return name_of(parts[0])
    if origin in (tuple, list):
        return f"list of {name_of(parts[0])}"
    if origin is dict:
        return "object" if parts[1] is Any else f"map to {name_of(parts[1])}"
    return PLAIN.get(kind) or kind.__name__


def prose(documented: object) -> str:
    paragraphs = inspect.cleandoc(documented.__doc__ or "").split("\n\n")
    return " ".join(" ".join(paragraphs).split())


def table(heads: tuple[str, ...], rows: Any) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def settings_table(section: type[BaseModel]) -> str:
    rows = []
    for name, field in section.model_fields.items():
        default = to_jsonable_python(field.get_default(call_default_factory=True))
        shown = "" if default in (None, "", []) or isinstance(default, dict) else f"`{json.dumps(default)}`"
        key = f"`{camel_case(name)}`" + " †" * (Harmless in field.metadata)
        rows.append((key, name_of(field.annotation), shown.replace(".0`", "`"), field.description))
    return table(("Key", "Type", "Default", "Meaning"), rows)


def settings() -> Iterator[str]:
    for section in reversed(Settings.__bases__):
        yield f"## {prose(inspect.getmodule(section)).rstrip('.')}"
        yield settings_table(section)
    for part in (Rules, RoleSettings, McpServer, McpLogin):
        yield f"## {part.__name__}"
        yield settings_table(part)


def fields_of(kind: Any, but: Any = None) -> str:
    if dataclasses.is_dataclass(kind):
        parts = [
            (each.name, each.type, type(None) in typing.get_args(each.type))
            for each in sorted(dataclasses.fields(kind), key=lambda each: each.kw_only)
            if not but or each not in dataclasses.fields(but)
        ]
    else:
        parts = [(name, each.annotation, not each.is_required()) for name, each in kind.model_fields.items()]
    return "; ".join(f"`{camel_case(name)}{'?' * optional}` {name_of(of)}" for name, of, optional in parts)


def messages() -> Iterator[str]:
    public = sorted(item for item in COMMANDS.items() if item[0] != "ghostline.act")
    yield "## Commands"
    yield table(
        ("Command", "Argument", "Does"), ((f"`{name}`", fields_of(of), prose(of)) for name, of in public)
    )
    yield "## Slash commands"
    yield "Any chat takes these, and so do `ghostline.ask` and `ghostline-lsp run`."
    yield table(("Command", "Does"), ((f"`/{name}`", each.description) for name, each in slashes().items()))
    yield "## Changes to the transcript"
    changes = items.Change.__subclasses__()
    yield table(("`op`", "Fields", "Meaning"), ((f"`{of.op}`", fields_of(of), prose(of)) for of in changes))
    yield "## Items"
    yield f"Every item has `kind`; {fields_of(items.Item)}; `line` string."
    yield table(
        ("`kind`", "More fields", "Meaning"),
        ((f"`{of.kind}`", fields_of(of, but=items.Item), prose(of)) for of in items.Item.__subclasses__()),
    )
    yield "## Events"
    kinds = events.Event.__subclasses__()
    yield table(("`type`", "Fields", "Meaning"), ((f"`{of.type}`", fields_of(of), prose(of)) for of in kinds))
    yield "## Messages for plugins"
    sent = [
        of
        for module in (protocol, buffer_protocol, hunk_protocol, predict_protocol)
        for of in vars(module).values()
        if hasattr(of, "method")
    ]
    yield table(
        ("Method", "Parameters", "Meaning"), ((f"`{of.method}`", fields_of(of), prose(of)) for of in sent)
    )
    yield "## Shapes"
    shapes = (
        items.Action,
        protocol.Option,
        Hunk,
        protocol.HunkState,
        events.Step,
        Usage,
        hunk_protocol.PendingHunk,
        buffer_protocol.VersionedUri,
        commands.Excerpt,
        commands.PastedImage,
    )
    yield table(
        ("Name", "Fields"), [*((of.__name__, fields_of(of)) for of in shapes), ("Range", "As in LSP")]
    )


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {DOCS / "settings.md": settings(), DOCS / "protocol.md": messages()}
    return {typescript.FILE: typescript.source()} | {
        page: page.read_text("utf-8").partition(MARK)[0] + "\n\n".join([MARK.rstrip(), *generated]) + "\n"
        for page, generated in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
