"""Opening the sample in a real editor, with Ghostline and none of the user's configuration."""

import json
import os
import signal
import subprocess
from pathlib import Path

from ghostline_lsp.errors import GhostlineError
from ghostline_lsp.locations import config_folder
from ghostline_lsp.terminal.editors import Installed
from ghostline_lsp.tour.client import SERVER
from ghostline_lsp.tour.script import FILE, PROMPT, Json

EDITORS = ("neovim", "emacs", "helix", "vscode")

# What varies travels as JSON in a variable, so that no path or setting is ever read as code.
NEOVIM = """lua local tour = vim.json.decode(vim.env.GHOSTLINE_TOUR)
vim.opt.runtimepath:prepend((tour.folder:gsub(",", "\\\\,")))
vim.o.number = true
require("ghostline").setup({ cmd = tour.command, settings = tour.settings })
vim.api.nvim_create_autocmd("VimEnter", { callback = vim.schedule_wrap(function()
  require("ghostline").ask(tour.prompt)
  vim.notify("Keep typing. ]g goes to a hunk, Enter keeps it, gA keeps all, :qa! leaves.")
end) })"""

EMACS = """(let ((tour (json-parse-string (getenv "GHOSTLINE_TOUR") :object-type 'plist)))
  (add-to-list 'load-path (plist-get tour :folder))
  (require 'ghostline)
  (setq ghostline-command (append (plist-get tour :command) nil)
        ghostline-settings (plist-get tour :settings)
        ghostline-hunks-file nil
        inhibit-startup-screen t
        inhibit-startup-echo-area-message (user-login-name)
        header-line-format " C-c g ] goes to a hunk, C-c g y keeps all, C-x C-c leaves")
  (global-ghostline-mode 1)
  (ghostline-ask (plist-get tour :prompt)))"""

HELIX_COMMENTS = f"""\
# ghostline: {PROMPT}
# Space, a lists the code actions: Run on the line above, then Apply, and Open the chat.
"""
VSCODE_COMMENTS = f"""\
# ghostline: {PROMPT}
# Click Run with Ghostline, above. Then Ctrl+Alt+R goes to a change, and Alt+Y keeps it.
"""


def open_in(editor: Installed, project: Path, settings: Json, extension: Path | None) -> None:
    """Blocks until the user leaves it. VS Code needs the `extension`."""
    tour = {"folder": str(editor.editor.folder), "command": SERVER, "settings": settings, "prompt": PROMPT}
    environment = os.environ | {"GHOSTLINE_TOUR": json.dumps(tour)}
    match editor.editor.client:
        case "nvim":
            arguments = ["--clean", "--cmd", NEOVIM, FILE]
        case "emacs":
            arguments = ["-nw", "-Q", FILE, "--eval", EMACS]
        case "vscode":
            profile = _prepare_vscode(editor.program, project, settings, extension)
            arguments = [*profile, "--wait", "--new-window", "--disable-workspace-trust", str(project), FILE]
        case _:
            arguments = [FILE]
            environment["XDG_CONFIG_HOME"] = str(_prepare_helix(project, settings))
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Emacs makes C-g an interrupt
    try:
        subprocess.run([editor.program, *arguments], cwd=project, env=environment, check=False)
    finally:
        signal.signal(signal.SIGINT, previous)


def _prepare_vscode(program: str, project: Path, settings: Json, extension: Path | None) -> list[str]:
    """Returns the arguments for a profile of the tour's own, which has the extension."""
    file, data = project / FILE, project.parent / "vscode"
    file.write_text(VSCODE_COMMENTS + file.read_text("utf-8"), "utf-8")
    (data / "User").mkdir(parents=True)
    own = {"ghostline.command": SERVER, "ghostline.more": settings, "workbench.startupEditor": "none"}
    (data / "User" / "settings.json").write_text(json.dumps(own))
    profile = ["--user-data-dir", str(data), "--extensions-dir", str(data / "extensions")]
    if subprocess.run([program, *profile, "--install-extension", str(extension)], check=False).returncode:
        raise GhostlineError("VS Code did not install the extension. Try another --editor.")
    return profile


def _prepare_helix(project: Path, settings: Json) -> Path:
    """It has no plugin to ask through, so the request is a comment. Returns its configuration folder."""
    file, home = project / FILE, project.parent / "config"
    file.write_text(HELIX_COMMENTS + file.read_text("utf-8"), "utf-8")
    server = {
        "command": SERVER[0],
        "args": SERVER[1:],
        "config": settings,
        "environment": {"XDG_CONFIG_HOME": str(config_folder().parent)},
    }
    languages = [{"name": name, "language-servers": ["ghostline"]} for name in ("python", "markdown", "diff")]
    (home / "helix").mkdir(parents=True)
    (home / "helix" / "languages.toml").write_text(
        f"language = {_toml(languages)}\nlanguage-server.ghostline = {_toml(server)}\n", "utf-8"
    )
    (home / "helix" / "config.toml").write_text("editor.lsp.display-progress-messages = true\n")
    return home


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
