"""From the settings to the service and the model that they mean."""

import os
import re
from typing import get_args
from urllib.parse import urlsplit

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Role
from ghostline_lsp.permissions.redaction import VENDOR_KEYS
from ghostline_lsp.providers.base import Endpoint, Wire
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import Profile, ProviderName, Tuning

OLLAMA_PORT = 11434
PROVIDERS: tuple[ProviderName, ...] = get_args(ProviderName)

_VENDOR_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_MODEL_NAMES: dict[ProviderName, str] = {"anthropic": "claude-", "openai": r"gpt-\d|o\d|ft:", "ollama": ".+:"}


def chosen(settings: Settings, role: Role = "main") -> str | None:
    """What the settings call the role's model."""
    names = (settings.roles[each].model for each in (role, "main") if each in settings.roles)
    return next(filter(None, names), settings.model)


def find_endpoint(settings: Settings, reference: str | None) -> Endpoint:
    """`reference` is a profile's name, `PROVIDER:NAME`, or a name at the top level's service."""
    provider, profile = _resolve(settings, reference)
    usual = _usual_url(provider)
    url = profile.base_url or usual
    wire: Wire = (
        provider if provider != "openai" else profile.api or ("chat" if profile.base_url else "responses")
    )
    vendor = urlsplit(url)[:2] == urlsplit(_VENDOR_URLS.get(provider, usual))[:2] or not profile.base_url
    return Endpoint(profile, provider, wire, url, vendor, settings.stream_timeout)


def has_vendor_key(provider: ProviderName) -> bool:
    return bool(os.environ.get(VENDOR_KEYS[provider], "").strip())


def _resolve(settings: Settings, reference: str | None) -> tuple[ProviderName, Profile]:
    values = {name: getattr(settings, name) for name in Tuning.model_fields}
    named = settings.profiles.get(reference or "")
    if named and (named.provider or named.base_url):
        provider, model = _provider(named, named.model), named.model
    else:
        model = (
            (named.model or (None if settings.model in settings.profiles else settings.model))
            if named
            else reference
        )
        provider = _prefix(model) or _provider(settings, model)
        # The top level's address and key belong to one provider, and go to no other.
        if provider == _provider(settings, settings.model):
            values = {name: getattr(settings, name) for name in Profile.model_fields}
    values |= {name: value for name, value in named or () if value is not None}
    values["model"] = (model.partition(":")[2] if model and _prefix(model) else model) or None
    return provider, Profile.model_construct(**values)


def _prefix(model: str | None) -> ProviderName | None:
    return next((name for name in PROVIDERS if model and model.startswith(f"{name}:")), None)


def _provider(profile: Profile, model: str | None) -> ProviderName:
    if named := profile.provider or _prefix(model):
        return named
    if profile.base_url:
        parts = urlsplit(profile.base_url)
        if parts.hostname == "api.anthropic.com":
            return "anthropic"
        return "ollama" if parts.port == OLLAMA_PORT and not parts.path else "openai"
    for provider, pattern in _MODEL_NAMES.items():
        if re.match(pattern, model or ""):
            return provider
    if profile.api_key_env or profile.api_key_command or profile.api_key_keyring:
        raise GhostlineError("The settings name a key, but not whose it is. Set `provider` or `baseUrl`.")
    return next(filter(has_vendor_key, PROVIDERS), "ollama")


def _usual_url(provider: ProviderName) -> str:
    """The address that the provider's own tools would use."""
    if provider != "ollama":
        return os.environ.get(f"{provider.upper()}_BASE_URL", "").rstrip("/") or _VENDOR_URLS[provider]
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    host = f"127.0.0.1{host}" if host.startswith(":") else host
    if "://" in host:
        return host
    return f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:{OLLAMA_PORT}"
