import sys

import keyring
import pytest
from keyring.backend import KeyringBackend

from ghostline_lsp.errors import GhostlineError, RunStopped
from ghostline_lsp.permissions.secrets.redaction import VENDOR_KEYS, child_environment, redact
from tests.providers.service import WIRES, error, says

KEY = "sk-test-0123456789"


class Ring(KeyringBackend):
    priority = 0

    def get_password(self, service, username):
        return KEY if (service, username) == ("ghostline", "work") else None

    def set_password(self, service, username, password):
        raise NotImplementedError


@pytest.mark.parametrize(
    "source",
    [
        {"apiKeyEnv": "MY_KEY"},
        {"apiKeyCommand": f"echo {KEY}"},
        {"apiKeyCommand": [sys.executable, "-c", f"print('{KEY}\\nlogin: me')"]},
        {"apiKeyKeyring": "work"},
    ],
)
async def test_a_named_key_is_sent(source, service, connect, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    monkeypatch.setattr(keyring.core, "_keyring_backend", Ring())
    service.script(says("chat", "Hi"))
    await connect("chat", **source).ask()
    assert service.headers[-1]["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("values", "remedy"),
    [
        ({"provider": "anthropic"}, "Set ANTHROPIC_API_KEY"),
        ({"provider": "openai", "apiKeyEnv": "UNSET_KEY"}, "apiKeyEnv"),
        ({"provider": "openai", "apiKeyCommand": "exit 3"}, "exited with 3"),
        ({"provider": "openai", "apiKeyCommand": ["no-such-program"]}, "Cannot run"),
        ({"provider": "openai", "apiKeyCommand": "echo clé"}, "characters"),
        ({"apiKeyCommand": "echo whose"}, "Set `provider`"),
    ],
)
async def test_a_missing_key_names_its_remedy(values, remedy, service, connect):
    with pytest.raises(GhostlineError, match=remedy):
        await connect(**values).ask()
    assert not service.headers


@pytest.mark.parametrize("wire", WIRES)
async def test_a_vendors_secrets_go_to_no_other_address(wire, services, service, connect, monkeypatch):
    for name in (*VENDOR_KEYS.values(), "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"X-Secret: {KEY}")
    other = await services()
    other.script(says(wire, "Hi"), says(wire, "Hi"))
    await connect(wire, baseUrl=other.url).ask()
    assert KEY not in str(other.headers)

    await connect(wire, baseUrl=other.url, apiKeyEnv=VENDOR_KEYS[WIRES[wire]["provider"]]).ask()
    service.script(says(wire, "Hi"))
    await connect(**{**WIRES[wire], "api": "chat" if wire == "chat" else None}, model="tiny").ask()
    assert other.headers[-1]["authorization"] == service.headers[-1]["authorization"] == f"Bearer {KEY}"


async def test_a_key_that_a_service_echoes_is_hidden(service, connect):
    service.script(error(401, "Incorrect API key: sk-echoed-0123456789"))
    with pytest.raises(RunStopped) as failure:
        await connect("chat", apiKeyCommand="echo sk-echoed-0123456789").ask()
    assert "Incorrect API key: [key]" in str(failure.value)


async def test_a_replaced_key_is_picked_up_by_the_next_ask(service, connect, tmp_path):
    file = tmp_path / "key"
    file.write_text("old")
    service.script(error(401, "Expired"), says("chat", "Hi"))
    asker = connect("chat", apiKeyCommand=["cat", str(file)])
    with pytest.raises(RunStopped):
        await asker.ask()
    file.write_text("new")
    await asker.ask()
    assert service.headers[-1]["authorization"] == "Bearer new"


async def test_a_child_gets_no_key_under_any_name(connect, monkeypatch):
    values = {"OPENAI_API_KEY": KEY, "COPY": f"Bearer {KEY}", "MINE": "short", "OLLAMA_API_KEY": "ollama"}
    for name, value in (values | {"PLAIN": "ollama"}).items():
        monkeypatch.setenv(name, value)
    environment = child_environment(connect(profiles={"work": {"apiKeyEnv": "MINE"}}).settings)
    assert (environment.keys() & values.keys(), environment["PLAIN"]) == (set(), "ollama")
    assert redact(f"a {KEY} b") == "a [key] b"


@pytest.mark.parametrize("wire", WIRES)
async def test_an_expired_token_is_fetched_again_once(wire, service, connect, tmp_path):
    expired = error(401, "Expired")
    service.script(says(wire, "One"), expired, says(wire, "Two"), expired, expired)
    asker = connect(wire, apiKeyCommand=f"cd '{tmp_path}'; printf x >> token; cat token")
    assert [(await asker.ask()).text for _ in range(2)] == ["One", "Two"]
    with pytest.raises(RunStopped, match="apiKeyCommand"):
        await asker.ask()
    assert [each["authorization"][7:] for each in service.headers[-5:]] == ["x", "x", "xx", "xx", "xxx"]
