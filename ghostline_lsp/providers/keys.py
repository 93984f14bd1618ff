"""Loads the key and the headers for a model service."""

import asyncio
import os
import re
from subprocess import DEVNULL, PIPE
from typing import Any

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.permissions.secrets.redaction import CLOUD_KEYS, VARIABLE, VENDOR_KEYS, remember_key
from ghostline_lsp.permissions.secrets.stored_keys import (
    KEYRING_SERVICE,
    from_keyring,
    has_stored_key,
    stored_key,
)
from ghostline_lsp.providers.base import NO_KEY, Endpoint
from ghostline_lsp.wording import SET_UP

COMMAND_SECONDS = 60
FROM_VSCODE = "GHOSTLINE_VSCODE_KEYS"
"""Names the variables that VS Code has filled from its secret storage."""


def custom_header_names(variable: str) -> list[str]:
    """The headers that an SDK would take from this variable and send to any address."""
    return [
        line.partition(":")[0].strip() for line in os.environ.get(variable, "").split("\n") if ":" in line
    ]


def headers_for(endpoint: Endpoint) -> dict[str, str]:
    """The `headers` setting, with its variables filled in."""

    def value_of(variable: re.Match[str]) -> str:
        if not (value := os.environ.get(variable[1], "").strip()):
            raise GhostlineError(f"`headers` needs {variable[1]}. Set it where the editor starts.")
        return value

    given = (endpoint.profile.headers or {}).items()
    headers = {name: VARIABLE.sub(value_of, value).strip() for name, value in given}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise GhostlineError(f"The header {name} holds characters that no header may. Correct `headers`.")
    return headers


def request_hooks(endpoint: Endpoint) -> dict[str, list[Any]]:
    """The SDKs insist on a key. A gateway that has its own in `headers` would check the stand-in too."""

    async def drop_stand_in(request: Any) -> None:
        for name in ("authorization", "x-api-key"):
            if request.headers.get(name, "").removeprefix("Bearer ") == NO_KEY:
                del request.headers[name]

    return {"request": [drop_stand_in] if endpoint.profile.headers else []}


def cloud_project(endpoint: Endpoint) -> str:
    variables = map(os.environ.get, ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"))
    if project := endpoint.profile.cloud_project or next(filter(None, variables), None):
        return project
    raise GhostlineError("Google Vertex needs a project. Set `cloudProject` or GOOGLE_CLOUD_PROJECT.")


async def load_key(endpoint: Endpoint) -> str | None:
    """None for a server that may need no key, and for a cloud whose SDK finds credentials by itself."""
    profile = endpoint.profile
    if endpoint.typed_key:
        key = endpoint.typed_key
    elif profile.api_key_command:
        key = await _from_command(profile.api_key_command)
    elif profile.api_key_keyring:
        key = await asyncio.to_thread(from_keyring, profile.api_key_keyring)
    elif profile.api_key_env:
        key = os.environ.get(profile.api_key_env, "")
    elif endpoint.is_cloud:
        key = next(filter(None, map(os.environ.get, CLOUD_KEYS.get(endpoint.provider, ()))), "")
        if not key and endpoint.service.sign_in:
            return None
    elif stored := await asyncio.to_thread(stored_key, endpoint.root):
        key = stored
    else:
        key = os.environ.get(VENDOR_KEYS[endpoint.provider], "") if endpoint.vendor else ""
        if not key and (profile.base_url or endpoint.provider == "ollama"):
            return None
    key = remember_key(key)
    if not key:
        raise GhostlineError(f"There is no API key for {endpoint.provider}. {key_advice(endpoint)}")
    if not (key.isascii() and key.isprintable()):
        raise GhostlineError(f"The API key holds characters that no key has. {key_advice(endpoint)}")
    return key


def key_source(endpoint: Endpoint) -> str:
    """Where `load_key` will find a key, in words for the user. Empty if nowhere. Blocks."""
    profile = endpoint.profile
    if endpoint.typed_key:
        return "this set-up"
    if profile.api_key_command:
        return "apiKeyCommand"
    if profile.api_key_keyring:
        return "the keyring"
    if _uses_stored_key(endpoint):
        return "an earlier set-up"
    if not os.environ.get(variable := _variable(endpoint), "").strip():
        return ""
    return "VS Code's secret storage" if _is_from_vscode(variable) else variable


def key_advice(endpoint: Endpoint) -> str:
    """What to do about a key that is missing or refused, which depends on where it came from."""
    profile, variable = endpoint.profile, _variable(endpoint)
    if endpoint.typed_key:
        return "Check it, and enter it again."
    if profile.api_key_command:
        return "Check what `apiKeyCommand` prints."
    if profile.api_key_keyring:
        return f"Store a valid key with `keyring set {KEYRING_SERVICE} {profile.api_key_keyring}`."
    if _uses_stored_key(endpoint):
        return f"It is the one that the set-up stored. Replace it with {SET_UP}."
    if _is_from_vscode(variable):
        return "It is the one in VS Code's secret storage. Replace it with Ghostline: Set API Key, or /setup."
    if profile.api_key_env:
        # The name is not repeated here: people paste the key itself into that setting.
        variable = "the variable that `apiKeyEnv` names"
    elif profile.headers and not variable:
        return f"Check `headers` and its variables, or give this server's key with {SET_UP} or `apiKeyEnv`."
    elif endpoint.service.sign_in:
        return f"{endpoint.service.sign_in} where the editor starts."
    elif not variable:
        return f"Give this server's key with {SET_UP}, or name it with `apiKeyEnv` or `apiKeyCommand`."
    other_way = "use `apiKeyCommand`" if endpoint.is_cloud else f"give one with {SET_UP}"
    return f"Set {variable} to a valid key where the editor starts, or {other_way}."


def _variable(endpoint: Endpoint) -> str:
    if endpoint.profile.api_key_env:
        return endpoint.profile.api_key_env
    if endpoint.is_cloud:
        return CLOUD_KEYS.get(endpoint.provider, ("",))[0]
    return VENDOR_KEYS[endpoint.provider] if endpoint.vendor else ""


def _uses_stored_key(endpoint: Endpoint) -> bool:
    return not (endpoint.profile.api_key_env or endpoint.is_cloud) and has_stored_key(endpoint.root)


def _is_from_vscode(variable: str) -> bool:
    return variable in os.environ.get(FROM_VSCODE, "").split()


async def _from_command(command: str | tuple[str, ...]) -> str:
    try:
        process = await (
            asyncio.create_subprocess_shell(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
            if isinstance(command, str)
            else asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
        )
    except OSError as error:
        raise GhostlineError(
            f"Cannot run `apiKeyCommand`: {error.strerror}. Correct that setting."
        ) from error
    try:
        output, _ = await asyncio.wait_for(process.communicate(), COMMAND_SECONDS)
    except TimeoutError:
        raise GhostlineError(
            f"`apiKeyCommand` took over {COMMAND_SECONDS} seconds. It cannot ask for input in a terminal."
        ) from None
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise GhostlineError(
            f"`apiKeyCommand` exited with {process.returncode}. Run it in a shell to see why."
        )
    return output.decode("utf-8-sig", "replace").strip().partition("\n")[0]
