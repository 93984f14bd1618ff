"""What the editor's other language servers know, through each real plugin. One session for each pair."""

import subprocess
from dataclasses import dataclass

import pytest

from tests.editors.clients.language_servers import beside
from tests.support import call, calls, needs, says
from tests.support.trees import write_tree

pytestmark = pytest.mark.timeout(600)


@dataclass
class Language:
    suffix: str
    shop: str
    user: str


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
    client.model.script(calls(*made), says("Done."))
    done = client.relay.execute("ask", prompt="Go.", wait=True)
    assert done["status"] == "done", done
    return client.model.requests[-1]


def checks_end_when_the_server_has_reported(client, shop, hidden):
    """The wait's bound is longer than the test's patience."""
    assert reply(client, edit(shop, "+ 1", "+ 2")).said_by("user")[-1].endswith("Go.")
    assert reply(client, edit(shop, "+ 2", "+ 3")).said_by("user")[-1].endswith("Go.")

    client.type(shop, 5, "half_typed")
    told = reply(client, edit(shop, "+ 3", "+ tax"), edit(hidden, "= 7", "= width")).said_by("user")[-1]
    _, _, *found, _ = told[told.index("<new_diagnostics>") :].splitlines()
    assert [line.partition(": ")[0] for line in found] == [f"{shop.name}:3", f"{hidden.name}:4"], told
    assert "tax" in found[0]
    assert "width" in found[1]

    mended = reply(client, edit(shop, "+ tax", "+ 1"), edit(hidden, "= width", "= 7"))
    assert mended.said_by("user")[-1].endswith("Go.")


@pytest.mark.parametrize(
    ("editor", "server"),
    [
        ("neovim", "pyright"),
        ("neovim", "ty"),
        ("emacs", "pyright"),
        ("emacs", "ty"),
        pytest.param("vscode", "typescript", marks=pytest.mark.xdist_group("vscode")),
    ],
)
def test_beside(editor, server, project, model):
    language = TYPESCRIPT if server == "typescript" else PYTHON
    shop, *users = (project / f"{name}{language.suffix}" for name in ("shop", "till", "web"))
    write_tree(project, {shop.name: language.shop, "tsconfig.json": "{}"})
    write_tree(project, {path.name: language.user for path in users})
    subprocess.run([needs("git"), "init", "-q", project], check=True)
    with beside(editor, server)(project, model, diagnosticsWait=500) as client:
        client.show(shop)
        checks_end_when_the_server_has_reported(client, shop, users[0])
