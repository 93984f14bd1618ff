"""The three plugins, each beside another real language server."""

import json
import os
from pathlib import Path

from tests.editors.clients.base import quoted
from tests.editors.clients.emacs import PluginEmacs
from tests.editors.clients.neovim import PluginNeovim
from tests.editors.clients.vscode import MANIFEST, VSCode
from tests.editors.vscode import EXTENSION
from tests.support import needs
from tests.support.neovim import lua

WRAPPER = """
const { LanguageClient } = require("vscode-languageclient/node");
const [command, ...args] = %s;
const options = { documentSelector: ["python"] };
exports.activate = () => new LanguageClient("other", { command, args }, options).start();
"""


def command_of(server):
    """Pyright counts columns in UTF-16. ty takes UTF-8 from Neovim and UTF-32 from Eglot."""
    if server == "ty":
        return [needs("ty"), "server"]
    return [needs("node"), os.path.realpath(needs("pyright-langserver")), "--stdio"]


def beside(editor, server):
    """A class of client. VS Code gets the server from the smallest extension that can start one."""

    class Neovim(PluginNeovim):
        def configuration(self):
            config = {"cmd": command_of(server), "filetypes": ["python"], "root_markers": [".git"]}
            return f"""{super().configuration()}
                vim.lsp.config("other", {lua(config)})
                vim.lsp.enable("other")"""

    class Emacs(PluginEmacs):
        def configuration(self, command):
            program = " ".join(map(quoted, command_of(server)))
            return f"""{super().configuration(command)}
                (setq eglot-server-programs '((python-mode {program})) eglot-sync-connect t
                      eglot-connect-timeout 120 python-indent-guess-indent-offset nil)"""

        def show(self, path):
            super().show(path)
            if Path(path).suffix == ".py":
                self._in_buffer(
                    path,
                    """(require 'eglot)
                    (unless (eglot-current-server) (apply #'eglot (eglot--guess-contact))) t""",
                )

    class Code(VSCode):
        def launch(self, stack):
            (folder := self.scratch / "extensions" / "tests.other-1.0.0").mkdir(parents=True)
            own = {"name": "other", "main": "other.js", "activationEvents": ["onLanguage:python"]}
            (folder / "package.json").write_text(json.dumps(MANIFEST | own))
            (folder / "other.js").write_text(WRAPPER % json.dumps(command_of(server)))
            (folder / "node_modules").symlink_to(EXTENSION / "node_modules")
            super().launch(stack)

    return {"neovim": Neovim, "emacs": Emacs, "vscode": Code}[editor]
