"""The tools that reach memory and the index. Each is offered only when switched on."""

from ghostline_lsp.settings import Settings
from ghostline_lsp.tools.base import Tool


def offered(settings: Settings) -> tuple[type[Tool], ...]:
    return ()
