"""What happens around an edit."""

from typing import Literal

from pydantic import Field

from ghostline_lsp.settings.base import Section


class EditingSettings(Section):
    save: Literal["agent", "never"] = "agent"
    """With a plugin, save buffers that only the agent has changed, before a command and after a run."""
    edit_tool: Literal["replace", "patch"] | None = None
    """Offer `edit_file` or `apply_patch`. By default `patch` for the GPT families, else `replace`."""
    diagnostics_wait: float = Field(2.0, ge=0)
    """With a plugin, the most seconds to wait for the editor's diagnostics after a reply's edits."""
    review: Literal["inline", "before"] | None = None
    """`inline`: edits land at once, as pending hunks. `before`: each waits for you. By default `inline` with
    a plugin that draws hunks, else `before`."""
