"""The client of Anthropic's SDK for an endpoint: its own, or that for Bedrock or Vertex."""

from typing import Any

import anthropic
import httpx2

from ghostline_lsp.providers.base import CONNECT_SECONDS, NO_KEY, Endpoint
from ghostline_lsp.providers.keys import cloud_project, custom_header_names, headers_for, request_hooks
from ghostline_lsp.providers.network import client_options

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex


def make_client(endpoint: Endpoint, key: str | None) -> Client:
    is_own = endpoint.vendor and not endpoint.is_cloud
    private = [] if is_own else custom_header_names("ANTHROPIC_CUSTOM_HEADERS")
    common: dict[str, Any] = {
        "default_headers": {**dict.fromkeys(private, anthropic.omit), **headers_for(endpoint)},
        "default_query": endpoint.query,
        "http_client": anthropic.DefaultAsyncHttpxClient(
            event_hooks=request_hooks(endpoint), **client_options(httpx2, endpoint.url)
        ),
        "max_retries": 0,
        "open_telemetry": False,
        "timeout": anthropic.Timeout(endpoint.timeout, connect=CONNECT_SECONDS),
    }
    url = None if endpoint.vendor else endpoint.root  # The SDK knows each region's address.
    match endpoint.provider:
        case "bedrock":
            return anthropic.AsyncAnthropicBedrock(
                api_key=key, aws_region=endpoint.region, base_url=url, **common
            )
        case "vertex":
            return anthropic.AsyncAnthropicVertex(
                access_token=key,
                region=endpoint.region,
                project_id=cloud_project(endpoint),
                base_url=url,
                **common,
            )
        case _:
            return anthropic.AsyncAnthropic(
                api_key=key or NO_KEY, base_url=endpoint.root.removesuffix("/v1"), **common
            )
