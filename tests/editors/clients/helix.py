"""Helix. It has no side door, but reports each change at once, so its reports stand for its buffers."""

import json

from tests.editors.clients.base import Client
from tests.support import terminal_editors

LANGUAGES = """
[language-server.ghostline]
command = %s
args = %s

[[language]]
name = "markdown"
language-servers = ["ghostline"]
"""


class Helix(Client):
    suffix = ".md"

    def launch(self, stack):
        program, *arguments = self.relay.command
        languages = LANGUAGES % (json.dumps(program), json.dumps(arguments))
        self.editor = stack.enter_context(terminal_editors.Helix(languages, self.project, self.first_file))

    def text(self, path):
        return self.relay.texts.get(path)

    def show(self, path):
        self.editor.type(f":open {path.name}\r")
        self.until(lambda: path in self.relay.texts)

    def send_keys(self, line, word, at_end):
        # Escape in the kitty keyboard protocol, which cannot pass for the start of an Alt key.
        self.editor.type(f":goto {line + 1}\r" + (f"A{word}" if at_end else f"i{word}\r") + "\x1b[27u")

    def write(self, path):
        if is_open := path in self.relay.texts:
            self.editor.type(f":open {path.name}\r:write!\r")
        return is_open

    def discard(self, path):
        if path in self.relay.texts:
            self.editor.type(f":open {path.name}\r:buffer-close!\r")
