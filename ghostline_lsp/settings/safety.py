"""What the agent may do unasked."""

from typing import Literal

from pydantic import Field

from ghostline_lsp.settings.base import Section


class Rules(Section):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class SafetySettings(Section):
    approval: Literal["auto", "write", "all"] = "write"
    """`auto`: edits and sandboxed commands just run. `write`: changes are asked. `all`: reads too."""
    rules: Rules = Rules()
    """Lists such as `run_command(git status*)` and `edit_file(docs/**)`. Deny beats ask beats allow."""
    sandbox: Literal["auto", "required", "off"] = "auto"
    """Whether commands run in a sandbox."""
    command_timeout: float = Field(60, gt=0)
    """Seconds after which a command is ended."""
