"""Tree-sitter grammars, each loaded when a file first needs it."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Parser

_SUFFIXES = {
    "c": ".c",
    "cpp": ".cc .cpp .cxx .c++ .h .hh .hpp .hxx",  # a .h file may be either, and C++ parses both
    "go": ".go",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "lua": ".lua",
    "python": ".py .pyi .pyw",
    "ruby": ".rb .rake .gemspec",
    "rust": ".rs",
    "tsx": ".tsx",
    "typescript": ".ts .mts .cts",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: Path) -> str | None:
    return _LANGUAGES.get(path.suffix.lower())


def parser_for(path: Path) -> "Parser | None":
    """A new parser, since threads cannot share one. The first call for a language blocks while it loads."""
    if (name := language_of(path)) is None:
        return None
    from tree_sitter import Parser

    return Parser(grammar(name))


@cache
def grammar(name: str) -> "Language":
    from tree_sitter import Language

    if name in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{name}")())
    return Language(import_module(f"tree_sitter_{name}").language())
