"""A run in which the user calls a tool, and no model is asked."""

import re
from collections import deque

from ghostline_lsp.context.ask import Ask
from ghostline_lsp.context.history import History
from ghostline_lsp.errors import RunStopped
from ghostline_lsp.events import Text
from ghostline_lsp.messages import Attachment, Note, UserMessage, well_formed
from ghostline_lsp.tools.scope import Scope
from ghostline_lsp.tools.toolbox import Toolbox
from ghostline_lsp.wording import one_line

ERROR_CHARS = 600


async def call_directly(scope: Scope, history: History, toolbox: Toolbox, inbox: deque[Ask]) -> str:
    """The session keeps the result, so that "now fix that tool" can be the next request."""
    ask = inbox[0]
    assert ask.call
    await history.append(UserMessage(well_formed(ask.prompt)), ticket=ask.ticket)
    inbox.popleft()
    if ask.approved:
        scope.gate.approve_once(ask.approved)
    result = await toolbox.run_one(ask.call)
    await history.append(UserMessage("", (Attachment("result", result.text, ask.call.name),)))
    if result.status != "ok":
        raise RunStopped(f"Failed: {result.summary}" if ask.approved else one_line(result.text, ERROR_CHARS))
    if ask.approved:  # its output has been shown as it came
        return ""
    fence = "`" * max([2, *map(len, re.findall("`+", result.text))]) + "`"
    shown = f"{fence}\n{result.text.rstrip()}\n{fence}\n"
    scope.emit(Text(shown))
    await history.append(Note("report", shown))
    return result.text
