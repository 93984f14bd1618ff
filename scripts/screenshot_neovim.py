"""Makes docs/images/neovim.png, with a scripted model: `python -m scripts.screenshot_neovim`."""

import html
import os
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from scripts.screenshot_scene import IMAGES, PROMPT, RULES, Scene, scene
from tests.editors.vscode import browser
from tests.support import REPO, calls, needs, says
from tests.support.neovim import PluginNeovim, setup
from tests.support.tmux import Terminal

LOOKS = "vim.cmd('set termguicolors background=dark number | colorscheme catppuccin')"
FLASHES = "#vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('ghostline.edits'), 0, -1, {})"
BACKGROUND, FOREGROUND = "#1e1e2e", "#cdd6f4"
STYLE = f"""
    main {{ display: inline-block; padding: 10px; background: {BACKGROUND}; color: {FOREGROUND};
            font: 15px/18px "DejaVu Sans Mono", monospace; white-space: pre }}
    div {{ display: flex; height: 18px }}
    span {{ width: 9px }}"""


def play(nvim: PluginNeovim, shop: Scene) -> None:
    shop.model.script(
        calls("run_command", command="python3 -B test_cart.py"), says("Both are fixed, and the test passes.")
    )
    nvim.command(f"Ghostline ask {PROMPT}")
    nvim.wait_for("negative.")
    nvim.type("Godef receipt(items):\r# Still typing")
    nvim.wait_for("Still typing")
    shop.typing.set()
    nvim.wait_for("2 to review")
    nvim.type(" while it works")
    nvim.wait_for("while it works")
    nvim.wait_for("Both are fixed")
    nvim.keys("Escape")
    nvim.type("[g[g")
    nvim.wait_for("gA all")
    nvim.until(lambda: nvim.lua(FLASHES) == 0)


def photograph(terminal: Terminal, path: Path) -> None:
    """Draw the terminal's cells in a browser."""
    rows, cursor = Text.from_ansi(terminal.screen(colours=True)).split(), terminal.cursor()
    page = "".join(
        f"<div>{''.join(cells(row, cursor[0] if number == cursor[1] else None))}</div>"
        for number, row in enumerate(rows)
    )
    with browser(needs("chromium"), {"viewport": {"width": 1600, "height": 900}}) as tab:
        tab.set_content(f"<style>{STYLE}</style><main>{page}</main>")
        tab.locator("main").screenshot(path=path)


def cells(row: Text, cursor: int | None) -> Iterator[str]:
    console = Console()
    for column, character in enumerate(row.plain):
        style = row.get_style_at_offset(console, column)
        ink = style.color.get_truecolor().hex if style.color and not style.color.is_default else FOREGROUND
        paper = (
            style.bgcolor.get_truecolor().hex
            if style.bgcolor and not style.bgcolor.is_default
            else BACKGROUND
        )
        if bool(style.reverse) != (column == cursor):
            ink, paper = paper, ink
        font = "font-weight:bold;" * bool(style.bold) + "font-style:italic;" * bool(style.italic)
        yield f'<span style="color:{ink};background:{paper};{font}">{html.escape(character)}</span>'


def main() -> None:
    os.environ["PYTHONPATH"] = str(REPO)
    with scene() as shop:
        for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = str(shop.project.with_name(kind))
        init = f"{LOOKS}\n{setup(shop.model.settings('ollama') | {'rules': RULES})}"
        with PluginNeovim(init, shop.project, "cart.py", columns=140, rows=38) as nvim:
            play(nvim, shop)
            photograph(nvim, IMAGES / "neovim.png")


if __name__ == "__main__":
    main()
