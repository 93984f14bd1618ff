"""Making room in the window."""

from ghostline_lsp.context.history import History
from ghostline_lsp.errors import RunStopped
from ghostline_lsp.messages import Role
from ghostline_lsp.tools.scope import Scope


async def make_room(scope: Scope, history: History, role: Role, *, force: bool = False) -> None:
    if force:
        raise RunStopped("The conversation is too long for the model. Start a new one.")
