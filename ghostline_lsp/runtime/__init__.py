"""One process holds one runtime. It never prints, and knows nothing of LSP."""

from ghostline_lsp.runtime.run import Run
from ghostline_lsp.runtime.runtime import Runtime

__all__ = ["Run", "Runtime"]
