"""Where a key comes from, and keeping it out of everything else."""

import asyncio
import os
from subprocess import DEVNULL, PIPE

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.settings import Settings

VENDOR_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "ollama": "OLLAMA_API_KEY"}
SECRET_VARIABLES = frozenset(
    {
        *VENDOR_KEYS.values(),
        *("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS"),
        *(f"{name}_API_KEY" for name in ("OPENROUTER", "GEMINI", "GROQ", "DEEPSEEK", "MISTRAL", "XAI")),
    }
)
HIDDEN_KEY = "[key]"
KEYRING_SERVICE = "ghostline"
COMMAND_SECONDS = 60
MIN_SECRET_CHARS = 8
"""Anything shorter is a placeholder, and hiding it would garble ordinary text."""

_secrets: set[str] = set()


def redact(text: str) -> str:
    """The text without any key that this process has seen."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN_KEY)
    return text


def remember_keys(settings: Settings) -> None:
    """Have `redact` hide the keys in the environment, whether or not they get used."""
    for name in _variables(settings):
        _remember(os.environ.get(name, ""))


def child_environment(settings: Settings) -> dict[str, str]:
    """This process's environment less every key, under whatever name."""
    remember_keys(settings)
    names = _variables(settings)
    return {name: value for name, value in os.environ.items() if name not in names and redact(value) == value}


def custom_header_names(variable: str) -> list[str]:
    """The headers that an SDK would take from this variable and send to any address."""
    return [
        line.partition(":")[0].strip() for line in os.environ.get(variable, "").split("\n") if ":" in line
    ]


async def load_key(endpoint: Endpoint) -> str | None:
    """None for a server that may need no key."""
    profile = endpoint.profile
    if profile.api_key_command:
        key = await _from_command(profile.api_key_command)
    elif profile.api_key_keyring:
        key = await asyncio.to_thread(_from_keyring, profile.api_key_keyring)
    elif profile.api_key_env:
        key = os.environ.get(profile.api_key_env, "")
    else:
        key = os.environ.get(VENDOR_KEYS[endpoint.provider], "") if endpoint.vendor else ""
        if not key and (profile.base_url or endpoint.provider == "ollama"):
            return None
    key = _remember(key)
    if not key:
        raise GhostlineError(f"There is no API key for {endpoint.provider}. {key_advice(endpoint)}")
    if not (key.isascii() and key.isprintable()):
        raise GhostlineError(f"The API key holds characters that no key has. {key_advice(endpoint)}")
    return key


def key_advice(endpoint: Endpoint) -> str:
    profile = endpoint.profile
    if profile.api_key_command:
        return "Check what `apiKeyCommand` prints."
    if profile.api_key_keyring:
        return f"Store a valid key with `keyring set {KEYRING_SERVICE} {profile.api_key_keyring}`."
    if profile.api_key_env:
        # The name is not repeated here: people paste the key itself into that setting.
        variable = "the variable that `apiKeyEnv` names"
    elif endpoint.vendor:
        variable = VENDOR_KEYS[endpoint.provider]
    else:
        return "Name this server's key with `apiKeyEnv`, `apiKeyCommand` or `apiKeyKeyring`."
    return f"Set {variable} to a valid key where the editor starts, or use `apiKeyCommand`."


def _variables(settings: Settings) -> frozenset[str]:
    profiles = (settings, *settings.profiles.values())
    return SECRET_VARIABLES | {profile.api_key_env for profile in profiles if profile.api_key_env}


def _remember(key: str) -> str:
    if len(key := key.strip()) >= MIN_SECRET_CHARS:
        _secrets.add(key)
    return key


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


def _from_keyring(entry: str) -> str:
    try:
        import keyring.errors
    except ImportError:
        raise GhostlineError("`apiKeyKeyring` needs an extra. Install Ghostline with [keyring].") from None
    try:
        return keyring.get_password(KEYRING_SERVICE, entry) or ""
    except keyring.errors.KeyringError as error:
        raise GhostlineError(
            "The keyring is locked or missing. Unlock it, or use `apiKeyCommand`."
        ) from error
