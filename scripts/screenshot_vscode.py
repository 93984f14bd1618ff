"""Makes docs/images/vscode.png, with a scripted model: `python -m scripts.screenshot_vscode`."""

import tempfile
from contextlib import closing
from pathlib import Path
from threading import Event

from playwright.sync_api import expect

from tests.editors.vscode import VSCode, vscode
from tests.support import REPO, ScriptedModel, call, calls

CART = """\
from dataclasses import dataclass


@dataclass
class Item:
    name: str
    price: float
    quantity: int = 1


def subtotal(items):
    return sum(item.price for item in items)


def shipping(items):
    return 0 if subtotal(items) > 50 else 4.90


def total(items, discount=0):
    goods = subtotal(items) - discount
    return goods + shipping(items)


"""
TESTS = """\
from cart import Item, total

assert total([Item("tea", 30, 2)]) == 60, "two teas"
"""
EDITS = [
    {
        "old": "sum(item.price for item in items)",
        "new": "sum(\n        item.price * item.quantity\n        for item in items\n    )",
    },
    {"old": "subtotal(items) - discount", "new": "max(subtotal(items) - discount, 0)"},
]
FINDINGS = """\
Two faults in `cart.py`:

1. `subtotal` ignores the **quantity**.
2. A large discount makes the total negative."""


def play(code: VSCode, model: ScriptedModel, project: Path) -> None:
    typing = Event()
    model.script(
        calls(
            call("search_code", query="subtotal"),
            call("read_file", path="cart.py"),
            thinking="Read it first.",
        ),
        calls("run_command", command="python3 -B test_cart.py 2>&1 | tail -1"),
        calls("edit_file", path="cart.py", edits=EDITS, text=FINDINGS, hold=typing),
    )
    code.use(model, "scripted", rules={"allow": ["run_command(python3 *)", "run_command(tail *)"]})
    code.open(project / "cart.py")
    code.ask("The total is wrong for two teas. Find out why, and fix it.")
    code.go_to_editor()
    code.press("Control+End")
    code.type("def receipt(items):\n# Still typing")
    typing.set()
    expect(code.diff.get_by_role("button", name="Accept")).to_have_count(2)
    code.type(" while it works")
    expect(code.editor).to_contain_text("while it works")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedModel()) as model:
        scratch = Path(folder).resolve()
        project = scratch / "shop"
        project.mkdir()
        (project / "cart.py").write_text(CART)
        (project / "test_cart.py").write_text(TESTS)
        screen = {"viewport": {"width": 1440, "height": 720}, "device_scale_factor": 1.5}
        with vscode(scratch, project, f"{model.url}/nowhere", **screen) as code:
            play(code, model, project)
            code.page.screenshot(path=REPO / "docs" / "images" / "vscode.png", caret="initial")


if __name__ == "__main__":
    main()
