"""What no real server does on request, from a scripted one. tests/editors has the real ones."""

import asyncio
import json
import re

import pytest

from ghostline_lsp.tools.navigation.names import only_renames
from tests.support import call, calls, says

SHOP = 'def total():\n    return "é😀😀", total  # total\n'
TILL = 'from shop import total\nprint("😀😀", total())\n'
RELAYED = {"find_references", "rename_symbol", "get_diagnostics"}


class Relaying:
    """A plugin whose language server takes each word `total` for one symbol, but in comments and other/."""

    def __init__(self, editor, model):
        self.editor, self.model = editor, model
        self.files = {"shop.py": SHOP, "till.py": TILL}
        self.statuses, self.answers = [], {}
        """Those that come before the usual ones."""
        self.encoding = "utf-16"
        self.meanwhile = lambda: None
        self.moves = []
        self.left_out = "tests/"
        """As with Pyright's `include`, these files are searched only while open, and never renamed in."""
        editor.client.feature("ghostline/relay")(lambda params: self._relay(params))
        editor.client.feature("ghostline/sync")(lambda params: self._sync(params))

    async def run(self, name, **arguments):
        for file, text in self.files.items():
            if not (path := self.editor.root / file).exists():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(text.encode())
        self.model.script(calls(call(name, **arguments)))
        self.model.otherwise = says("Done.")
        await self.editor.ask("Go.")
        return self.model.requests[-1].tool_results[-1]

    async def rename(self, **more):
        return await self.run(
            "rename_symbol", **{"path": "shop.py", "symbol": "total", "new_name": "add"} | more
        )

    async def references(self, **more):
        return await self.run("find_references", **{"path": "shop.py", "symbol": "total"} | more)

    def _sync(self, params):
        for name in self.files:
            if (uri := self.editor.uri(name)) in params.uris and uri not in self.editor.buffers:
                self.editor.open(name)

    def places(self):
        for name, text in self.files.items():
            uri = self.editor.uri(name)
            if name.startswith("other/") or (
                name.startswith(self.left_out) and uri not in self.editor.buffers
            ):
                continue
            for line, code in enumerate(self.editor.buffers.get(uri, text).split("\n")):
                for found in re.finditer("total", code.partition("#")[0]):
                    start = len(code[: found.start()].encode("utf-16-le")) // 2
                    ends = [{"line": line, "character": column} for column in (start, start + 5)]
                    yield {"uri": uri, "range": {"start": ends[0], "end": ends[1]}}

    def _relay(self, params):
        if self.statuses:
            return {"status": self.statuses.pop(0)}
        kind, places = params.request.removeprefix("textDocument/"), list(self.places())
        edits = [{"textDocument": each, "edits": [each | {"newText": "add"}]} for each in places]
        edits = [
            each
            for each in edits
            if not each["textDocument"]["uri"].startswith(self.editor.uri(self.left_out))
        ]
        usual = {
            "references": places,
            "definition": places[0],
            "hover": {"contents": {"value": "```python\ntotal = 'hunter2'\n```\n---\nLong prose."}},
            "rename": {"documentChanges": edits + self.moves},
        }
        result = self.answers[kind].pop(0) if self.answers.get(kind) else usual[kind]

        def send():
            if kind == "rename":
                self.meanwhile()
            fields = {"id": params.id, "encoding": self.encoding, "result": json.dumps(result)}
            self.editor.client.protocol.notify("ghostline/relayed", fields)

        asyncio.get_running_loop().call_soon(send)
        return {"status": "asked"}


@pytest.fixture
def start(start_editor, model):
    async def start(**settings):
        plugin = {"relay": True, "sync": True}
        return Relaying(await start_editor(plugin=plugin, **{"approval": "auto"} | settings), model)

    return start


async def test_the_tools_are_small_and_offered_only_where_a_plugin_relays(start, start_editor, model):
    model.script(says("Hello."))
    await (await start_editor(plugin=True)).ask("Hello.")
    assert not RELAYED & set(model.requests[-1].tool_names)
    plugin = await start()
    assert await plugin.run("get_diagnostics") == "No file is open, so nothing was checked. Name the files."
    specs = [each for each in model.requests[-1].body["tools"] if each["function"]["name"] in RELAYED]
    assert len(specs) == 3
    assert len(json.dumps(specs)) < 1_500


async def test_no_server_and_not_ready_are_never_none_found(start):
    plugin = await start(toolTimeout=1)
    plugin.statuses = ["none"]
    assert "has no language server" in await plugin.references()
    assert "Not checked" in await plugin.run("get_diagnostics", paths=["shop.py"])

    elsewhere = [each for each in plugin.places() if "till" in each["uri"]]
    for lacking in (None, [], elsewhere):
        plugin.answers = {"references": [lacking] * 99}
        assert "is not ready" in await plugin.references()
    assert "is not ready" in await plugin.rename()
    assert plugin.editor.edits == []


async def test_a_server_that_is_starting_is_asked_again(start):
    plugin = await start()
    plugin.statuses, plugin.answers = ["starting"], {"references": [[]]}
    (plugin.editor.root / "notes.md").write_text("The total.\n")
    assert (await plugin.references(path=".")).splitlines() == [
        "Defined at shop.py:1:def total():",
        "Signature: total = 'hunter2'",
        "References, 4 lines in 2 files:",
        *(f"shop.py:{number}:{line}" for number, line in enumerate(SHOP.splitlines(), 1)),
        *(f"till.py:{number}:{line}" for number, line in enumerate(TILL.splitlines(), 1)),
        "The word also occurs, but not as a known reference, in notes.md.",
    ]


