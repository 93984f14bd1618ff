"""Makes docs/images/vscode.png, with a scripted model: `python -m scripts.screenshot_vscode`."""

from threading import Event

from playwright.sync_api import expect

from scripts.screenshot_scene import IMAGES, PROMPT, RULES, Scene, scene
from tests.editors.vscode import VSCode, vscode
from tests.support import calls, says

SCREEN = {"viewport": {"width": 1280, "height": 720}, "device_scale_factor": 1.25}


def play(code: VSCode, shop: Scene) -> None:
    shop.model.script(
        calls("run_command", command="python3 -B test_cart.py"),
        says("Fixed, and the test passes.", hold=Event()),
    )
    code.use(shop.model, "scripted", rules=RULES)
    code.open(shop.project / "cart.py")
    code.ask(PROMPT)
    code.go_to_editor(end=True)
    code.type("def receipt(items):\nreturn total(items)  # Still typing")
    shop.typing.set()
    expect(code.editor.get_by_role("button", name="Keep")).to_have_count(2)
    expect(code.chat.get_by_text("Fixed, and the test passes.")).to_be_visible()
    code.type(" while it works")
    expect(code.editor).to_contain_text("while it works")


def main() -> None:
    with (
        scene() as shop,
        vscode(shop.project.parent, shop.project, f"{shop.model.url}/nowhere", **SCREEN) as code,
    ):
        play(code, shop)
        code.page.screenshot(path=IMAGES / "vscode.png", caret="initial")


if __name__ == "__main__":
    main()
