"""Drives real VS Code: code-server in Chromium, with the extension installed from its .vsix."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import FrameLocator, Locator, Page, expect, sync_playwright

from ghostline_lsp.terminal import vsix
from tests.support import REPO, SERVER, ScriptedModel, needs, until
from tests.support.machine import PATIENCE

EXTENSION = REPO / "editors" / "vscode"
START_SECONDS = 240

QUIET = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "workbench.settings.enableNaturalLanguageSearch": False,
    "json.schemaDownload.enable": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.colorTheme": "Dark Modern",
    "editor.minimap.enabled": False,
    "editor.cursorBlinking": "solid",
    "editor.quickSuggestions": {"other": "off"},
    "editor.suggestOnTriggerCharacters": False,
    "files.autoSave": "off",
}

FILL_IF_FOCUSED = """([field], text) => {
    if (!field || field !== document.activeElement) return false;
    if (field.value !== text) {
        field.select();
        document.execCommand("insertText", false, text);
    }
    return true;
}"""
MARKED = """editor => [...editor.querySelectorAll(".view-overlays > div")]
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .flatMap((row, index) => {
        const marks = [...row.querySelectorAll("[class*=TextEditorDecorationType]")];
        const coloured = mark => getComputedStyle(mark).backgroundColor !== "rgba(0, 0, 0, 0)";
        return marks.some(coloured) ? [index + 1] : [];
    })"""
BESIDE_LINES = """editor => [...editor.querySelectorAll(".view-line span")]
    .map(part => getComputedStyle(part, "::after").content).join()"""
CLICK_TWICE = """first => new Promise(resolve => {
    const watcher = new MutationObserver(() => {
        const buttons = [...document.querySelectorAll(".card button")];
        const next = buttons.find(each => each !== first && each.textContent === first.textContent);
        if (!next) return;
        watcher.disconnect();
        resolve(next.click());
    });
    watcher.observe(document.body, {childList: true, subtree: true});
    first.click();
})"""


class VSCode:
    """One window, used through its keyboard and read from its screen."""

    def __init__(self, page: Page, data: Path, process: psutil.Process):
        self.page = page
        self.press = page.keyboard.press
        self.type = page.keyboard.type
        self._process = process
        self._data = data
        self.home = data.parent
        self.status = page.locator(".statusbar-item[id='ghostline.ghostline.status']")
        self.toasts = page.locator(".notifications-toasts")
        self.picker = page.locator(".quick-input-widget")
        self.diff = page.locator(".monaco-diff-editor")
        self.editor = page.locator(".editor-instance > .monaco-editor").first
        self.chat: FrameLocator = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.input = self.chat.get_by_label("Message to Ghostline")
        self.files = self.chat.locator(".pending li")
        self.hover = page.locator(".monaco-hover:visible")

    def configure(self, editor: dict | None = None, **settings):
        """Replace the user's own `ghostline` settings. `editor` holds VS Code's."""
        write_settings(self._data / "Machine", section(settings) | (editor or {}))

    def use(self, model: ScriptedModel, name: str, **settings):
        """The model's name in the status bar shows that the settings have reached the server."""
        self.configure(**model.settings() | {"model": name} | settings)
        expect(self.status).to_contain_text(f"{name} ·")

    def server(self) -> psutil.Process:
        [found] = [each for each in self._process.children(recursive=True) if _runs(each, SERVER)]
        return found

    def restart(self):
        old = self.server()
        self.run("Ghostline: Restart Server")
        until(lambda: not old.is_running())
        self.expect_idle()

    def clear(self):
        """Leave nothing running, open, pending or unsaved."""
        self.run("Ghostline: Stop")
        self.expect_idle()

        def none_pending():
            return "to review" not in self.status.inner_text()

        if not none_pending():  # After an undo, the last hunk and this command may be about to go.
            title = "Ghostline: Accept All Changes"
            self._from_the_palette(f">{title}", title, unless=none_pending)
            until(none_pending)
        self.run("File: Save All Files")
        expect(self.page.locator(".tab.dirty")).to_have_count(0)
        self.run("View: Close All Editors")
        expect(self.page.locator(".tab")).to_have_count(0)
        self.run("Notifications: Clear All Notifications")

    def run(self, title: str):
        """Run a command from the palette."""
        self._from_the_palette(f">{title}", title)

    def _from_the_palette(self, typed: str, label: str, unless=lambda: False):
        """A webview that was told to take the focus may do so late, which closes the palette."""
        field = self.picker.locator("input[type=text]")

        def offered():
            if not field.is_visible():
                self.press("F1")
            return field.evaluate_all(FILL_IF_FOCUSED, typed) and any(
                label in row
                for row in self.picker.locator(".monaco-list-row.focused .label-name").all_inner_texts()
            )

        self.press(until(lambda: "Escape" if unless() else offered() and "Enter", self.picker.inner_text))

    def pick(self, text: str):
        expect(self.picker.locator("input[type=text]")).to_be_focused()
        self.page.keyboard.insert_text(text)
        expect(self.picker.locator(".monaco-list-row.focused .label-name")).to_contain_text(text)
        self.press("Enter")

    def act(self, title: str):
        """Choose a code action. VS Code drops the request if it starts one of its own meanwhile."""
        menu, nothing = (
            self.page.locator(".action-widget").first,
            self.page.locator(".monaco-editor-overlaymessage"),
        )

        def opens():
            expect(
                self.editor.locator(".lightBulbWidget, [class*=codicon-gutter-lightbulb]").first
            ).to_be_visible()
            self.press("Control+.")
            expect(menu.or_(nothing).first).to_be_visible()
            if menu.is_visible():
                return True
            self.press("Escape")
            expect(nothing).to_be_hidden()
            return False

        until(opens)
        expect(menu).to_contain_text(title)
        until(lambda: title in menu.locator(".focused").inner_text() or self.press("ArrowDown"))
        self.press("Enter")

    def reply(self, title: str, text: str):
        """Answer the input box with this title."""
        expect(self.picker).to_contain_text(title)
        expect(self.picker.locator("input:not([type=checkbox])")).to_be_focused()
        self.type(text)
        self.press("Enter")

    def open(self, path: Path):
        self._from_the_palette(str(path), path.name)  # The list of a project's files lags behind the disk.
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(path.name)
        self.expect_focus(self.editor)

    def ask(self, text: str, key: str = "Enter"):
        self.press("Control+Alt+g")
        self.expect_chat_focus(self.input)
        self.type(text)
        self.press(key)

    def expect_idle(self):
        expect(self.status.locator(".codicon-sparkle")).to_be_visible()

    def expect_reply(self, text: str):
        """The run has ended with these words."""
        expect(self.chat.locator(".prose:has(+ .ending)").last).to_contain_text(text)
        self.expect_idle()

    def go_to_editor(self, *, end: bool = False):
        """To the file's start or end. Keys that are bound to commands can get lost just after a webview."""
        self.run("View: Focus First Editor Group")
        self.expect_focus(self.editor)
        cursor = self.page.locator(".statusbar-item[id='status.editor.selection']")
        until(lambda: self.press("Control+End") or "Ln 1," not in cursor.inner_text())
        if not end:
            self.press("Control+Home")
            expect(cursor).to_contain_text("Ln 1, Col 1")

    def go_to_review(self):
        expect(self.status.locator(".codicon-bell-dot")).to_be_visible()
        self.press("Control+Alt+r")
        self.expect_focus(self.diff.locator(".editor.modified"))

    def go_to_hunk(self, key: str, name: str, line: int):
        self.press(key)
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(name)
        expect(self.page.locator("[id='status.editor.selection']")).to_contain_text(f"Ln {line},")

    def expect_marked(self, *lines: int):
        """Exactly these lines of the first editor, counted from 1, are coloured as added."""
        until(lambda: self.editor.evaluate(MARKED) == list(lines), lambda: self.editor.evaluate(MARKED))

    def click_again_when_it_returns(self, button: Locator):
        """The worst double click: its second half comes just as the next card has taken this one's place."""
        expect(button).to_be_enabled()
        button.evaluate(CLICK_TWICE)

    def expect_focus(self, part: Locator):
        expect(part.locator(":focus")).to_have_count(1)

    def expect_chat_focus(self, control: Locator):
        expect(self.page.locator("iframe.webview")).to_be_focused()
        expect(control).to_be_focused()

    def text(self) -> str:
        """The lines on the screen of the first editor."""
        lines = self.editor.locator(".view-line").evaluate_all(
            "lines => lines.sort((a, b) => a.offsetTop - b.offsetTop).map(line => line.textContent)"
        )
        return "\n".join(lines).replace("\xa0", " ")

    def expect_text(self, text: str):
        until(lambda: self.text() == text, self.text)


