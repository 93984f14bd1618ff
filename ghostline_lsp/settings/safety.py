"""What the agent may do unasked."""

import re
from typing import Literal

from pydantic import Field, field_validator

from ghostline_lsp.settings.base import Section

RULE = re.compile(r"(?P<tool>[\w*.-]+)(?:\((?P<pattern>.+)\))?", re.DOTALL)


class Rules(Section):
    allow: tuple[str, ...] = ()
    """Calls that run unasked."""
    ask: tuple[str, ...] = ()
    """Calls that are asked, whatever `approval` is."""
    deny: tuple[str, ...] = ()
    """Calls that are refused."""

    @field_validator("allow", "ask", "deny")
    @classmethod
    def _check_form(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for rule in rules:
            if not RULE.fullmatch(rule):
                raise ValueError(f"write {rule!r} as TOOL or TOOL(PATTERN), such as run_command(git status*)")
        return rules


class SafetySettings(Section):
    approval: Literal["auto", "write", "all"] = "write"
    """`auto`: edits and sandboxed commands just run. `write`: changes are asked. `all`: reads too."""
    approval_timeout: float | None = Field(None, gt=0)
    """Seconds after which an unanswered approval answers itself. By default it waits."""
    approval_timeout_answer: Literal["reject", "allow"] = "reject"
    """What an approval that timed out counts as."""
    rules: Rules = Rules()
    """Lists such as `run_command(git status*)` and `edit_file(docs/**)`. Deny beats ask beats allow."""
    sandbox: Literal["auto", "required", "off"] = "auto"
    """`auto`: commands run in a sandbox, or ask where there is none. `required`: never outside one."""
    sandbox_network: bool = False
    """Give every sandboxed command the network."""
    sandbox_writable: tuple[str, ...] = ()
    """More paths that sandboxed commands may write, such as `~/.m2`."""
    sandbox_variables: tuple[str, ...] = ()
    """Environment variables that sandboxed commands keep although their names suggest a secret."""
    command_wrapper: tuple[str, ...] = ()
    """Your own sandbox, such as `["docker", "exec", "-w", "{cwd}", "dev"]`. `{root}` is filled in too."""
    command_timeout: float = Field(60, gt=0)
    """Seconds that a command is waited for. The model's then goes on as a job until the run ends."""
