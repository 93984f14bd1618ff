"""Azure, Bedrock and Vertex, through the SDKs' own clients. tests/conftest.py turns metadata look-ups off."""

import base64
import json
import struct
import sys
import zlib

import pytest

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.providers.routing import find_endpoint
from ghostline_lsp.settings import Settings
from tests.providers.service import Raw, error, says

KEY, TOKEN = "made-up-0123456789", "eyJ.made-up.token"
CLAUDE = "eu.anthropic.claude-sonnet-5-5"
VERTEX = {"provider": "vertex", "cloudProject": "kiln", "region": "us-east5", "apiKeyCommand": f"echo {KEY}"}
AT_VERTEX = "/projects/kiln/locations/us-east5"


def event_stream(raw):
    """Server-sent events, in the binary frames of AWS."""
    names = {b":message-type": b"event", b":event-type": b"chunk", b":content-type": b"application/json"}
    head = b"".join(bytes([len(n)]) + n + struct.pack(">BH", 7, len(v)) + v for n, v in names.items())
    frames = b""
    for line in raw.body.splitlines():
        if line.startswith(b"data: "):
            payload = json.dumps({"bytes": base64.b64encode(line[6:]).decode()}).encode()
            sizes = struct.pack(">II", 16 + len(head) + len(payload), len(head))
            frame = sizes + struct.pack(">I", zlib.crc32(sizes)) + head + payload
            frames += frame + struct.pack(">I", zlib.crc32(frame))
    return Raw(frames, headers={"content-type": "application/vnd.amazon.eventstream"})


@pytest.fixture
def aws(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDMADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")


@pytest.mark.parametrize(
    ("given", "api", "target"),
    [
        ("", None, "/openai/v1/responses?api-version=v1"),
        ("/openai/v1/", "chat", "/openai/v1/chat/completions?api-version=v1"),
        (
            "/?api-version=2031-01-01",
            "chat",
            "/openai/deployments/kiln/chat/completions?api-version=2031-01-01",
        ),
        (
            "/openai/deployments/a?api-version=2031",
            None,
            "/openai/deployments/a/chat/completions?api-version=2031",
        ),
    ],
)
async def test_azure_is_reached_at_each_form_of_address(given, api, target, service, connect, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "private")
    service.script(says("chat" if "chat" in target else "responses", "Hi"))
    reply = await connect(provider="azure", baseUrl=service.url + given, api=api, model="kiln").ask()
    assert (reply.text, service.targets, service.headers[0]["api-key"]) == ("Hi", [target], KEY)
    assert "private" not in str(service.headers)


async def test_an_entra_token_is_a_bearer(service, connect):
    service.script(says("responses", "Hi"))
    await connect(provider="azure", baseUrl=service.url, model="kiln", apiKeyCommand=f"echo {TOKEN}").ask()
    assert (service.headers[0]["authorization"], service.headers[0].get("api-key")) == (
        f"Bearer {TOKEN}",
        None,
    )


@pytest.mark.parametrize("key", [None, KEY])
async def test_claude_at_bedrock_is_signed_streamed_and_priced(key, aws, service, connect):
    service.script(event_stream(says("anthropic", "Hi")))
    command = key and f"echo {key}"
    reply = await connect(provider="bedrock", baseUrl=service.url, model=CLAUDE, apiKeyCommand=command).ask()
    assert (reply.text, reply.usage.cost) == ("Hi", 0)
    assert service.targets == [f"/model/{CLAUDE}/invoke-with-response-stream"]
    expected = f"Bearer {key}" if key else "AWS4-HMAC-SHA256 Credential=AKIDMADEUP/"
    assert service.headers[0]["authorization"].startswith(expected)
    [body] = service.bodies
    assert ("anthropic_version" in body, "cache_control" in body) == (True, False)
    assert body["system"][0]["cache_control"] == body["messages"][-1]["content"][-1]["cache_control"]
    assert not any(f'"{field}"' in json.dumps(service.bodies) for field in ("model", "eager_input_streaming"))


async def test_other_models_at_bedrock_speak_responses(aws, service, connect):
    service.script(says("responses", "Hi"))
    assert (await connect(provider="bedrock", baseUrl=service.url, model="openai.gpt-oss").ask()).text == "Hi"
    assert "/eu-west-1/bedrock" in service.headers[0]["authorization"]


@pytest.mark.parametrize(
    ("model", "wire", "target"),
    [
        ("claude-x", "anthropic", f"{AT_VERTEX}/publishers/anthropic/models/claude-x:streamRawPredict"),
        ("google/gemini-3", "chat", f"/v1{AT_VERTEX}/endpoints/openapi/chat/completions"),
        ("gpt-6-sol", "responses", "/responses"),
    ],
)
async def test_vertex_speaks_each_makers_format(model, wire, target, service, connect):
    service.script(says(wire, "Hi"))
    assert (await connect(**VERTEX, baseUrl=service.url, model=model).ask()).text == "Hi"
    assert (service.targets, service.headers[0]["authorization"]) == ([target], f"Bearer {KEY}")


@pytest.mark.parametrize("model", ["claude-x", "gpt-6-sol"])
async def test_broken_google_credentials_name_the_way_to_sign_in(
    model, service, connect, monkeypatch, tmp_path
):
    (file := tmp_path / "credentials.json").write_text("{}")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    with pytest.raises(RunStopped, match=r"no valid credentials.*gcloud auth"):
        await connect(**VERTEX | {"apiKeyCommand": None}, baseUrl=service.url, model=model).ask()


async def test_refused_aws_credentials_name_the_way_to_sign_in(aws, service, connect):
    service.script(error(403, "The security token included in the request is expired"))
    with pytest.raises(RunStopped, match=r"token.*expired.*aws sso login"):
        await connect(provider="bedrock", baseUrl=service.url, model=CLAUDE).ask()


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"provider": "azure", "baseUrl": None}, "address in `baseUrl`"),
        ({"provider": "azure", "apiKeyCommand": None}, "Set AZURE_OPENAI_API_KEY"),
        ({"provider": "azure", "model": None}, "Set `model`"),
        ({"provider": "bedrock"}, "Set `region` or AWS_REGION"),
        ({"provider": "bedrock", "region": "eu-west-1"}, r"pip install .*anthropic\[bedrock\]"),
        ({"provider": "vertex"}, "Set `cloudProject`"),
    ],
)
async def test_what_a_cloud_lacks_is_named(values, said, service, connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(RunStopped, match=said):
        await connect(
            **{"baseUrl": service.url, "model": "claude-x", "apiKeyCommand": "echo k"} | values
        ).ask()
    assert not service.targets


@pytest.mark.parametrize(
    ("values", "host"),
    [
        ({"provider": "bedrock", "region": "eu-west-1"}, "bedrock-runtime.eu-west-1.amazonaws.com"),
        ({"provider": "vertex", "region": "us-east5"}, "us-east5-aiplatform.googleapis.com"),
        ({"provider": "vertex"}, "aiplatform.googleapis.com"),
    ],
)
def test_a_region_gives_the_address(values, host):
    assert find_endpoint(Settings.model_validate(values), "claude-x").host == host
