"""The definitions in a source file, found with tree-sitter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ghostline_lsp.search.grammars import grammar, language_of, parser_for

if TYPE_CHECKING:
    from tree_sitter import Node, Query

MAX_SOURCE_BYTES = 2_000_000
SIGNATURE_BYTES = 160
STEP_BYTES = 8_192
"""Tree-sitter holds the interpreter while it works, so it gets this much at a time."""

_BORROWED_QUERIES = {"typescript": ("javascript", "typescript"), "tsx": ("javascript", "typescript")}
_SCRIPT_VARIABLES = """
    (program (lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable))
    (export_statement
        (lexical_declaration (variable_declarator name: (identifier) @name) @definition.variable))
"""
_TYPESCRIPT = f"""{_SCRIPT_VARIABLES}
    (type_alias_declaration name: (_) @name) @definition.type
    (enum_declaration name: (_) @name) @definition.type
    (internal_module name: (_) @name) @definition.module
    (public_field_definition name: (_) @name value: (arrow_function)) @definition.method
"""
_C = """
    (preproc_def name: (_) @name) @definition.variable
    (preproc_function_def name: (_) @name) @definition.function
"""
_MISSING_PATTERNS = {
    "c": _C,
    "cpp": _C + "(namespace_definition name: (_) @name) @definition.module",
    "go": """
        (type_spec name: (_) @name type: (struct_type)) @definition.class
        (const_spec name: (identifier) @name) @definition.variable
        (source_file (var_declaration (var_spec name: (identifier) @name) @definition.variable))
    """,
    "java": """
        (record_declaration name: (_) @name) @definition.class
        (enum_declaration name: (_) @name) @definition.class
    """,
    "javascript": _SCRIPT_VARIABLES,
    "rust": """
        (function_signature_item name: (_) @name) @definition.method
        (const_item name: (_) @name) @definition.variable
        (static_item name: (_) @name) @definition.variable
    """,
    "tsx": _TYPESCRIPT,
    "typescript": _TYPESCRIPT,
}
"""Definitions that the grammars' own queries pass over."""
_FROM_ROOT = re.compile(r"\((module|program|source_file)\s+\(")
_KINDS = ("method", "function", "class", "interface", "type", "module", "variable")
"""Where several patterns match one name, the earliest kind here counts."""
_OTHER_NAMES = {"constant": "variable", "macro": "function"}


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    kind: str
    container: str
    """The name of the definition around it, if any."""
    first_line: int
    last_line: int
    """Lines count from 1."""
    signature: str

    @property
    def full_name(self) -> str:
        return f"{self.container}.{self.name}" if self.container else self.name


def symbols_in(path: Path, text: str) -> list[Symbol]:
    """Blocking. In the order of the file; none for a language without a grammar, or a very large file."""
    language, parser, source = language_of(path), parser_for(path), text.encode(errors="replace")
    if language is None or parser is None or len(source) > MAX_SOURCE_BYTES:
        return []
    tree = parser.parse(lambda start, _: source[start : start + STEP_BYTES])
    found: dict[int, tuple[str, Node, Node]] = {}
    for kind, name, node in _definitions(language, tree.root_node):
        known = found.get(name.start_byte)
        if known is None or _KINDS.index(kind) < _KINDS.index(known[0]):
            found[name.start_byte] = kind, name, node
    symbols: list[Symbol] = []
    around: list[tuple[int, Symbol]] = []
    for _, (kind, name, node) in sorted(found.items()):
        while around and around[-1][0] <= name.start_byte:
            around.pop()
        symbol = _symbol(source, kind, name, node, around[-1][1] if around else None)
        # `res.send = function send() {}` names one function twice.
        if not any(
            (end, outer.name) == (node.end_byte, symbol.name) and outer.kind not in ("class", "module")
            for end, outer in around
        ):
            symbols.append(symbol)
            around.append((node.end_byte, symbol))
    return symbols


def _symbol(source: bytes, kind: str, name: "Node", node: "Node", outer: Symbol | None) -> Symbol:
    if kind == "function" and outer and outer.kind == "class":
        kind = "method"
    start = name.start_byte - min(name.start_point.column, SIGNATURE_BYTES // 2)
    signature = source[start : start + SIGNATURE_BYTES].partition(b"\n")[0]
    ends_with_its_newline = node.end_point.column == 0
    return Symbol(
        source[name.start_byte : name.end_byte].decode(errors="replace"),
        kind,
        outer.name if outer else "",
        name.start_point.row + 1,
        node.end_point.row + (not ends_with_its_newline),
        signature.decode(errors="ignore").strip(),
    )


def _definitions(language: str, root: "Node") -> Iterator[tuple[str, "Node", "Node"]]:
    for _, captures in _matches(language, root):
        for capture, nodes in captures.items():
            if capture.startswith("definition.") and "name" in captures:
                kind = capture.removeprefix("definition.")
                yield _OTHER_NAMES.get(kind, kind), captures["name"][0], _with_body(nodes[0])


def _matches(language: str, root: "Node") -> Iterator[tuple[int, dict[str, list["Node"]]]]:
    from tree_sitter import QueryCursor

    # A pattern that starts at the root lies in every range, so each step would find all its matches again.
    once, in_steps = map(QueryCursor, _queries(language))
    once.set_max_start_depth(0)
    yield from once.matches(root)
    for start in range(0, root.end_byte, STEP_BYTES):
        in_steps.set_byte_range(start, start + STEP_BYTES)
        yield from in_steps.matches(root)


def _with_body(node: "Node") -> "Node":
    """C's queries capture a function's declarator alone."""
    while node.type in ("function_declarator", "pointer_declarator", "reference_declarator") and node.parent:
        node = node.parent
    return node


@cache
def _queries(language: str) -> tuple["Query", "Query"]:
    """For the patterns that start at the root, and for the rest."""
    from tree_sitter import Query

    packages = _BORROWED_QUERIES.get(language, (language,))
    parts = [import_module(f"tree_sitter_{package}").TAGS_QUERY for package in packages]
    source = "\n".join([*parts, _MISSING_PATTERNS.get(language, "")])
    query, encoded, from_root = Query(grammar(language), source), source.encode(), []
    for index in range(query.pattern_count):
        pattern = encoded[query.start_byte_for_pattern(index) : query.end_byte_for_pattern(index)].decode()
        if _FROM_ROOT.match(pattern):
            from_root.append(pattern)
        if _FROM_ROOT.match(pattern) or "@definition" not in pattern:
            query.disable_pattern(index)
    return Query(grammar(language), "\n".join(from_root)), query
