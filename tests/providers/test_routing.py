import pytest
from pydantic import ValidationError

from ghostline_lsp.providers.routing import chosen, find_endpoint
from ghostline_lsp.settings import Settings

GATEWAY = {"baseUrl": "http://127.0.0.1:9/v1", "model": "anthropic/claude", "apiKeyEnv": "GATE"}
PROFILES = {"local": {"provider": "ollama", "model": "qwen"}, "deep": {"reasoningEffort": "high"}}


def resolve(values, reference=None):
    settings = Settings.model_validate(values)
    return find_endpoint(settings, reference or chosen(settings))


@pytest.mark.parametrize(
    ("values", "reference", "expected"),
    [
        ({}, None, ("ollama", None, None)),
        ({"provider": "openai"}, None, ("responses", None, None)),
        ({"provider": "openai", "api": "chat"}, None, ("chat", None, None)),
        ({"model": "claude-x"}, None, ("anthropic", "claude-x", None)),
        ({"model": "gpt-oss:20b"}, None, ("ollama", "gpt-oss:20b", None)),
        ({"model": "ollama:qwen3:4b"}, None, ("ollama", "qwen3:4b", None)),
        (GATEWAY, None, ("chat", "anthropic/claude", "GATE")),
        (GATEWAY, "x/y:free", ("chat", "x/y:free", "GATE")),
        (GATEWAY, "openai:other", ("chat", "other", "GATE")),
        (GATEWAY, "anthropic:claude-x", ("anthropic", "claude-x", None)),
        ({**GATEWAY, "profiles": PROFILES}, "local", ("ollama", "qwen", None)),
        ({**GATEWAY, "profiles": PROFILES}, "deep", ("chat", "anthropic/claude", "GATE")),
        ({"model": "local", "profiles": PROFILES}, None, ("ollama", "qwen", None)),
        ({"model": "claude-x", "apiKeyEnv": "MINE"}, "claude-y", ("anthropic", "claude-y", "MINE")),
        ({"model": "claude-x", "apiKeyEnv": "MINE"}, "gpt-5", ("responses", "gpt-5", None)),
    ],
)
async def test_a_name_leads_to_its_wire_model_and_key(values, reference, expected, service):
    endpoint = resolve(values, reference)
    assert (endpoint.wire, endpoint.profile.model, endpoint.profile.api_key_env) == expected


async def test_keys_decide_when_nothing_is_set(service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "one")
    assert resolve({}).provider == "openai"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "two")
    assert resolve({}).provider == "anthropic"


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        (":80", "http://127.0.0.1:80"),
        ("https://box/", "https://box"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert resolve({"provider": "ollama"}).url == url


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://box", "http://", "http://box:port"])
def test_a_base_url_must_be_an_address(url):
    with pytest.raises(ValidationError):
        Settings.model_validate({"baseUrl": url})
