"""What a tool's file says of itself. It is read as text: none of it runs."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.foreign import MAX_NAME_CHARS

MAX_CODE_CHARS = 200_000
PERMISSIONS = {
    "read": "read files",
    "write": "propose changes to files",
    "network": "use the network",
    "show": "show documents in the editor",
}
_NAME = re.compile(rf"(?!mcp__)[A-Za-z][A-Za-z0-9_]{{0,{MAX_NAME_CHARS - 1}}}")


@dataclass(frozen=True)
class Declaration:
    code: str
    name: str
    description: str
    schema: dict[str, Any]
    permissions: frozenset[str]

    @property
    def powers(self) -> str:
        allowed = [words for permission, words in PERMISSIONS.items() if permission in self.permissions]
        return f"The tool {self.name} may {', '.join(allowed) or 'only compute'}."


def declared(code: str) -> Declaration:
    module = _parse(code)
    name, schema = _constant(module, "NAME", None), _constant(module, "SCHEMA", {})
    permissions = _constant(module, "PERMISSIONS", [])
    if not (description := ast.get_docstring(module)):
        raise GhostlineError("Start the file with a docstring that tells the model what the tool does.")
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise GhostlineError(f'Set NAME to up to {MAX_NAME_CHARS} letters, digits and _: NAME = "my_tool".')
    if not _is_object_schema(schema):
        raise GhostlineError(
            'SCHEMA must be a JSON schema such as {"properties": {"n": {"type": "integer"}}}.'
        )
    if not isinstance(permissions, list | tuple | set) or any(str(p) not in PERMISSIONS for p in permissions):
        raise GhostlineError(f"PERMISSIONS must be a list with some of: {', '.join(PERMISSIONS)}.")
    if not any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
        raise GhostlineError("Add the function `def run(arguments, editor)`.")
    return Declaration(code, name, description, schema, frozenset(permissions))


def _parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE_CHARS:
        raise GhostlineError(f"It is over {MAX_CODE_CHARS:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        raise GhostlineError(f"Line {error.lineno} is not valid Python: {error.msg}.") from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise GhostlineError("It is not valid Python, or is nested too deeply.") from error


def _constant(module: ast.Module, name: str, default: object) -> Any:
    for node in reversed(module.body):
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(
                ast.Name(target), _, ast.expr() as value
            ) if target == name:
                try:
                    return ast.literal_eval(value)
                except (ValueError, TypeError, RecursionError) as error:
                    raise GhostlineError(
                        f"Write {name} as a plain literal, with no names or calls."
                    ) from error
    return default


def _is_object_schema(schema: object) -> bool:
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return False
    try:
        json.dumps(schema, allow_nan=False)
    except (TypeError, ValueError):
        return False
    properties = schema.get("properties", None if schema.keys() - {"type"} else {})
    return (
        isinstance(properties, dict)
        and all(isinstance(each, dict) for each in properties.values())
        and isinstance(schema.get("required", []), list)
    )
