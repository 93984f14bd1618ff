"""Puts the VS Code extension in the wheel. Without Node, its source goes in, for `setup vscode` to build."""

import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

IN_THE_WHEEL = "ghostline_lsp/clients/vscode"


class ExtensionHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":  # It uses the checkout's own files.
            return
        repo = Path(self.root)
        vsix = runpy.run_path(str(repo / "ghostline_lsp/terminal/vsix.py"))
        source, built = repo / "editors/vscode", Path(self._scratch.name, vsix["NAME"])
        try:
            vsix["build"](source, built)
            files = [built]
        except vsix["BuildError"] as error:
            self.app.display_warning(f"This wheel has only the source of the VS Code extension. {error}")
            files = [repo / "LICENSE", *(source / name for name in vsix["SOURCES"])]
        build_data["force_include"] |= {str(file): f"{IN_THE_WHEEL}/{file.name}" for file in files}

    def finalize(self, version, build_data, artifact_path):
        self._scratch.cleanup()
