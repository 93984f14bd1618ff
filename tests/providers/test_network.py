"""Proxies, certificates and gateways. A name in `.test` is only ever resolved by a test's own proxy."""

import asyncio
import datetime
import ipaddress
import os
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from ghostline_lsp.errors import RunStopped
from ghostline_lsp.permissions.secrets.redaction import child_environment, redact
from ghostline_lsp.providers.network import is_local, is_loopback
from ghostline_lsp.settings import Settings
from tests.providers.service import Raw, error, says

SDKS = ["chat", "anthropic", "ollama"]
ELSEWHERE = "http://models.test"


@pytest.fixture(autouse=True)
def no_proxies(home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def socks(service):
    """A SOCKS 5 proxy's port, and the hosts that it was asked for. Whichever that is, `service` answers."""
    hosts = []

    async def serve(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\x05\x00")
        hosts.append((await reader.readexactly((await reader.readexactly(5))[4] + 2))[:-2].decode())
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await service._serve(reader, writer)

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    yield server.sockets[0].getsockname()[1], hosts
    server.close()


@pytest.fixture
async def self_signed(services, tmp_path):
    """A server, and the file with its certificate."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=kiln"), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256())
    pem, file = serialization.Encoding.PEM, tmp_path / "kiln.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return await services(context), file


@pytest.mark.parametrize("wire", SDKS)
async def test_loopback_is_direct_and_the_rest_goes_by_proxy(wire, services, service, connect, monkeypatch):
    proxy = await services()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("all_proxy", proxy.url)
    service.script(says(wire, "Direct"))
    proxy.script(says(wire, "Relayed"))
    assert ((await connect(wire).ask()).text, proxy.targets) == ("Direct", [])
    assert (await connect(wire, baseUrl=ELSEWHERE).ask()).text == "Relayed"


@pytest.mark.parametrize(
    ("host", "loopback", "local"),
    [
        *((host, True, True) for host in ("localhost", "LocalHost.", "a.localhost", "127.8.0.1", "0.0.0.0")),
        *((host, True, True) for host in ("[::1]", "[::ffff:127.0.0.1]")),
        *((host, False, True) for host in ("192.168.1.9", "box.local", "host.docker.internal")),
        *(
            (host, False, False)
            for host in ("localhost.example.com", "notlocalhost", "127.0.0.1.example.com")
        ),
    ],
)
def test_addresses_are_told_apart(host, loopback, local):
    assert (is_loopback(f"http://{host}:1/v1"), is_local(f"http://{host}:1/v1")) == (loopback, local)


@pytest.mark.parametrize(("wire", "scheme"), [("chat", "socks5"), *((wire, "socks") for wire in SDKS)])
async def test_socks_works(wire, scheme, socks, service, connect, monkeypatch):
    port, hosts = socks
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}/")
    service.script(says(wire, "Hi"))
    assert ((await connect(wire, baseUrl=ELSEWHERE).ask()).text, set(hosts)) == ("Hi", {"models.test"})


@pytest.mark.parametrize("wire", SDKS)
@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("ALL_PROXY", "socks4://me:secret@127.0.0.1:1", "ALL_PROXY is not a proxy's address"),
        ("http_proxy", "http://127.0.0.1:port", "http_proxy is not a proxy's address"),
        ("SSL_CERT_FILE", "/gone.pem", "SSL_CERT_FILE names /gone.pem, which cannot be read"),
        ("SSL_CERT_FILE", __file__, "holds no certificate"),
    ],
)
async def test_a_wrong_variable_is_named(wire, name, value, said, connect, closed_port, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", closed_port)
    monkeypatch.setenv(name, value)
    with pytest.raises(RunStopped, match=said) as failure:
        await connect(wire, baseUrl=ELSEWHERE).ask()
    assert "secret" not in str(failure.value)


async def test_a_proxy_that_is_down_or_wants_a_password_is_named(service, connect, closed_port, monkeypatch):
    service.script(Raw(b"Proxy Authentication Required", 407))
    for proxy in (closed_port, service.url):
        monkeypatch.setenv("HTTP_PROXY", proxy)
        with pytest.raises(RunStopped, match=r"models.test through HTTP_PROXY.*NO_PROXY"):
            await connect("chat", baseUrl=ELSEWHERE, maxRetries=0).ask()


@pytest.mark.parametrize("wire", SDKS)
async def test_a_private_certificate_is_named_and_then_trusted(wire, self_signed, connect, monkeypatch):
    server, file = self_signed
    with pytest.raises(RunStopped, match=r"certificate.*self.signed.*SSL_CERT_FILE"):
        await connect(wire, baseUrl=server.url).ask()
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    server.script(says(wire, "Hi"))
    assert (await connect(wire, baseUrl=server.url).ask()).text == "Hi"


@pytest.mark.parametrize(
    ("wire", "path"),
    [
        ("chat", "chat/completions"),
        ("responses", "responses"),
        ("anthropic", "v1/messages"),
        ("ollama", "api/chat"),
    ],
)
async def test_a_gateway_gets_its_query_headers_and_fields(wire, path, service, connect, monkeypatch):
    monkeypatch.setenv("GATE", "gate-0123456789")
    service.script(says(wire, "Hi"))
    asker = connect(
        wire,
        baseUrl=f"{service.url}/deployments/kiln?api-version=2031-01-01",
        headers={"Authorization": "Token ${GATE}", "X-Team": "potters and glazers"},
        extraBody={"options": {"seed": 7}, "user": "me"},
    )
    await asker.ask()
    assert service.targets[-1] == f"/deployments/kiln/{path}?api-version=2031-01-01"
    assert {(each["authorization"], each["x-team"]) for each in service.headers} == {
        ("Token gate-0123456789", "potters and glazers")
    }
    own = {"num_ctx": 32_768} if wire == "ollama" else {}
    assert (service.bodies[0]["options"], service.bodies[0]["user"]) == ({**own, "seed": 7}, "me")
    assert "GATE" not in child_environment(asker.settings)
    assert redact("gate-0123456789, potters and glazers") == "[key], potters and glazers"


@pytest.mark.parametrize("wire", ["chat", "responses", "anthropic"])
async def test_a_key_in_a_header_goes_alone_and_is_named_if_refused(wire, service, connect):
    service.script(error(401, "Who are you?"))
    with pytest.raises(RunStopped, match="Check `headers`"):
        await connect(wire, baseUrl=f"{service.url}/gate", headers={"X-Gate-Key": "gate-0123456789"}).ask()
    assert not any(each.keys() & {"authorization", "x-api-key"} for each in service.headers)


async def test_a_gateways_headers_go_to_no_other_provider(service, connect):
    service.script(says("ollama", "Hi"))
    asker = connect("chat", headers={"X-Team": "a"}, roles={"summary": {"model": "ollama:tiny"}})
    await asker.ask(role="summary")
    assert not any("x-team" in each for each in service.headers)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"headers": {"X-Key": "${UNSET}"}}, "`headers` needs UNSET"),
        ({"headers": {"X-Team": "a\r\nX-Other: b"}}, "X-Team holds characters"),
        ({"extraBody": {"colour": 1}}, "Check `extraBody`"),
    ],
)
async def test_a_wrong_header_or_field_is_named(values, said, service, connect):
    service.script(error(400, "Unrecognized request argument supplied: colour"))
    with pytest.raises(RunStopped, match=said):
        await connect("chat", **values).ask()


@pytest.mark.parametrize("values", [{"headers": {"A B": "c"}}, {"extraBody": {"stream": False}}])
def test_what_could_never_be_sent_is_a_wrong_setting(values):
    with pytest.raises(ValidationError):
        Settings.model_validate(values)
