"""All that a package may import to add tools and context sources. docs/extending.md shows how."""

from ghostline_lsp.context.base import Query, Source
from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Attachment
from ghostline_lsp.permissions.intent import Intent, Permit
from ghostline_lsp.tools.base import Result, Tool
from ghostline_lsp.tools.scope import Scope

__all__ = ["Attachment", "GhostlineError", "Intent", "Permit", "Query", "Result", "Scope", "Source", "Tool"]
