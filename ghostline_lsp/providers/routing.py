"""From the settings to the service and the model that they mean."""

import os
import re
from urllib.parse import urlsplit

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.messages import Role
from ghostline_lsp.permissions.secrets.redaction import VENDOR_KEYS
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.services import BY_PROVIDER, Wire
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import CLOUDS, Profile, ProviderName, Tuning

OLLAMA_PORT = 11434
PROVIDERS: tuple[ProviderName, ...] = tuple(name for name in BY_PROVIDER if name not in CLOUDS)
"""Those that are found with no settings, and can stand before a model's name."""


def chosen(settings: Settings, role: Role = "main") -> str | None:
    """What the settings call the role's model."""
    names = (settings.roles[each].model for each in (role, "main") if each in settings.roles)
    return next(filter(None, names), settings.model)


def find_endpoint(settings: Settings, reference: str | None) -> Endpoint:
    """`reference` is a profile's name, `PROVIDER:NAME`, or a name at the top level's service."""
    provider, profile = _resolve(settings, reference)
    if provider in CLOUDS:
        return _at_a_cloud(provider, profile, settings.stream_timeout)
    usual = _usual_url(provider)
    url = profile.base_url or usual
    wire: Wire = profile.api or ("chat" if profile.base_url else "responses")
    if provider == "anthropic" or provider == "ollama":
        wire = provider
    own = usual if provider == "ollama" else BY_PROVIDER[provider].url
    vendor = urlsplit(url)[:2] == urlsplit(own)[:2] or not profile.base_url
    return Endpoint(profile, provider, wire, url, vendor, settings.stream_timeout)


def has_vendor_key(provider: ProviderName) -> bool:
    return bool(os.environ.get(VENDOR_KEYS[provider], "").strip())


def _at_a_cloud(provider: ProviderName, profile: Profile, timeout: float) -> Endpoint:
    """A cloud offers several makers' models, each in its maker's format."""
    service, model = BY_PROVIDER[provider], profile.model or ""
    region = profile.region or next(filter(None, map(os.environ.get, service.region_variables)), "")
    region = region or ("global" if provider == "vertex" else "")
    given = profile.base_url or os.environ.get(service.url_variable, "").rstrip("/")
    url = given or service.url.format(region=region).replace("//global-", "//")
    wire: Wire = "responses"
    if provider != "azure" and re.search("claude|anthropic|^arn:", model):
        wire = "anthropic"
    elif "/deployments/" in url or (provider == "vertex" and "/" in model):
        wire = "chat"
    return Endpoint(profile, provider, profile.api or wire, url, not given, timeout, region)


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
            if model != settings.model:
                values["price"] = None  # It is the price of one model.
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
    for provider in PROVIDERS:
        if re.match(BY_PROVIDER[provider].names, model or ""):
            return provider
    if profile.api_key_env or profile.api_key_command or profile.api_key_keyring:
        raise GhostlineError("The settings name a key, but not whose it is. Set `provider` or `baseUrl`.")
    return next(filter(has_vendor_key, PROVIDERS), "ollama")


def _usual_url(provider: ProviderName) -> str:
    """The address that the provider's own tools would use."""
    service = BY_PROVIDER[provider]
    host = os.environ.get(service.url_variable, "").strip().rstrip("/") or service.url
    if provider != "ollama":
        return host
    host = f"127.0.0.1{host}" if host.startswith(":") else host
    if "://" in host:
        return host
    return f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:{OLLAMA_PORT}"
