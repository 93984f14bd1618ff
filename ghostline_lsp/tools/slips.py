"""Mends a call's arguments where a slip has only one meaning. The tool's schema says what was meant."""

import json
import re
from contextlib import suppress
from typing import Any

Schema = dict[str, Any]

WRAPPERS = ("arguments", "parameters", "args", "input")
SYNONYMS = {
    "path": ("file", "file_path", "filepath", "filename", "file_name", "directory", "dir", "folder"),
    "paths": ("path", "files"),
    "old": ("old_string", "old_str", "old_text", "search"),
    "new": ("new_string", "new_str", "new_text", "replace"),
    "all": ("replace_all",),
    "edits": ("edit", "replacements"),
    "content": ("contents", "text", "file_text"),
    "old_path": ("source", "from", "path"),
    "new_path": ("destination", "to"),
    "patch": ("input", "diff", "patch_text"),
    "command": ("cmd",),
    "cwd": ("workdir",),
    "background": ("run_in_background",),
    "query": ("pattern",),
    "pattern": ("glob", "query"),
    "name": ("symbol", "query"),
    "file_pattern": ("glob", "include", "path"),
    "choices": ("options",),
    "job": ("job_id",),
    "start_line": ("line_start",),
    "end_line": ("line_end",),
    "context": ("context_lines", "_c"),
    "regex": ("is_regex", "is_regexp"),
    "symbol": ("name", "old_name"),
    "title": ("content", "step"),
    "todos": ("plan",),
}
"""Our names, and what other agents' tools call the same thing."""
REMARKS = ("description", "explanation", "justification", "active_form")
"""What other agents' tools take only to show it."""
VALUES = {"done": "completed", "todo": "pending"}
_TYPES: dict[str, tuple[type, ...]] = {
    "array": (list,),
    "object": (dict,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}


def mended(value: Any, schema: Any) -> Any:
    """What cannot be mended is left for validation to refuse."""
    if not isinstance(schema, dict) or not isinstance(kind := schema.get("type"), str) or value is None:
        return value
    if isinstance(value, list) and len(value) == 1 and kind != "array":
        value = value[0]
    if isinstance(value, str) and kind in _TYPES:
        value = _decoded(value, kind)
    if kind == "array":
        return [mended(each, schema.get("items")) for each in (value if isinstance(value, list) else [value])]
    if kind == "object" and isinstance(value, dict) and _is_closed(schema):
        return _mended_object(value, schema)
    if isinstance(value, str) and isinstance(allowed := schema.get("enum"), list) and value not in allowed:
        word = _snake_case(value)
        return next((each for each in (word, VALUES.get(word, word)) if each in allowed), value)
    return value


def _decoded(text: str, kind: str) -> Any:
    """JSON that came inside a string. An object may be the one item of a list."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text, strict=False, parse_constant=str)
        if type(value) in _TYPES[kind] or (kind == "array" and isinstance(value, dict)):
            return value
    return text


def _mended_object(given: dict[str, Any], schema: Schema) -> dict[str, Any]:
    properties, required = schema["properties"], schema.get("required") or ()
    if len(given) == 1 and (key := next(iter(given))) in WRAPPERS and key not in properties:
        inner = _decoded(given[key], "object") if isinstance(given[key], str) else given[key]
        given = inner if inner and isinstance(inner, dict) else given
    named = _with_our_names(given, properties)
    for name in required:
        # The fields of a list's one item, written beside the other arguments.
        if name not in named and (fields := _item_fields(properties.get(name))):
            rest = _with_our_names({key: named[key] for key in named if key not in properties}, fields)
            if rest and rest.keys() <= fields.keys():
                named = {key: named[key] for key in named if key in properties} | {name: [rest]}
    return {
        name: mended(value, properties.get(name))
        for name, value in named.items()
        if value is not None or name in required or _may_be_null(properties.get(name))
    }


def _with_our_names(given: dict[str, Any], properties: Schema) -> dict[str, Any]:
    """A key is renamed only if exactly one name that is not yet taken fits it."""
    named = dict(given)
    for key in (key for key in given if key not in properties):
        word = _snake_case(key)
        free = [name for name in properties if name not in named]
        fits = [name for name in free if _snake_case(name) == word] or [
            name for name in free if word in SYNONYMS.get(name, ())
        ]
        if len(fits) == 1:
            named[fits[0]] = named.pop(key)
        elif word in REMARKS:
            del named[key]
    return named


def _is_closed(schema: Schema) -> bool:
    """Where any key is welcome, none is a slip."""
    properties = schema.get("properties")
    return isinstance(properties, dict) and bool(properties) and not schema.get("additionalProperties")


def _item_fields(schema: Any) -> Schema:
    match schema:
        case {"type": "array", "items": {"properties": dict(fields)}}:
            return fields
    return {}


def _may_be_null(schema: Any) -> bool:
    return isinstance(schema, dict) and not isinstance(schema.get("type"), str)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name).lower()
