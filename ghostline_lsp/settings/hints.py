"""What to tell a user whose settings have a key with the wrong name, or in the wrong place."""

import difflib
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import BaseModel

from ghostline_lsp.events import camel_case
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import Profile, RoleSettings
from ghostline_lsp.settings.safety import Rules
from ghostline_lsp.settings.tools import McpServer
from ghostline_lsp.wording import SET_UP

Place = tuple[str | int, ...]
"""The keys that lead to a value."""

OTHER_NAMES = {
    **dict.fromkeys(("maxtokens", "maxoutputtokens", "maxcompletiontokens", "numpredict"), "outputTokens"),
    **dict.fromkeys(("contextwindow", "contextlength", "maxinputtokens", "numctx"), "contextTokens"),
    **dict.fromkeys(("apibase", "apiurl", "endpoint", "host", "url", "openaiapibase"), "baseUrl"),
    **dict.fromkeys(("maxturns", "maxsteps", "maxiterations"), "maxRounds"),
    **dict.fromkeys(("approvalpolicy", "autoapprove", "permissionmode"), "approval"),
    "permissions": "rules",
    "envkey": "apiKeyEnv",
}
"""What other tools call our settings, in lower case and without separators."""
GIVING_A_KEY = (
    f"A key does not belong in the settings. Store it with {SET_UP}, "
    "or set `apiKeyEnv` to the name of the variable that holds it."
)


def keys_of(section: type[BaseModel]) -> frozenset[str]:
    return frozenset(map(camel_case, section.model_fields))


KEYS = keys_of(Settings)
_TABLES: dict[str | int, type[BaseModel]] = {"profiles": Profile, "roles": RoleSettings, "rules": Rules}


def for_unknown(place: Place) -> str:
    """The remedy for a key that its table does not have."""
    known = keys_of(_TABLES[place[0]]) if len(place) > 1 and place[0] in _TABLES else KEYS
    return _closest(str(place[-1]), known)


def for_misplaced(place: Place, source: str) -> str:
    """In TOML, a line at the end of the file belongs to the last table."""
    table = ".".join(map(str, place[:-1]))
    if source.endswith(".toml"):
        return f"`{place[-1]}` in {source} is under [{table}]. Move it up, above the first [table]."
    return f"`{place[-1]}` in {source} is inside `{table}`. Move it to the top level."


def unnoticed_misplacements(layer: dict[str, Any]) -> Iterator[Place]:
    """Settings in the tables that take any key, where no validation would find them."""
    own = keys_of(McpServer) | keys_of(Profile)
    for place, table in _tables((), layer):
        if (len(place) == 2 and place[0] == "mcpServers") or place[-1] in ("env", "headers", "extraBody"):
            # A request's body may well have a `temperature`, and a server's entry has its `headers`.
            fitting = own if place[-1] == "extraBody" else keys_of(McpServer)
            yield from ((*place, key) for key in table if key in KEYS - fitting)


def _tables(place: Place, table: dict[str, Any]) -> Iterator[tuple[Place, dict[str, Any]]]:
    for key, value in table.items():
        if isinstance(value, dict) and len(place) < 3:
            yield (*place, key), value
            yield from _tables((*place, key), value)


def _closest(key: str, known: Collection[str]) -> str:
    bare = key.lower().replace("_", "").replace("-", "")
    if bare in ("key", "token") or bare.endswith(("apikey", "apitoken", "authtoken")):
        return GIVING_A_KEY
    names = {name.lower(): name for name in known}
    names = {other: name for other, name in OTHER_NAMES.items() if name in known} | names
    closest = difflib.get_close_matches(bare, names, n=1)
    return f"Did you mean {names[closest[0]]!r}?" if closest else "docs/settings.md lists the settings."
