"""What differs between services. To teach Ghostline about another, add a row.

A row only spares a refused request: what no row says is learnt from the refusal, in quirks.py.
"""

import re
from dataclasses import dataclass
from typing import Literal

from ghostline_lsp.settings.models import ProviderName

Wire = Literal["anthropic", "responses", "chat", "ollama"]
Quirk = Literal[
    "no_temperature",
    "no_effort",
    "no_thinking",
    "no_usage_option",
    "no_prompt_cache",
    "no_replay",  # It refuses its own reasoning when that is sent back.
    "no_eager_tools",  # It cannot be asked to stream a call's arguments as they are written.
    "cache_on_request",  # Over Chat, it caches only when `cache_control` is sent.
    "cache_on_blocks",  # A cloud that takes `cache_control` on blocks, and not for the whole request.
    "completion_tokens",  # It wants `max_completion_tokens` for `max_tokens`.
    "alternating_roles",
    "short_ids",  # A call's id must be nine letters or digits.
    "plain_parameters",  # A parameter's name may hold only letters, digits and `_.-`.
    "reasoning_required",  # Every earlier reply needs a `reasoning_content`.
    "signature_required",  # Every earlier call needs a thought signature.
]


@dataclass(frozen=True)
class Service:
    """A row applies where its `provider`, its `host` or its `model` fits. Several may apply at once."""

    name: str
    provider: ProviderName | None = None
    host: str = ""
    """A pattern for the end of the host's name."""
    model: str = ""
    """A pattern for any part of the model's name."""

    quirks: tuple[Quirk, ...] = ()
    max_chat_tools: int | None = None
    """How many tools a request over Chat Completions may have."""
    hosted_only: bool = False
    """The model cannot be downloaded, so a local server that offers it is a gateway, and it has a price."""
    priced_as: str = ""
    """The model whose price stands in while the price table lacks this one."""

    url: str = ""
    key_variable: str = ""
    """Where its users keep the key of a service that speaks OpenAI's format. The set-up offers these."""

    # For a value of `provider`:
    url_variable: str = ""
    names: str = ""
    """A pattern for the start of a model's name that implies this provider."""
    default_model: str = ""
    region_variables: tuple[str, ...] = ()
    sign_in: str = ""
    """For a cloud: how to get the credentials that its SDK finds by itself."""
    package: str = ""
    """What those credentials need. The extra with the provider's name installs it."""


SERVICES = (
    Service(
        "Anthropic",
        "anthropic",
        quirks=("plain_parameters",),
        url="https://api.anthropic.com",
        url_variable="ANTHROPIC_BASE_URL",
        names="claude-",
        default_model="claude-sonnet-5-6",
    ),
    Service(
        "OpenAI",
        "openai",
        quirks=("completion_tokens",),
        max_chat_tools=128,
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        names=r"gpt-\d|o\d|ft:",
        default_model="gpt-6.2-sol",
    ),
    Service("Ollama", "ollama", url="127.0.0.1", url_variable="OLLAMA_HOST", names=".+:"),
    Service(
        "Azure OpenAI",
        "azure",
        host=r"(openai|cognitiveservices)\.azure\.com",
        quirks=("completion_tokens",),
        max_chat_tools=128,
        url_variable="AZURE_OPENAI_ENDPOINT",
    ),
    Service(
        "Amazon Bedrock",
        "bedrock",
        quirks=("no_eager_tools", "cache_on_blocks"),
        url="https://bedrock-runtime.{region}.amazonaws.com",
        url_variable="ANTHROPIC_BEDROCK_BASE_URL",
        region_variables=("AWS_REGION", "AWS_DEFAULT_REGION"),
        sign_in="Sign in with `aws sso login`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK",
        package="boto3",
    ),
    Service(
        "Google Vertex",
        "vertex",
        quirks=("cache_on_blocks",),
        url="https://{region}-aiplatform.googleapis.com",
        url_variable="ANTHROPIC_VERTEX_BASE_URL",
        region_variables=("CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"),
        sign_in="Sign in with `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS",
        package="google.auth",
    ),
    Service("OpenRouter", url="https://openrouter.ai/api/v1", key_variable="OPENROUTER_API_KEY"),
    Service(
        "DeepSeek",
        host=r"api\.deepseek\.com",
        max_chat_tools=128,
        url="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
    ),
    Service(
        "Gemini",
        host=r"generativelanguage\.googleapis\.com",
        quirks=("signature_required",),
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
    ),
    Service(
        "Groq",
        host=r"api\.groq\.com",
        max_chat_tools=128,
        url="https://api.groq.com/openai/v1",
        key_variable="GROQ_API_KEY",
    ),
    Service(
        "Mistral",
        host=r"\.mistral\.ai",
        quirks=("short_ids", "alternating_roles"),
        url="https://api.mistral.ai/v1",
        key_variable="MISTRAL_API_KEY",
    ),
    Service("Claude, anywhere", model="claude", quirks=("plain_parameters",)),
    Service("Claude, at a gateway", model="anthropic/", quirks=("cache_on_request",)),
    Service("Closed models", model=r"(^|[/.])(claude|gpt-\d|chatgpt|o\d|gemini|grok)", hosted_only=True),
    Service("Claude Sonnet 5.6", model="claude-sonnet-5[-.]6", priced_as="claude-sonnet-5-5"),
    Service("Claude Opus 5.6", model="claude-opus-5[-.]6", priced_as="claude-opus-5-5"),
)

BY_PROVIDER = {service.provider: service for service in SERVICES if service.provider}


def rows_for(provider: ProviderName | None, host: str, model: str) -> list[Service]:
    """`provider` is None for a server that only speaks a provider's format."""
    return [
        row
        for row in SERVICES
        if (provider and row.provider == provider)
        or (row.host and re.search(f"({row.host})$", host))
        or (row.model and re.search(row.model, model))
    ]
