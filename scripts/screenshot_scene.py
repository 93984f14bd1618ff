"""The project and the model's words that the README's pictures show."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from tests.support import REPO, Reply, ScriptedModel, call, calls

IMAGES = REPO / "docs" / "images"
PROMPT = "The total is wrong for two teas. Find out why, and fix it."
RULES = {"allow": ["run_command(python3 *)"]}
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

if (paid := total([Item("tea", 30, 2)])) != 60:
    raise SystemExit(f"two teas: expected 60, got {paid}")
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


@dataclass(frozen=True)
class Scene:
    project: Path
    model: ScriptedModel
    typing: Event
    """The model proposes its edit once this is set."""


@contextmanager
def scene(*opening: Reply) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedModel()) as model:
        project, typing = Path(folder).resolve() / "shop", Event()
        project.mkdir()
        (project / "cart.py").write_text(CART)
        (project / "test_cart.py").write_text(TESTS)
        looks = call("search_code", query="subtotal"), call("read_file", path="cart.py")
        model.script(
            *opening,
            calls(*looks, thinking="Read it first."),
            calls("run_command", command="python3 -B test_cart.py"),
            calls("edit_file", path="cart.py", edits=EDITS, text=FINDINGS, hold=typing),
        )
        IMAGES.mkdir(exist_ok=True)
        yield Scene(project, model, typing)
