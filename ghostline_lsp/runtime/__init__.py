"""The project, its sessions and their runs. Nothing here prints, or knows of LSP."""

from ghostline_lsp.runtime.project import Project
from ghostline_lsp.runtime.run import Run

__all__ = ["Project", "Run"]
