"""What the server relies on in pygls."""

import ast
import asyncio
import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ghostline_lsp.server.stdio import Protocol
from tests.support import REPO


class Output(list):
    def write(self, data):
        header, _, body = data.partition(b"\r\n\r\n")
        assert header == b"Content-Length: %d" % len(body)
        self.append(json.loads(body))


@pytest.fixture
def sent():
    return Output()


@pytest.fixture
def server(sent):
    server = LanguageServer("test", "1", protocol_cls=Protocol)
    server.protocol.connect(sent)
    return server


def test_no_private_member_of_pygls_is_used_or_overridden():
    plain = LanguageServer("test", "1")
    private = {name for part in (plain, plain.protocol, plain.protocol.fm) for name in dir(part)}
    private = {name for name in private if name.startswith("_") and not name.startswith("__")}
    used = set()
    for path in (REPO / "ghostline_lsp" / "server").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            extends_pygls = isinstance(node, ast.ClassDef) and "LanguageServer" in str(
                list(map(ast.unparse, node.bases))
            )
            if extends_pygls:
                used |= {
                    getattr(part, "attr", None) or getattr(part, "name", None) for part in ast.walk(node)
                }
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
                used.add(node.attr)

    assert "_send_data" in private and "_send_gathered" in used, "the scan has stopped seeing anything"
    assert used & private == set()


async def test_a_delayed_notification_goes_before_any_later_message(server, sent):
    server.protocol.notify_soon("first", lambda: {"text": "🦆"})
    assert sent == []
    server.protocol.send_request("second", {})
    assert [message["method"] for message in sent] == ["first", "second"]


def test_a_malformed_request_gets_an_error(server, sent):
    server.protocol.receive({"jsonrpc": "2.0", "id": 7, "method": types.TEXT_DOCUMENT_HOVER, "params": 1})
    assert [(each["jsonrpc"], each["id"], each["error"]["code"]) for each in sent] == [("2.0", 7, -32602)]


async def test_a_malformed_response_ends_the_wait_for_it(server, sent):
    params = types.ShowDocumentParams("file:///a")
    answer = server.protocol.send_request_async(types.WINDOW_SHOW_DOCUMENT, params)
    server.protocol.receive({"jsonrpc": "2.0", "id": sent[0]["id"], "result": {}})
    with pytest.raises(JsonRpcException, match="LSP's shape"):
        await asyncio.wait_for(answer, 10)


def test_handlers_can_be_replaced(server, sent):
    server.feature("ours")(lambda params: "old")
    server.protocol.replace_feature("ours", lambda params: "new")
    server.protocol.replace_builtin(types.SHUTDOWN, lambda params: sent.append({"result": "our shutdown"}))
    for number, method in enumerate(["ours", types.SHUTDOWN]):
        server.protocol.receive({"jsonrpc": "2.0", "id": number, "method": method, "params": None})
    assert [each["result"] for each in sent[:2]] == ["new", "our shutdown"]
