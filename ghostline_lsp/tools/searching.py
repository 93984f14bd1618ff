"""Tools that search the workspace."""

from ghostline_lsp.tools.base import Tool

TOOLS: tuple[type[Tool], ...] = ()