async def test_a_name_that_is_missing_or_ambiguous_gets_the_lines_to_choose_from(start):
    plugin = await start()
    plugin.files["two.py"] = "class A:\n    def run(self): ...\nclass B:\n    def run(self): ...\n# lost\n"
    assert "does not occur in the code" in await plugin.references(path="two.py", symbol="lost")
    assert (await plugin.references(line=9)).endswith(f"1: def total():\n2: {SHOP.split('    ')[1].strip()}")

    def only(line):
        return [[{"uri": plugin.editor.uri("two.py"), "range": {"start": {"line": line}}}]]

    plugin.editor.open("two.py")
    plugin.answers = {"references": only(1)}
    assert "several things" in await plugin.rename(path="two.py", symbol="run")
    plugin.answers = {"references": only(3)}
    assert "1 line in 1 file:\ntwo.py:4:" in await plugin.references(path="two.py", symbol="B.run")


async def test_files_that_the_server_leaves_out_are_found_and_renamed_too(start):
    plugin = await start()
    plugin.files |= {f"{folder}/{name}.py": TILL for folder in ("tests", "other") for name in "ab"}
    (plugin.editor.root / "notes.md").write_text("total\n\ntotal\n")
    assert "8 lines in 4 files" in await plugin.references()
    assert plugin.editor.uri("other/b.py") not in plugin.editor.buffers

    assert "\nnotes.md:1,3:total" in await plugin.rename()
    assert plugin.editor.buffers[plugin.editor.uri("tests/b.py")] == TILL.replace("total", "add")
    assert plugin.editor.buffers[plugin.editor.uri("other/a.py")] == TILL


async def test_files_that_use_an_alias_which_the_rename_keeps_are_left_alone(start):
    plugin = await start()
    plugin.files["tests/a.py"] = TILL
    edits = [
        each | {"newText": "add as total" if "till" in each["uri"] else "add"} for each in plugin.places()
    ]
    plugin.answers = {"rename": [{"documentChanges": [{"textDocument": e, "edits": [e]} for e in edits[:3]]}]}
    assert "Edited till.py" in await plugin.rename()
    assert plugin.editor.buffers[plugin.editor.uri("tests/a.py")] == TILL


async def test_a_rename_with_miscounted_columns_is_refused_whole(start):
    plugin = await start()
    for plugin.encoding in ("utf-8", "utf-32"):
        assert "do not turn total into add" in await plugin.rename()
    assert plugin.editor.edits == []


async def test_a_rename_merges_with_what_is_typed_while_the_server_works_and_moves_files(start):
    plugin = await start()
    editor = plugin.editor
    plugin.files["dos.py"] = "\ufefftotal()\r\nx = 1\r\n"
    plugin.meanwhile = lambda: editor.type("shop.py", f"import os\n\n{SHOP}")
    plugin.moves = [{"kind": "rename", "oldUri": editor.uri("till.py"), "newUri": editor.uri("add.py")}]
    plugin.files["till.py"] = "pass\n"
    told = await plugin.rename()
    assert editor.text("shop.py") == 'import os\n\ndef add():\n    return "é😀😀", add  # total\n'
    assert editor.text("dos.py") == "add()\r\nx = 1\r\n"
    assert (editor.root / "add.py").read_text() == "pass\n"
    assert told.endswith('mean the same thing:\nshop.py:4:    return "é😀😀", add  # total')


async def test_a_file_that_may_not_be_read_is_neither_shown_nor_renamed_in(start):
    plugin = await start(rules={"deny": ["read_file(private/**)"]})
    usual = plugin.files
    for closed in ("secret.env", "private/x.py", "../outside.py"):
        plugin.files = {closed: "total = 'hunter2'\n"} | usual
        found, renamed = await plugin.references(), await plugin.rename()
        assert "[1 more outside the workspace, or in files that are closed to you]" in found
        assert "Nothing was changed" in renamed
        if closed != "../outside.py":  # A library's place and signature are what the model is after.
            assert not re.search("hunter2|secret|private", found + renamed)
            assert re.search("secrets|Denied", await plugin.run("get_diagnostics", paths=[closed]))
    assert plugin.editor.edits == []


async def test_every_file_of_a_rename_passes_the_gate(start):
    plugin = await start(rules={"deny": ["edit_file(till.py)"]})
    assert "Denied by the user's rule edit_file(till.py)" in await plugin.rename()
    assert plugin.editor.edits == []

    plugin = await start(rules={"ask": ["edit_file(till.py)"]})
    await plugin.rename()
    assert ["till.py" in prompt.message for prompt in plugin.editor.prompts] == [True]
    assert "total" not in plugin.editor.text("till.py")


@pytest.mark.parametrize(
    ("before", "after", "accepted"),
    [
        ("f({ total })", "f({ total: add })", True),
        ("export { total }", "export { add as total }", True),
        ("S { add: total }", "S { add }", True),
        ("x = total(1)", "x = taddl(1)", False),
        ("x = total(1)", "x = toadd)", False),
        ("total(other)", "total(add)", False),
        ("total;     x", "total;add x", False),
        ("subtotal + total", "subadd + add", False),
    ],
)
def test_only_the_name_may_change(before, after, accepted):
    assert only_renames(before, after, "total", "add") is accepted
