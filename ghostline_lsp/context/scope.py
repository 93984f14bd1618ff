"""What context sources and compaction may touch, beyond what a tool may."""

from dataclasses import dataclass

from ghostline_lsp.changes.pending.feedback import Feedback
from ghostline_lsp.context.index.indexes import Indexes
from ghostline_lsp.extensions.discovery import Extensions
from ghostline_lsp.extensions.hooks.events import Hooks
from ghostline_lsp.providers.meter import Meter
from ghostline_lsp.providers.models import Models
from ghostline_lsp.tools.scope import Scope


@dataclass(frozen=True, kw_only=True)
class ContextScope(Scope):
    session_id: str
    models: Models
    meter: Meter
    extensions: Extensions
    hooks: Hooks
    indexes: Indexes
    feedback: Feedback
