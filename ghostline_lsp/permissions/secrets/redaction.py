"""Keeps the keys of model services out of results, logs and child processes."""

import os
import re

from ghostline_lsp.settings import Settings

VENDOR_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "ollama": "OLLAMA_API_KEY"}
CLOUD_KEYS = {
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK",),
}
VARIABLE = re.compile(r"\$\{(\w+)\}")
"""As it is written in the `headers` setting."""
SECRET_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)
SECRET_VARIABLES = frozenset(
    {
        *VENDOR_KEYS.values(),
        *("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS"),
        *(f"{name}_API_KEY" for name in ("OPENROUTER", "GEMINI", "GROQ", "DEEPSEEK", "MISTRAL", "XAI")),
    }
)
HIDDEN_KEY = "[key]"
MIN_SECRET_CHARS = 8
"""Anything shorter is a placeholder, and hiding it would garble ordinary text."""
PLACEHOLDER_WORDS = frozenset(
    {
        "lm",
        "studio",
        "lmstudio",
        "ollama",
        "llama",
        "cpp",
        "llamacpp",
        "vllm",
        "localai",
        "local",
        "localhost",
    }
    | {"no", "not", "none", "needed", "required", "used", "unused", "ignored", "empty", "dummy", "fake"}
    | {"placeholder", "anything", "any", "whatever", "changeme", "example", "your", "here", "string", "value"}
    | {"sk", "api", "key", "apikey", "token", "openai", "abc123", "123", "1234", "12345678", "1234567890"}
)
"""What people put together where a local server wants a key and checks none, as in `sk-no-key-required`."""

_secrets: set[str] = set()


def redact(text: str) -> str:
    """The text without any key that this process has seen."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN_KEY)
    return text


def remember_keys(settings: Settings) -> None:
    """Have `redact` hide the keys in the environment, whether or not they get used."""
    for name in _variables(settings):
        remember_key(os.environ.get(name, ""))
    for value in _secret_headers(settings):
        if not VARIABLE.search(value):
            remember_key(value.rpartition(" ")[2])  # Without a scheme such as `Bearer`.


def child_environment(settings: Settings) -> dict[str, str]:
    """This process's environment less every key, under whatever name."""
    remember_keys(settings)
    names = _variables(settings)
    return {name: value for name, value in os.environ.items() if name not in names and redact(value) == value}


def _variables(settings: Settings) -> frozenset[str]:
    profiles = (settings, *settings.profiles.values())
    return SECRET_VARIABLES.union(
        (profile.api_key_env for profile in profiles if profile.api_key_env),
        # Only where a model uses them: otherwise they are the keys of the user's own program.
        *(CLOUD_KEYS.get(profile.provider or "", ()) for profile in profiles),
        *map(VARIABLE.findall, _secret_headers(settings)),
    )


def _secret_headers(settings: Settings) -> list[str]:
    tables = (profile.headers or {} for profile in (settings, *settings.profiles.values()))
    return [value for table in tables for name, value in table.items() if SECRET_HEADER.search(name)]


def remember_key(key: str) -> str:
    if len(key := key.strip()) >= MIN_SECRET_CHARS and not _is_placeholder(key):
        _secrets.add(key)
    return key


def _is_placeholder(key: str) -> bool:
    words = re.findall(r"[^-_. <>]+", key.lower())
    return all(word in PLACEHOLDER_WORDS or len(set(word)) == 1 for word in words)