def _runs(process: psutil.Process, command: list[str]) -> bool:
    with suppress(psutil.Error):
        return process.cmdline() == command
    return False


def write_settings(folder: Path, settings: dict):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(json.dumps(settings))


def section(settings: dict) -> dict:
    return {f"ghostline.{key}": value for key, value in {"command": SERVER, **settings}.items()}


@contextmanager
def vscode(scratch: Path, project: Path, nowhere: str, **screen) -> Iterator[VSCode]:
    """Build and install the extension, and open `project`. Default model addresses lead to `nowhere`."""
    code_server, chromium = needs("code-server"), needs("chromium")
    path = f"{Path(code_server).parent}{os.pathsep}{os.environ['PATH']}"  # its own Node comes first
    env = {
        "HOME": str(scratch),
        "PATH": path,
        "PYTHONPATH": str(REPO),
        "EXTENSIONS_GALLERY": "{}",
        **dict.fromkeys(("OLLAMA_HOST", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"), nowhere),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "GHOSTLINE_LOCAL_SERVERS": nowhere,
    }
    data = scratch / "data"
    write_settings(data / "User", QUIET)
    write_settings(data / "Machine", section({}))
    command = [code_server, "--user-data-dir", data, "--extensions-dir", scratch / "extensions"]
    subprocess.run([*command, "--install-extension", build(path)], env=env, check=True)
    with (
        serving(command, env, scratch / "code-server.log") as (address, process),
        browser(chromium, screen) as page,
    ):
        page.goto(f"{address}?folder={project}", wait_until="commit")
        window = VSCode(page, data, process)
        expect(window.status).to_contain_text("no model", timeout=START_SECONDS * 1000)
        yield window


def build(path: str) -> Path:
    """Packed as it is for a wheel."""
    installing = [] if (EXTENSION / "node_modules").exists() else [["npm", "install", "--prefer-offline"]]
    for command in (*installing, ["node", "build.mjs"]):
        subprocess.run(command, cwd=EXTENSION, env={**os.environ, "PATH": path}, check=True)
    vsix.pack(EXTENSION, EXTENSION / vsix.NAME)
    return EXTENSION / vsix.NAME


@contextmanager
def serving(command: list, env: dict[str, str], log: Path) -> Iterator[tuple[str, psutil.Process]]:
    options = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-workspace-trust", "--disable-proxy"]
    offline = ["--disable-telemetry", "--disable-update-check"]
    with log.open("w") as output:
        process = psutil.Popen(
            [*command, *options, *offline], env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        listening = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()), log.read_text)
        yield listening[0], process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def browser(chromium: str, screen: dict) -> Iterator[Page]:
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[*offline, "--disable-gpu"])
        page = launched.new_page(**{"viewport": {"width": 1400, "height": 800}, **screen})
        page.set_default_timeout(PATIENCE * 1000)
        yield page
