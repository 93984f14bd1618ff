"""Writes the chosen model into the user's settings file, and leaves the rest of it as it was."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import Profile
from ghostline_lsp.text.encoding import Encoding, decode
from ghostline_lsp.workspace import disk

KEY_SETTINGS = ("apiKeyEnv", "apiKeyCommand", "apiKeyKeyring")


def save_profile(file: Path, service: str, profile: Profile) -> str:
    """Make it the main model, and return the name that it got. Blocks.

    A profile keeps an address and its key together, whatever the other settings say.
    """
    file = file.resolve()  # It may be a link into the user's dotfiles.
    exists = file.exists()
    text, encoding = decode(file.read_bytes(), file.name) if exists else ("", Encoding())
    before = tomllib.loads(text)
    values = profile.model_dump(mode="json", by_alias=True, exclude_none=True)
    name = _free_name(service, values, before.get("profiles", {}))
    try:
        changed = _with_profile(text, before, name, values)
        if not _holds(changed, before, name):
            raise GhostlineError(f"{file} is laid out in a way that the set-up cannot add to.")
        (disk.write if exists else disk.create)(file, encoding.encode(changed))
    except GhostlineError as error:
        lines = _with_profile("", {}, name, values)
        cause = str(error).partition(". ")[0].rstrip(".")
        raise GhostlineError(f"{cause}. Add this to it yourself:\n\n{lines}") from error
    return name


def _free_name(service: str, values: dict[str, Any], profiles: dict[str, Any]) -> str:
    """A profile for another service is never overwritten."""
    name = stem = re.sub(r"[^a-z0-9]+", "", service.lower())
    number = 1
    while name in profiles and not _same_service(profiles[name], values):
        number += 1
        name = f"{stem}{number}"
    return name


def _same_service(old: dict[str, Any], new: dict[str, Any]) -> bool:
    provider = old.get("provider", "openai" if "baseUrl" in old else None)
    return bool((provider, old.get("baseUrl")) == (new["provider"], new.get("baseUrl")))


def _with_profile(text: str, before: dict[str, Any], name: str, values: dict[str, Any]) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    if "provider" not in before and before.keys() & {"baseUrl", *KEY_SETTINGS} and "model" in before:
        document["provider"] = _top_level_provider(before)  # It may have followed from the old `model`.
    document["model"] = name
    if "model" in before.get("roles", {}).get("main", {}):
        document["roles"]["main"]["model"] = name
    if name in before.get("profiles", {}):
        table = document["profiles"][name]
        for key in KEY_SETTINGS:
            if key in table and key not in values:
                del table[key]
        table.update({key: value for key, value in values.items() if table.get(key) != value})
    elif isinstance(document.get("profiles"), tomlkit.items.InlineTable):
        document["profiles"][name] = values
    else:  # At the end, where no comment of the user's is parted from its table.
        added = tomlkit.dumps({"profiles": {name: values}})
        return _with_line_ends_of(text, f"{tomlkit.dumps(document).rstrip()}\n\n{added}")
    return _with_line_ends_of(text, tomlkit.dumps(document))


def _holds(text: str, before: dict[str, Any], name: str) -> bool:
    """Whether the text has the profile, and all that it had. tomlkit can misplace what it adds."""
    try:
        after = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    kept = all(after.get(key) == before[key] for key in before.keys() - {"model", "profiles", "roles"})
    return kept and after.get("model") == name and name in after.get("profiles", {})


def _top_level_provider(before: dict[str, Any]) -> str:
    settings = Settings.model_validate({key: before[key] for key in ("model", "baseUrl") if key in before})
    return find_endpoint(settings, settings.model).provider


def _with_line_ends_of(original: str, text: str) -> str:
    return re.sub(r"\r?\n", "\r\n", text) if "\r\n" in original else text
