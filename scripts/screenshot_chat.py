"""Makes docs/images/chat.png, with a scripted model: `python -m scripts.screenshot_chat`."""

import os

from scripts.screenshot_neovim import photograph
from scripts.screenshot_scene import IMAGES, PROMPT, RULES, scene
from tests.support import REPO, SERVER, call, calls, says
from tests.support.tmux import Terminal

TODOS = [
    {"title": "Find the fault", "status": "completed"},
    {"title": "Fix the total", "status": "in_progress"},
    {"title": "Run the tests again"},
]
OPENING = [
    calls(call("set_todos", todos=TODOS), call("delegate", task="Find who calls total")),
    calls("search_code", query="total("),
    says("Only test_cart.py does."),
]


def main() -> None:
    os.environ.update(PYTHONPATH=str(REPO), COLORTERM="truecolor")
    with scene(*OPENING) as shop:
        for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = str(shop.project.with_name(kind))
        model = ["--model", "ollama:scripted", "--provider", "ollama", "--base-url", shop.model.url]
        command = [*SERVER, "chat", *model, "--allow", *RULES["allow"]]
        shop.typing.set()
        with Terminal(command, shop.project, columns=120, rows=42) as chat:
            chat.wait_for("Ask anything")
            chat.type(f"{PROMPT}\r")
            chat.wait_for("hunk 1 of 2")
            chat.wait_for("negative.")
            chat.press("C-r")
            chat.wait_for("Accept all")
            photograph(chat, IMAGES / "chat.png")


if __name__ == "__main__":
    main()
