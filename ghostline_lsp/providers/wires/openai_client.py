"""The client of OpenAI's SDK for an endpoint: its own, or that for Azure, Bedrock or Vertex."""

from typing import Any
from urllib.parse import quote, urlsplit

import httpx2
import openai

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.providers.base import CONNECT_SECONDS, NO_KEY, Endpoint
from ghostline_lsp.providers.keys import cloud_project, custom_header_names, headers_for, request_hooks
from ghostline_lsp.providers.network import client_options


def make_client(endpoint: Endpoint, key: str | None) -> openai.AsyncOpenAI:
    is_own = endpoint.vendor and not endpoint.is_cloud
    private = ["OpenAI-Organization", "OpenAI-Project", *custom_header_names("OPENAI_CUSTOM_HEADERS")]
    common: dict[str, Any] = {
        "default_headers": {**dict.fromkeys([] if is_own else private, openai.omit), **headers_for(endpoint)},
        "default_query": endpoint.query,
        "http_client": openai.DefaultAsyncHttpxClient(
            event_hooks=request_hooks(endpoint), **client_options(httpx2, endpoint.url)
        ),
        "max_retries": 0,
        "timeout": openai.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
    }
    try:
        match endpoint.provider:
            case "azure":
                return _azure(endpoint, key or NO_KEY, common)
            case "bedrock":
                return _bedrock(endpoint, key, common)
            case "vertex":
                return _vertex(endpoint, key, common)
            case _:
                return openai.AsyncOpenAI(api_key=key or NO_KEY, base_url=endpoint.root, **common)
    except openai.OpenAIError as error:
        raise GhostlineError(f"The settings for {endpoint.service.name} are wrong. {error}") from None


def _azure(endpoint: Endpoint, key: str, common: dict[str, Any]) -> openai.AsyncOpenAI:
    url, version = endpoint.root, endpoint.query.get("api-version", "v1")
    if urlsplit(url).path in ("", "/openai"):
        url = f"{url.removesuffix('/openai')}/openai"
        if version in ("v1", "preview"):
            url += "/v1"
        elif endpoint.wire == "chat":
            url += f"/deployments/{quote(endpoint.profile.model or '', safe='')}"
    is_token = key.startswith("eyJ")  # Entra's tokens are JWTs, and go in another header than keys.
    credential: dict[str, Any] = {"azure_ad_token" if is_token else "api_key": key}
    return openai.AsyncAzureOpenAI(base_url=url, api_version=version, **credential, **common)


def _bedrock(endpoint: Endpoint, key: str | None, common: dict[str, Any]) -> openai.AsyncOpenAI:
    from openai.providers import bedrock

    url = None if endpoint.vendor else endpoint.root
    return openai.AsyncOpenAI(provider=bedrock(region=endpoint.region, base_url=url, api_key=key), **common)


def _vertex(endpoint: Endpoint, key: str | None, common: dict[str, Any]) -> openai.AsyncOpenAI:
    from openai.providers import vertex

    project, url = cloud_project(endpoint), None if endpoint.vendor else endpoint.root
    if endpoint.wire == "chat" and not urlsplit(endpoint.root).path:
        url = f"{endpoint.root}/v1/projects/{project}/locations/{endpoint.region}/endpoints/openapi"
    token = (lambda: key) if key else None
    provider = vertex(project=project, location=endpoint.region, base_url=url, token_provider=token)
    return openai.AsyncOpenAI(provider=provider, **common)
