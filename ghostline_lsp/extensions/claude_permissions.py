"""The ask and deny rules in Claude Code's settings. Its allow rules were meant for it alone."""

import json

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.extensions.files import File, Kind, Place, discover
from ghostline_lsp.permissions.tool_names import our_tools
from ghostline_lsp.settings.safety import RULE, Rules
from ghostline_lsp.wording import counted
from ghostline_lsp.workspace.workspace import Workspace


def parse_permissions(file: File) -> Rules:
    try:
        whole = json.loads(file.text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise GhostlineError(f"It is not valid JSON: {error}.") from error
    permissions = whole.get("permissions", {}) if isinstance(whole, dict) else None
    lists = (
        {kind: permissions.get(kind, []) for kind in Rules.model_fields}
        if isinstance(permissions, dict)
        else {}
    )
    if not lists or not all(isinstance(rules, list) for rules in lists.values()):
        raise GhostlineError('Write it as {"permissions": {"deny": ["Read(./.env)"]}}.')
    return Rules(**{kind: tuple(filter(_names_one_of_ours, rules)) for kind, rules in lists.items()})


def _names_one_of_ours(rule: object) -> bool:
    form = RULE.fullmatch(rule) if isinstance(rule, str) else None
    return form is not None and (
        form["tool"].startswith("mcp__") or our_tools(form["tool"]) != (form["tool"],)
    )


def _describe(rules: Rules) -> str:
    used = f"{counted(len(rules.ask + rules.deny), 'rule')} to ask or deny"
    return f"{used}; {counted(len(rules.allow), 'allow rule')} not used" if rules.allow else used


PERMISSIONS = Kind(
    "list of permissions",
    (
        Place("home", ".claude/settings.json"),
        Place("project", ".claude/settings.json"),
        Place("project", ".claude/settings.local.json"),
    ),
    parse_permissions,
    describe=_describe,
)


async def restrictions(workspace: Workspace) -> dict[str, object]:
    """As a layer of settings. They only tighten, so they need no trust."""
    files = (await discover(PERMISSIONS, workspace)).items
    ask, deny = [rule for file in files for rule in file.ask], [rule for file in files for rule in file.deny]
    return {"rules": {"ask": ask, "deny": deny}} if ask or deny else {}
