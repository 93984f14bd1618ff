"""Tells the model when the sandbox is why a command failed, and what it can do about it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ghostline_lsp.permissions.intent import Permit
from ghostline_lsp.permissions.questions import file_names
from ghostline_lsp.permissions.secrets.files import SECRET_VARIABLE
from ghostline_lsp.permissions.secrets.redaction import child_environment
from ghostline_lsp.process.enclose import Enclosed
from ghostline_lsp.tools.scope import Scope

READ_ONLY = re.compile(r"read-only file system|EROFS|operation not permitted|^bwrap: ", re.I | re.M)
BUSY = re.compile(r"resource busy|EBUSY", re.I)
NO_NETWORK = re.compile(
    r"network is unreachable|(?:could not|couldn't|failed to) (?:resolve|connect)|name resolution|dns error"
    r"|name or service not known|connection refused|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|dial tcp",
    re.I,
)


def sandbox_hints(
    scope: Scope, permit: Permit, enclosed: Enclosed, code: str, output: str, *, failed: bool
) -> list[str]:
    # Git takes a masked file for emptied.
    hidden = _named(enclosed.fence.hidden, code + output if failed or "git " in code else code)
    # A pipe into `tail` hides the exit code, so the output is read either way, unless it is a file's text.
    if not failed and permit.read_only:
        output = ""
    fence, hints = enclosed.fence, []
    if READ_ONLY.search(output):
        if scope.mode in ("ask", "plan"):
            hints.append(f"Refused: in mode {scope.mode} the sandbox lets commands write only /tmp.")
        elif locked := mentioned(fence.locked, code + output):
            hints.append(
                f"The user's rules keep commands from writing {file_names(locked, scope.workspace)}. "
                "Use the file tools, which ask where the rules allow that."
            )
        else:
            hints.append(
                "The sandbox lets commands write only the workspace (but not .git or .ghostline) and /tmp. "
                "If this must write elsewhere, use run_command with sandbox=false."
            )
    if BUSY.search(output) and (pinned := mentioned(fence.pinned, output)):
        hints.append(
            f"A command cannot move or remove {file_names(pinned, scope.workspace)}: something closed or "
            "read-only lies inside. rename_file asks the user, where their rules allow it."
        )
    if enclosed.half_typed:
        hints.append(
            f"The user is typing in {file_names(enclosed.half_typed, scope.workspace)}, which does not parse "
            "yet. The command got it with your changes and without that typing. Leave their line alone."
        )
    if not fence.network and NO_NETWORK.search(output):
        hints.append(
            "The sandbox has no network, not even to this machine's servers. "
            "If this needs it, use run_command with network=true."
        )
    hints += _withheld_variables(scope, enclosed, code, output)
    if hidden:
        names = file_names(hidden, scope.workspace)
        hints.append(f"The sandbox shows these as empty, as they are closed: {names}.")
    return hints


def _withheld_variables(scope: Scope, enclosed: Enclosed, code: str, output: str) -> list[str]:
    """The user's variables that the command was not given, and that its code or its output names."""
    named = [
        name
        for name in sorted(os.environ.keys() - enclosed.launch.environment.keys())
        if SECRET_VARIABLE.search(name)
        and (
            re.search(rf"(?i)\b{re.escape(name)}\b", output) or re.search(rf"\$\{{?{re.escape(name)}\b", code)
        )
    ]
    passable = child_environment(scope.settings) if named else {}
    return [
        f"The sandbox removed the variable {name}, as it may be a secret. The user can add it to the setting "
        "sandboxVariables."
        if name in passable
        else f"No command is given {name}, as it is a model service's key."
        for name in named
    ]


def mentioned(paths: Iterable[Path], text: str) -> list[Path]:
    return [path for path in paths if re.search(rf"(?<![\w.-]){re.escape(path.name)}(?![\w.-])", text)]


def _named(paths: Iterable[Path], text: str) -> list[Path]:
    """A name without a dot may be an ordinary word, so it counts only with its folder."""
    return [path for path in mentioned(paths, text) if "." in path.name or str(path) in text]
