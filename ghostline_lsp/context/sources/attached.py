"""What came with a request and is no file of the project: images, and text from another buffer."""

from ghostline_lsp.context.base import Query
from ghostline_lsp.context.tokens import fit
from ghostline_lsp.events import Notice
from ghostline_lsp.messages import Attachment

CLOSED = "may hold secrets, or a rule closes it"


async def attached(query: Query) -> list[Attachment]:
    """The user is told of each that goes along, and of each that cannot."""
    scope, ask = query.scope, query.ask
    if ask.path and ask.selection and ask.selection.text and not scope.gate.may_read(ask.path):
        text = f"The selection was left out. {scope.workspace.label(ask.path)} {CLOSED}."
        scope.emit(Notice(text, "warning"))
    selections = [part for part in ask.attachments if part.source == "selection"]
    others = [part for part in ask.attachments if part.source != "selection" and not part.image]
    images = [part for part in ask.attachments if part.image]
    names = ", ".join(part.origin for part in images)
    if images and not (model := await scope.model_info()).images:
        scope.emit(Notice(f"{names} was left out. {model.name} takes no images.", "warning"))
        images = []
    elif images:
        scope.emit(Notice(f"Attached: {names}"))
    return [*fit(selections, query.tokens), *others, *images]
