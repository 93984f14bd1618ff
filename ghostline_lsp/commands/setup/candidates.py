"""The services that the set-up offers, and what this machine already has for each."""

import asyncio
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.providers.base import Endpoint
from ghostline_lsp.providers.catalog import models_if_any
from ghostline_lsp.providers.keys import key_source
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.providers.services import SERVICES, Service
from ghostline_lsp.settings import Settings
from ghostline_lsp.settings.models import Profile, ProviderName

LOCAL_SERVERS_VARIABLE = "GHOSTLINE_LOCAL_SERVERS"
LOCAL_SERVERS = {
    "http://localhost:1234/v1": "LM Studio",
    "http://localhost:8080/v1": "llama.cpp",
    "http://localhost:8000/v1": "vLLM",
}
"""By their usual addresses. Ollama is asked in its own way."""
KEY_FIELDS = ("api_key_env", "api_key_command", "api_key_keyring")
CONNECTION_FIELDS = {*KEY_FIELDS, "api", "headers", "extra_body"}


@dataclass(frozen=True)
class Candidate:
    name: str
    profile: Profile
    """It has no model yet."""
    needs_key: bool = False
    found: str = ""
    """What makes it ready to use, such as a key that is set."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.found})" if self.found else self.name


async def find_candidates(settings: Settings) -> list[Candidate]:
    """Those that are ready come first. Only local servers are contacted."""
    listed = os.environ.get(LOCAL_SERVERS_VARIABLE)
    addresses = LOCAL_SERVERS if listed is None else listed.replace(",", " ").split()
    hosted = [await asyncio.to_thread(_hosted, row, settings) for row in SERVICES if _takes_only_a_key(row)]
    ollama, *others = await asyncio.gather(
        _local("Ollama", _profile(settings, "ollama")),
        *(_local(LOCAL_SERVERS.get(url, "Local server"), at_address(settings, url)) for url in addresses),
    )
    candidates = [*hosted[:2], ollama, *hosted[2:], *(each for each in others if each.found)]
    return sorted(candidates, key=lambda candidate: not candidate.found)


def at_address(settings: Settings, address: str) -> Profile:
    """For a server of the user's own. Raises `ValueError` if it is no address."""
    given = Profile.model_validate({"baseUrl": address})
    provider = endpoint_of(given).provider
    if provider == "openai" and not urlsplit(address).path.strip("/") and not urlsplit(address).query:
        return _profile(settings, provider, f"{given.base_url}/v1")
    return _profile(settings, provider, given.base_url)


def endpoint_of(profile: Profile) -> Endpoint:
    return find_endpoint(Settings(profiles={"new": profile}), "new")


def _takes_only_a_key(service: Service) -> bool:
    return bool(service.default_model or service.key_variable)


def _hosted(service: Service, settings: Settings) -> Candidate:
    profile = _profile(settings, service.provider or "openai", None if service.provider else service.url)
    if not key_source(endpoint_of(profile)) and os.environ.get(service.key_variable, "").strip():
        profile = profile.model_copy(update={"api_key_env": service.key_variable})
    source = key_source(endpoint_of(profile))
    return Candidate(service.name, profile, needs_key=True, found=f"key from {source}" if source else "")


async def _local(name: str, profile: Profile) -> Candidate:
    endpoint = endpoint_of(profile)
    running = await models_if_any(endpoint)
    return Candidate(name, profile, found=f"running at {endpoint.host}" if running else "")


def _profile(settings: Settings, provider: ProviderName, url: str | None = None) -> Profile:
    """With the key and the headers that the settings already have for this service."""
    values = {"provider": provider, "base_url": url}
    for reference in (*settings.profiles, None):
        try:
            known = find_endpoint(settings, reference)
        except GhostlineError:
            continue
        if (known.provider, known.profile.base_url) == (provider, url):
            values |= {name: getattr(known.profile, name) for name in CONNECTION_FIELDS}
            break
    return Profile().model_copy(update=values)
