"""What the editor's other language servers know, through each real plugin. One session for each pair."""

import re
import subprocess
from dataclasses import dataclass

import pytest

from ghostline_lsp.text.lines import with_lf
from tests.editors.clients.language_servers import beside
from tests.support import call, calls, needs, says
from tests.support.trees import write_tree

pytestmark = pytest.mark.timeout(600)
PATIENT = {"diagnosticsWait": 500, "toolTimeout": 500}


@dataclass
class Language:
    suffix: str
    shop: str
    user: str

    def files(self, project):
        return [project / f"{name}{self.suffix}" for name in ("shop", *(f"till{n}" for n in range(10)))]

    def unopened(self, project):
        return project / f"web{self.suffix}"


PYTHON = Language(
    ".py",
    'def total(prices: list[int]) -> int:\n    """Adds them up."""\n    return sum(prices) + 1\n\n\n'
    'print("🛒🛒 é", total([2]), "total")\n',
    'from shop import total\n\nprint("😀😀😀 total", total([3]))\nsize = 7\nprint(old_mistake)\n',
)
TYPESCRIPT = Language(
    ".ts",
    "export function total(prices: number[]): number {\n  // Adds them up.\n"
    "  return prices.length + 1;\n}\n\n"
    'console.log("🛒🛒 é", total([2]), "total");\n',
    'import { total } from "./shop";\n\nconsole.log("😀😀😀 total", total([3]));\nlet size = 7;\n'
    "console.log(old_mistake);\n",
)


def edit(path, old, new):
    return call("edit_file", path=path.name, edits=[{"old": old, "new": new}])


def reply(client, *made):
    """The request that follows these calls."""
    client.model.script(calls(*made))
    client.model.otherwise = says("Done.")  # A run that has added errors is sent back once.
    earlier = len(client.model.requests)
    done = client.relay.execute("ask", prompt="Go.", wait=True)
    assert done["status"] == "done", done
    return client.model.requests[earlier + 1]


def checks_end_when_the_server_has_reported(client, shop, hidden):
    """The wait's bound is longer than the test's patience."""
    assert reply(client, edit(shop, "+ 1", "+ 2")).said_by("user")[-1].endswith("Go.")
    assert reply(client, edit(shop, "+ 2", "+ 3")).said_by("user")[-1].endswith("Go.")

    client.type(shop, 6, "half_typed")
    told = reply(client, edit(shop, "+ 3", "+ tax"), edit(hidden, "= 7", "= width")).said_by("user")[-1]
    _, _, *found, _ = told[told.index("<new_diagnostics>") :].splitlines()
    assert [line.partition(": ")[0] for line in found] == [f"{shop.name}:4", f"{hidden.name}:4"], told
    assert "tax" in found[0]
    assert "width" in found[1]

    mended = reply(client, edit(shop, "+ tax", "+ 1"), edit(hidden, "= width", "= 7"))
    assert mended.said_by("user")[-1].endswith("Go.")


def references_come_from_closed_files_too(client, shop, users):
    """The first question that the server gets, and from a file that is not open."""
    asked = call("find_references", path=users[-1].name, symbol="total", line=3)
    defined, signature, count, *lines = reply(client, asked).tool_results[-1].splitlines()
    assert defined == f"Defined at {shop.name}:1:{shop.read_text().splitlines()[0]}"
    assert re.search(r"Signature: .*total\( ?prices: ", signature)
    assert count == "References, 22 lines in 11 files:"
    assert f"{users[1].name}:3:{users[1].read_text().splitlines()[2]}" in lines


def diagnostics_tell_clean_from_unchecked(client, shop, closed):
    asked = call("get_diagnostics", paths=[closed.name, shop.name, "first.txt"])
    *found, clean, unchecked = reply(client, asked).tool_results[-1].splitlines()
    assert any(re.match(rf"{closed.name}:5: error: .*old_mistake", line) for line in found), found
    assert clean == f"No errors or warnings in {shop.name}."
    assert unchecked == "Not checked, as the editor has no language server for first.txt."


def a_rename_is_one_pending_change(client, shop, users):
    """It is asked for at a use, behind emoji, while the definition's file has unsaved typing."""
    client.type(shop, 0, "typed = 1" if shop.suffix == ".py" else "let typed = 1;")
    before = {path: with_lf(client.text(path) or path.read_text()) for path in (shop, *users)}
    hunks = len(client.relay.execute("hunks.list"))
    request = reply(
        client, call("rename_symbol", path=users[-1].name, symbol="total", new_name="add_up", line=3)
    )
    assert request.said_by("user")[-1].endswith("Go."), "it added errors"
    assert all(f"\n{path.name}:3:" in request.tool_results[-1] for path in users), "a string has the name"
    for path, text in before.items():
        assert with_lf(client.text(path)) == re.sub(r'total(?!")', "add_up", text)
    assert len(client.relay.execute("hunks.list")) >= hunks + len(before)

    assert not client.relay.execute("undo")["problems"]
    assert {path: with_lf(client.text(path)) for path in before} == before


def a_rename_reaches_files_that_the_server_leaves_out(client):
    """Pyright's default settings exclude hidden folders."""
    told = reply(client, call("rename_symbol", symbol="rate", new_name="levy")).tool_results[-1]
    assert told.endswith("A search finds rate nowhere else."), told
    assert client.text(client.project / ".scripts/two.py") == "import taxes\n\nprint(taxes.levy)\n"


def try_everything(client, language):
    shop, *users = language.files(client.project)
    client.show(shop)
    references_come_from_closed_files_too(client, shop, users)
    diagnostics_tell_clean_from_unchecked(client, shop, users[1])
    a_rename_is_one_pending_change(client, shop, users)
    checks_end_when_the_server_has_reported(client, shop, language.unopened(client.project))


@pytest.fixture
def shop_project(project):
    for language in (PYTHON, TYPESCRIPT):
        shop, *users = language.files(project)
        write_tree(project, {shop.name: language.shop} | {path.name: language.user for path in users})
        users[2].write_bytes(language.user.replace("\n", "\r\n").encode("utf-8-sig"))
        language.unopened(project).write_text(language.user.replace("total", "other"))
    scripts = {f".scripts/{name}.py": "import taxes\n\nprint(taxes.rate)\n" for name in ("one", "two")}
    write_tree(project, {"tsconfig.json": "{}", "taxes.py": "rate = 2\n"} | scripts)
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    return project


@pytest.mark.parametrize("server", ["pyright", "ty"])
@pytest.mark.parametrize("editor", ["neovim", "emacs"])
def test_beside_a_python_server(editor, server, shop_project, model):
    with beside(editor, server)(shop_project, model, **PATIENT) as client:
        try_everything(client, PYTHON)
        a_rename_reaches_files_that_the_server_leaves_out(client)


@pytest.mark.xdist_group("vscode")
def test_in_vscode_beside_its_typescript_support_and_pyright(shop_project, model):
    with beside("vscode", "pyright")(shop_project, model, **PATIENT) as client:
        for language in (TYPESCRIPT, PYTHON):
            try_everything(client, language)
            assert client.js("return vscode.window.activeTextEditor.document.fileName").endswith(
                f"shop{language.suffix}"
            )
        a_rename_reaches_files_that_the_server_leaves_out(client)
