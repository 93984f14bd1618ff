"""A tool's JSON schema, in the form that every service takes. One bad schema fails a whole request."""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

_UNIONS = ("anyOf", "oneOf", "allOf")
_NOT_AT_THE_TOP = (*_UNIONS, "$ref", "$schema", "enum", "const", "not")
_TABLES = ("properties", "$defs", "definitions", "patternProperties")
_SINGLES = ("items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames")
_PLAINEST = ("type", "description", "properties", "required", "items", "enum")
_TYPES = {
    **{name: name for name in ("string", "number", "integer", "boolean", "array", "object", "null")},
    "str": "string",
    "float": "number",
    "int": "integer",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("description", "title", "format", "pattern", "$ref"), (str,)),
    **dict.fromkeys(("enum", "required", "examples", "prefixItems", *_UNIONS), (list,)),
    **dict.fromkeys(_TABLES, (dict,)),
    **dict.fromkeys(_SINGLES, (dict, bool)),
    **dict.fromkeys(_BOUNDS, (int, float)),
    **dict.fromkeys(_COUNTS, (int,)),
    "items": (dict, list),
}
"""What a keyword's value must be. With any other, the keyword is dropped."""
MAX_REFERENCES = 3
"""How deep references are followed when they are written out. They may go in a circle."""


def portable(schema: Schema, rename: Callable[[str], str] = str) -> Schema:
    """Valid, and plainly an object's. A schema that is both already comes back the same."""
    merged = _merged(schema, schema)
    return _mended(
        merged | {"type": "object", "properties": _valid(merged, "properties") or {}}, schema, rename
    )


def simplified(schema: Schema) -> Schema:
    """A portable schema with only the keywords that the strictest services know."""
    return _simplified(schema, schema, MAX_REFERENCES)


def _merged(schema: Schema, root: Schema, depth: int = MAX_REFERENCES) -> Schema:
    """One object with the properties of every branch. Those that every branch needs are required."""
    if depth:
        schema = _target(schema, root) | schema
    merged = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    for union in _UNIONS:
        given = _valid(schema, union) if depth else None
        if not (branches := [_merged(each, root, depth - 1) for each in given or () if type(each) is dict]):
            continue
        own = _valid(merged, "properties") or {}
        options: dict[str, list[Any]] = {}
        for branch in branches:
            for name, option in (_valid(branch, "properties") or {}).items():
                if name not in own and option not in options.setdefault(name, []):
                    options[name].append(option)
        either = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in options.items()}
        needs = [_valid(branch, "required") or [] for branch in branches]
        needed = [
            name for need in needs for name in need if union == "allOf" or all(name in n for n in needs)
        ]
        merged |= {"properties": own | either, "required": [*(_valid(merged, "required") or ()), *needed]}
    return merged


def _mended(schema: Any, root: Schema, rename: Callable[[str], str]) -> Schema:
    if not isinstance(schema, dict):
        return _mended({"type": schema}, root, rename) if isinstance(schema, str) else {}
    mended: Schema = {}
    for key, value in schema.items():
        if (key in _KINDS and _valid(schema, key) is None) or (key == "$ref" and not _target(schema, root)):
            continue
        if key == "type":
            value = _type(value)
        elif key in _TABLES:
            names = rename if key == "properties" else str
            value = {names(n): _mended(each, root, rename) for n, each in value.items() if each is not False}
        elif key in (*_UNIONS, "prefixItems"):
            value = [_mended(each, root, rename) for each in value]
        elif key == "items" and isinstance(value, list):  # A tuple, as older drafts wrote one.
            value = _mended({"anyOf": value}, root, rename)
        elif key in _SINGLES and isinstance(value, dict):
            value = _mended(value, root, rename)
        if value or key not in ("type", "enum", *_UNIONS):
            mended[key] = value
    mended.pop("required", None)
    required = [name for name in map(rename, _required(schema)) if name in mended.get("properties", [name])]
    if required:
        mended["required"] = required
    if "array" in mended.get("type", ()):
        mended.setdefault("items", {})
    return mended


def _required(schema: Schema) -> list[str]:
    """Also those that say `"required": true` of themselves, as an old draft allowed."""
    properties = (_valid(schema, "properties") or {}).items()
    flagged = [name for name, each in properties if type(each) is dict and each.get("required") is True]
    listed = [name for name in _valid(schema, "required") or () if isinstance(name, str)]
    return list(dict.fromkeys([*listed, *flagged]))


def _type(given: Any) -> str | list[str] | None:
    if isinstance(given, list):
        return list(dict.fromkeys(_TYPES[name] for each in given if (name := str(each).lower()) in _TYPES))
    return _TYPES.get(str(given).lower())


def _simplified(schema: Schema, root: Schema, depth: int) -> Schema:
    if "$ref" in schema:
        schema, depth = (_target(schema, root) if depth else {"type": "object"}) | schema, depth - 1
    branches = [each for union in _UNIONS for each in schema.get(union, ()) if each.get("type") != "null"]
    first = _simplified(branches[0], root, max(depth, 0)) if branches else {}
    plain = {key: schema[key] for key in _PLAINEST if key in schema}
    if isinstance(kinds := plain.get("type"), list):
        plain["type"] = next((kind for kind in kinds if kind != "null"), "string")
    if not all(isinstance(each, str) for each in plain.get("enum", ())):
        del plain["enum"]
    if "items" in plain:
        plain["items"] = _simplified(plain["items"], root, max(depth, 0))
    if "properties" in plain:
        plain["properties"] = {n: _simplified(p, root, max(depth, 0)) for n, p in plain["properties"].items()}
    return {"type": "object" if "properties" in plain else "string"} | first | plain


def _valid(schema: Schema, key: str) -> Any:
    return schema[key] if type(schema.get(key)) in _KINDS[key] else None


def _target(schema: Schema, root: Schema) -> Schema:
    """What the schema refers to within its own document, or nothing."""
    reference = _valid(schema, "$ref") or ""
    found: Any = root if reference.startswith("#") else None
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}
