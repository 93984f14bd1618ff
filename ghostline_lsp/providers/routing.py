"""From the settings to the service and the model that they mean."""

import os
import re
from typing import get_args
from urllib.parse import urlsplit

from ghostline_lsp.messages import Role
from ghostline_lsp.providers.base import Endpoint, Wire
from ghostline_lsp.providers.keys import VENDOR_KEYS
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import Profile, ProviderName, Tuning

OLLAMA_PORT = 11434
PROVIDERS: tuple[ProviderName, ...] = get_args(ProviderName)

_VENDOR_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}


def chosen(settings: Settings, role: Role = "main") -> str | None:
    """What the settings call the role's model."""
    names = (settings.roles[each].model for each in (role, "main") if each in settings.roles)
    return next(filter(None, names), settings.model)


def find_endpoint(settings: Settings, reference: str | None) -> Endpoint:
    """`reference` is a profile's name, `PROVIDER:NAME`, or a name at the top level's service."""
    profile = _profile(settings, reference)
    provider = profile.provider or _detect(profile)
    usual = _usual_url(provider)
    url = profile.base_url or usual
    wire: Wire = (
        provider if provider != "openai" else profile.api or ("chat" if profile.base_url else "responses")
    )
    vendor = urlsplit(url)[:2] == urlsplit(_VENDOR_URLS.get(provider, usual))[:2] or not profile.base_url
    return Endpoint(profile, provider, wire, url, vendor, settings.stream_timeout)


def has_vendor_key(provider: ProviderName) -> bool:
    return bool(os.environ.get(VENDOR_KEYS[provider], "").strip())


def _profile(settings: Settings, reference: str | None) -> Profile:
    top = {name: getattr(settings, name) for name in Profile.model_fields}
    tuning = {name: top[name] for name in Tuning.model_fields}
    own = {}
    if named := settings.profiles.get(reference or ""):
        own = {name: value for name, value in named if value is not None}
        reference = named.model or (None if settings.model in settings.profiles else settings.model)
        if named.base_url or named.provider:
            return Profile.model_construct(**{**tuning, **own})
    prefix, colon, rest = (reference or "").partition(":")
    if colon and prefix in PROVIDERS:
        reference = rest or None
        if prefix != (settings.provider or _detect(settings)):
            top = tuning
        top["provider"] = prefix
    return Profile.model_construct(**{**top, **own, "model": reference})


def _detect(profile: Profile) -> ProviderName:
    model = profile.model or ""
    if profile.base_url:
        parts = urlsplit(profile.base_url)
        if parts.hostname == "api.anthropic.com":
            return "anthropic"
        return "ollama" if parts.port == OLLAMA_PORT and not parts.path else "openai"
    if ":" in model and not model.startswith("ft:"):
        return "ollama"
    if model.startswith("claude-"):
        return "anthropic"
    if re.match(r"gpt-\d|o\d|ft:", model):
        return "openai"
    return next(filter(has_vendor_key, PROVIDERS), "ollama")


def _usual_url(provider: ProviderName) -> str:
    """The address that the provider's own tools would use."""
    if provider != "ollama":
        return os.environ.get(f"{provider.upper()}_BASE_URL", "").rstrip("/") or _VENDOR_URLS[provider]
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" in host:
        return host
    return f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:{OLLAMA_PORT}"
