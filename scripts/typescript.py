"""The protocol's types as TypeScript, for the VS Code extension. `python -m scripts.reference` writes it."""

import dataclasses
import json
import types
import typing
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel

from ghostline_lsp import items
from ghostline_lsp.context.completion import Completion
from ghostline_lsp.events import camel_case
from ghostline_lsp.server.handlers import COMMANDS
from ghostline_lsp.server.hunks import protocol as hunk_protocol
from ghostline_lsp.server.plugin import protocol
from ghostline_lsp.server.predict import protocol as predict_protocol

FILE = Path(__file__).parents[1] / "editors" / "vscode" / "src" / "protocol.ts"
HEADER = "// `python -m scripts.reference` writes this file from the server's types. See docs/protocol.md."
PLAIN = {
    str: "string",
    PurePath: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
    Any: "unknown",
}
TAGS = {items.Item: "kind", items.Change: "op"}
"""The bases of tagged unions, and the field that tells their members apart."""


class Declarations:
    """Names Python types in TypeScript, and collects the declarations that those names need."""

    def __init__(self) -> None:
        self.found: dict[str, str] = {}

    def name(self, kind: Any) -> str:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin is typing.Literal:
            return " | ".join(map(json.dumps, parts))
        if origin in (typing.Union, types.UnionType):
            return " | ".join(self.name(part) for part in parts if part != tuple[()])
        if origin is typing.Annotated:
            return self.name(parts[0])
        if origin in (tuple, list):
            return f"Array<{self.name(parts[0])}>"
        if origin is dict:
            return f"Record<{self.name(parts[0])}, {self.name(parts[1])}>"
        if kind in PLAIN:
            return PLAIN[kind]
        if kind in TAGS:
            body = " | ".join(map(self.name, kind.__subclasses__())) + ";"
        else:
            body = _object(self.fields(kind))
        self.found[kind.__name__] = f"export type {kind.__name__} = {body}"
        return str(kind.__name__)

    def fields(self, kind: Any) -> list[str]:
        if issubclass(kind, BaseModel):
            return [
                f"{camel_case(name)}{'' if field.is_required() else '?'}: {self.name(field.annotation)}"
                for name, field in kind.model_fields.items()
            ]
        tags = [f'{tag}: "{getattr(kind, tag)}"' for base, tag in TAGS.items() if issubclass(kind, base)]
        own = [f"{camel_case(field.name)}: {self.name(field.type)}" for field in dataclasses.fields(kind)]
        return tags + own + (["line: string"] if issubclass(kind, items.Item) else [])


def _object(fields: Iterable[str]) -> str:
    return "{\n" + "".join(f"  {field};\n" for field in fields) + "};"


def source() -> str:
    declarations = Declarations()
    declarations.name(Completion)
    messages = {protocol.TRANSCRIPT: items.Change}
    for module in (protocol, hunk_protocol, predict_protocol):
        messages |= {kind.method: kind for kind in vars(module).values() if hasattr(kind, "method")}
    tables = {
        "Messages": [f'"{method}": {declarations.name(kind)}' for method, kind in messages.items()],
        "Commands": [
            f'"{name}": {{ {"; ".join(declarations.fields(kind))} }}'.replace("{  }", "object")
            for name, kind in sorted(COMMANDS.items())
        ],
    }
    named = [f"export type {name} = {_object(rows)}" for name, rows in tables.items()]
    return "\n\n".join([HEADER, *named, *declarations.found.values()]) + "\n"
